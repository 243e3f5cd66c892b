package git

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/promptspm/prompts/schema"
)

// maxUnfilteredBytes limits the fetch of a whole commit, of which only one directory may be needed.
const maxUnfilteredBytes = 256 << 20

// A partialClone is one commit of a remote, whose trees and blobs are fetched on demand. If the server does not
// support filters, they are all fetched with the commit.
type partialClone struct {
	*Objects
	remote  *Remote
	id      Hash     // the commit, or a tag of it
	filters []string // those that the server has not rejected, most restrictive first
}

func (r *Remote) openPartialClone(ctx context.Context, id Hash) (*partialClone, error) {
	p := &partialClone{Objects: NewObjects(), remote: r, id: id}
	err := r.runOperation(ctx, directionFetch, func(t transport) error {
		supportsFilters, err := t.supportsFilters(ctx)
		if supportsFilters && err == nil {
			p.filters = []string{filterNoTrees, filterNoBlobs}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, p.fetchCommit(ctx)
}

// fetchCommit fetches the commit with the most restrictive filter available.
func (p *partialClone) fetchCommit(ctx context.Context) error {
	err := p.fetchFiltered(ctx, FetchRequest{IDs: []Hash{p.id}, Depth: 1})
	if !isRequestRejected(ctx, err) {
		return err
	}
	// Some servers send only ref tips, and a locked commit may be an ancestor of one.
	branches, listErr := p.remote.ListRefs(ctx, "refs/heads/")
	if listErr != nil {
		return listErr
	}
	var history FetchRequest
	for _, branch := range branches {
		history.IDs = append(history.IDs, branch.Hash)
	}
	if err := p.fetchFiltered(ctx, history); err != nil {
		return err
	}
	if p.requireObjects(p.id) != nil {
		return err
	}
	return nil
}

// fetchFiltered tries each of p.filters and then no filter, because a server advertises one filter capability but
// may reject individual filters.
func (p *partialClone) fetchFiltered(ctx context.Context, request FetchRequest) error {
	for i, filter := range p.filters {
		request.Filter = filter
		if err := p.fetchObjects(ctx, request); !isRequestRejected(ctx, err) {
			p.filters = p.filters[i:]
			return err
		}
	}
	request.Filter, request.MaxBytes = "", maxUnfilteredBytes
	err := p.fetchObjects(ctx, request)
	if errors.Is(err, ErrTooLarge) {
		return schema.Errorf("%w", err).WithHint("the server does not support partial clone: enable its uploadpack.allowFilter, or install from a local clone")
	}
	if err == nil {
		p.filters = nil
	}
	return err
}

func (p *partialClone) fetchObjects(ctx context.Context, request FetchRequest) error {
	objects, err := p.remote.FetchObjects(ctx, request)
	if err == nil {
		maps.Copy(p.byID, objects.byID)
	}
	return err
}

// fetchMissing fetches, in one request, the trees or blobs of request that p lacks.
func (p *partialClone) fetchMissing(ctx context.Context, request FetchRequest) error {
	request.IDs = slices.DeleteFunc(slices.Clone(request.IDs), func(id Hash) bool { return p.requireObjects(id) == nil })
	if err := p.fetchObjects(ctx, request); !isRequestRejected(ctx, err) {
		return err
	}
	// The server supports filters, but accepts only commit ids in a request.
	p.filters = nil
	return p.fetchCommit(ctx)
}

// peelCommit follows tags to the commit, and returns its id and its tree's.
func (p *partialClone) peelCommit() (id, tree Hash, err error) {
	for id = p.id; p.byID[id].objectType == plumbing.TagObject; {
		var tag gitobject.Tag
		if err := p.decodeObject(id, &tag); err != nil {
			return Hash{}, Hash{}, err
		}
		id = tag.Target
	}
	var commit gitobject.Commit
	err = p.decodeObject(id, &commit)
	return id, commit.TreeHash, err
}
