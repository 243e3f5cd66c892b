package host_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema/prompt"
)

func exportBody(t *testing.T, hostName string, p *prompt.Prompt) string {
	return strings.TrimSuffix(parseExport(t, exportForHost(hostName, p, false)[0]).Prompt, "\n")
}

func TestGeneratedTextEqualsRenderWithDefaults(t *testing.T) {
	const input = `the user's "login" page $1`
	comparedCount := 0
	for _, s := range loadExamplePrompts() {
		required := slices.DeleteFunc(slices.Clone(s.Arguments), func(a prompt.Argument) bool { return !a.Required })
		if len(required) != 1 || required[0].Type == prompt.File {
			continue
		}
		comparedCount++
		expected, _, _ := strings.Cut(renderForHost("gemini", s.Prompt, argumentMap{required[0].Name: input}, false), "\n\n[assistant]")
		for _, actual := range []string{
			substituteClaudeArguments(exportBody(t, "claude", s.Prompt), nil, input),
			substituteOpencodeArguments(exportBody(t, "opencode", s.Prompt), input),
			substituteOpencodeArguments(renderForHost("opencode", s.Prompt, buildSymbolicArguments(s.Prompt), false), input),
			strings.ReplaceAll(exportBody(t, "cursor", s.Prompt), "<"+required[0].Name+">", input),
		} {
			if !strings.HasPrefix(actual, expected) {
				t.Errorf("%s expands to:\n%s\nexpected:\n%s", s.Name, actual, expected)
			}
		}
	}
	if comparedCount < 10 {
		t.Errorf("compared only %d prompts", comparedCount)
	}
}

func TestGeneratedFileBindsArguments(t *testing.T) {
	const required, optional = "{name: a, required: true}", "{name: a, required: true}, {name: b}"
	const defaults = "\n\n---\nThe text above has the defaults. A key=value in the user's input overrides one:\n"
	const takeA = "\n\n---\nTake this from the user's input:\n- <a>. Ask for it if it is missing."
	for _, tt := range []struct{ host, arguments, template, expected string }{
		{"claude", "{name: a}", "Fix {{a}}.", "Fix $ARGUMENTS."},
		{"claude", "{name: n, type: number, default: 2}, {name: a}", "{{n}} of {{a}}", "2 of $ARGUMENTS" + defaults + "- n: (default 2)."},
		{"claude", "{name: a, default: x}", "Fix {{a}}.", "Fix x." + defaults + "- a: (default x).\nThe user's input: $ARGUMENTS"},
		{"claude", optional, "{{a}} in {{b}}", "$ARGUMENTS in <b>" + defaults + "- <b>. It is empty by default."},
		{"claude", optional, "{{a}}: {{if b}}x{{else}}y{{end}}", "$ARGUMENTS: y" + defaults + "- b.\nWith an override, instead of \"y\": [if <b> is given]x[otherwise]y[end if]"},
		{"claude", optional, "{{a}}.{{if b}}x{{end}}", "$ARGUMENTS." + defaults + "- b.\nWith an override, after \"<a>.\": [if <b> is given]x[end if]"},
		{"claude", required + ", {name: b, required: true}", "{{a}}: {{b}}",
			"<a>: <b>\n\n---\nTake these from the user's input, in this order or as key=value:\n" +
				"- <a>. Ask for it if it is missing.\n- <b>. Ask for it if it is missing.\nThe user's input: $ARGUMENTS"},
		{"claude", required, `C:\{{a}}`, `C:\<a>` + takeA + "\nThe user's input: $ARGUMENTS"},
		{"claude", required, "{{a}}[0]", "<a>[0]" + takeA + "\nThe user's input: $ARGUMENTS"},
		{"claude", required, `{{a}}: $1, $0.05, $10, $1,000, $a, $ARGUMENTS, \\$2`, `$ARGUMENTS: \$1, $0.05, $10, $1,000, $a, \$ARGUMENTS, \\$ 2`},
		{"opencode", required, "{{a}} $0.05\n```sh\necho \"$1\" | awk '{print $2}'\n```", "$ARGUMENTS $ 0.05\n```sh\necho \"${1}\" | awk '{print $ 2}'\n```"},
		{"gemini", required, "Fix {{a}}.", "Fix {{args}}."},
		{"gemini", required, "Review:\n\n{{a}}", "Review:"},
		{"gemini", required, "Review:\n{{a}}\nBe brief.", "Review:\n<a>\nBe brief." + takeA + "\nThe user's input follows the command name:"},
		{"codex", required, "Fix {{a}}.", "Fix <a>." + takeA},
		{"vscode", required + ", {name: b, default: x}", "{{a}} {{b}}", "${input:a} x" + defaults + "- b: (default x)."},
	} {
		if actual := exportBody(t, tt.host, loadNativePrompt(t, tt.arguments, tt.template)); actual != tt.expected {
			t.Errorf("%s: %q is exported as\n%s\nexpected\n%s", tt.host, tt.template, actual, tt.expected)
		}
	}
}

