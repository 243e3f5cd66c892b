package check

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

func createState(t *testing.T, contents map[string]string) *workspace.State {
	directory, files := t.TempDir(), fstest.MapFS{}
	for path, content := range contents {
		files[path] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(directory, files); err != nil {
		t.Fatal(err)
	}
	state, err := (&workspace.Project{Dir: directory, User: &workspace.User{ConfigDirectory: t.TempDir()}}).ReadState()
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestDiscoveryChoosesWidestExactPatterns(t *testing.T) {
	for _, test := range []struct {
		paths, expectedPatterns []string
		expectedFormat          schema.Format
	}{
		{[]string{"prompts/a.md"}, nil, ""},
		{[]string{"main.go", "design.md"}, nil, ""},
		{[]string{"a.md", "README.md"}, []string{"*.md"}, schema.FormatClaude},
		{[]string{".claude/commands/a.md", "skills/pdf/SKILL.md", "skills/pdf/run.sh"}, []string{".claude/commands", "skills"}, ""},
		{[]string{"skills/pdf/SKILL.md", "skills/build.sh"}, []string{"skills/pdf"}, ""},
	} {
		contents := map[string]string{}
		for _, path := range test.paths {
			contents[path] = "Some text"
		}
		if format, patterns := discoverArtifacts(createState(t, contents).Dir, ""); format != test.expectedFormat || !slices.Equal(patterns, test.expectedPatterns) {
			t.Errorf("%q has the format %q and the patterns %q", test.paths, format, patterns)
		}
	}
}

func TestInitKeepsExistingEntries(t *testing.T) {
	state := createState(t, map[string]string{"prompts.yaml": "# A comment\nversion: 2.0.0\n"})
	result, err := InitPackage(state, "acme/a", "")
	if data, _ := os.ReadFile(state.GetPath(schema.ManifestFile)); err != nil || len(result.Written) != 2 || !strings.HasPrefix(string(data), "# A comment\nversion: 2.0.0\nname: acme/a\n") {
		t.Errorf("the result is %+v, %v, and the manifest %q", result, err, data)
	}
	if _, err := InitPackage(state, "acme/b", ""); schema.FindRemedy(err).Code != schema.CodeAlreadyPackage {
		t.Errorf("a second call returned %v", err)
	}
}

func TestCaseFailsUntilUpdated(t *testing.T) {
	state := createState(t, map[string]string{"prompts.yaml": "name: acme/a", "prompts/p.md": "New text", "cases/p.case": "---\nprompt: p\n---\nOld text\n"})
	runValidation := func(update bool) *Result {
		result, err := ValidateRoot(state, graph.New(source.ReadProjectRoot(state), nil).Root, update)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	if result := runValidation(false); len(result.Errors) != 1 || schema.FindRemedy(result.Errors[0]).Code != schema.CodeCaseMismatch {
		t.Errorf("before the update: %+v", result)
	}
	if updated, after := runValidation(true), runValidation(false); len(updated.Updated) != 1 || len(after.Errors) != 0 || after.CaseCount != 1 {
		t.Errorf("the update returned %+v, and then %+v", updated, after)
	}
}
