package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/resolve"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// DiffOptions name two versions of a package. A range selects its highest version that is not refused.
type DiffOptions struct {
	Name     schema.Name
	Old      schema.Range // zero for the locked version
	New      schema.Range // zero for the latest
	Registry string       // for a package that the project does not map
}

// A DiffResult is the differences between two versions.
type DiffResult struct {
	Diffs   []graph.PackageDiff
	Notices []schema.Notice // the refused releases that were skipped
}

// CompareVersions compares two versions of a package, each with its dependencies.
func CompareVersions(ctx context.Context, client *source.Client, opts DiffOptions) (*DiffResult, error) {
	if opts.Old.IsZero() && !client.State.IsLocked(opts.Name) {
		return nil, graph.NewNotInstalledError(opts.Name, client.State.ListPackageNames()).WithRemedy(schema.Remedy{Code: schema.CodeNoBaseVersion, Name: opts.Name})
	}
	resolver, err := install.Resolver{Client: client}.WithRegistry(opts.Name, opts.Registry)
	if err != nil {
		return nil, err
	}
	current, notices, err := resolveVersion(ctx, resolver, opts.Name, opts.New)
	if err != nil {
		return nil, err
	}
	if opts.Old.IsZero() {
		return &DiffResult{graph.ComparePackages(install.BuildLockedGraph(ctx, client, current).FindPackage(opts.Name).ListReachable(), current.Packages), notices}, nil
	}
	previous, previousNotices, err := resolveVersion(ctx, resolver, opts.Name, opts.Old)
	if err != nil {
		return nil, err
	}
	return &DiffResult{graph.ComparePackages(previous.Packages, current.Packages), append(previousNotices, notices...)}, nil
}

// resolveVersion resolves the highest version in a range, with locked dependencies where they satisfy it. It
// returns a notice for each refused release that it skips.
func resolveVersion(ctx context.Context, resolver install.Resolver, name schema.Name, versionRange schema.Range) (g *graph.Graph, notices []schema.Notice, err error) {
	resolver, edge := prepareInspection(resolver, name, versionRange)
	g, refusals, err := resolver.ResolveSkippingRefused(ctx, graph.NewRoot(edge))
	if conflict, ok := errors.AsType[*resolve.ConflictError](err); ok && conflict.Name == name && len(conflict.Chains) == 1 {
		return nil, nil, schema.Errorf("%s has no version in %s", name, versionRange).WithRemedy(schema.Remedy{Code: schema.CodeUnknownVersion, Name: name})
	}
	for _, refusedName := range slices.Sorted(maps.Keys(refusals)) {
		for _, info := range refusals.ListVersions(refusedName) {
			notices = append(notices, newSkippedNotice(refusedName, info.Version, errors.New(info.Refused)))
		}
	}
	return g, notices, err
}
