// Package install resolves a project's dependencies, and adds, updates, removes
// and verifies them.
package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/resolve"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// A Resolver chooses versions. It is a value: copy it to change an option.
type Resolver struct {
	source.Locator
	Unlocked      []schema.Name // may leave their locked versions, and have priority over the others
	UnlockAll     bool
	IncludeYanked bool // for packages that are only inspected

	skipped Refusals // releases that are no candidates
}

func (r Resolver) isUnlocked(name schema.Name) bool {
	return r.UnlockAll || slices.Contains(r.Unlocked, name)
}

// listPreferredVersions returns the versions that a signed package keeps if it can.
func (r Resolver) listPreferredVersions(name schema.Name) (versions []schema.Version) {
	for _, entry := range r.State.FindLockEntries(name) {
		if entry.Unsigned == nil && !r.isUnlocked(name) {
			versions = append(versions, entry.Version)
		}
	}
	return slices.Compact(versions)
}

// FilterCandidates returns the versions that a resolution may choose, in order
// of preference. A yanked version comes last if it is locked, and is otherwise excluded.
func (r Resolver) FilterCandidates(name schema.Name, versions source.Versions) source.Versions {
	if skipped := r.skipped[name]; len(skipped) > 0 {
		versions = slices.DeleteFunc(slices.Clone(versions), func(info source.VersionInfo) bool { return skipped[info.Version] != "" })
	}
	if r.IncludeYanked {
		return versions
	}
	candidates := versions.ExcludeYanked()
	for _, entry := range r.State.FindLockEntries(name) {
		if info := versions.FindVersion(entry.Version); info.Yanked != "" && !slices.Contains(candidates, info) {
			candidates = append(candidates, info)
		}
	}
	return candidates
}

// ResolveProject returns the graph of the manifest.
func (r Resolver) ResolveProject(ctx context.Context) (*graph.Graph, error) {
	return r.ResolveGraph(ctx, source.ReadProjectRoot(r.State))
}

// ResolveGraph chooses a version of every package that root requires, and verifies each.
func (r Resolver) ResolveGraph(ctx context.Context, root *graph.Package) (*graph.Graph, error) {
	unsignedEdges := slices.DeleteFunc(slices.Clone(root.Edges), func(edge graph.Edge) bool { return edge.Unsigned == nil })
	unsigned, err := parallel.Map(parallel.NetworkLimit, unsignedEdges, func(edge graph.Edge) (*graph.Package, error) { return r.FetchUnsigned(ctx, edge) })
	if err != nil {
		return nil, err
	}
	packages, err := r.resolveSigned(ctx, root.Edges)
	if err != nil {
		return nil, err
	}
	for _, p := range unsigned {
		if slices.ContainsFunc(packages, func(other *graph.Package) bool { return other.Name == p.Name }) {
			return nil, schema.Refusef("%s is installed unsigned, but another package needs it signed", p.Name).
				WithRemedy(schema.Remedy{Code: schema.CodeInstalledUnsigned, Name: p.Name})
		}
	}
	g := graph.New(root, append(packages, unsigned...))
	return g, r.checkInheritedPins(g)
}

