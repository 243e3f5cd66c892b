package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Repository caches what one command has listed and fetched from one git
// repository. It is safe for concurrent use.
type Repository struct {
	URL    string // as the lock records it
	client *Client
	remote *registry.Registry

	mu           sync.Mutex
	index        registry.Index // has a key for each name and scope that was listed
	downloads    map[registry.Hash]registry.Download
	storedChains map[string][]*registry.TaggedFiles // each scope's record as the store had it before the listing
	failure      error                              // after one, no further request is made

	versionTags parallel.Memo[struct{}, Versions]
	storedTags  parallel.Memo[registry.Hash, *registry.TaggedFiles]
	records     parallel.Memo[recordQuery, *trust.Record]
	packages    parallel.Memo[Release, *graph.Package]
}

func (c *Client) newRepository(url string) *Repository {
	return &Repository{
		URL: url, client: c, remote: c.openConnection(url, url),
		index:     registry.Index{Releases: map[schema.Name]map[schema.Version]registry.Hash{}, Revisions: map[string]map[int]registry.Hash{}},
		downloads: map[registry.Hash]registry.Download{}, storedChains: map[string][]*registry.TaggedFiles{},
	}
}

func (r *Repository) checkOnline() error {
	if r.client.State.User.Offline {
		return schema.Errorf("offline mode allows no request, and this needs %s", r.URL).WithCode(schema.CodeOffline)
	}
	return nil
}

// queryTags requires r.mu.
func (r *Repository) queryTags(ctx context.Context, queries ...registry.Query) (index *registry.Index, err error) {
	if r.failure == nil {
		r.failure = r.checkOnline()
	}
	if r.failure == nil {
		index, r.failure = r.remote.ListTags(ctx, queries...)
	}
	return index, r.failure
}

// ListReleases lists, in one request, the releases of names and the revisions
// of the signer records of their scopes and of the lock's other scopes.
func (r *Repository) ListReleases(ctx context.Context, names ...schema.Name) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	names = slices.DeleteFunc(slices.Clone(names), func(name schema.Name) bool { _, isListed := r.index.Releases[name]; return isListed })
	if len(names) == 0 {
		return nil
	}
	var queries []registry.Query
	scopes := r.client.Verifier.ListLockedScopes(r.URL)
	for _, name := range names {
		queries, scopes = append(queries, registry.QueryReleases(name)), append(scopes, name.Scope())
	}
	slices.Sort(scopes)
	scopes = slices.DeleteFunc(slices.Compact(scopes), func(scope string) bool { _, isListed := r.index.Revisions[scope]; return isListed })
	for _, scope := range scopes {
		queries = append(queries, registry.QueryRecord(scope))
		r.loadStoredChain(scope)
	}
	index, err := r.queryTags(ctx, queries...)
	if err != nil {
		return err
	}
	for _, name := range names {
		r.index.Releases[name] = index.Releases[name]
	}
	for _, scope := range scopes {
		r.index.Revisions[scope] = index.Revisions[scope]
	}
	return nil
}

// ListScope lists everything in a scope, or with "" in all scopes, and returns the sorted package names.
func (r *Repository) ListScope(ctx context.Context, scope string) ([]schema.Name, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	index, err := r.queryTags(ctx, registry.QueryScope(scope))
	if err != nil {
		return nil, err
	}
	maps.Copy(r.index.Releases, index.Releases)
	for name := range index.Releases {
		if _, isListed := r.index.Revisions[name.Scope()]; !isListed {
			r.loadStoredChain(name.Scope())
			r.index.Revisions[name.Scope()] = index.Revisions[name.Scope()]
		}
	}
	return slices.Sorted(maps.Keys(index.Releases)), nil
}

// loadStoredChain reads the revisions that need not be fetched. Calling it before
// the listing keeps another process from making them newer than the listing.
func (r *Repository) loadStoredChain(scope string) {
	r.storedChains[scope], _ = r.client.Verifier.ReadStoredChain(trust.RecordKey{Registry: r.URL, Scope: scope})
	for _, revision := range r.storedChains[scope] {
		r.downloads[revision.Tag.ID] = registry.Download{TaggedFiles: revision}
	}
}

func (r *Repository) getTags(name schema.Name) (tags map[schema.Version]registry.Hash, isListed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tags, isListed = r.index.Releases[name]
	return tags, isListed
}

// GetVersions returns the listed versions of a package, with yank reasons unless record is nil.
func (r *Repository) GetVersions(name schema.Name, record *trust.Record) Versions {
	tags, _ := r.getTags(name)
	versions := sortTags(tags)
	for i := 0; record != nil && i < len(versions); i++ {
		versions[i].Yanked = record.GetYankReason(name, versions[i].Version)
	}
	return versions
}

// NewNotFoundError lists the repository's other packages, to suggest one for name.
func (r *Repository) NewNotFoundError(ctx context.Context, name schema.Name) error {
	for _, scope := range []string{name.Scope(), ""} {
		if index, err := r.remote.ListTags(ctx, registry.QueryScope(scope)); err == nil && len(index.Releases) > 0 {
			return schema.Errorf("%s has %w %s%s", r.URL, ErrNotFound, name, graph.SuggestName(name, slices.Collect(maps.Keys(index.Releases)))).WithCode(schema.CodePackageNotFound)
		}
	}
	return schema.Errorf("%s has %w %s, and no signed release at all", r.URL, ErrNotFound, name).WithCode(schema.CodeNoSignedReleases)
}

