package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// A Retention selects the releases that stay valid when their signer is revoked.
// The zero Retention is an error if the signer has releases.
type Retention struct {
	All, None bool
	Releases  []install.PackageSpec // each a name, with or without a range
}

// RevokeSigner removes a signer's authorization in a key's scope.
func RevokeSigner(ctx context.Context, client *source.Client, key string, id schema.Signer, retention Retention, opts SigningOptions) (*SignerRecord, error) {
	return amendRecord(ctx, client, key, opts, amendment{summary: "revoke " + string(id), requiresAdmin: true, edit: func(snapshot *source.Snapshot, next *registry.Revision) error {
		if err := next.RevokeSigner(id, nil); err != nil {
			return err
		}
		// A release that is already refused is retained only by name.
		releases, err := listSignedReleases(ctx, client, snapshot, id, func(c *sign.Claim) bool {
			return !retention.All || snapshot.Record.AuthorizeRelease(id, c.Run, c.Digest) == nil
		})
		if err == nil && !retention.All {
			releases, err = retention.selectReleases(id, releases)
		}
		if err != nil {
			return err
		}
		return next.RevokeSigner(id, releases)
	}})
}

func (r Retention) selectReleases(id schema.Signer, releases []registry.RetainedRelease) ([]registry.RetainedRelease, error) {
	if !r.None && len(r.Releases) == 0 && len(releases) > 0 {
		var list strings.Builder
		for _, release := range releases {
			fmt.Fprintf(&list, "\n  %s@%s", release.Name, release.Version)
		}
		return nil, schema.Errorf("choose which releases signed by %s stay valid:%s", id, list.String()).WithCode(schema.CodeRetentionRequired)
	}
	isMatch := func(spec install.PackageSpec, release registry.RetainedRelease) bool {
		return spec.Name == release.Name && spec.Range.Allows(release.Version)
	}
	for _, spec := range r.Releases {
		if !slices.ContainsFunc(releases, func(release registry.RetainedRelease) bool { return isMatch(spec, release) }) {
			return nil, schema.Errorf("%s signed no release of %s", id, strings.TrimSpace(fmt.Sprint(spec.Name, " ", spec.Range))).WithCode(schema.CodeUnknownRetainedRelease)
		}
	}
	return slices.DeleteFunc(releases, func(release registry.RetainedRelease) bool {
		return !slices.ContainsFunc(r.Releases, func(spec install.PackageSpec) bool { return isMatch(spec, release) })
	}), nil
}

// listSignedReleases returns the scope's releases that have a valid signature by id, and whose claim isSelected.
func listSignedReleases(ctx context.Context, client *source.Client, snapshot *source.Snapshot, id schema.Signer, isSelected func(*sign.Claim) bool) (releases []registry.RetainedRelease, err error) {
	repository, scope := snapshot.Repository, snapshot.Name.Scope()
	names, err := repository.ListScope(ctx, scope)
	if err != nil {
		return nil, err
	}
	var tagIDs []registry.Hash
	for _, name := range names {
		for _, info := range repository.GetVersions(name, nil) {
			tagIDs = append(tagIDs, info.Object)
		}
	}
	if err := repository.FetchTags(ctx, tagIDs...); err != nil {
		return nil, err
	}
	singleSigner := &registry.Record{Revision: registry.NewRootRevision(scope, id)}
	for _, name := range names {
		for _, info := range repository.GetVersions(name, nil) {
			tagged, err := repository.LoadTag(ctx, info.Object)
			if err != nil {
				continue // not a valid release
			}
			if release, err := singleSigner.VerifyRelease(client.Verifier.Signatures, name, info.Version, tagged); err == nil && isSelected(release.Claim) {
				releases = append(releases, registry.RetainedRelease{Name: name, Version: info.Version, Digest: release.Digest, Statement: release.Claim.Digest})
			} else if err != nil && !schema.IsRefusal(err) {
				return nil, err
			}
		}
	}
	return releases, nil
}
