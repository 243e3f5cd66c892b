package registry

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/registry/internal/git"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// assertError checks that err contains substring, or is nil if substring is empty.
func assertError(t *testing.T, err error, substring string) {
	t.Helper()
	if (err == nil) != (substring == "") || err != nil && !strings.Contains(err.Error(), substring) {
		t.Errorf("actual error %v, expected %q", err, substring)
	}
}

func newKey() *sign.Key {
	directory := requireValue(os.MkdirTemp("", "registry-test-"))
	defer os.RemoveAll(directory)
	key, _, err := sign.EnsureKey(filepath.Join(directory, "key"))
	return requireValue(key, err)
}

var (
	admin, member, nonMember = newKey(), newKey(), newKey()

	verifier = &sign.Verifier{Offline: true}
	v1       = requireValue(schema.ParseVersion("1.0.0"))
)

func signTestRevision(key sign.Signer, revision Revision) *TaggedFiles {
	return &requireValue(SignRevision(context.Background(), key, revision, "for a test")).TaggedFiles
}

// extendRecord returns the record with one more revision, which key signs.
func extendRecord(r *Record, key sign.Signer, editRevision func(*Revision)) (*Record, error) {
	next := r.NewRevision()
	editRevision(&next)
	return VerifyRecord(verifier, r.Scope, r.RootSigner, append(slices.Clip(r.Chain), signTestRevision(key, next)))
}

// newTeamRecord returns a record for acme with admin as its root signer, and member added in revision 2.
func newTeamRecord() *Record {
	initial := requireValue(VerifyRecord(verifier, "acme", "", []*TaggedFiles{signTestRevision(admin, NewRootRevision("acme", admin.ID()))}))
	return requireValue(extendRecord(initial, admin, func(r *Revision) { r.Signers = append(r.Signers, Member{ID: member.ID()}) }))
}

func TestVerifyRecordAuthorizesRevisions(t *testing.T) {
	addYank := func(r *Revision) { r.AddYank(Yank{"acme/a", v1, "broken"}) }
	promoteMember := func(r *Revision) { r.Signers[1].Admin = true }
	revokeMember := func(r *Revision) { r.Revoked = []Revocation{{ID: member.ID()}} }
	r := newTeamRecord()
	for _, tt := range []struct {
		key           sign.Signer
		editRevision  func(*Revision)
		expectedError string
	}{
		{member, addYank, ""},
		{admin, promoteMember, ""},
		{nonMember, addYank, "is not in the signer record"},
		{member, promoteMember, "is not an admin"},
		{member, revokeMember, "is not an admin"},
		{admin, func(r *Revision) { r.Previous = schema.ComputeDigest(nil) }, "does not follow"},
		{admin, func(r *Revision) { r.Number++ }, `made for "acme/_signers/4"`},
		{admin, func(r *Revision) { r.Scope = "octo" }, `made for "octo/_signers/3"`},
	} {
		_, err := extendRecord(r, tt.key, tt.editRevision)
		if assertError(t, err, tt.expectedError); err != nil && !schema.IsRefusal(err) {
			t.Errorf("%v is not a refusal", err)
		}
	}
	_, err := extendRecord(requireValue(extendRecord(r, admin, revokeMember)), member, addYank)
	assertError(t, err, "is revoked")
}

func TestVerifyRecordRequiresRootSigner(t *testing.T) {
	r := newTeamRecord()
	if r.RootSigner != admin.ID() || r.Number != 2 {
		t.Errorf("actual %+v", r)
	}
	if _, err := VerifyRecord(verifier, "acme", member.ID(), r.Chain); !errors.Is(err, ErrRootSignerMismatch) {
		t.Errorf("under another pin: %v", err)
	}
	for expectedError, chain := range map[string][]*TaggedFiles{
		"is missing":             nil,
		`made for "acme/_sign`:   r.Chain[1:],
		"not listed as an admin": {signTestRevision(nonMember, NewRootRevision("acme", admin.ID()))},
	} {
		_, err := VerifyRecord(verifier, "acme", "", chain)
		assertError(t, err, expectedError)
	}
}

// spliceText replaces n bytes of text at offset. Keys differ between runs, so the fuzzer mutates this run's signed
// message instead of storing whole messages.
func spliceText(text string, offset, n uint16, replacement string) string {
	start := int(offset) % (len(text) + 1)
	return text[:start] + replacement + text[min(start+int(n), len(text)):]
}

// A mutated revision is either refused or equal to the original.
func FuzzRevision(f *testing.F) {
	f.Add(true, uint16(0), uint16(6), "Others")
	f.Add(true, uint16(600), uint16(1), "A")
	f.Add(false, uint16(14), uint16(4), "octo")
	expected := newTeamRecord()
	f.Fuzz(func(t *testing.T, inMessage bool, offset, n uint16, replacement string) {
		message, document := expected.Chain[1].Tag.Message, string(expected.Chain[1].Files[RecordFile])
		if inMessage {
			message = spliceText(message, offset, n, replacement)
		} else {
			document = spliceText(document, offset, n, replacement)
		}
		mutated := NewTaggedFiles(&git.Tag{Message: message}, schema.Files{RecordFile: []byte(document)})
		actual, err := VerifyRecord(verifier, "acme", admin.ID(), []*TaggedFiles{expected.Chain[0], mutated})
		if err != nil && !schema.IsRefusal(err) || err == nil && (actual.GetDigest() != expected.GetDigest() || !reflect.DeepEqual(actual.Revision, expected.Revision)) {
			t.Fatalf("actual %+v, %v", actual, err)
		}
	})
}

// A revision by a non-admin cannot change the signers, and an admin can append to it.
func FuzzNonAdminRevision(f *testing.F) {
	f.Add(`"yanks": [{"name": "acme/a", "version": "1.0.0", "reason": "x"}]`)
	f.Add(`"yanks": [{}, null]`)
	f.Add(`"Signers": [{}, {"admin": true}], "revoked": []`)
	r := newTeamRecord()
	documentPrefix := strings.TrimSuffix(string(signFormat1Revision(member, r.NewRevision()).Files[RecordFile]), "}\n")
	f.Fuzz(func(t *testing.T, extraFields string) {
		actual, err := appendDocument(r, member, recordPredicateType, documentPrefix+","+extraFields+"}")
		if err != nil {
			return
		}
		if !slices.Equal(actual.Signers, r.Signers) || len(actual.Revoked) > 0 {
			t.Fatalf("a non-admin changed the signers: %+v", actual.Revision)
		}
		if _, err := extendRecord(actual, admin, func(*Revision) {}); err != nil {
			t.Fatalf("appending a revision: %v", err)
		}
	})
}
