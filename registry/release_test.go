package registry

import (
	"context"
	"slices"
	"testing"

	"github.com/promptspm/prompts/registry/internal/git"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

var packageFiles = schema.Files{"prompts/a.md": []byte("Hello")}

func signTestRelease(key sign.Signer, dependencies ...Dependency) *TaggedFiles {
	metadata := ReleaseMetadata{Name: "acme/a", Version: v1, Dependencies: dependencies}
	return &requireValue(SignRelease(context.Background(), key, metadata, "For a test", packageFiles)).TaggedFiles
}

func TestVerifyReleaseRejectsInvalidReleases(t *testing.T) {
	newDependency := func(url string) Dependency {
		return Dependency{Name: "octo/b", Range: schema.AnyRelease, Registry: url, Signer: nonMember.ID()}
	}
	r, valid := newTeamRecord(), signTestRelease(member)
	signAs := func(predicateType string, metadata ReleaseMetadata) *TaggedFiles {
		return &requireValue(signTag(t.Context(), member, valid.Tag.Name, "", packageFiles, predicateType, metadata)).TaggedFiles
	}
	for expectedError, tagged := range map[string]*TaggedFiles{
		"":                            signTestRelease(member, newDependency("https://git.example/b")),
		"it has no signature":         NewTaggedFiles(&git.Tag{Message: "v1\n"}, packageFiles),
		"is not in the signer record": signTestRelease(nonMember),
		"its content has digest":      NewTaggedFiles(valid.Tag, nil),
		`made for "acme/_signers/1"`:  r.Chain[0],
		"made for acme/b":             signAs(releasePredicateType, ReleaseMetadata{Name: "acme/b", Version: v1}),
		"unknown predicate type":      signAs(recordPredicateType, ReleaseMetadata{Name: "acme/a", Version: v1}),
		"not a remote git URL":        signTestRelease(member, newDependency("../b")),
		"malformed dependency":        signTestRelease(member, newDependency(""), newDependency("")),
	} {
		_, err := r.VerifyRelease(verifier, "acme/a", v1, tagged)
		assertError(t, err, expectedError)
	}
}

func TestRevocationRetainsOnlyListedStatements(t *testing.T) {
	r, retained := newTeamRecord(), signTestRelease(member)
	statement := requireValue(r.VerifyRelease(verifier, "acme/a", v1, retained)).Claim.Digest
	assertError(t, r.RevokeSigner(member.ID(), []RetainedRelease{{"acme/a", v1, retained.Digest, statement}}), "")
	_, err := r.VerifyRelease(verifier, "acme/a", v1, retained)
	assertError(t, err, "")
	_, err = r.VerifyRelease(verifier, "acme/a", v1, signTestRelease(member, Dependency{Name: "acme/b", Range: schema.AnyRelease, Signer: admin.ID()}))
	assertError(t, err, "is revoked")
}

// A mutated tag is either refused or has the original signer and statement.
func FuzzReleaseTag(f *testing.F) {
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(170), uint16(0), "\n{}\n")
	f.Add(uint16(700), uint16(1), "A")
	r, objects := newTeamRecord(), git.NewObjects()
	signed := requireValue(SignRelease(f.Context(), member, ReleaseMetadata{Name: "acme/a", Version: v1}, "Hello", packageFiles))
	raw := requireValue(objects.ReadTag(requireValue(objects.AddRelease(signed.Tag.Name, signed.Tag.Message, packageFiles, signed.signedAt)))).Raw
	expected := requireValue(r.VerifyRelease(verifier, "acme/a", v1, &signed.TaggedFiles))
	f.Fuzz(func(t *testing.T, offset, n uint16, replacement string) {
		tag, err := git.ParseTag([]byte(spliceText(string(raw), offset, n, replacement)))
		if err != nil {
			return
		}
		actual, err := r.VerifyRelease(verifier, "acme/a", v1, NewTaggedFiles(tag, packageFiles))
		if err != nil && !schema.IsRefusal(err) || err == nil && (actual.Claim.Signer != expected.Claim.Signer || actual.Claim.Digest != expected.Claim.Digest) {
			t.Fatalf("actual %+v, %v", actual, err)
		}
	})
}

// A description is never parsed as another part of the tag's message.
func FuzzDescription(f *testing.F) {
	for _, seed := range []string{"a\n{}\nDigest: " + string(schema.ComputeDigest(nil)), string(admin.EncodePEM()), "-----BEGIN PGP SIGNATURE-----"} {
		f.Add(seed)
	}
	r := newTeamRecord()
	f.Fuzz(func(t *testing.T, description string) {
		signed, objects := requireValue(SignRelease(t.Context(), member, ReleaseMetadata{Name: "acme/a", Version: v1}, description, packageFiles)), git.NewObjects()
		id, err := objects.AddRelease(signed.Tag.Name, signed.Tag.Message, packageFiles, signed.signedAt)
		if err != nil && slices.Contains([]byte(description), 0) {
			return
		}
		tagged := requireValue(readTaggedFiles(objects, requireValue(id, err)))
		actual, err := r.VerifyRelease(verifier, "acme/a", v1, tagged)
		if err != nil || actual.Claim.Signer != member.ID() || requireValue(ParseClaimedDigest(tagged.Tag)) != tagged.Digest {
			t.Fatalf("actual %+v, %v", actual, err)
		}
	})
}
