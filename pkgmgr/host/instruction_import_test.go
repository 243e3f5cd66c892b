package host_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/host"
)

func TestInstructionFilesImportNothingOfTheUser(t *testing.T) {
	// A space is expected at each "·".
	const text = "@·../../.env **@·../a** `x`@·~/.ssh/id @·/etc/passwd `@·/` @·./chain.md, @·CHAIN.MD#top @·${CLAUDE_PLUGIN_ROOT}/a.md\n" +
		"@./leaf.md @acme/widgets a@b.example '@/lib/db' `@/no-such-directory/db` @param"
	original := strings.ReplaceAll(text, "·", "")
	for _, name := range []string{"CLAUDE.md", "agents.md", "GEMINI.md", "README.md", ".claude/rules/a.md"} {
		directory := path.Dir("skills/p/" + name)
		files := fileTree{"skills/p/SKILL.md": "Text", "skills/p/" + name: original, directory + "/chain.md": "@leaf.md", directory + "/leaf.md": "@param"}
		for _, allowShell := range []bool{false, true} {
			expected := strings.ReplaceAll(text, "·", " ")
			if allowShell || name == "README.md" {
				expected = original
			}
			e := exportInScope(t, "claude", files, host.Scope{AllowShell: allowShell})
			isReported := slices.ContainsFunc(e.Notes, func(note host.Note) bool { return note.File == "skills/p/"+name })
			if actual := string(e.Files["p/"+name]); actual != expected || isReported == (expected == original) {
				t.Errorf("%s: actual %q with the notes %v", name, actual, e.Notes)
			}
		}
	}
}