func (r Resolver) resolveSigned(ctx context.Context, rootEdges []graph.Edge) ([]*graph.Package, error) {
	const maxAttempts = 8
	s := &resolverSource{ctx, r, map[schema.Name]graph.Edge{}, map[schema.Name]bool{}, map[schema.Name]source.Versions{}}
	preferences := resolve.Preferences{Locked: map[schema.Name][]schema.Version{}, Prioritized: r.Unlocked}
	for _, name := range r.State.ListPackageNames() {
		if r.State.IsLocked(name) {
			preferences.Locked[name] = r.listPreferredVersions(name)
		}
	}
	for _, edge := range rootEdges {
		if _, isMember := r.Members[edge.Name]; isMember || edge.Path != "" {
			delete(preferences.Locked, edge.Name)
		}
	}
	// A package's origin may depend on its parent's version. If the solution
	// drops the version that first named an origin, resolve again.
	for range maxAttempts {
		versions, err := resolve.Resolve(s, s.convertEdges(rootEdges), preferences)
		if conflict, ok := errors.AsType[*resolve.ConflictError](err); ok {
			return nil, explainConflict(conflict, s.listed[conflict.Name])
		} else if err != nil {
			return nil, err
		}
		packages, isStable, err := s.collectPackages(rootEdges, versions)
		if err != nil {
			return nil, err
		}
		if isStable {
			return r.reauthorizePackages(ctx, packages)
		}
	}
	return nil, schema.Errorf("the packages' versions disagree on the registries of their dependencies").WithCode(schema.CodeConflictingOrigins)
}

// reauthorizePackages applies any signer record that was fetched after a package was verified.
func (r Resolver) reauthorizePackages(ctx context.Context, packages []*graph.Package) (_ []*graph.Package, err error) {
	for i, p := range packages {
		if p.IsSigned() {
			if packages[i], err = r.ReauthorizePackage(ctx, p); err != nil {
				return nil, err
			}
		}
	}
	return packages, nil
}

// checkInheritedPins requires a package without a pin of its own to match the pin of every parent.
func (r Resolver) checkInheritedPins(g *graph.Graph) error {
	for _, parent := range g.Packages {
		for _, edge := range parent.Edges {
			dependency := g.FindPackage(edge.Name)
			if _, pin := r.FindPin(edge.Name); pin == "" && edge.Pin != "" && dependency != nil && dependency.IsSigned() && !edge.Pin.IsShortFormOf(dependency.Checkpoint.RootSigner) {
				return schema.Refusef("%s pins %s to %s, but it is also needed from %s", parent, edge.Name, edge.Pin, dependency.Checkpoint.RootSigner).
					WithRemedy(schema.Remedy{Code: schema.CodeConflictingPins, Name: edge.Name})
			}
		}
	}
	return nil
}

// prefetchEdges fetches, level by level, the versions that the resolver is likely
// to choose. It skips and extends seen, and leaves failures for the resolver to report.
func (r Resolver) prefetchEdges(ctx context.Context, edges []graph.Edge, seen map[schema.Name]bool) {
	for len(edges) > 0 && len(seen) <= schema.MaxGraphPackages {
		var candidates []source.Candidate
		for _, edge := range edges {
			if seen[edge.Name] || edge.Unsigned != nil {
				continue
			}
			seen[edge.Name] = true
			packageSource, origin, err := r.OpenEdge(edge)
			candidate, preferred := source.Candidate{Source: packageSource, Range: edge.Range}, r.listPreferredVersions(edge.Name)
			if i := slices.IndexFunc(preferred, edge.Range.Allows); i >= 0 {
				candidate.Version = preferred[i]
			}
			if err == nil && (origin.IsLocal() || !r.Frozen || !candidate.Version.IsZero()) {
				candidates = append(candidates, candidate)
			}
		}
		edges = nil
		for _, p := range source.PrefetchCandidates(ctx, candidates) {
			if p != nil {
				edges = append(edges, p.Edges...)
			}
		}
	}
}

func newStaleLockError(format string, args ...any) error {
	return schema.Errorf("%s is out of date: %s", schema.LockFile, fmt.Sprintf(format, args...)).WithCode(schema.CodeStaleLock)
}

// explainUnsatisfiedEdge returns the error for a dependency that a frozen lock does not satisfy.
func (r Resolver) explainUnsatisfiedEdge(name schema.Name) error {
	if entries := r.State.FindLockEntries(name); len(entries) > 0 {
		return newStaleLockError("locked version %s of %s does not satisfy its requirement", entries[0].FormatVersion(), name)
	}
	return newStaleLockError("it lacks %s", name)
}
