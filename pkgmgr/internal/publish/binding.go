package publish

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// A SignerChange adds a signer, or changes an existing one.
type SignerChange struct {
	Signer    schema.Signer // a workflow's may end in @REF
	Admin     bool
	Binding   schema.Binding // an empty field keeps its current value
	Retention Retention      // selects among the signer's releases that the new binding excludes
}

// applyChange adds the signer to next. A workflow always gets a ref pattern.
func (c SignerChange) applyChange(ctx context.Context, client *source.Client, snapshot *source.Snapshot, next *registry.Revision) error {
	id, identityRef := c.Signer.SplitRef()
	if !id.IsWorkflow() {
		if c.Binding != (schema.Binding{}) || !c.Retention.isZero() {
			return schema.Errorf("%s is not a GitHub Actions workflow or a GitLab pipeline, so it has no binding", id).WithCode(schema.CodeNotWorkflow)
		}
		return next.AddSigner(registry.Member{ID: id, Admin: c.Admin})
	}
	current, _ := next.GetMember(id) // zero for a new signer
	member := registry.Member{ID: id, Admin: c.Admin, Binding: current.ApplyChanges(c.Binding), Retained: current.Retained}
	member.Ref = cmp.Or(member.Ref, identityRef, schema.DefaultRef)
	if identityRef != "" {
		if _, err := schema.ParseRefPattern(identityRef); err != nil {
			return err
		}
		if identityRef != member.Ref {
			return schema.Errorf("the identity ends in @%s, but its binding would be %s", identityRef, member.Describe()).WithCode(schema.CodeConflictingRef)
		}
	}
	if err := next.AddSigner(member); err != nil || member.Binding == current.Binding && c.Retention.isZero() {
		return err
	}
	var err error
	if member.Retained, err = c.Retention.selectExcludedReleases(ctx, client, snapshot, current, member); err != nil {
		return err
	}
	return next.AddSigner(member)
}

func (r Retention) isZero() bool { return !r.All && !r.None && len(r.Releases) == 0 }

// selectExcludedReleases returns the releases that stay valid although the binding of updated excludes them.
// The zero Retention is an error if that binding would invalidate a release.
func (r Retention) selectExcludedReleases(ctx context.Context, client *source.Client, snapshot *source.Snapshot, current, updated registry.Member) (registry.StatementSet, error) {
	runs := map[schema.Digest]schema.WorkflowRun{}
	excluded, err := listSignedReleases(ctx, client, snapshot, updated.ID, func(claim *sign.Claim) bool {
		runs[claim.Digest] = claim.Run
		return updated.CheckRun(claim.Run) != nil
	})
	if err != nil {
		return "", err
	}
	if !r.All && !r.isZero() {
		selected, err := r.selectReleases(updated.ID, excluded)
		if err != nil {
			return "", fmt.Errorf("among the releases that the binding excludes, %w", err)
		}
		return registry.NewStatementSet(selected), nil
	}
	// A release that is already refused is retained only by name.
	var retained []registry.RetainedRelease
	var invalidated strings.Builder
	for _, release := range excluded {
		run := runs[release.Statement]
		if current.Retained.HasStatement(release.Statement) {
			retained = append(retained, release)
		} else if current.CheckRun(run) == nil {
			retained = append(retained, release)
			fmt.Fprintf(&invalidated, "\n  %s@%s (%s)", release.Name, release.Version, schema.Binding(run).Describe())
		}
	}
	if !r.All && invalidated.Len() > 0 {
		return "", schema.Errorf("binding %s to %s excludes these releases; choose which stay valid:%s", updated.ID, updated.Describe(), invalidated.String()).
			WithCode(schema.CodeRetentionRequired)
	}
	return registry.NewStatementSet(retained), nil
}

// ListUnboundSigners returns the record's workflow signers that have no ref pattern.
func (r *SignerRecord) ListUnboundSigners() []install.UnboundSigner {
	return install.ListUnboundSigners(&r.Revision, r.Registry)
}

// A boundSigner is a keyless signer with its entry in the signer record.
type boundSigner struct {
	*sign.Keyless
	member registry.Member
}

// getRun returns the zero run for a key.
func getRun(signer sign.Signer) schema.WorkflowRun {
	if keyless, isKeyless := signer.(*sign.Keyless); isKeyless {
		return keyless.GetRun()
	}
	return schema.WorkflowRun{}
}

// bindSigner checks a keyless signer's token against its binding. For a new record, it derives the binding.
func bindSigner(signer sign.Signer, snapshot *source.Snapshot) (sign.Signer, error) {
	keyless, isKeyless := signer.(*sign.Keyless)
	if !isKeyless {
		return signer, nil
	}
	if snapshot.Record == nil {
		member := registry.Member{ID: signer.ID(), Admin: true}
		if member.ID.IsWorkflow() {
			member.Binding = keyless.GetRun().DeriveBinding()
		}
		return boundSigner{keyless, member}, nil
	}
	member, err := snapshot.Record.AuthorizeSigner(signer.ID(), keyless.GetRun())
	if err != nil {
		return nil, schema.Errorf("%w", err).WithRemedy(schema.Remedy{Code: schema.CodeExcludedRun, Key: snapshot.Name.Scope(), Signer: signer.ID()})
	}
	return boundSigner{keyless, member}, nil
}

// Sign also checks the certificate, which may lack a claim of the token. Consumers would refuse that signature, and
// if it is a revision's, the whole record.
func (s boundSigner) Sign(ctx context.Context, statement sign.Statement) (sign.SignatureBundle, error) {
	bundle, err := s.Keyless.Sign(ctx, statement)
	if err != nil {
		return bundle, err
	}
	claim, err := bundle.ParseClaim()
	if err != nil {
		return bundle, err
	}
	if err := s.member.AuthorizeRun(claim.Run); err != nil {
		return bundle, fmt.Errorf("the certificate from Fulcio differs from the token: %w", err)
	}
	return bundle, nil
}

// newRootRevision returns a scope's first revision, for a signer from [selectSigner].
func newRootRevision(scope string, signer sign.Signer) registry.Revision {
	revision := registry.NewRootRevision(scope, signer.ID())
	revision.Signers[0].Binding = getBinding(signer)
	return revision
}

// getBinding returns the binding of a signer from [selectSigner].
func getBinding(signer sign.Signer) schema.Binding {
	bound, _ := signer.(boundSigner)
	return bound.member.Binding
}
