package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A PackageInfo describes one version of a package. If every requested version is refused, it has no Version, and
// describes only the registry, the root signer and Versions.
type PackageInfo struct {
	Name         schema.Name         `json:"name"`
	Version      string              `json:"version,omitempty"` // as [graph.Package.FormatVersion] returns it
	Description  string              `json:"description,omitempty"`
	License      string              `json:"license,omitempty"`
	Keywords     []string            `json:"keywords,omitempty"`
	Registry     string              `json:"registry"`
	Digest       schema.Digest       `json:"digest,omitempty"`
	Signer       schema.Signer       `json:"signer,omitempty"`
	RootSigner   schema.Signer       `json:"founder,omitempty"`
	Pinned       bool                `json:"pinned"` // the project or the user trusts RootSigner
	Dependencies []graph.Requirement `json:"dependencies"`
	Prompts      []PromptInfo        `json:"prompts"`
	Versions     source.Versions     `json:"versions,omitempty"` // all of a signed package's
}

// A PromptInfo describes a prompt, under its default served name.
type PromptInfo struct {
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Arguments   []prompt.Argument `json:"arguments,omitempty"`
	File        string            `json:"file,omitempty"`
}

// GetInfo verifies every version, and describes the highest in spec's range, or
// the latest, that is not refused. inputURL is "" for the name's mapping.
func GetInfo(ctx context.Context, client *source.Client, spec install.PackageSpec, inputURL string) (*PackageInfo, error) {
	resolver, err := install.Resolver{Client: client}.WithRegistry(spec.Name, inputURL)
	if err != nil {
		return nil, err
	}
	resolver, edge := prepareInspection(resolver, spec.Name, spec.Range)
	if edge.Unsigned != nil {
		p, err := resolver.FetchUnsigned(ctx, edge)
		if err != nil {
			return nil, err
		}
		return describePackage(p), nil
	}
	packageSource, origin, err := resolver.OpenEdge(edge)
	if err != nil {
		return nil, err
	}
	versions, err := packageSource.ListVersions(ctx)
	if err != nil {
		return nil, err
	}
	selectVersion := func(versions source.Versions) schema.Version {
		version := resolver.FilterCandidates(edge.Name, versions).FindHighest(edge.Range)
		if spec.Range.IsZero() && len(versions) > 0 {
			return cmp.Or(version, versions.FindLatest(), versions[0].Version)
		}
		return version
	}
	if selectVersion(versions).IsZero() {
		return nil, schema.Errorf("%s has no version in %s", edge.Name, edge.Range).WithHint("did you mean %s@%s?", edge.Name, versions.FindNearest(edge.Range.String()))
	}
	if !origin.IsLocal() {
		if err := markRefusedVersions(ctx, client, edge.Name, origin, versions); err != nil {
			return nil, err
		}
	}
	version := selectVersion(slices.DeleteFunc(slices.Clone(versions), func(info source.VersionInfo) bool { return info.Refused != "" }))
	if version.IsZero() {
		record, err := client.LoadRecord(ctx, edge.Name, origin)
		if err != nil {
			return nil, err
		}
		return &PackageInfo{
			Name: edge.Name, Registry: origin.Registry, RootSigner: record.RootSigner, Pinned: origin.Pin != "",
			Dependencies: []graph.Requirement{}, Prompts: []PromptInfo{}, Versions: versions,
		}, nil
	}
	p, err := packageSource.FetchPackage(ctx, source.Ref{Version: version})
	if err != nil {
		return nil, err
	}
	info := describePackage(p)
	info.Versions = versions
	return info, nil
}

// markRefusedVersions sets Refused in each of a signed package's versions that an install would reject.
func markRefusedVersions(ctx context.Context, client *source.Client, name schema.Name, origin graph.Origin, versions source.Versions) error {
	repository, err := client.OpenRepository(name, origin)
	if err != nil {
		return err
	}
	const batchSize = 64 // releases in memory at once
	for batch := range slices.Chunk(versions, batchSize) {
		releases := make([]source.Release, len(batch))
		for i, info := range batch {
			releases[i] = source.Release{Name: name, Version: info.Version, Origin: origin}
		}
		failures, err := repository.BrowseReleases(ctx, releases, func(_ source.Release, _ *graph.Package, err error) error { return err })
		if err != nil {
			return err
		}
		for i, failure := range failures {
			if failure != nil {
				batch[i].Refused = failure.Error()
			}
		}
	}
	return nil
}

// prepareInspection returns the resolver and the edge for a package that is only
// read, so an explicit range may select a yanked version. The zero Range means the latest.
func prepareInspection(resolver install.Resolver, name schema.Name, versionRange schema.Range) (install.Resolver, graph.Edge) {
	isExplicit := !versionRange.IsZero() && versionRange.String() != schema.AnyRelease.String()
	resolver.Unlocked, resolver.IncludeYanked = []schema.Name{name}, isExplicit
	edge := graph.Edge{Name: name, Range: schema.AnyRelease}
	if selection := resolver.State.GetManifest().Dependencies[name].Unsigned; selection != nil {
		edge.Unsigned = new(*selection)
	}
	if isExplicit {
		if edge.Range = versionRange; edge.Unsigned != nil {
			edge.Unsigned.Ref = ""
		}
	}
	return resolver, edge
}

// describePackage requires the files to be in memory.
func describePackage(p *graph.Package) *PackageInfo {
	info := &PackageInfo{
		Name: p.Name, Version: p.FormatVersion(), Registry: p.Registry, Digest: p.Digest, Signer: p.Signer,
		RootSigner: p.Checkpoint.RootSigner, Pinned: p.Pin != "", Dependencies: []graph.Requirement{}, Prompts: []PromptInfo{},
	}
	if manifest, err := schema.ParseManifest(p.Files[schema.ManifestFile]); err == nil {
		info.Description, info.License, info.Keywords = manifest.Description, manifest.License, manifest.Keywords
	}
	for _, edge := range p.Edges {
		info.Dependencies = append(info.Dependencies, graph.Requirement{Name: edge.Name, Range: edge.Range})
	}
	summaries := graph.New(p, nil).Root.GetOutline().Prompts
	for i, name := range graph.ListServedNames(p.Name.Base(), summaries) {
		info.Prompts = append(info.Prompts, PromptInfo{name, summaries[i].Description, summaries[i].Arguments, summaries[i].File})
	}
	return info
}
