package pkgmgr

import (
	"context"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

type (
	// PackageSpec is a package as the command line names it.
	PackageSpec = install.PackageSpec
	// InstallOptions configure [Project.Install].
	InstallOptions = install.Options
	// UpdateOptions configure [Project.Update].
	UpdateOptions = install.UpdateOptions
	// InstallResult reports the changes to a project.
	InstallResult = install.Result
	// Change is a package that was added, removed or moved.
	Change = graph.Change
	// Pin is a root signer that was trusted on first use.
	Pin = install.Pin
	// Finding is the verification status of a package or a file.
	Finding = install.Finding
	// Mapping assigns a registry to a scope or a full name.
	Mapping = workspace.Mapping
)

// StatusYanked is the status of a [Finding] for a release that is authentic but withdrawn.
const StatusYanked = install.StatusYanked

// ParsePackageSpec parses NAME, NAME@RANGE, NAME@latest, or a path that starts with . or /.
func ParsePackageSpec(text string) (PackageSpec, error) { return install.ParsePackageSpec(text) }

// Install adds packages to the manifest, and updates the lock and the store to match it.
func (p *Project) Install(ctx context.Context, opts InstallOptions) (*InstallResult, error) {
	return p.runOperation(ctx, accessMode(!opts.Locked), func(client *source.Client) (*InstallResult, error) { return install.SyncProject(ctx, client, opts) })
}

// Remove deletes dependencies, and the packages that only they required.
func (p *Project) Remove(ctx context.Context, names ...schema.Name) (*InstallResult, error) {
	return p.runOperation(ctx, readWrite, func(client *source.Client) (*InstallResult, error) { return install.RemovePackages(ctx, client, names) })
}

// Update chooses the highest versions that satisfy the manifest, and reports how the wording changes.
func (p *Project) Update(ctx context.Context, opts UpdateOptions) (*InstallResult, error) {
	return p.runOperation(ctx, accessMode(!opts.DryRun), func(client *source.Client) (*InstallResult, error) { return install.UpdatePackages(ctx, client, opts) })
}

// ListOutdated compares the lock with the registries.
func (p *Project) ListOutdated(ctx context.Context) ([]install.OutdatedPackage, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) ([]install.OutdatedPackage, error) {
		return install.ListOutdated(ctx, client)
	})
}

// Verify checks the digests and signatures of the locked packages, and the exported files. It repairs nothing.
func (p *Project) Verify(ctx context.Context) (*install.VerifyResult, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*install.VerifyResult, error) { return install.VerifyProject(ctx, client) })
}

// Repin trusts the current signer record of a scope or a full name, whose root signer must be pin.
func (p *Project) Repin(ctx context.Context, key string, pin schema.Signer, from string) (*InstallResult, error) {
	return p.runOperation(ctx, readWrite, func(client *source.Client) (*InstallResult, error) {
		return install.RepinSigner(ctx, client, key, pin, from)
	})
}

// ListMappings returns the project's mappings and then the user's.
func (p *Project) ListMappings(ctx context.Context) ([]Mapping, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) ([]Mapping, error) { return client.State.ListMappings(), nil })
}

// AddMapping adds or replaces a mapping, and returns it as it was written. Locked packages move at the next install.
func (p *Project) AddMapping(ctx context.Context, mapping Mapping) (Mapping, error) {
	return p.getWorkspace().AddMapping(ctx, mapping)
}

// RemoveMapping removes a mapping and its pin, unless a dependency relies on it.
func (p *Project) RemoveMapping(ctx context.Context, key string, inUserConfig bool) error {
	return p.getWorkspace().RemoveMapping(ctx, key, inUserConfig)
}
