package install

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/export"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// checkLockExists requires a single lock, unless all dependencies are local.
func checkLockExists(state *workspace.State) error {
	switch {
	case len(state.Locks) > 1:
		return newStaleLockError("it has git conflict markers")
	case len(state.Locks) == 0 && slices.ContainsFunc(graph.ListEdges(state.GetManifest(), state.Dir), func(edge graph.Edge) bool { return edge.Path == "" }):
		return newStaleLockError("it does not exist")
	}
	return nil
}

// resolveExactLock returns the graph of a frozen resolver, which must reproduce the lock.
// A signer record may be newer than the lock's: someone else's yank must not fail a build.
func resolveExactLock(ctx context.Context, resolver Resolver) (*graph.Graph, error) {
	g, err := resolver.ResolveProject(ctx)
	if err != nil || len(resolver.State.Locks) == 0 {
		return g, err
	}
	actual, expected := resolver.State.Locks[0], g.BuildLock()
	for _, name := range slices.Sorted(maps.Keys(actual.Packages)) {
		entry := actual.Packages[name]
		switch resolved, isRequired := expected.Packages[name]; {
		case !isRequired:
			return nil, newStaleLockError("nothing needs %s any more", name)
		case entry.Object != resolved.Object || entry.Signer != resolved.Signer || !slices.Equal(entry.Dependencies, slices.Sorted(slices.Values(resolved.Dependencies))):
			return nil, newStaleLockError("its entry for %s does not match the release", name)
		}
	}
	for _, checkpoint := range expected.Records {
		if !slices.ContainsFunc(actual.Records, func(c schema.Checkpoint) bool {
			return c.Scope == checkpoint.Scope && c.Registry == checkpoint.Registry && c.RootSigner == checkpoint.RootSigner
		}) {
			return nil, newStaleLockError("it lacks the signer record of %s", checkpoint.Scope)
		}
	}
	return g, nil
}

// restoreFromLock fills the store and the exports, and changes neither the manifest nor the lock.
func restoreFromLock(ctx context.Context, resolver Resolver) (*Result, error) {
	state := resolver.State
	if err := checkLockExists(state); err != nil {
		return nil, err
	}
	if state.Document.IsModified() {
		return nil, schema.Errorf("a locked install allows no change to %s", schema.ManifestFile).WithCode(schema.CodeLockedManifest)
	}
	g, err := resolveExactLock(ctx, resolver)
	if err != nil {
		defer lockExports(ctx, state)()
		return nil, WithdrawExports(ctx, resolver.Client, err)
	}
	result := newResult(state, g)
	if err = result.Set.PackageCollision; err == nil {
		result.Fetched, err = g.SaveToStore()
	}
	if err != nil {
		return nil, err
	}
	_ = state.User.Store.RegisterProject(state.Dir) // a complete store may be read-only
	defer lockExports(ctx, state)()
	result.synchronizeExports(state.Project)
	return result, nil
}

// lockExports excludes other processes that write the exported files, unless the store is read-only.
func lockExports(ctx context.Context, state *workspace.State) (release func()) {
	if len(export.ListTargets(state.Project)) > 0 {
		if releaseLock, err := state.User.Store.AcquireLock(ctx, state.Dir); err == nil {
			return func() { _ = releaseLock() } // the files are written by then
		}
	}
	return func() {}
}

// LoadSet returns the locked packages and the project's own prompts. It restores
// what the store lacks, and never changes the lock or adds trust.
func LoadSet(ctx context.Context, client *source.Client) (*graph.Set, error) {
	state := client.State
	if err := checkLockExists(state); err != nil {
		return nil, err
	}
	g, err := Resolver{Client: client, Frozen: true}.ResolveProject(ctx)
	if err != nil {
		return nil, err
	}
	set := graph.NewSet(g, state.GetManifest().Aliases)
	// A read-only or full store does not prevent using verified packages.
	if _, err := g.SaveToStore(); err != nil {
		set.Notices = append(set.Notices, schema.NewNotice(err))
	} else if len(state.Locks) > 0 {
		_ = state.User.Store.RegisterProject(state.Dir)
	}
	return set, set.PackageCollision
}

// LoadContent returns a locked package's files, from its registry if the store has lost them.
func LoadContent(ctx context.Context, project *workspace.Project, digest schema.Digest) (schema.Files, error) {
	files, storeErr := project.User.Store.ReadContent(digest)
	if storeErr == nil {
		return files, nil
	}
	state, err := project.ReadState()
	if err != nil {
		return nil, err
	}
	client := source.NewClient(state)
	defer client.Close()
	set, err := LoadSet(ctx, client)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(set.Packages, func(p *graph.Node) bool { return p.Digest == digest }); i >= 0 {
		return set.Packages[i].Files, nil
	}
	return nil, fmt.Errorf("the package is no longer locked, and %w", storeErr)
}

// BuildLockedGraph returns the packages as the lock has them, to be compared and
// never served; so a stored release that has since been revoked is included. It
// reuses the files of current, and its local packages.
func BuildLockedGraph(ctx context.Context, client *source.Client, current *graph.Graph) *graph.Graph {
	var packages, missing []*graph.Package
	var candidates []source.Candidate
	for _, name := range client.State.ListPackageNames() {
		node, entries := current.FindPackage(name), client.State.FindLockEntries(name)
		if node != nil && node.IsLocal() {
			packages = append(packages, node.Package)
			continue
		} else if len(entries) == 0 {
			continue
		}
		entry := entries[len(entries)-1]
		p := &graph.Package{
			Name: name, Version: entry.Version, Registry: entry.Registry, Selection: entry.Unsigned, Pin: client.Verifier.FindLockedRootSigner(name),
			Object: entry.Object, Digest: entry.Digest, Signer: entry.Signer,
		}
		if packages = append(packages, p); node != nil && node.Digest == entry.Digest {
			p.Files = node.Files
		} else if p.Files, _ = client.State.User.Store.ReadContent(entry.Digest); p.Files == nil {
			if packageSource, err := client.OpenSource(name, p.Origin); err == nil {
				missing, candidates = append(missing, p), append(candidates, source.Candidate{Source: packageSource, Version: p.Version, Commit: p.Object})
			}
		}
	}
	for i, fetched := range source.PrefetchCandidates(ctx, candidates) {
		if fetched != nil {
			missing[i].Files = fetched.Files
		}
	}
	for _, p := range packages {
		if p.IsUnsigned() {
			p.Content = graph.NewContent(p.Files, source.GetUnsignedLayout(p.Selection, p.Files))
		} else if p.IsSigned() {
			var layout format.Layout
			if manifest, err := schema.ParseManifest(p.Files[schema.ManifestFile]); err == nil {
				p.Edges, layout.Format = graph.ListEdges(manifest, ""), manifest.Format
			}
			p.Content = graph.NewContent(p.Files, layout)
		}
	}
	return graph.New(graph.NewRoot(), packages)
}
