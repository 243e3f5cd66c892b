// Package catalog browses registries without installing: search, info, diff and the listings of the site.
package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// browseBatchSize is how many releases are in memory at once while a whole registry is read.
const browseBatchSize = 512

// An indexEntry is a package that a registry lists, with the record that governs it.
type indexEntry struct {
	name     schema.Name
	origin   graph.Origin
	record   *trust.Record
	versions source.Versions
}

// listRegistries returns the URLs of the mapped registries, or only inputURL if
// that is set. unlisted are the mappings that have a repository for each name.
func listRegistries(client *source.Client, inputURL string) (urls []string, unlisted []workspace.Mapping, err error) {
	mappings := client.State.ListMappings()
	for key, url := range client.State.Config.Registries {
		client.RegisterURL(schema.Name(key).ExpandURL(url)) // mappings have no credentials
	}
	if inputURL != "" {
		url, err := client.RegisterInputURL(inputURL, "")
		if err != nil {
			return nil, nil, err
		}
		mappings = []workspace.Mapping{{URL: url}}
	}
	for _, mapping := range mappings {
		name := schema.Name(mapping.Key)
		if strings.Contains(mapping.URL, "{name}") && name.Base() == "" {
			unlisted = append(unlisted, mapping)
		} else if url := name.ExpandURL(mapping.URL); !slices.Contains(urls, url) && client.State.GetManifest().Dependencies[name].Unsigned == nil {
			urls = append(urls, url)
		}
	}
	return urls, unlisted, nil
}

// readIndex lists every package of a registry. It skips a scope whose record is refused, with a notice.
func readIndex(ctx context.Context, client *source.Client, repository *source.Repository) (entries []indexEntry, notices []schema.Notice, err error) {
	names, err := repository.ListScope(ctx, "")
	if err == nil {
		err = repository.FetchTags(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	isRefused := map[string]bool{}
	for _, name := range names {
		origin := graph.Origin{Registry: repository.URL}
		if isMappedTo(client, name, repository.URL) {
			origin.PinKey, origin.Pin = source.Locator{Client: client}.FindPin(name)
		}
		record, err := repository.LoadRecord(ctx, name, origin)
		if err != nil {
			if !isRefused[name.Scope()] {
				isRefused[name.Scope()], notices = true, append(notices, schema.NewNotice(fmt.Errorf("%s is skipped: %w", name.Scope(), err)))
			}
			continue
		}
		// Browsing never replaces a stored record with another root signer's.
		if !repository.ReplacesStoredRecord(record) {
			_ = record.Save() // it only avoids the next download
		}
		entries = append(entries, indexEntry{name, origin, record, repository.GetVersions(name, record)})
	}
	return entries, notices, nil
}

// newSkippedNotice reports a release that is left out because of err.
func newSkippedNotice(name schema.Name, version schema.Version, err error) schema.Notice {
	return schema.NewNotice(fmt.Errorf("%s %s is skipped: %w", name, version, err))
}

// isMappedTo reports whether installing a package by name alone uses the registry at url.
func isMappedTo(client *source.Client, name schema.Name, url string) bool {
	_, mappedURL := client.State.FindMapping(name, "")
	return mappedURL != "" && client.RegisterURL(name.ExpandURL(mappedURL)) == url
}