func TestLogicWithoutUsableDefaultStaysInText(t *testing.T) {
	for template, expected := range map[string]string{
		`{{if on}}x{{end}}`:                              "[if <on> is true]x[end if]\n",
		`Go.{{if and a on}}x{{end}}`:                     "Go.[if <a> is given and (<on> is true)]x[end if]\n",
		`Go.{{if on}}{{role "assistant"}}x{{end}} {{a}}`: "[user]\nGo.[if <on> is true]\n",
	} {
		if actual := exportBody(t, "claude", loadNativePrompt(t, "{name: a}, {name: on, type: boolean}", template)); !strings.HasPrefix(actual, expected) {
			t.Errorf("%s is exported as\n%s", template, actual)
		}
	}
}

func TestPartialDefaultAppearsInText(t *testing.T) {
	p := loadSinglePrompt(t, fileTree{
		"prompts/p.md":  "---\narguments: [{name: a, required: true}, {name: tone}]\n---\n{{a}} {{include \"_x\"}}",
		"prompts/_x.md": "---\narguments: [{name: tone, default: calm}]\n---\nBe {{upper tone}}.",
	})
	if actual := exportBody(t, "claude", p); !strings.HasPrefix(actual, "$ARGUMENTS Be CALM.\n") || !strings.Contains(actual, `instead of "CALM": [(<tone> or, if`) {
		t.Errorf("actual %s", actual)
	}
}

func TestImportedPositionsAreConverted(t *testing.T) {
	p := loadSinglePrompt(t, fileTree{".codex/prompts/p.md": "---\nargument-hint: <a> <b>\n---\nFix #$1 at $2"})
	appending := loadSinglePrompt(t, fileTree{".codex/prompts/p.md": "Fix it."})
	for _, tt := range []struct {
		host     string
		prompt   *prompt.Prompt
		expected string
	}{
		{"claude", p, "Fix #$ARGUMENTS[0] at $ARGUMENTS[1]\n\n---\nThe user's input: $ARGUMENTS"},
		{"opencode", p, "Fix #$1 at $2\n\n---\nThe user's input: $ARGUMENTS"},
		{"claude", appending, "Fix it.\n\n$ARGUMENTS"},
		{"gemini", appending, "Fix it."},
		{"codex", appending, "Fix it."},
	} {
		if actual := exportBody(t, tt.host, tt.prompt); actual != tt.expected {
			t.Errorf("%s: actual %q", tt.host, actual)
		}
	}
}

func TestLiteralPlaceholdersInCopyAreEscapedOrReported(t *testing.T) {
	const header = "\ufeff---\r\nallowed-tools: Bash(echo $1)\r\n---\r\n"
	const body = "It costs $0.05 or $3 per day, not \\$4. Topic: $ARGUMENTS\r\n```sh\r\ngreet() { echo \"$1\"; }\r\n```\r\n"
	p := loadSinglePrompt(t, fileTree{"skills/p/SKILL.md": header + body})
	for _, tt := range []struct{ host, expected, note string }{
		{"claude", strings.NewReplacer("$3", `\$3`, "$1", `\$1`).Replace(body), `skills/p/SKILL.md:[4 6] a literal $1 is written as \$1`},
		{"opencode", body, "skills/p/SKILL.md:[4 6] opencode replaces"},
		{"codex", body, "skills/p/SKILL.md:[4 6] opencode or Copilot CLI replaces"},
		{"copilot", body, "skills/p/SKILL.md:[4 6] Copilot CLI replaces"},
		{"gemini", body, ""},
	} {
		for _, editedHeader := range []string{header, "---\n---\n"} {
			data, notes := host.EscapeLiteralPlaceholders(host.FindByName(tt.host), p, []byte(editedHeader+body))
			if actual := strings.Join(formatNotes(notes), ""); string(data) != editedHeader+tt.expected || !strings.HasPrefix(actual, tt.note) || len(notes) != min(len(tt.note), 1) {
				t.Errorf("%s: actual %q with the notes %q", tt.host, data, actual)
			}
		}
	}
}

func TestOneBasedCopyIsReportedForClaude(t *testing.T) {
	for text, expectedCount := range map[string]int{"Fix #$1 at $2": 1, "Move $0 to $1": 0, "Fix $ARGUMENTS": 0} {
		data, notes := host.EscapeLiteralPlaceholders(host.FindByName("claude"), loadSinglePrompt(t, fileTree{".claude/commands/p.md": text}), []byte(text))
		if string(data) != text || len(notes) != expectedCount {
			t.Errorf("%s: actual %q with the notes %v", text, data, notes)
		}
	}
}
