package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Release names one signed version of a package from one origin.
type Release struct {
	Name    schema.Name
	Version schema.Version
	Origin  graph.Origin
}

// A ReleaseError is a failure to fetch or verify one release.
type ReleaseError struct {
	Name    schema.Name
	Version schema.Version
	Err     error
}

func (e *ReleaseError) Error() string { return fmt.Sprintf("%s %s: %v", e.Name, e.Version, e.Err) }
func (e *ReleaseError) Unwrap() error { return e.Err }

type signedSource struct {
	repository *Repository
	name       schema.Name
	origin     graph.Origin
}

func (s signedSource) ListVersions(ctx context.Context) (Versions, error) {
	if err := s.repository.ListReleases(ctx, s.name); err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	if tags, _ := s.repository.getTags(s.name); len(tags) == 0 {
		return nil, s.repository.NewNotFoundError(ctx, s.name)
	}
	record, err := s.repository.LoadRecord(ctx, s.name, s.origin)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return s.repository.GetVersions(s.name, record), nil
}

func (s signedSource) FetchPackage(ctx context.Context, ref Ref) (*graph.Package, error) {
	release := Release{s.name, ref.Version, s.origin}
	return s.repository.packages.Get(release, func() (fetched *graph.Package, err error) {
		id, err := s.resolveTag(ctx, ref.Version)
		var tagged *registry.TaggedFiles
		if err == nil {
			tagged, err = s.repository.LoadTag(ctx, id)
		}
		if err == nil {
			_, isDownloaded := s.repository.findTag(id)
			fetched, err = s.repository.verifyPackage(ctx, release, tagged, isDownloaded)
		}
		if err != nil {
			return nil, &ReleaseError{s.name, ref.Version, err}
		}
		return fetched, nil
	})
}

// findStoredTag returns the tag of a locked release if it can be used without a
// request: the store has it, and a signer record as new as the lock's.
func (s signedSource) findStoredTag(ctx context.Context, version schema.Version) (registry.Hash, error) {
	_, isListed := s.repository.getTags(s.name)
	for _, entry := range s.repository.client.State.FindLockEntries(s.name) {
		if !isListed && entry.Unsigned == nil && entry.Version == version && entry.Registry == s.origin.Registry {
			id, err := registry.ParseHash(entry.Object)
			if err == nil {
				_, err = s.repository.readStoredTag(id)
			}
			if err == nil {
				_, err = s.repository.LoadRecord(ctx, s.name, s.origin)
			}
			return id, err
		}
	}
	return registry.Hash{}, store.ErrMissing
}

func (s signedSource) resolveTag(ctx context.Context, version schema.Version) (registry.Hash, error) {
	id, storeErr := s.findStoredTag(ctx, version)
	if storeErr == nil {
		return id, nil
	}
	if err := s.repository.ListReleases(ctx, s.name); err != nil {
		return id, joinStoreError(storeErr, err)
	}
	tags, _ := s.repository.getTags(s.name)
	if id = tags[version]; id.IsZero() {
		return id, schema.Refusef("%s has no tag %s", s.origin.Registry, registry.FormatReleaseTag(s.name, version)).
			WithRemedy(schema.Remedy{Code: schema.CodeMissingTag, Name: s.name})
	}
	return id, nil
}

// joinStoreError reports why the store could not be used, and then why the registry could not.
func joinStoreError(storeErr, registryErr error) error {
	if storeErr == nil || errors.Is(storeErr, store.ErrMissing) {
		return registryErr
	}
	return fmt.Errorf("%w; %w", storeErr, registryErr)
}

