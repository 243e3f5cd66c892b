package install

import (
	"cmp"
	"context"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// UpdateOptions say which packages [UpdatePackages] changes, and how far.
type UpdateOptions struct {
	// Names are the packages to update; the others change only where these
	// require it. None means all.
	Names  []schema.Name
	Major  bool // go beyond the manifest's ranges, and rewrite them
	DryRun bool
}

// UpdatePackages chooses the highest versions that satisfy the manifest, and reports how the wording changes.
func UpdatePackages(ctx context.Context, client *source.Client, opts UpdateOptions) (*Result, error) {
	g, err := resolveUpdate(ctx, client, opts)
	if err != nil {
		return nil, err
	}
	finishUpdate := commitGraph
	if opts.DryRun {
		finishUpdate = planCommit
	}
	previous := BuildLockedGraph(ctx, client, g)
	reselected := listReselectedPackages(client.State, g)
	result, err := finishUpdate(client.State, g)
	if err != nil {
		return nil, err
	}
	result.Diffs = graph.ComparePackages(previous.Packages, g.Packages)
	for _, change := range reselected {
		result.addSelectionChange(change)
	}
	return result, nil
}

// listReselectedPackages returns the packages of g whose lock entry has an older selection version.
func listReselectedPackages(state *workspace.State, g *graph.Graph) (changes []graph.Change) {
	for _, p := range g.Packages {
		for _, entry := range state.FindLockEntries(p.Name) {
			if entry.Unsigned != nil && entry.SelectionVersion < p.SelectionVersion {
				changes = append(changes, graph.Change{Name: p.Name, From: entry.FormatVersion(), To: p.FormatVersion(), SelectionVersion: p.SelectionVersion})
				break
			}
		}
	}
	return changes
}

// addSelectionChange reports change even if the package's commit and files are the same.
func (r *Result) addSelectionChange(change graph.Change) {
	i, found := slices.BinarySearchFunc(r.Changes, change.Name, func(c graph.Change, name schema.Name) int { return cmp.Compare(c.Name, name) })
	if !found {
		r.Changes = slices.Insert(r.Changes, i, change)
	}
	j, found := slices.BinarySearchFunc(r.Diffs, change.Name, func(d graph.PackageDiff, name schema.Name) int { return cmp.Compare(d.Name, name) })
	if !found {
		r.Diffs = slices.Insert(r.Diffs, j, graph.PackageDiff{Change: change})
	}
	r.Changes[i].SelectionVersion, r.Diffs[j].SelectionVersion = change.SelectionVersion, change.SelectionVersion
}

func resolveUpdate(ctx context.Context, client *source.Client, opts UpdateOptions) (_ *graph.Graph, err error) {
	state, resolver := client.State, Resolver{Client: client, Unlocked: opts.Names, UnlockAll: len(opts.Names) == 0}
	installed := state.ListPackageNames()
	for _, name := range opts.Names {
		if !slices.Contains(installed, name) {
			return nil, graph.NewNotInstalledError(name, installed)
		}
	}
	if !opts.Major {
		return resolver.ResolveProject(ctx)
	}
	edges := graph.ListEdges(state.GetManifest(), state.Dir)
	for i, edge := range edges {
		if edge.Path == "" && !edge.Range.IsZero() && resolver.isUnlocked(edge.Name) {
			extension := "*"
			if locked := state.FindLockEntries(edge.Name); len(locked) > 0 && !locked[0].Version.IsZero() && !locked[0].Version.IsPrerelease() {
				extension = ">=" + locked[0].Version.String()
			}
			if edges[i].Range, err = schema.ParseRange(edge.Range.String() + " || " + extension); err != nil {
				return nil, err
			}
		}
	}
	g, err := resolver.ResolveGraph(ctx, graph.NewRoot(edges...))
	if err != nil {
		return nil, err
	}
	for name, dependency := range state.GetManifest().Dependencies {
		if p := g.FindPackage(name); !p.IsLocal() && !dependency.Range.Allows(p.Version) {
			dependency.Range = schema.NewCaretRange(p.Version)
			if err := state.Document.SetDependency(name, dependency); err != nil {
				return nil, err
			}
		}
	}
	return g.WithRoot(source.ReadProjectRoot(state)), nil
}
