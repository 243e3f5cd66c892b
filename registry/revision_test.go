package registry

import (
	"reflect"
	"testing"
)

func TestAddAndRevokeSignerEnforceRecordRules(t *testing.T) {
	r := NewRootRevision("acme", "a")
	assertError(t, r.RevokeSigner("b", nil), "is not a signer")
	assertError(t, r.AddSigner(Member{ID: "b"}), "")
	assertError(t, r.RevokeSigner("a", nil), "is the last admin")
	assertError(t, r.AddSigner(Member{ID: "b", Admin: true}), "")
	assertError(t, r.AddSigner(Member{ID: "b"}), "")
	assertError(t, r.RevokeSigner("a", nil), "")
	assertError(t, r.AddSigner(Member{ID: "a"}), "is revoked")
	retained := []RetainedRelease{{Name: "acme/a", Version: v1}}
	assertError(t, r.RevokeSigner("a", retained), "")
	if expected := (Revision{Scope: "acme", Number: 1, Signers: []Member{{ID: "b", Admin: true}}, Revoked: []Revocation{{"a", retained}}}); !reflect.DeepEqual(r, expected) {
		t.Errorf("actual %+v", r)
	}
}

func TestEditingYanksDoesNotMutateRecord(t *testing.T) {
	record := Record{Revision: Revision{Yanks: []Yank{{"acme/a", v1, "old"}, {"acme/b", v1, "old"}}}}
	r := record.NewRevision()
	r.AddYank(Yank{"acme/a", v1, "new"})
	r.AddYank(Yank{"acme/c", v1, "new"})
	r.RemoveYank("acme/b", v1)
	if expected := []Yank{{"acme/a", v1, "new"}, {"acme/c", v1, "new"}}; !reflect.DeepEqual(r.Yanks, expected) {
		t.Errorf("actual %+v", r.Yanks)
	}
	if record.FindYank("acme/a", v1).Reason != "old" || record.FindYank("acme/b", v1) == nil {
		t.Errorf("the record was mutated: %+v", record.Yanks)
	}
}
