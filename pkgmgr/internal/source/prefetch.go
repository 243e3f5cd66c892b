package source

import (
	"context"
	"maps"
	"slices"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Candidate is a package that the resolver is likely to request.
type Candidate struct {
	Source Source
	Ref    // of a signed source, zero for the highest version in Range
	Range  schema.Range
}

// PrefetchCandidates fetches candidates with at most one listing and one
// fetch per signed registry, all registries concurrently. The result has nil for a
// candidate that failed; fetching it again reports the error.
func PrefetchCandidates(ctx context.Context, candidates []Candidate) []*graph.Package {
	packages, _ := parallel.Map(parallel.CPULimit, candidates, func(c Candidate) (*graph.Package, error) {
		if signed, ok := c.Source.(signedSource); ok {
			if _, err := signed.findStoredTag(ctx, c.Version); err != nil {
				return nil, err
			}
		}
		return c.Source.FetchPackage(ctx, c.Ref)
	})
	missing := map[*Repository][]int{}
	for i, c := range candidates {
		if signed, ok := c.Source.(signedSource); ok && packages[i] == nil {
			missing[signed.repository] = append(missing[signed.repository], i)
		}
	}
	_ = parallel.ForEach(parallel.NetworkLimit, slices.Collect(maps.Keys(missing)), func(r *Repository) error {
		var names []schema.Name
		for _, i := range missing[r] {
			names = append(names, candidates[i].Source.(signedSource).name)
		}
		if err := r.ListReleases(ctx, names...); err != nil {
			return err
		}
		var ids []registry.Hash
		refs := map[int]Ref{}
		for j, i := range missing[r] {
			tags, _ := r.getTags(names[j])
			version := candidates[i].Version
			if version.IsZero() {
				version = sortTags(tags).FindHighest(candidates[i].Range)
			}
			if id, ok := tags[version]; ok {
				ids, refs[i] = append(ids, id), Ref{Version: version}
			}
		}
		if err := r.FetchTags(ctx, ids...); err != nil {
			return err
		}
		return parallel.ForEach(parallel.CPULimit, slices.Collect(maps.Keys(refs)), func(i int) (err error) {
			packages[i], err = candidates[i].Source.FetchPackage(ctx, refs[i])
			return err
		})
	})
	return packages
}

// PrefetchLowerVersions downloads a listed version together with those below
// it. A resolver that has rejected one version often rejects the next.
func PrefetchLowerVersions(ctx context.Context, source Source, version schema.Version) {
	const batchSize = 16
	signed, ok := source.(signedSource)
	if !ok {
		return
	}
	tags, _ := signed.repository.getTags(signed.name)
	if len(tags) == 0 {
		return
	}
	if download, isDownloaded := signed.repository.findTag(tags[version]); isDownloaded || download.Err == nil {
		return
	}
	var ids []registry.Hash
	for _, info := range sortTags(tags) {
		if info.Version.Compare(version) <= 0 && len(ids) < batchSize {
			ids = append(ids, info.Object)
		}
	}
	_ = signed.repository.FetchTags(ctx, ids...) // FetchPackage reports the error
}
