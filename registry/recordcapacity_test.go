package registry

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/promptspm/prompts/registry/internal/git"
)

func TestRevisionSizeLimitIncludesTagHeader(t *testing.T) {
	r := newTeamRecord()
	signYank := func(reasonBytes int) (*SignedTag, error) {
		next := r.NewRevision()
		next.AddYank(Yank{"acme/a", v1, strings.Repeat("x", reasonBytes)})
		return SignRevision(t.Context(), admin, next, "yank")
	}
	empty := requireValue(signYank(0))
	// The message and the file alone are 50 bytes below the limit.
	_, err := signYank(maxRevisionBytes - len(empty.Tag.Message) - len(empty.Files[RecordFile]) - 50)
	assertError(t, err, "larger than 8 MiB")
}

func TestRecordCapacityCountsStoredRevisions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "registry.git")
	assertError(t, InitBare(path), "")
	remote, r := Open(new(Client), path), newTeamRecord()
	defer remote.Close()
	for _, revision := range r.Chain {
		assertError(t, remote.CreateTags(t.Context(), &SignedTag{TaggedFiles: *revision}), "")
	}
	ids := requireValue(remote.ListTags(t.Context(), QueryRecord("acme"))).Revisions["acme"]
	publishedBytes := 0
	for _, download := range requireValue(remote.FetchTags(t.Context(), []git.Hash{ids[1], ids[2]})) {
		publishedBytes += download.TaggedFiles.computeSize()
	}
	first := requireValue(remote.FetchTags(t.Context(), []git.Hash{ids[1]}))[ids[1]].TaggedFiles
	unlisted := NewTaggedFiles(&git.Tag{Message: "deleted from the registry"}, first.Files)
	for _, stored := range [][]*TaggedFiles{nil, {first}, {first, unlisted}} {
		if actual := requireValue(remote.measureRecords(t.Context(), QueryScope(""), func(string) []*TaggedFiles { return stored })); actual != publishedBytes {
			t.Errorf("with %d stored revisions: actual %d bytes, expected %d", len(stored), actual, publishedBytes)
		}
	}
}
