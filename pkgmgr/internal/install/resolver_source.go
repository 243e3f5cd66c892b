package install

import (
	"context"
	"errors"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/resolve"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// A resolverSource implements [resolve.Source] for one resolution.
type resolverSource struct {
	ctx        context.Context
	resolver   Resolver
	edges      map[schema.Name]graph.Edge // the edge that decides each name's origin
	prefetched map[schema.Name]bool
	listed     map[schema.Name]source.Versions
}

func (s *resolverSource) convertEdges(edges []graph.Edge) []resolve.Requirement {
	s.resolver.prefetchEdges(s.ctx, edges, s.prefetched)
	requirements := make([]resolve.Requirement, 0, len(edges))
	for _, edge := range edges {
		if edge.Unsigned != nil {
			continue
		}
		if _, ok := s.edges[edge.Name]; !ok {
			s.edges[edge.Name] = edge
		}
		requirements = append(requirements, resolve.Requirement{Name: edge.Name, Range: edge.Range})
	}
	return requirements
}

func (s *resolverSource) ListVersions(name schema.Name) (versions []schema.Version, err error) {
	packageSource, origin, err := s.resolver.OpenEdge(s.edges[name])
	if s.resolver.Frozen && !origin.IsLocal() {
		return nil, s.resolver.explainUnsatisfiedEdge(name)
	}
	if err == nil {
		s.listed[name], err = packageSource.ListVersions(s.ctx)
	}
	if parent := s.edges[name].Parent; parent != "" && errors.Is(err, source.ErrNotFound) {
		err = schema.Errorf("%s needs %s, which %s lacks", parent, name, origin.Registry).WithRemedy(schema.Remedy{Code: schema.CodeDependencyNotFound, Name: name})
	}
	for _, info := range s.resolver.FilterCandidates(name, s.listed[name]) {
		versions = append(versions, info.Version)
	}
	return versions, err
}

func (s *resolverSource) ListRequirements(name schema.Name, version schema.Version) ([]resolve.Requirement, error) {
	p, err := s.fetchPackage(name, version)
	if err != nil {
		return nil, err
	}
	return s.convertEdges(p.Edges), nil
}

func (s *resolverSource) fetchPackage(name schema.Name, version schema.Version) (*graph.Package, error) {
	packageSource, origin, err := s.resolver.OpenEdge(s.edges[name])
	if err != nil {
		return nil, err
	}
	if s.resolver.Frozen && !origin.IsLocal() {
		if locked := s.resolver.State.FindLockEntries(name)[0]; locked.Registry != origin.Registry {
			return nil, newStaleLockError("it has %s from %s, but that now maps to %s", name, locked.Registry, origin.Registry)
		}
	}
	source.PrefetchLowerVersions(s.ctx, packageSource, version)
	return packageSource.FetchPackage(s.ctx, source.Ref{Version: version})
}

// collectPackages walks a solution from the root. isStable reports whether each
// package came from the origin that the solution's own edges give it.
func (s *resolverSource) collectPackages(rootEdges []graph.Edge, versions map[schema.Name]schema.Version) (packages []*graph.Package, isStable bool, err error) {
	seen, isStable := map[schema.Name]bool{}, true
	for queue := slices.Clone(rootEdges); len(queue) > 0; queue = queue[1:] {
		edge := queue[0]
		if seen[edge.Name] || edge.Unsigned != nil {
			continue
		}
		p, err := s.fetchPackage(edge.Name, versions[edge.Name])
		if err != nil {
			return nil, false, err
		}
		if origin, _ := s.resolver.FindOrigin(edge); origin != p.Origin {
			isStable = false
		}
		seen[edge.Name], s.edges[edge.Name] = true, edge
		packages, queue = append(packages, p), append(queue, p.Edges...)
	}
	return packages, isStable, nil
}

// explainConflict adds the remedy that is most likely to resolve a conflict.
// listed has the versions of the conflicting package, including yanked ones.
func explainConflict(conflict *resolve.ConflictError, listed source.Versions) error {
	getRange := func(chain resolve.Chain) schema.Range { return chain[len(chain)-1].Range }
	for _, info := range listed {
		if info.Yanked != "" && !slices.ContainsFunc(conflict.Chains, func(chain resolve.Chain) bool { return !getRange(chain).Allows(info.Version) }) {
			return schema.Errorf("%w\n  %s is yanked: %s", conflict, info.Version, info.Yanked).WithHint("choose a range that has another version")
		}
	}
	remedy := schema.Remedy{Code: schema.CodeVersionConflict}
	for _, chain := range conflict.Chains {
		if name := string(chain[0].Name); !slices.Contains(remedy.Choices, name) {
			remedy.Choices = append(remedy.Choices, name)
		}
	}
	if len(conflict.Chains) == 1 && len(conflict.Chains[0]) == 1 {
		if listed = listed.ExcludeYanked(); len(listed) == 0 {
			return conflict
		}
		remedy = schema.Remedy{Code: schema.CodeNoMatchingVersion, Name: conflict.Name, Version: listed.FindNearest(getRange(conflict.Chains[0]).String())}
	}
	return schema.Errorf("%w", conflict).WithRemedy(remedy)
}
