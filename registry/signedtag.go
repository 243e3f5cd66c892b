package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/promptspm/prompts/registry/internal/git"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// TaggedFiles is a tag and its files: an unverified release or record revision.
type TaggedFiles struct {
	Tag    *git.Tag
	Files  schema.Files
	Digest schema.Digest // of Files
	// VerifiedClaim, if set, is the tag's claim, whose signature is already verified.
	VerifiedClaim *sign.Claim
}

// NewTaggedFiles pairs a tag with files.
func NewTaggedFiles(tag *git.Tag, files schema.Files) *TaggedFiles {
	return &TaggedFiles{Tag: tag, Files: files, Digest: files.ComputeDigest()}
}

func readTaggedFiles(objects *git.Objects, id git.Hash) (*TaggedFiles, error) {
	tag, err := objects.ReadTag(id)
	if err != nil {
		return nil, schema.Refusef("it has no signature: %w", err)
	}
	files, err := objects.ReadFiles(tag.Commit)
	if err != nil {
		return nil, err
	}
	return NewTaggedFiles(tag, files), nil
}

// A SignedTag is a signed tag that is not yet published; see [Registry.CreateTags].
type SignedTag struct {
	TaggedFiles
	signedAt time.Time
	revision *Revision // nil for a release
}

func signTag[P any](ctx context.Context, signer sign.Signer, tagName, summary string, files schema.Files, predicateType string, predicate P) (*SignedTag, error) {
	tagged := NewTaggedFiles(&git.Tag{Name: tagName}, files)
	encoded, err := json.Marshal(predicate)
	if err != nil {
		return nil, err
	}
	bundle, err := signer.Sign(ctx, sign.Statement{Subject: tagName, Digest: tagged.Digest, PredicateType: predicateType, Predicate: encoded})
	if err != nil {
		return nil, err
	}
	tagged.Tag.Message = fmt.Sprintf("%s\nDigest: %s\nSigner: %s\n\n%s%s\n", summary, tagged.Digest, signer.ID(), bundle.PublicKey, bundle.Bundle)
	return &SignedTag{TaggedFiles: *tagged, signedAt: time.Now()}, nil
}

// ParseClaimedDigest returns the unverified digest in a tag's message, which is the store key of its files.
func ParseClaimedDigest(tag *git.Tag) (schema.Digest, error) {
	_, rest, _ := strings.Cut(tag.Message, "\nDigest: ")
	digest, _, _ := strings.Cut(rest, "\n")
	return schema.ParseDigest(digest)
}

// extractBundle returns the signature bundle in a tag's message: the last line that starts with "{", and a PEM
// block if there is one.
func extractBundle(message string) sign.SignatureBundle {
	bundle := sign.SignatureBundle{PublicKey: []byte(message)}
	for line := range bytes.Lines(bundle.PublicKey) {
		if line[0] == '{' {
			bundle.Bundle = line
		}
	}
	return bundle
}

func (t *TaggedFiles) parseClaim() (*sign.Claim, error) {
	if t.VerifiedClaim != nil {
		return t.VerifiedClaim, nil
	}
	bundle := extractBundle(t.Tag.Message)
	if bundle.Bundle == nil {
		return nil, schema.Refusef("it has no signature")
	}
	claim, err := bundle.ParseClaim()
	if err != nil {
		return nil, schema.Refusef("its signature is malformed (%w)", err)
	}
	return claim, nil
}

// verifySignature checks that t is signed as tagName with one of predicateTypes, by a signer that authorizeClaim accepts.
func (t *TaggedFiles) verifySignature(v *sign.Verifier, tagName string, predicateTypes []string, authorizeClaim func(*sign.Claim) error) (*sign.Claim, error) {
	claim, err := t.parseClaim()
	if err == nil {
		err = authorizeClaim(claim)
	}
	if err == nil && t.VerifiedClaim == nil {
		err = v.Verify(claim)
	}
	if err != nil {
		return nil, err
	}
	// Sigstore accepts any statement that is validly signed.
	switch s := claim.Statement; {
	case s.Subject != tagName:
		return nil, schema.Refusef("its signature was made for %q, not for %q", s.Subject, tagName)
	case !slices.Contains(predicateTypes, s.PredicateType):
		return nil, schema.Refusef("its signature has the unknown predicate type %q", s.PredicateType).WithHint("upgrade prompts")
	case s.Digest != t.Digest:
		return nil, schema.Refusef("its content has digest %s, but the signature is for %s", t.Digest, s.Digest)
	}
	return claim, nil
}
