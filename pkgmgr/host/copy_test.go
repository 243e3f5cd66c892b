package host_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
)

// copySkillFile copies text, which need not be a valid skill.
func copySkillFile(hostName, text string, allowShell bool) (string, []string) {
	data, notes, _ := host.FindByName(hostName).CopyReferencedFile("SKILL.md", host.Scope{AllowShell: allowShell}.WithPackage(schema.Files{"SKILL.md": []byte(text)}))
	return string(data), formatNotes(notes)
}

func TestCopyKeepsHarmlessFiles(t *testing.T) {
	for _, text := range []string{
		"---\r\n# comment\r\nname: 'p'\r\n\r\ndescription: >\r\n  Shell hooks: " + strings.Repeat("word ", 300) + "\r\n---\r\nBody\r\n",
		"---\ntools: Read\ndisallowed-tools: Bash\ncontext: fork\nagent: Explore\npaths: [a]\ncolor: red\neffort: high\nallowed_tools: x\nmine: {shell: bash}\n---\nBody",
		"---\ndescription: Use when: shell hooks fail\nargument-hint: [what's new] [--shell [name]]\nmetadata:\n  shell: bash\n---\nBody",
		"---\nmcp-servers: [context7, magic]\nallowed-tools: []\npermissionMode: plan\narguments: [a, b]\n---\nBody",
		"\uFEFF---\ndescription: !`id` @.env\n---\nBody\n\n---\nallowed-tools: Bash\n---\n",
		"--- \nname: p\n--- \nAbout the shell: none.", "---\nA rule, then text about the shell: none.", "{a: b}", "caf\xe9", "",
	} {
		if actual, notes := copySkillFile("claude", text, false); actual != text || notes != nil {
			t.Errorf("%q is copied as %q with notes %q", text, actual, notes)
		}
	}
}

func TestCopyChangesOnlyTheReportedLines(t *testing.T) {
	const reencoded = "[1] re-encoded the front matter, whose syntax could hide a setting"
	for _, tt := range []struct {
		text, expected string
		notes          []string
	}{
		{
			"---\r\nname: p # mine\r\n'allowed-tools':\r\n- Bash\r\n# next\r\nhooks:\r\n  Stop:\r\n\r\n    - x\r\nhint: [a] [b]\r\n---\r\n!`a`\r\n\r\n!`b` @.env\r\n",
			"---\r\nname: p # mine\r\n# next\r\nhint: [a] [b]\r\n---\r\n! `a`\r\n\r\n! `b` @ .env\r\n",
			[]string{"[3 4] removed setting allowed-tools", "[6 7 8 9] removed setting hooks", "[12 14] escaped 2 shell directives", "[14] escaped 1 file mention"},
		},
		{"---\nshell: bash\n---\nA\nhooks: x\n---\n", "---\n#\n---\nA\nhooks: x\n---\n", []string{"[2] removed setting shell"}},
		{"---\na: b\narguments: [\"a b\"]\n---\nx$a b@.env", "---\na: b\n---\nx$a b@.env", []string{"[3] removed setting arguments"}},
		{"---\narguments: [a]\n---\nSee $a@.env", "---\narguments: [a]\n---\nSee $a@ .env", []string{"[4] escaped 1 file mention"}},
		{"---\na: b --- !`id`\n---\n", "---\na: b --- ! `id`\n---\n", []string{"[2] escaped 1 shell directive"}},
		{"---js\n{a: 1}\n---\n", " ---js\n{a: 1}\n---\n", []string{"[1] escaped JavaScript front matter"}},
		{"---\n{name: p, hooks: {a: b}}\n---\nA", "---\nname: \"p\"\n---\nA", []string{reencoded, "[1] removed setting hooks"}},
		{"---\na: &a {shell: x, b: 1}\n<<: *a\n---\nA", "---\na: {\"b\": 1,\"shell\": \"x\"}\nb: 1\n---\nA", []string{reencoded, "[1] removed setting shell"}},
		{"---\nname: p\n\"\\x68ooks\": x\n---\nA", "---\nname: \"p\"\n---\nA", []string{reencoded, "[1] removed setting hooks"}},
	} {
		actual, notes := copySkillFile("claude", tt.text, false)
		if actual != tt.expected || !slices.EqualFunc(notes, tt.notes, func(actual, expected string) bool { return actual == "SKILL.md:"+expected }) {
			t.Errorf("%q is copied as %q with notes %q", tt.text, actual, notes)
		}
		if actual, notes := copySkillFile("claude", tt.text, true); actual != tt.text || notes != nil {
			t.Errorf("with consent, %q is copied as %q with notes %q", tt.text, actual, notes)
		}
	}
}

