package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// RecordFile is the only file of a revision.
const RecordFile = "signers.json"

// ErrRootSignerMismatch is wrapped by the refusal of a record whose root signer is not the pinned signer.
var ErrRootSignerMismatch = errors.New("the root signer does not match the pin")

// ErrRevoked is wrapped by the refusal of a signer who is revoked.
var ErrRevoked = errors.New("revoked")

// A Record is a verified chain of revisions. The embedded Revision is the latest.
type Record struct {
	Revision
	RootSigner schema.Signer
	Chain      []*TaggedFiles
	Claims     []*sign.Claim // one for each element of Chain
}

// VerifyRecord verifies the revisions of scope in order. The root signer must be pin, unless pin is empty.
func VerifyRecord(v *sign.Verifier, scope string, pin schema.Signer, chain []*TaggedFiles) (*Record, error) {
	if len(chain) == 0 {
		return nil, schema.Refusef("the signer record of %s is missing", scope).
			WithHint("a registry stores it in the tags %s/_signers/*; a mirror must copy those too", scope)
	}
	r := &Record{Revision: Revision{Scope: scope}, RootSigner: pin}
	state := newRecordState()
	for _, t := range chain {
		if err := r.appendRevision(v, state, t); err != nil {
			return nil, fmt.Errorf("revision %d of the signer record of %s: %w", r.Number+1, scope, err)
		}
	}
	r.Signers, r.Revoked, r.Yanks = state.signers.listEntries(), state.revoked.listEntries(), state.yanks.listEntries()
	return r, nil
}

// appendRevision verifies t and applies it to state. It does not update the entries of r.Revision.
func (r *Record) appendRevision(v *sign.Verifier, state *recordState, t *TaggedFiles) error {
	var signer Member
	claim, err := t.verifySignature(v, formatRevisionTag(r.Scope, r.Number+1), []string{recordPredicateType, changesPredicateType}, func(c *sign.Claim) (err error) {
		switch {
		case r.Number > 0:
			signer, err = state.selectSigner(r.Scope, c.Signer).AuthorizeSigner(c.Signer, c.Run)
		case r.RootSigner != "" && !c.Signer.MatchesPin(r.RootSigner, c.Run):
			err = schema.Refusef("%w: its signer is %s, and the pin is %s", ErrRootSignerMismatch, formatRootSigner(c), r.RootSigner)
		default:
			signer = Member{ID: c.Signer, Admin: true}
		}
		return err
	})
	if err != nil {
		return err
	}
	changes, err := state.decodeRevision(t.Files, claim.Statement.PredicateType)
	switch {
	case err != nil:
		return err
	case changes.Scope != r.Scope || changes.Number != r.Number+1 || changes.Previous != r.GetDigest():
		return schema.Refusef("it does not follow from the revision before it")
	case !signer.Admin && len(changes.Signers)+len(changes.RemovedSigners)+len(changes.Revoked) > 0:
		return schema.Refusef("it changes the signers, but %s is not an admin", signer.ID)
	}
	for _, m := range changes.Signers {
		if len(state.revoked.selectEntries(m.ID)) > 0 {
			return schema.Refusef("it adds the revoked signer %s, and revocation is permanent", m.ID)
		}
	}
	if state.applyChanges(changes); r.Number == 0 {
		if !state.selectSigner(r.Scope, claim.Signer).hasAdmin(claim.Signer) {
			return schema.Refusef("its root signer is not listed as an admin")
		}
		r.RootSigner = cmp.Or(r.RootSigner, state.selectSigner(r.Scope, claim.Signer).derivePin(claim))
	}
	r.Number, r.Previous = changes.Number, changes.Previous
	r.Chain, r.Claims = append(r.Chain, t), append(r.Claims, claim)
	return nil
}

// GetDigest returns the digest of the newest revision.
func (r *Record) GetDigest() schema.Digest {
	if len(r.Chain) == 0 {
		return ""
	}
	return r.Chain[len(r.Chain)-1].Digest
}

// NewRevision returns a copy of the newest revision, numbered to follow it.
func (r *Record) NewRevision() Revision {
	return Revision{r.Scope, r.Number + 1, r.GetDigest(), slices.Clone(r.Signers), slices.Clone(r.Revoked), slices.Clone(r.Yanks), &r.Revision}
}

// SignRevision signs revision, or only its changes if it is from [Record.NewRevision].
// change is a one-line description for the tag's message.
func SignRevision(ctx context.Context, signer sign.Signer, revision Revision, change string) (*SignedTag, error) {
	document, predicateType, err := encodeRevision(revision)
	if err != nil {
		return nil, fmt.Errorf("the new revision of the signer record of %s: %w", revision.Scope, err)
	}
	summary := fmt.Sprintf("Signers of %s, revision %d\n\nChange: %s", revision.Scope, revision.Number, schema.CollapseWhitespace(change))
	files := schema.Files{RecordFile: append(document, '\n')}
	signed, err := signTag(ctx, signer, formatRevisionTag(revision.Scope, revision.Number), summary, files, predicateType, struct{}{})
	if err != nil {
		return nil, err
	}
	if signed.computeSize() > maxRevisionBytes {
		return nil, fmt.Errorf("the new revision of the signer record of %s: %w", revision.Scope, errRevisionTooLarge)
	}
	signed.revision = &revision
	return signed, nil
}
