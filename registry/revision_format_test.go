package registry

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

func signFormat1Revision(key sign.Signer, revision Revision) *TaggedFiles {
	revision.base = nil
	return signTestRevision(key, revision)
}

// appendDocument returns r with one more revision, whose signers.json is document.
func appendDocument(r *Record, key sign.Signer, predicateType, document string) (*Record, error) {
	files := schema.Files{RecordFile: []byte(document)}
	signed := requireValue(signTag(context.Background(), key, formatRevisionTag(r.Scope, r.Number+1), "", files, predicateType, struct{}{}))
	return VerifyRecord(verifier, r.Scope, r.RootSigner, append(slices.Clip(r.Chain), &signed.TaggedFiles))
}

func TestOnlyTheFirstRevisionUsesFormat1(t *testing.T) {
	claims := newTeamRecord().Claims
	if claims[0].Statement.PredicateType != "urn:prompts:signers:v1" || claims[1].Statement.PredicateType != "urn:prompts:signers:v2" {
		t.Errorf("actual predicate types %s and %s", claims[0].Statement.PredicateType, claims[1].Statement.PredicateType)
	}
}

func TestRevisionDocumentsFollowRecordRules(t *testing.T) {
	r := requireValue(extendRecord(newTeamRecord(), admin, func(r *Revision) { r.Revoked = []Revocation{{ID: nonMember.ID()}} }))
	expandIDs := strings.NewReplacer("ADMIN", string(admin.ID()), "MEMBER", string(member.ID()), "REVOKED", string(nonMember.ID()))
	const yank, signers = `{"name": "acme/a", "version": "1.0.0"}`, `"signers": [{"id": "ADMIN", "admin": true}, {"id": "MEMBER"}]`
	for _, tt := range []struct {
		key                   sign.Signer
		format                int
		fields, expectedError string
	}{
		{member, 2, `"yanks": [` + yank + `]`, ""},
		{member, 2, `"removedYanks": [` + yank + `]`, ""},
		{member, 2, `"signers": [{"id": "MEMBER", "admin": true}]`, "is not an admin"},
		{member, 2, `"removedSigners": ["ADMIN"]`, "is not an admin"},
		{member, 2, `"revoked": [{"id": "ADMIN"}]`, "is not an admin"},
		{member, 2, `"revoked": [{"id": "REVOKED", "keep": [` + yank + `]}]`, "is not an admin"},
		{nonMember, 2, `"yanks": []`, "is revoked"},
		{admin, 2, `"signers": [{"id": "REVOKED"}]`, "revocation is permanent"},
		{admin, 2, `"removedRevocations": ["REVOKED"]`, `unknown key "removedRevocations"`},
		{admin, 2, `"signers": [{"id": "MEMBER", "expires": "2030"}]`, `unknown key "expires"`},
		{member, 2, `"Signers": [{"id": "MEMBER", "admin": true}]`, `unknown key "Signers"`},
		{admin, 2, `"yanks": [], "yanks": []`, "well-formed"},
		{admin, 2, `"yanks": [null]`, "well-formed"},
		{admin, 2, `"removedYanks": [{}]`, "well-formed"},
		{admin, 2, `"removedSigners": [null]`, "well-formed"},
		{member, 1, signers + `, "revoked": [{"id": "REVOKED"}], "comment": "ignored"`, ""},
		{member, 1, signers + `, "revoked": [{"id": "REVOKED"}], "yanks": [{"name": "acme/a", "version": "1.0.0", "reason": "` + strings.Repeat("x", 120_000) + `"}]`, ""},
		{member, 1, `"signers": [{"id": "MEMBER"}], "revoked": [{"id": "REVOKED"}]`, "is not an admin"},
		{admin, 1, signers, "revocation is permanent"},
		{admin, 3, signers, "unknown predicate type"},
	} {
		document := fmt.Sprintf(`{"scope": "acme", "revision": 4, "previous": %q, %s}`, r.GetDigest(), expandIDs.Replace(tt.fields))
		_, err := appendDocument(r, tt.key, fmt.Sprint("urn:prompts:signers:v", tt.format), document)
		if assertError(t, err, tt.expectedError); err != nil && !schema.IsRefusal(err) {
			t.Errorf("%v is not a refusal", err)
		}
		if hint := schema.FindRemedy(err).Hint; strings.HasPrefix(tt.expectedError, "unknown") != (hint == "upgrade prompts") {
			t.Errorf("%v has the hint %q", err, hint)
		}
	}
}

