package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/promptspm/prompts/schema"
)

// A Remote is one repository. Concurrent calls are serialized, so batch prefixes or objects in one call.
type Remote struct {
	client    *Client
	url       string
	semaphore chan struct{}
	routes    [2]route // by direction
}

// A route is a URL after the user's insteadOf rewrites, and its transport.
type route struct {
	url string
	transport
}

type transferDirection int

const (
	directionFetch transferDirection = iota
	directionPush
)

type transport interface {
	listRefs(ctx context.Context, prefixes prefixSet) ([]Ref, error)
	fetchObjects(ctx context.Context, request FetchRequest) (*Objects, error)
	// supportsFilters reports whether individual trees and blobs can be fetched efficiently.
	supportsFilters(ctx context.Context) (bool, error)
	createRefs(ctx context.Context, refs []Ref, objects *Objects) error
	close()
}

// The filters that localTransport implements, and that servers commonly allow.
const (
	filterNoTrees = "tree:0"
	filterNoBlobs = "blob:none"
)

// maxPackBytes allows for the largest package plus its trees and its tag.
const maxPackBytes = schema.MaxPackageBytes + 16<<20

// A FetchRequest selects the objects to fetch.
type FetchRequest struct {
	IDs []Hash
	// Depth is how many commits of history to fetch. Zero means all.
	Depth int
	// Filter is a partial clone filter, such as "blob:none" or "tree:0". It is ignored if the server does not support
	// filters.
	Filter string
	// MaxBytes bounds the total inflated size, the results of deltas included.
	// Zero means [maxPackBytes].
	MaxBytes int64
}

// ListRefs returns the refs that start with one of the prefixes, sorted by name.
// "HEAD" is a prefix too. With no prefixes it returns every ref.
func (r *Remote) ListRefs(ctx context.Context, prefixes ...string) (refs []Ref, err error) {
	set := newPrefixSet(prefixes)
	err = r.runOperation(ctx, directionFetch, func(t transport) (err error) {
		refs, err = t.listRefs(ctx, set)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(refs, func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(refs, func(a, b Ref) bool { return a.Name == b.Name }), nil
}

// FetchObjects fetches request.IDs and the objects reachable from them, in one request.
func (r *Remote) FetchObjects(ctx context.Context, request FetchRequest) (objects *Objects, err error) {
	if len(request.IDs) == 0 {
		return NewObjects(), nil
	}
	if request.MaxBytes <= 0 {
		request.MaxBytes = maxPackBytes
	}
	request.IDs = slices.Clone(request.IDs)
	plumbing.HashesSort(request.IDs)
	request.IDs = slices.Compact(request.IDs)
	err = r.runOperation(ctx, directionFetch, func(t transport) (err error) {
		if objects, err = t.fetchObjects(ctx, request); err != nil {
			return err
		}
		return objects.requireObjects(request.IDs...)
	})
	if err != nil {
		return nil, err
	}
	return objects, nil
}

// CreateRefs uploads objects and creates refs. The error wraps [ErrRefExists] if a ref exists or is created
// concurrently. If the server has no atomic push, refs are created in order, and a failure keeps the earlier ones.
func (r *Remote) CreateRefs(ctx context.Context, refs []Ref, objects *Objects) error {
	if len(refs) == 0 {
		return nil
	}
	for _, ref := range refs {
		if err := errors.Join(checkRefName(ref.Name), objects.requireObjects(ref.Hash)); err != nil {
			return r.wrapError(r.url, err)
		}
	}
	return r.runOperation(ctx, directionPush, func(t transport) error {
		// An open upload-pack session would continue to list its cached refs.
		r.routes[directionFetch].closeTransport()
		return t.createRefs(ctx, refs, objects)
	})
}

// Close ends the remote's session, if it has one. Fetched objects stay valid.
func (r *Remote) Close() error {
	r.semaphore <- struct{}{}
	defer func() { <-r.semaphore }()
	for _, route := range r.routes {
		route.closeTransport()
	}
	return nil
}

func (r route) closeTransport() {
	if r.transport != nil {
		r.close()
	}
}

// runOperation calls operation on the transport for direction, with retries and the fallback to git.
func (r *Remote) runOperation(ctx context.Context, direction transferDirection, operation func(transport) error) error {
	select {
	case r.semaphore <- struct{}{}:
		defer func() { <-r.semaphore }()
	case <-ctx.Done():
		return r.wrapError(r.url, ctx.Err())
	}
	route := &r.routes[direction]
	if route.transport == nil {
		var err error
		if *route, err = r.client.resolveRoute(ctx, r.url, direction); err != nil {
			return err
		}
	}
	err := retryTransient(ctx, func() error { return operation(route.transport) })
	if errors.Is(err, errNeedsGit) {
		route.close()
		url := selectFallbackURL(route.transport, r.url)
		route.transport = &subprocessTransport{client: r.client, url: url, fallbackReason: err, isRedirected: url != r.url}
		err = retryTransient(ctx, func() error { return operation(route.transport) })
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return r.wrapError(route.url, err)
}

// wrapError prefixes err with the remote's URL, and with rewrittenURL if that differs.
func (r *Remote) wrapError(rewrittenURL string, err error) error {
	location := StripCredentials(r.url)
	if displayURL := StripCredentials(rewrittenURL); displayURL != location {
		location += " (via " + displayURL + ")"
	}
	return schema.Errorf("%s: %w", sanitizeMessage(location), err)
}

// resolveRoute applies the user's rewrites to a URL and picks its transport.
func (c *Client) resolveRoute(ctx context.Context, url string, direction transferDirection) (route, error) {
	cfg, err := c.loadConfig(ctx)
	if err != nil && !IsLocal(url) { // a local path does not need git's config
		return route{}, fmt.Errorf("%s: %w", sanitizeMessage(StripCredentials(url)), err)
	}
	rewrittenURL := cfg.rewriteURL(url, direction)
	addr, err := parseAddress(rewrittenURL)
	if err != nil && !hasRemoteHelper(addr) {
		return route{}, err
	}
	var t transport
	switch addr.scheme {
	case "file":
		t = localTransport(addr.path)
		if direction == directionPush && len(cfg.getPushOptions()) > 0 && localTransport(addr.path).hasPushOptionSetting() { // only receive-pack passes them to hooks
			t = &subprocessTransport{client: c, url: url, fallbackReason: fmt.Errorf("push.pushOption %w", errNeedsGit)}
		}
	case "http", "https":
		t = &smartTransport{client: c, config: cfg, stateless: true, conn: &httpConn{client: c, config: cfg, originalURL: addr.url, baseURL: addr.url}}
	case "ssh":
		t = &smartTransport{client: c, config: cfg, conn: &streamConn{client: c, dialService: c.newSSHDialer(cfg, addr)}}
	case "git":
		t = &smartTransport{client: c, config: cfg, conn: &streamConn{client: c, dialService: newDaemonDialer(cfg, addr)}}
	default:
		t = &subprocessTransport{client: c, url: url, fallbackReason: fmt.Errorf("a remote helper %w", errNeedsGit)}
	}
	return route{rewrittenURL, t}, nil
}
