package pkgmgr

import (
	"context"

	"github.com/promptspm/prompts/pkgmgr/internal/check"
	"github.com/promptspm/prompts/pkgmgr/internal/publish"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

type (
	// CheckOptions configure [Project.Check].
	CheckOptions = check.Options
	// SigningOptions say which registry a command writes to, and who signs.
	SigningOptions = publish.SigningOptions
	// PublishOptions configure [Project.Publish].
	PublishOptions = publish.Options
	// PublishResult describes a release.
	PublishResult = publish.Result
	// ChangeSummary is how a package differs from its previous release.
	ChangeSummary = publish.ChangeSummary
	// SignerRecord is a scope's signer record as a registry has it.
	SignerRecord = publish.SignerRecord
	// SignerChange adds a signer, or changes an existing one.
	SignerChange = publish.SignerChange
	// Retention selects the releases that stay valid when their signer is revoked.
	Retention = publish.Retention
)

// Init makes the project a package, and adds only what is missing.
func (p *Project) Init(ctx context.Context, name schema.Name, format schema.Format) (*check.InitResult, error) {
	return p.runOperation(ctx, readWrite, func(client *source.Client) (*check.InitResult, error) {
		return check.InitPackage(client.State, name, format)
	})
}

// Check validates the project's own prompts, and runs its snapshot tests.
func (p *Project) Check(ctx context.Context, opts CheckOptions) (*check.Result, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*check.Result, error) { return check.ValidateProject(ctx, client, opts) })
}

// ListSigners returns the record for a scope, a full name, or "" for the project's own package.
func (p *Project) ListSigners(ctx context.Context, key, from string) (*SignerRecord, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*SignerRecord, error) { return publish.ReadRecord(ctx, client, key, from) })
}

// AddSigner authorizes a signer for a key's scope.
func (p *Project) AddSigner(ctx context.Context, key string, change SignerChange, opts SigningOptions) (*SignerRecord, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*SignerRecord, error) {
		return publish.AddSigner(ctx, client, key, change, opts)
	})
}

// RevokeSigner removes a signer's authorization in a key's scope.
func (p *Project) RevokeSigner(ctx context.Context, key string, id schema.Signer, retention Retention, opts SigningOptions) (*SignerRecord, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*SignerRecord, error) {
		return publish.RevokeSigner(ctx, client, key, id, retention, opts)
	})
}

// Yank excludes a release from new resolutions, or with undo includes it again.
func (p *Project) Yank(ctx context.Context, yank registry.Yank, undo bool, opts SigningOptions) (*SignerRecord, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*SignerRecord, error) {
		return publish.SetYank(ctx, client, yank, undo, opts)
	})
}

// Publish validates and signs the package, and creates its tag unless that exists.
func (p *Project) Publish(ctx context.Context, opts PublishOptions) (*PublishResult, error) {
	return publishProject(ctx, p, opts, nil)
}

// PublishAll publishes each changed package in and below the project's directory,
// dependencies first. On an error it returns those that it has published.
func (p *Project) PublishAll(ctx context.Context, opts PublishOptions) ([]*PublishResult, error) {
	return publish.ReleaseMembers(p.getWorkspace(), opts, func(directory string, opts PublishOptions, members workspace.Members) (*PublishResult, error) {
		return publishProject(ctx, &Project{Dir: directory, User: p.User}, opts, members)
	})
}

func publishProject(ctx context.Context, p *Project, opts PublishOptions, members workspace.Members) (*PublishResult, error) {
	return p.runOperation(ctx, accessMode(opts.Bump && !opts.DryRun), func(client *source.Client) (*PublishResult, error) {
		return publish.Publish(ctx, client, opts, members)
	})
}
