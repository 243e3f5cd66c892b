package pkgmgr

import (
	"context"

	"github.com/promptspm/prompts/pkgmgr/internal/catalog"
	"github.com/promptspm/prompts/pkgmgr/internal/catalog/site"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
)

type (
	// PackageInfo describes one version of a package.
	PackageInfo = catalog.PackageInfo
	// DiffOptions name the two versions for [Project.Diff].
	DiffOptions = catalog.DiffOptions
	// PackageDiff is how a package differs between two versions.
	PackageDiff = graph.PackageDiff
	// SiteOptions configure [Project.BuildSite].
	SiteOptions = site.Options
	// FileDiff is a unified diff of one file.
	FileDiff = graph.FileDiff
)

// Search matches words against the mapped registries, or only the one at from.
func (p *Project) Search(ctx context.Context, words []string, from string) (*catalog.SearchResult, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*catalog.SearchResult, error) {
		return catalog.SearchPackages(ctx, client, words, from)
	})
}

// GetInfo verifies and describes a version of a package, and installs nothing.
func (p *Project) GetInfo(ctx context.Context, spec PackageSpec, from string) (*PackageInfo, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*PackageInfo, error) { return catalog.GetInfo(ctx, client, spec, from) })
}

// Diff compares two versions of a package, each with its dependencies.
func (p *Project) Diff(ctx context.Context, opts DiffOptions) (*catalog.DiffResult, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*catalog.DiffResult, error) {
		return catalog.CompareVersions(ctx, client, opts)
	})
}

// BuildSite writes or updates a registry's static catalog in directory.
func (p *Project) BuildSite(ctx context.Context, directory string, opts SiteOptions) (*site.Result, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*site.Result, error) { return site.Build(ctx, client, directory, opts) })
}
