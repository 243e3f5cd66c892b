package trust

import (
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

func TestHistoryDetectsRollbackAndFork(t *testing.T) {
	chain := []*registry.TaggedFiles{{Digest: "one"}, {Digest: "two"}}
	verifier := NewVerifier(newState(t, "", schema.Policy{}), Options{})
	if err := checkHistory(chain, "the lock", schema.Checkpoint{Revision: 1, Digest: "one"}); err != nil {
		t.Errorf("a longer chain is refused: %v", err)
	}
	for expected, checkpoint := range map[string]schema.Checkpoint{"rolled back": {Revision: 3, RootSigner: "ID"}, "forked": {Revision: 2, Digest: "other", RootSigner: "ID"}} {
		err := verifier.AddRepinRemedy(checkHistory(chain, "the lock", checkpoint), "acme/a", graph.Origin{Registry: "url", PinKey: "acme"})
		if remedy := schema.FindRemedy(err); !schema.IsRefusal(err) || !strings.Contains(err.Error(), expected) || remedy.Key != "acme" || remedy.Signer != "ID" || remedy.URL != "url" {
			t.Errorf("the error is %v with %+v, expected %q", err, remedy, expected)
		}
	}
}

func TestCheckpointsApplyOnlyUnderTheirRootSigner(t *testing.T) {
	state, key := newState(t, "", schema.Policy{}), RecordKey{"url", "acme"}
	state.Locks = []*schema.Lock{{Records: []schema.Checkpoint{{Registry: "url", Scope: "acme", RootSigner: "ID"}}}}
	verifier, repinned := NewVerifier(state, Options{}), NewVerifier(state, Options{Repinned: map[RecordKey]bool{key: true}})
	if len(verifier.ListCheckpoints(key, "ID")) != 1 || len(verifier.ListCheckpoints(key, "other")) != 0 || len(repinned.ListCheckpoints(key, "ID")) != 0 {
		t.Error("a checkpoint must apply under its own root signer only, and not after a repin")
	}
}

func TestCheckpointsApplyToBothFormsOfWorkflowPin(t *testing.T) {
	const id schema.Signer = "https://issuer.example#https://github.com/acme/r/.github/workflows/release.yml"
	key, pin := RecordKey{"url", "acme"}, id.FormatPin(schema.WorkflowRun{Ref: "refs/heads/main", RepositoryID: "1"})
	for _, tt := range []struct {
		locked, pinned schema.Signer
		expectedCount  int
	}{{id, pin, 1}, {pin, id, 1}, {pin, pin + "2", 0}} {
		verifier := &Verifier{checkpoints: map[RecordKey][]schema.Checkpoint{key: {{RootSigner: tt.locked}}}}
		if actual := verifier.ListCheckpoints(key, tt.pinned); len(actual) != tt.expectedCount {
			t.Errorf("locked as %s and pinned as %s: actual %v", tt.locked, tt.pinned, actual)
		}
	}
}
