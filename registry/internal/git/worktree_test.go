package git

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/promptspm/prompts/registry/gittest"
)

func TestInspectWorkTreeReportsCommitAndDirtyFiles(t *testing.T) {
	gittest.IsolateEnvironment(t)
	root := t.TempDir()
	directory := filepath.Join(root, "my pkg")
	paths := []string{"clean", "edited file", "staged", "new/untracked", "ignored"}
	assertStatus := func(expectedCommit string, expectedDirty ...string) {
		t.Helper()
		if actual, err := InspectWorkTree(t.Context(), directory, paths); err != nil || actual.Commit != expectedCommit || !slices.Equal(actual.Dirty, expectedDirty) {
			t.Errorf("actual %q, %v; expected %q, %q", actual, err, expectedCommit, expectedDirty)
		}
	}
	writeFiles := func(content string, names ...string) {
		for _, name := range names {
			writeTestFile(t, filepath.Join(directory, name), content)
		}
	}
	writeFiles("ignored\n", "clean", "edited file", "staged", "ignored", ".gitignore")
	t.Run("outside a repository, with no git", func(t *testing.T) {
		t.Setenv("PATH", "")
		assertStatus("")
	})
	gittest.RunGit(t, root, "init")
	assertStatus("", "clean", "edited file", "staged")

	gittest.RunGit(t, root, "add", ".")
	gittest.RunGit(t, root, "commit", "-m", "first")
	head := gittest.RunGit(t, root, "rev-parse", "HEAD")
	assertStatus(head)
	writeFiles("changed", "edited file", "staged", "new/untracked", "unlisted", "../clean")
	gittest.RunGit(t, directory, "add", "staged")
	t.Setenv("GIT_INDEX_FILE", filepath.Join(root, "other")) // as in a hook
	assertStatus(head, "edited file", "staged", "new/untracked")
}
