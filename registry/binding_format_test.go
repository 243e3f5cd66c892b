package registry

import (
	"slices"
	"testing"
)

func TestBoundSignerRequiresFormat2(t *testing.T) {
	root := NewRootRevision("acme", admin.ID())
	root.Signers = append(root.Signers, Member{ID: "https://issuer.example#workflow", Ref: "refs/tags/*"})
	r := requireValue(VerifyRecord(verifier, "acme", "", []*TaggedFiles{signTestRevision(admin, root)}))
	if actual := r.Claims[0].Statement.PredicateType; actual != changesPredicateType || !slices.Equal(r.Signers, root.Signers) {
		t.Errorf("actual predicate type %s and signers %+v", actual, r.Signers)
	}
	_, err := appendDocument(&Record{Scope: "acme"}, admin, recordPredicateType, string(r.Chain[0].Files[RecordFile]))
	assertError(t, err, "well-formed")
}