// readStoredTag leaves the files unread if the client's options and the verification cache allow that.
func (r *Repository) readStoredTag(id registry.Hash) (*registry.TaggedFiles, error) {
	return r.storedTags.Get(id, func() (*registry.TaggedFiles, error) {
		store, claim := r.client.State.User.Store, r.client.Verifier.Cache.GetEntry(id.String()).Claim
		if claim != nil && r.client.loadContent != nil && store.HasContent(claim.Statement.Digest) {
			return &registry.TaggedFiles{Tag: &registry.Tag{ID: id}, Digest: claim.Statement.Digest, VerifiedClaim: claim}, nil
		}
		tagged, err := store.ReadRelease(id)
		if err == nil {
			tagged.VerifiedClaim = claim
		}
		return tagged, err
	})
}

// FetchTags downloads, in one request, those of ids that the store lacks and
// every listed record revision that is still missing.
func (r *Repository) FetchTags(ctx context.Context, ids ...registry.Hash) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id registry.Hash) bool { _, err := r.readStoredTag(id); return err == nil })
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, revisions := range r.index.Revisions {
		ids = slices.AppendSeq(ids, maps.Values(revisions))
	}
	ids = slices.DeleteFunc(ids, func(id registry.Hash) bool { _, isDownloaded := r.downloads[id]; return isDownloaded })
	if len(ids) == 0 {
		return nil
	}
	if r.failure == nil {
		var downloads map[registry.Hash]registry.Download
		downloads, r.failure = r.remote.FetchTags(ctx, ids)
		maps.Copy(r.downloads, downloads)
	}
	return r.failure
}

// findTag returns a tag that is downloaded or stored. It makes no request.
func (r *Repository) findTag(id registry.Hash) (download registry.Download, isDownloaded bool) {
	r.mu.Lock()
	download, isDownloaded = r.downloads[id]
	r.mu.Unlock()
	if !isDownloaded {
		download.TaggedFiles, download.Err = r.readStoredTag(id)
	}
	return download, isDownloaded
}

// LoadTag returns an unverified tag, and fetches it if necessary.
func (r *Repository) LoadTag(ctx context.Context, id registry.Hash) (*registry.TaggedFiles, error) {
	download, isDownloaded := r.findTag(id)
	if download.Err != nil && !isDownloaded {
		if err := r.FetchTags(ctx, id); err != nil {
			return nil, err
		}
		download, _ = r.findTag(id)
	}
	return download.TaggedFiles, download.Err
}

type recordQuery struct {
	scope    string
	pin      schema.Signer
	isListed bool
}

// LoadRecord returns the signer record that governs a package: the registry's
// if that has been listed, and otherwise the store's.
func (r *Repository) LoadRecord(ctx context.Context, name schema.Name, origin graph.Origin) (*trust.Record, error) {
	verifier, key := r.client.Verifier, trust.RecordKey{Registry: r.URL, Scope: name.Scope()}
	r.mu.Lock()
	ids, isListed := r.index.Revisions[key.Scope]
	storedChain := r.storedChains[key.Scope]
	r.mu.Unlock()
	record, err := r.records.Get(recordQuery{key.Scope, origin.Pin, isListed}, func() (_ *trust.Record, err error) {
		if !isListed {
			return verifier.VerifyStoredRecord(key, origin.Pin)
		}
		chain := make([]*registry.TaggedFiles, len(ids))
		for i := range chain {
			id, exists := ids[i+1]
			if !exists {
				return nil, schema.Refusef("revision %d of the signer record of %s is missing", i+1, key.Scope)
			}
			if chain[i], err = r.LoadTag(ctx, id); err != nil {
				return nil, fmt.Errorf("revision %d of the signer record of %s: %w", i+1, key.Scope, err)
			}
		}
		return verifier.VerifyFetchedRecord(key, origin.Pin, chain, storedChain)
	})
	if err == nil {
		err = verifier.CheckMirror(name, record)
	}
	if err != nil {
		return nil, verifier.AddRepinRemedy(err, name, origin)
	}
	return record, nil
}

// checkRecordCapacity fails if one of tags is a revision that the registry's signer records have no capacity for.
func (r *Repository) checkRecordCapacity(ctx context.Context, tags []*registry.SignedTag) error {
	readStoredChain := func(scope string) []*registry.TaggedFiles {
		chain, _ := r.client.Verifier.ReadStoredChain(trust.RecordKey{Registry: r.URL, Scope: scope}) // what is missing is downloaded
		return chain
	}
	for _, tag := range tags {
		if err := r.remote.CheckRecordCapacity(ctx, tag, readStoredChain); err != nil {
			return err
		}
	}
	return nil
}

// ReplacesStoredRecord reports whether saving record would overwrite a chain with another first revision.
func (r *Repository) ReplacesStoredRecord(record *trust.Record) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	storedChain := r.storedChains[record.Scope]
	return len(storedChain) > 0 && storedChain[0].Digest != record.Chain[0].Digest
}

// ReadStoredCopy reads a locked package from the store. The error is a refusal if the copy is corrupt.
func (r *Repository) ReadStoredCopy(entry schema.LockEntry) (err error) {
	if id, _ := registry.ParseHash(entry.Object); entry.Unsigned == nil {
		_, err = r.readStoredTag(id)
	} else {
		_, err = r.client.State.User.Store.ReadContent(entry.Digest)
	}
	return err
}