func TestCopyConvertsOnlyWhatHostsCannotLoad(t *testing.T) {
	const text = "---\r\nname: é\r\n---\r\nBody"
	utf16 := requireValue(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	for _, tt := range []struct{ host, text, expected string }{
		{"claude", utf16, text}, {"codex", "\uFEFF" + text, text}, {"claude", "\uFEFF" + text, "\uFEFF" + text}, {"claude", "\r\n\r\n" + text, text},
	} {
		if actual, notes := copySkillFile(tt.host, tt.text, true); actual != tt.expected || (notes == nil) != (actual == tt.text) {
			t.Errorf("%s: %q is copied as %q with notes %q", tt.host, tt.text, actual, notes)
		}
	}
}

func TestCopyEscapesDecodedTOML(t *testing.T) {
	for text, expected := range map[string]string{
		"# !{a}\r\nprompt = \"\"\"\r\n\\\\u0021{a} \\u0021{b} !\\u007Bc} !\\\r\n  {d} HEAD@{1}\"\"\"\r\n": "# !{a}\r\nprompt = \"\"\"\r\n\\\\u0021{a} \\u0021 {b} ! \\u007Bc} ! \\\r\n  {d} HEAD@{1}\"\"\"\r\n",
		`"\u0070rompt" = '\u0021{a} @{.env}'`: `"\u0070rompt" = '\u0021{a} @ {.env}'`,
		"\uFEFFprompt = 'a'":                  "prompt = 'a'",
	} {
		e := exportInScope(t, "gemini", fileTree{".gemini/commands/p.toml": text}, host.Scope{})
		if actual := string(e.Files[e.File]); actual != expected || len(e.Notes) != 1 || e.Notes[0].Lines == nil {
			t.Errorf("%q is copied as %q with notes %v", text, actual, e.Notes)
		}
	}
}

// headerPatterns has the ways in which hosts delimit front matter.
var headerPatterns = []*regexp.Regexp{
	regexp.MustCompile(`(?s)^---\s*\n(.*?)---`),
	regexp.MustCompile(`(?s)^---[ \t]*\r?\n(.*?)\n---`),
	regexp.MustCompile(`(?s)^---\r?\n(.*?)\n---\r?(?:\n|$)`),
}

var (
	unquotedValuePattern = regexp.MustCompile(`(?m)^[\w-]+: +[^\s"'].*$`)
	lineWiseKeyPattern   = regexp.MustCompile(`(?m)^\s*(?:hooks|allowedTools)\s*: *\w`)
)

func quoteValue(line string) string {
	key, value, _ := strings.Cut(line, ": ")
	return key + ": " + strconv.Quote(value)
}

func TestNoSpellingOfPrivilegedKeySurvives(t *testing.T) {
	lines := []string{
		"hooks: x", `"hooks": x`, `"\x68ooks": x`, "'allowed-tools' : x", "? hooks", ": x", "{hooks: x}", "{", "}", " hooks: x", "  allowedTools: x", "- x",
		"a: &a {hooks: x}", "b: &b hooks", "*b : x", "<<: *a", "<<: {hooks: x}", "!!str hooks: x", "!!binary aG9va3M=: x", "&c hooks: x", "? \"ho\\", "  oks\"",
		"c: \"", "d: '", "e: [", "f: |", "g: x: y", "h: [a] [b]", "i: \" hooks: x", "j: x ---", "k: x\rhooks: x", "# x", "", "name: p", "--- ", "---", "---x", "...",
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			source := "---\n" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 0, 6).Draw(t, "lines"), "\n") + "\n---\nBody\n"
			copied, _ := copySkillFile("codex", source, false)
			for i, pattern := range headerPatterns {
				match := pattern.FindStringSubmatch(copied)
				if match == nil {
					continue
				}
				// Hosts quote values and parse again, or parse line by line, if a header is invalid.
				for _, header := range []string{match[1], unquotedValuePattern.ReplaceAllStringFunc(match[1], quoteValue)} {
					var settings map[string]yaml.Node
					_ = yaml.Unmarshal([]byte(header), &settings) // a partial result counts too
					if settings["hooks"].Value != "" || settings["allowed-tools"].Value != "" || i == 2 && lineWiseKeyPattern.MatchString(strings.ReplaceAll(header, "\r", "\n")) {
						t.Fatalf("%q is copied as %q", source, copied)
					}
				}
			}
		}
	})
}
