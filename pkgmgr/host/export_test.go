package host_test

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/pkgmgr/host"
)

// A parsedExport is an exported file, decoded as its host decodes it.
type parsedExport struct {
	Description, Prompt string
	OtherSettings       map[string]yaml.Node `yaml:",inline"`
}

func parseExport(t testingT, e host.Export) (file parsedExport) {
	t.Helper()
	text := string(e.Files[e.File])
	var err error
	if path.Ext(e.File) == ".toml" {
		err = toml.Unmarshal([]byte(text), &file)
	} else if header, body, _ := strings.Cut(text, "\n---\n"); strings.HasPrefix(text, "---\n") {
		err, file.Prompt = yaml.Unmarshal([]byte(header), &file), body
	} else {
		file.Prompt = text
	}
	if err != nil {
		t.Fatalf("%s: %v:\n%s", e.File, err, text)
	}
	return file
}

func TestExportsRoundTripSpecialCharacters(t *testing.T) {
	const description, body = `"a": b # c \ é`, "\"\"\" ''' \\n \\\n\ttab \x7f é\n---\n# A heading\""
	p := loadSinglePrompt(t, fileTree{"prompts/p.md": "---\ndescription: '" + description + "'\n---\n" + body})
	for _, h := range host.All {
		if len(h.ListDirectories()) == 0 {
			continue
		}
		for _, e := range exportForHost(h.Name, p, false) {
			if actual := parseExport(t, e); actual.Prompt != body+"\n" || actual.Description != description && h.Name != "cursor" {
				t.Errorf("%s: actual %+v", h.Name, actual)
			}
		}
	}
}

func TestTOMLExportPreservesSpecialCharacters(t *testing.T) {
	for _, text := range []string{`it's`, `ends with "`, `""`, `"""""`, "'''", `a\`, "a\tb", "a\u2028b", "a\x7fb", "<&>"} {
		p := loadSinglePrompt(t, fileTree{"prompts/p.md": "---\ndescription: " + strconv.Quote(text) + "\n---\n" + text})
		if actual := parseExport(t, exportForHost("gemini", p, false)[0]); actual.Prompt != text+"\n" || actual.Description != p.Description {
			t.Errorf("%q was exported as %+v", text, actual)
		}
	}
}

func TestSameFormatExportIsCopy(t *testing.T) {
	const body = "Fix $ARGUMENTS, {{args}} ${input:x:hint} ${selection} {{.y}}\r\n\n  !`make` !{make} @a.md #file:a.md"
	const header = "---\n# A comment\nname: p\ndescription:   'Fix'\nallowed-tools: Bash(git:*)\n---\n\n"
	for name, tt := range map[string]struct{ source, text, expectedFile string }{
		"claude":   {".claude/commands/git/p.md", header + body, "git/p.md"},
		"opencode": {".opencode/commands/p.md", header + body, "p.md"},
		"vscode":   {".github/prompts/p.prompt.md", header + body, "p.prompt.md"},
		"codex":    {"skills/office/p/SKILL.md", header + body, "p/SKILL.md"},
		"cursor":   {".cursor/commands/p.md", body, "p.md"},
		"gemini":   {".gemini/commands/p.toml", "# A comment\nprompt = '''" + body + "'''", "p.toml"},
	} {
		e := exportForHost(name, loadSinglePrompt(t, fileTree{tt.source: tt.text}), true)[0]
		if len(e.Files) != 1 || string(e.Files[tt.expectedFile]) != tt.text || e.Notes != nil {
			t.Errorf("%s: actual %q with the notes %v", name, e.Files, e.Notes)
		}
	}
}

func TestConversionNotesReportExcludedContent(t *testing.T) {
	command := fileTree{".claude/commands/p.md": "---\nmodel: small\n'allowed-tools': Bash\nhooks:\n  Stop: []\n---\nSee !`make`"}
	for _, tt := range []struct {
		host       string
		files      fileTree
		allowShell bool
		expected   []string
	}{
		{"opencode", command, false, []string{"escaped 1 shell", "model", "allowed-tools", "hooks"}},
		{"gemini", command, true, []string{"remain in claude syntax", "model", "allowed-tools", "hooks"}},
		{"claude", fileTree{"p.prompt.md": "---\ntools: [edit]\n---\nExplain ${selection}."}, false, []string{"${selection}", "tools"}},
	} {
		e := exportForHost(tt.host, loadSinglePrompt(t, tt.files), tt.allowShell)[0]
		if !slices.EqualFunc(formatNotes(e.Notes), tt.expected, strings.Contains) {
			t.Errorf("%v on %s: actual %v", tt.files, tt.host, e.Notes)
		}
		for key := range parseExport(t, e).OtherSettings {
			if slices.Contains(tt.expected, key) {
				t.Errorf("the export for %s has setting %s", tt.host, key)
			}
		}
	}
}
