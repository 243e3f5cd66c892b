package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// An unsignedSource is an ordinary repository. Nothing authenticates its
// manifest, so its packages have no dependencies.
type unsignedSource struct {
	repository *Repository
	name       schema.Name
	origin     graph.Origin
}

func (s unsignedSource) ListVersions(ctx context.Context) (Versions, error) {
	return s.repository.versionTags.Get(struct{}{}, func() (Versions, error) {
		if err := s.repository.checkOnline(); err != nil {
			return nil, err
		}
		tags, err := s.repository.remote.ListVersionTags(ctx)
		return sortTags(tags), err
	})
}

func (s unsignedSource) FetchPackage(ctx context.Context, ref Ref) (_ *graph.Package, err error) {
	p := &graph.Package{Name: s.name, Version: ref.Version, Origin: s.origin, Object: ref.Commit}
	if ref.Commit == "" {
		p.Object, err = s.resolveCommit(ctx, ref.Version)
	}
	if err == nil {
		err = s.loadContent(ctx, p, ref.Commit != "")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p, err)
	}
	return p, nil
}

func (s unsignedSource) resolveCommit(ctx context.Context, version schema.Version) (string, error) {
	if !version.IsZero() {
		versions, err := s.ListVersions(ctx)
		return versions.FindVersion(version).Object.String(), err
	}
	if err := s.repository.checkOnline(); err != nil {
		return "", err
	}
	id, err := s.repository.remote.ResolveRef(ctx, s.origin.Selection.Ref)
	if err != nil {
		return "", err
	}
	return id.String(), nil
}

// loadContent completes p from the store or the repository, and checks it against the lock's digest.
// If keepsLock is false, or no lock entry has the same files, p gets the latest selection version.
func (s unsignedSource) loadContent(ctx context.Context, p *graph.Package, keepsLock bool) error {
	client := s.repository.client
	store := client.State.User.Store
	var locked schema.LockEntry
	for _, entry := range client.State.FindLockEntries(p.Name) {
		if entry.Unsigned.HasSameFiles(p.Selection) && (entry.Object == p.Object || !p.Version.IsZero() && entry.Version == p.Version) {
			locked = entry
		}
	}
	if p.SelectionVersion = schema.LatestSelectionVersion; keepsLock && locked.Digest != "" {
		p.SelectionVersion = locked.SelectionVersion
	}
	var storeErr error
	if locked.Object == p.Object && locked.SelectionVersion == p.SelectionVersion && locked.Registry == p.Registry { // a new URL must prove that it has the commit
		p.Digest = locked.Digest
		if p.Content = s.newContent(p.Digest, nil, nil); p.Outline != nil && client.loadContent != nil && store.HasContent(p.Digest) {
			return nil
		}
		var files schema.Files
		if files, storeErr = store.ReadContent(p.Digest); storeErr == nil {
			p.Content = s.newContent(p.Digest, files, nil)
			return validateContent(p)
		}
	}
	lockedDigest, err := s.downloadContent(ctx, p, locked)
	if err != nil {
		return joinStoreError(storeErr, err)
	}
	if locked.Digest != "" && lockedDigest != locked.Digest {
		return trust.NewDigestMismatchError(p.Name, lockedDigest, locked.Digest)
	}
	return validateContent(p)
}

func (s unsignedSource) newContent(digest schema.Digest, files schema.Files, writeToStore func() error) graph.Content {
	selection := s.origin.Selection
	cacheKey := schema.ComputeDigest(fmt.Append(nil, digest, schema.Dependency{Unsigned: selection}.FormatYAML())).Hex()
	return s.repository.client.newContent(cacheKey, nil, digest, files, func(files schema.Files) format.Layout { return GetUnsignedLayout(selection, files) }, writeToStore)
}

func validateContent(p *graph.Package) error {
	if p.Outline != nil { // a package is cached only after these checks
		return nil
	}
	if err := p.Files.CheckHiddenCharacters(); err != nil {
		return schema.Errorf("%w", err).WithCode(schema.CodeHiddenCharacter)
	}
	if !p.IsDownloaded {
		return nil
	}
	prompts, err := p.Parse()
	if err != nil || len(prompts.Prompts) > 0 {
		return err
	}
	err = cmp.Or(JoinErrors(prompts.Diagnostics), fmt.Errorf("no prompt was found in %s", cmp.Or(p.Selection.Path, p.Registry)))
	return schema.Errorf("%w", JoinErrors(append([]error{err}, p.Skipped...))).WithCode(schema.CodeNoPromptsSelected)
}

// JoinErrors wraps the first of errs, and appends the others as indented lines. It returns nil for none.
func JoinErrors[E error](errs []E) error {
	if len(errs) == 0 {
		return nil
	}
	var rest strings.Builder
	for _, err := range errs[1:] {
		fmt.Fprintf(&rest, "\n  %v", err)
	}
	return fmt.Errorf("%w%s", errs[0], rest.String())
}

// downloadContent completes p from the repository. If there is a lock entry, it returns the digest under
// that entry's selection version, so that a change of the version cannot conceal a moved tag.
func (s unsignedSource) downloadContent(ctx context.Context, p *graph.Package, locked schema.LockEntry) (lockedDigest schema.Digest, err error) {
	id, err := registry.ParseHash(p.Object)
	if err = cmp.Or(s.repository.checkOnline(), err); err != nil {
		return "", err
	}
	snapshot, err := s.repository.remote.OpenSnapshot(ctx, id, p.Selection.Path)
	if err != nil {
		return "", err
	}
	if locked.Digest != "" && locked.SelectionVersion != p.SelectionVersion {
		files, _, err := fetchSelection(ctx, snapshot, p.Selection, locked.SelectionVersion)
		if err != nil {
			return "", err
		}
		lockedDigest = files.ComputeDigest()
	}
	files, skipped, err := fetchSelection(ctx, snapshot, p.Selection, p.SelectionVersion)
	if err != nil {
		return "", err
	}
	p.Object, p.Digest = snapshot.Commit.String(), files.ComputeDigest()
	p.Content = s.newContent(p.Digest, files, func() error { return s.repository.client.State.User.Store.WriteContent(p.Digest, files) })
	p.Skipped = skipped
	return cmp.Or(lockedDigest, p.Digest), nil
}

func newLayout(selection *schema.Selection, paths []string) format.Layout {
	layout := format.Layout{Format: selection.Format, Root: selection.Path, NoManifest: true, Only: selection.Only, Except: selection.Except}
	if len(paths) == 1 && paths[0] == path.Base(selection.Path) {
		layout.Root = path.Dir(selection.Path)
	}
	return layout
}

// GetUnsignedLayout returns the layout of the files that were selected from an unsigned repository.
func GetUnsignedLayout(selection *schema.Selection, files schema.Files) format.Layout {
	layout := newLayout(selection, slices.DeleteFunc(files.ListPaths(), func(file string) bool { return file == schema.ExecutablesFile }))
	if manifest, err := schema.ParseManifest(files[schema.ManifestFile]); err == nil && hasOwnPrompts(manifest) {
		layout.Format, layout.Root, layout.NoManifest = cmp.Or(selection.Format, manifest.Format), "", false
	}
	return layout
}