func TestMixedChainYieldsTheEditedState(t *testing.T) {
	initial := newTeamRecord()
	ids := rapid.SampledFrom([]schema.Signer{member.ID(), nonMember.ID(), "https://issuer.example#a"})
	names := rapid.SampledFrom([]schema.Name{"acme/a", "acme/b", "acme/c"})
	rapid.Check(t, func(t *rapid.T) {
		r := initial
		for range rapid.IntRange(1, 6).Draw(t, "revisionCount") {
			next := r.NewRevision()
			// An edit that the rules reject leaves next unchanged.
			switch rapid.IntRange(0, 3).Draw(t, "edit") {
			case 0:
				next.AddYank(Yank{names.Draw(t, "name"), v1, rapid.StringN(0, 3, -1).Draw(t, "reason")})
			case 1:
				next.RemoveYank(names.Draw(t, "name"), v1)
			case 2:
				_ = next.AddSigner(Member{ID: ids.Draw(t, "id"), Admin: rapid.Bool().Draw(t, "admin")})
			case 3:
				digest := schema.ComputeDigest(nil)
				_ = next.RevokeSigner(ids.Draw(t, "id"), []RetainedRelease{{names.Draw(t, "name"), v1, digest, digest}})
			}
			signRevision := signTestRevision
			if rapid.Bool().Draw(t, "isFormat1") {
				signRevision = signFormat1Revision
			}
			r = requireValue(VerifyRecord(verifier, "acme", admin.ID(), append(slices.Clip(r.Chain), signRevision(admin, next))))
			if !slices.Equal(r.Signers, next.Signers) || !reflect.DeepEqual(r.Revoked, next.Revoked) || !slices.Equal(r.Yanks, next.Yanks) {
				t.Fatalf("actual %+v, expected %+v", r.Revision, next)
			}
		}
	})
}

// buildYankChain returns a root revision and yankCount revisions that each add a yank.
func buildYankChain(yankCount int, signRevision func(sign.Signer, Revision) *TaggedFiles) (chain []*TaggedFiles, byteCount int) {
	r := &Record{Revision: NewRootRevision("acme", admin.ID())}
	r.Chain = []*TaggedFiles{signRevision(admin, r.Revision)}
	for i := range yankCount {
		next := r.NewRevision()
		next.AddYank(Yank{"acme/a", requireValue(schema.ParseVersion(fmt.Sprint("1.0.", i))), "Pages the wrong team"})
		r = &Record{Revision: next, Chain: append(r.Chain, signRevision(admin, next))}
	}
	for _, revision := range r.Chain {
		byteCount += len(revision.Tag.Message) + len(revision.Files[RecordFile])
	}
	return r.Chain, byteCount
}

func TestRecordSizeAndAllocationsGrowLinearly(t *testing.T) {
	measureChain := func(yankCount int) (byteCount int, allocationCount float64) {
		chain, byteCount := buildYankChain(yankCount, signTestRevision)
		return byteCount, testing.AllocsPerRun(1, func() {
			if r := requireValue(VerifyRecord(verifier, "acme", "", chain)); len(r.Yanks) != yankCount {
				t.Errorf("actual %d yanks, expected %d", len(r.Yanks), yankCount)
			}
		})
	}
	smallBytes, smallAllocations := measureChain(30)
	if largeBytes, largeAllocations := measureChain(300); largeBytes > 11*smallBytes || largeAllocations > 11*smallAllocations {
		t.Errorf("10 times the yanks: %d to %d bytes, %v to %v allocations", smallBytes, largeBytes, smallAllocations, largeAllocations)
	}
}

func BenchmarkVerifyRecord(b *testing.B) {
	for i, signRevision := range []func(sign.Signer, Revision) *TaggedFiles{signFormat1Revision, signTestRevision} {
		for _, yankCount := range []int{100, 1000} {
			b.Run(fmt.Sprintf("format=%d/yanks=%d", i+1, yankCount), func(b *testing.B) {
				chain, byteCount := buildYankChain(yankCount, signRevision)
				for b.Loop() {
					requireValue(VerifyRecord(verifier, "acme", "", chain))
				}
				b.ReportMetric(float64(byteCount), "record-bytes")
			})
		}
	}
}
