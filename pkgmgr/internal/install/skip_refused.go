package install

import (
	"cmp"
	"context"
	"errors"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/resolve"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// Refusals are the reasons why releases are refused, by name and version.
type Refusals map[schema.Name]map[schema.Version]string

// addRefusal records err if it is the refusal of a release that r does not have yet, and reports whether it did.
func (r Refusals) addRefusal(err error) bool {
	release, ok := errors.AsType[*source.ReleaseError](err)
	if !ok || !schema.IsRefusal(err) || r[release.Name][release.Version] != "" {
		return false
	}
	if r[release.Name] == nil {
		r[release.Name] = map[schema.Version]string{}
	}
	r[release.Name][release.Version] = release.Err.Error()
	return true
}

// ListVersions returns the refused versions of a package, highest first.
func (r Refusals) ListVersions(name schema.Name) (versions source.Versions) {
	for version, reason := range r[name] {
		versions = append(versions, source.VersionInfo{Version: version, Refused: reason})
	}
	versions.SortDescending()
	return versions
}

// ResolveSkippingRefused is [Resolver.ResolveGraph] for a graph that is only inspected; an install never skips a
// refused release. If there is no solution without the refused releases, the error is the first refusal.
func (r Resolver) ResolveSkippingRefused(ctx context.Context, root *graph.Package) (*graph.Graph, Refusals, error) {
	r.skipped = Refusals{}
	var firstRefusal error
	for {
		g, err := r.ResolveGraph(ctx, root)
		if _, isConflict := errors.AsType[*resolve.ConflictError](err); isConflict {
			return nil, nil, cmp.Or(firstRefusal, err)
		}
		if !r.skipped.addRefusal(err) {
			return g, r.skipped, err
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
}
