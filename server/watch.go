package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// Polling detects every method of saving a file, on every file system. The
// interval increases for a project whose change token is slow to compute.
const (
	minPollInterval   = 200 * time.Millisecond
	maxPollInterval   = 2 * time.Second
	pollIdleRatio     = 200 // of the interval to the duration of one poll
	initialRetryDelay = time.Second
	maxRetryDelay     = 5 * time.Minute
)

// watchProject loads the project, and reloads it when its files change. A failed load
// is retried with exponential backoff, because the network or the store may recover.
func (s *Server) watchProject(ctx context.Context) {
	var (
		previousToken schema.Digest
		reportedError string
		retryTime     time.Time
		retryDelay    = initialRetryDelay
	)
	for isFirstLoad := true; ; isFirstLoad = false {
		startTime := time.Now()
		project, err := s.opts.Open()
		var changeToken, exportToken schema.Digest
		if err == nil {
			exportToken = project.ComputeExportToken()
			changeToken = project.ComputeChangeToken() + exportToken
		}
		pollInterval := min(max(minPollInterval, pollIdleRatio*time.Since(startTime)), maxPollInterval)
		if isFirstLoad || changeToken != previousToken || !retryTime.IsZero() && startTime.After(retryTime) {
			if err == nil {
				err = s.loadCatalog(ctx, project, exportToken, isFirstLoad)
			}
			if previousToken, retryTime = changeToken, (time.Time{}); err == nil {
				reportedError, retryDelay = "", initialRetryDelay
			} else if ctx.Err() == nil {
				retryTime, retryDelay = time.Now().Add(retryDelay), min(2*retryDelay, maxRetryDelay)
				// The load may have failed for another reason before it reached the policy.
				policyErr := s.checkPolicy()
				if err = cmp.Or(policyErr, err); err.Error() != reportedError || policyErr != nil {
					reportedError = err.Error()
					s.handleLoadError(err, policyErr != nil || errors.Is(err, registry.ErrRevoked))
				}
			}
		}
		if isFirstLoad {
			close(s.ready)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}

func (s *Server) loadCatalog(ctx context.Context, project *pkgmgr.Project, exportToken schema.Digest, isFirstLoad bool) error {
	set, err := project.Load(ctx)
	if err != nil {
		return err
	}
	for _, warning := range set.Notices {
		s.opts.Report(warning)
	}
	current := newCatalog(set, cmp.Or(s.opts.Host, &host.Host{}))
	current.fingerprint += exportToken // an export changes the lists too
	if previous := s.catalog.Swap(current); !isFirstLoad {
		s.notifyListChanges(previous, current)
	}
	return nil
}

func (s *Server) notifyListChanges(previous, current *catalog) {
	if previous.fingerprint == current.fingerprint || len(previous.prompts)+len(current.prompts) == 0 {
		return
	}
	s.sendListChange(mcp.MethodNotificationPromptsListChanged)
	if len(previous.resources)+len(current.resources) > 0 {
		s.sendListChange(mcp.MethodNotificationResourcesListChanged)
	}
}

// checkPolicy returns a refusal if policy now forbids a package that is being served.
func (s *Server) checkPolicy() error {
	if set := s.catalog.Load().set; set != nil {
		return set.CheckPolicy()
	}
	return nil
}

// handleLoadError keeps the previous catalog, unless it is empty or isWithdrawn.
func (s *Server) handleLoadError(err error, isWithdrawn bool) {
	if len(s.catalog.Load().prompts) > 0 && !isWithdrawn {
		s.opts.Report(schema.NewNotice(fmt.Errorf("still serving the previous prompts: %w", err)))
		return
	}
	current := newEmptyCatalog(fmt.Errorf("serving no prompts: %w", err))
	previous := s.catalog.Swap(current)
	s.opts.Report(schema.NewNotice(current.loadErr))
	s.notifyListChanges(previous, current)
}