func (r *Repository) verifyPackage(ctx context.Context, ref Release, tagged *registry.TaggedFiles, isDownloaded bool) (*graph.Package, error) {
	record, err := r.LoadRecord(ctx, ref.Name, ref.Origin)
	if err != nil {
		return nil, err
	}
	release, err := r.client.Verifier.VerifyRelease(ref.Name, ref.Version, ref.Origin, record, tagged)
	if err != nil {
		return nil, err
	}
	p := &graph.Package{
		Name: ref.Name, Version: ref.Version, Origin: ref.Origin, Object: release.Tag.ID.String(), Digest: release.Digest,
		Signer: release.Claim.Signer, Run: release.Claim.Run, Statement: release.Claim.Digest, Checkpoint: record.Checkpoint, YankReason: record.GetYankReason(ref.Name, ref.Version),
	}
	var writeToStore func() error
	if isDownloaded {
		writeToStore = func() error { return r.client.State.User.Store.WriteRelease(tagged) }
	}
	getLayout := func(schema.Files) format.Layout { return format.Layout{Format: release.Format} }
	p.Content = r.client.newContent(p.Object, release.Claim, p.Digest, release.Files, getLayout, writeToStore)
	for _, dependency := range release.Dependencies {
		p.Edges = append(p.Edges, graph.Edge{
			Name: dependency.Name, Range: dependency.Range, Serve: dependency.Serve,
			Parent: ref.Name, Registry: cmp.Or(registry.StripCredentials(dependency.Registry), r.URL), Pin: dependency.Signer,
		})
	}
	return p, nil
}

// newContent returns the content of a package that belongs in the store. files
// is nil if reading them is deferred, and writeToStore if they are not downloaded.
func (c *Client) newContent(cacheKey string, claim *sign.Claim, digest schema.Digest, files schema.Files, getLayout func(schema.Files) format.Layout, writeToStore func() error) graph.Content {
	cache, loadContent := c.Verifier.Cache, c.loadContent
	content := graph.Content{Files: files, IsDownloaded: writeToStore != nil}
	content.Parse = func() (_ *prompt.Package, err error) {
		loaded := files
		if loaded == nil && writeToStore == nil {
			if loaded, err = loadContent(digest); err != nil {
				return nil, err
			}
		}
		return getLayout(loaded).LoadPackage(loaded), nil
	}
	if !content.IsDownloaded {
		content.Outline = cache.GetEntry(cacheKey).Outline
	}
	if content.Outline == nil {
		content.Save = func(outline *prompt.Outline) error {
			defer cache.PutEntry(cacheKey, trust.CacheEntry{Claim: claim, Outline: outline})
			if writeToStore == nil {
				return nil
			}
			return writeToStore()
		}
	}
	return content
}

// LoadRecord returns the newest signer record of a package that the client has seen.
func (c *Client) LoadRecord(ctx context.Context, name schema.Name, origin graph.Origin) (*trust.Record, error) {
	repository, err := c.OpenRepository(name, origin)
	if err != nil {
		return nil, err
	}
	return repository.LoadRecord(ctx, name, origin)
}

// ReauthorizePackage checks a signed package against the newest signer record that the
// client has seen. It returns a copy that has this record's status, and saves it too.
func (c *Client) ReauthorizePackage(ctx context.Context, p *graph.Package) (*graph.Package, error) {
	record, err := c.LoadRecord(ctx, p.Name, p.Origin)
	if err == nil {
		err = trust.AddUntrustedRemedy(record.AuthorizeRelease(p.Signer, p.Run, p.Statement), p.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p, err)
	}
	updated := *p
	updated.Checkpoint, updated.YankReason = record.Checkpoint, record.GetYankReason(p.Name, p.Version)
	updated.Save = func(outline *prompt.Outline) error {
		record.CacheClaims()
		if err := record.Save(); err != nil || p.Save == nil {
			return err
		}
		return p.Save(outline)
	}
	return &updated, nil
}

// BrowseReleases downloads listed releases in one request, and calls visit, from
// any goroutine, with each package or the reason for its refusal. Nothing is retained.
func (r *Repository) BrowseReleases[T any](ctx context.Context, releases []Release, visit func(Release, *graph.Package, error) T) ([]T, error) {
	getTag := func(release Release) registry.Hash { tags, _ := r.getTags(release.Name); return tags[release.Version] }
	ids := make([]registry.Hash, len(releases))
	for i, release := range releases {
		ids[i] = getTag(release)
	}
	downloads, err := r.remote.FetchTags(ctx, ids)
	if err != nil {
		return nil, err
	}
	return parallel.Map(parallel.CPULimit, releases, func(release Release) (T, error) {
		download := downloads[getTag(release)]
		var p *graph.Package
		if download.Err == nil {
			p, download.Err = r.verifyPackage(ctx, release, download.TaggedFiles, true)
		}
		return visit(release, p, download.Err), nil
	})
}
