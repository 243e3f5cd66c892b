package host_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // command-line flags are parsed later and override these
	_ = flag.Set("rapid.checks", "300")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// newProjectScope returns the scope of a git repository with a few files and agents, for a user who has no agents.
func newProjectScope(t *testing.T) host.Scope {
	t.Helper()
	directory := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, filepath.Join(directory, "home"))
	}
	for file, text := range (fileTree{
		".git/HEAD": "", ".env": "", "f": "", "docs/a.md": "", "app/[id]/page.tsx": "",
		".opencode/agents/team/reviewer.md": "", ".claude/agents/a.md": "---\nname: auditor\n---\n",
		"opencode.jsonc": `{"agent": {"tester": {},}} // comment`,
	}) {
		file = filepath.Join(directory, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return host.Scope{ProjectDirectory: directory}
}

// exportInScope returns the first artifact of the single prompt in files.
func exportInScope(t testingT, hostName string, files fileTree, scope host.Scope) host.Export {
	t.Helper()
	packageFiles := schema.Files{}
	for file, text := range files {
		packageFiles[file] = []byte(text)
	}
	return exportPromptInScope(hostName, loadSinglePrompt(t, files), scope.WithPackage(packageFiles))
}

func exportPromptInScope(hostName string, p *prompt.Prompt, scope host.Scope) host.Export {
	a := host.FindByName(hostName).ListArtifacts(host.Source{Prompt: p, Name: "kit_p", Scope: scope})[0]
	return requireValue(a.Build(cmp.Or(a.SourceName, a.PrefixedName)))
}

// A hostModel has the patterns that a host uses. The first group of a mention is its path.
type hostModel struct {
	command  *regexp.Regexp
	mentions []*regexp.Regexp
}

var (
	claudeModel = hostModel{
		regexp.MustCompile("(?s)(?:^|\\s)!`[^`]+`|```!.*```"),
		[]*regexp.Regexp{regexp.MustCompile(`(?:^|\s)@([^\s"]\S*\w|\w)`), regexp.MustCompile(`(?:^|\s)@"([^"]+)"`)},
	}
	opencodeModel = hostModel{
		regexp.MustCompile("!`[^`]+`"),
		[]*regexp.Regexp{regexp.MustCompile("(?:^|[^\\w`])@(\\.?[^\\s`,.]+(?:\\.[^\\s`,.]+)*|\\.(?:\\.[^\\s`,.]+)*)")},
	}
	hostModels = map[string][]hostModel{
		"claude": {claudeModel}, "opencode": {opencodeModel}, "codex": {claudeModel, opencodeModel},
		"gemini": {{regexp.MustCompile(`!\{`), []*regexp.Regexp{regexp.MustCompile(`@\{([^{}]*)\}`)}}},
		"vscode": {{regexp.MustCompile(`#tool:\S`), []*regexp.Regexp{regexp.MustCompile(`#file:([^\s#]+)`), regexp.MustCompile(`\]\(([^\s()#]+)\)`)}}},
	}
)

var syntaxTokens = []string{
	"!", "`", "```", "@", "{", "}", " ", "\n", "x", "f", ".", "/", "~", "$", `\`, "]", "(", `"`, "#", "---", "#file:", "#tool:",
	"$1", "$2", "$a", "$ARGUMENTS", "ARGUMENTS", "!`x`", "@.env", " @f", "!{x}", "@{f}", "](../x)",
}

func drawSyntax(t *rapid.T, label string, extraTokens ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(extraTokens, syntaxTokens...)), 0, 8).Draw(t, label), "")
}

// drawTemplate draws random text interleaved with tags.
func drawTemplate(t *rapid.T, label string, tags ...string) (text string) {
	for range 3 {
		text += strings.ReplaceAll(drawSyntax(t, label), "{", `{{"{"}}`) + rapid.SampledFrom(tags).Draw(t, "tag")
	}
	return text
}

// substituteEmptyInput applies the host's placeholder substitution for an empty input.
func substituteEmptyInput(name, text string, declaredNames ...string) string {
	switch name {
	case "claude":
		return substituteClaudeArguments(text, declaredNames, "")
	case "opencode", "codex":
		return substituteOpencodeArguments(text, "")
	}
	return text
}

func assertNoDirective(t testingT, scope host.Scope, name, subject, text string) {
	t.Helper()
	for _, model := range hostModels[name] {
		if match := model.command.FindString(text); match != "" {
			t.Fatalf("%s would execute %q in %s:\n%s", name, match, subject, text)
		}
		for _, pattern := range model.mentions {
			for _, match := range pattern.FindAllStringSubmatch(text, -1) {
				file, _, hasFragment := strings.Cut(match[1], "#")
				if name == "gemini" || model.command == opencodeModel.command || hasFragment && file == "" {
					file = match[1]
				}
				if _, err := os.Stat(filepath.Join(scope.ProjectDirectory, strings.TrimSpace(file))); err == nil {
					t.Fatalf("%s would read %q in %s:\n%s", name, match[0], subject, text)
				}
			}
		}
	}
}

func assertExportsHaveNoDirective(t *rapid.T, p *prompt.Prompt, scope host.Scope) {
	for _, name := range slices.Sorted(maps.Keys(hostModels)) {
		e := exportPromptInScope(name, p, scope)
		if strings.HasSuffix(e.File, host.SkillFile) && (name == "vscode" || name == "gemini") {
			continue
		}
		file := parseExport(t, e)
		body, declaredNames := file.Prompt, []string{}
		for _, node := range file.OtherSettings["arguments"].Content {
			declaredNames = append(declaredNames, node.Value)
		}
		if name == "claude" { // it ends the header at the first delimiter in any position
			_, body, _ = strings.Cut(string(e.Files[e.File][len("---"):]), "---")
		}
		assertNoDirective(t, scope, name, "the text", substituteEmptyInput(name, body, declaredNames...))
	}
}

func TestNativePromptDirectivesAreEscaped(t *testing.T) {
	scope := newProjectScope(t)
	rapid.Check(t, func(t *rapid.T) {
		const arguments = "arguments: [{name: a, description: %q}, {name: b}, {name: f, type: file}]\n"
		p := loadSinglePrompt(t, fileTree{
			"prompts/p.md": fmt.Sprintf("---\ndescription: %q\n"+arguments+"---\n%s.", drawSyntax(t, "description"), drawSyntax(t, "about"),
				drawTemplate(t, "body", "", "{{a}}", "{{b}}", "{{a}}{{b}}", "{{if a}}{{end}}", `{{include "acme/other/_x"}}`, "{{resource f}}", `{{resource "own.txt"}}`, `{{role "assistant"}}`)),
			"own.txt": drawSyntax(t, "embedded"),
		})
		p.GetPackage().Dependencies["acme/other"] = loadPackage("acme/other", fileTree{"prompts/_x.md": "---\ntemplate: false\n---\n" + drawSyntax(t, "partial")})
		values, file := argumentMap{"a": drawSyntax(t, "a"), "b": drawSyntax(t, "b"), "f": drawSyntax(t, "path")}, stubReadFile(drawSyntax(t, "file"))
		result := requireValue(host.FindByName("opencode").Render(p, values, file, scope))
		assertNoDirective(t, scope, "opencode", "the result", joinMessageText(result))
		assertNoDirective(t, scope, "opencode", "the result for symbolic arguments", substituteOpencodeArguments(joinMessageText(requireValue(host.FindByName("opencode").Render(p, buildSymbolicArguments(p), file, scope))), ""))
		assertExportsHaveNoDirective(t, p, scope)

		unescaped := joinMessageText(requireValue(p.Render(values, file)))
		for _, name := range []string{"claude", "claude-desktop", "vscode", "cursor", "unknown"} {
			if actual := joinMessageText(requireValue(host.FindByName(name).Render(p, values, file, scope))); regexp.MustCompile(`\[(user|assistant)\]\n`).ReplaceAllString(actual, "") != unescaped {
				t.Fatalf("%s receives %q for %q", name, actual, unescaped)
			}
		}
	})
}

func TestImportedPromptDirectivesAreEscaped(t *testing.T) {
	scope := newProjectScope(t)
	rapid.Check(t, func(t *rapid.T) {
		body := "." + drawSyntax(t, "body", "{{args}}") + drawSyntax(t, "more")
		text := fmt.Sprintf("---\narguments: [a]\ndescription: %q\nmetadata: {note: %q} # %q\nargument-hint: %q\n---\n%s",
			drawSyntax(t, "description"), drawSyntax(t, "note"), drawSyntax(t, "comment"), drawSyntax(t, "hint"), body)
		assertExportsHaveNoDirective(t, loadSinglePrompt(t, rapid.SampledFrom([]fileTree{
			{".claude/commands/p.md": text},
			{".opencode/commands/p.md": text},
			{".github/prompts/p.prompt.md": text},
			{"skills/p/SKILL.md": text, "skills/p/a--- @b/c.md": ""},
			{".gemini/commands/p.toml": "prompt = " + strconv.Quote(body)},
		}).Draw(t, "files")), scope)
	})
}

func TestAllowShellKeepsCommandsAndEscapesValues(t *testing.T) {
	scope := newProjectScope(t)
	scope.AllowShell = true
	allowedCommands := map[string]string{
		"claude":   "!`git log -1` @docs/a.md\n```!\nmake\n```",
		"opencode": "@docs/a.md !`git log -1`",
		"gemini":   "@{docs/a.md} !{awk '{ if (x) { for (;;) { print } } }'}",
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range slices.Sorted(maps.Keys(allowedCommands)) {
			commands := allowedCommands[name]
			opening := rapid.SampledFrom([]string{"", " !`cat ", " !", " @", " @src/", " ```!", " !{cat ", " ``"}).Draw(t, "opening")
			tag := rapid.SampledFrom([]string{" {{a}}", " {{a}}{{b}}", " {{resource f}}", ` {{include "acme/other/_x"}}`}).Draw(t, "tag")
			if opening != "" {
				tag = strings.Replace(strings.TrimSpace(tag), "{{resource f}}", "{{b}}", 1)
			}
			p := loadNativePrompt(t, "{name: a}, {name: b}, {name: f, type: file}", commands+opening+tag+"`}")
			drawValue := func(label string) string { return strings.TrimSpace(drawSyntax(t, label) + "x") }
			p.GetPackage().Dependencies["acme/other"] = loadPackage("acme/other", fileTree{"prompts/_x.md": "---\ntemplate: false\n---\nx" + drawValue("partial")})
			// Only opencode executes directives in an MCP result; the others do in exported files.
			actual := substituteEmptyInput(name, parseExport(t, exportPromptInScope(name, p, scope)).Prompt)
			if name == "opencode" {
				actual = joinMessageText(requireValue(host.FindByName(name).Render(p, argumentMap{"a": drawValue("a"), "b": drawValue("b"), "f": "f"}, stubReadFile(drawValue("file")), scope)))
			}
			before, rest, ok := strings.Cut(actual, commands)
			if !ok || name == "opencode" && before != "" {
				t.Fatalf("%s receives %q", name, actual)
			}
			assertNoDirective(t, scope, name, "the text before the package's commands", before)
			assertNoDirective(t, scope, name, "the text after the package's commands", rest)
		}
	})
}

func TestFileMentionAfterAllowedCommandIsEscaped(t *testing.T) {
	if actual := renderForHost("opencode", loadNativePrompt(t, "{name: a}", "!`true`{{a}}"), argumentMap{"a": "@.env"}, true); actual != "!`true`@ .env" {
		t.Errorf("actual %q", actual)
	}
}

func TestDirectiveAcrossMessagesIsEscaped(t *testing.T) {
	p := loadNativePrompt(t, "{name: a}", "Use `assert!`{{role \"assistant\"}}{{a}}")
	for value, isEscaped := range map[string]bool{"`x`": true, "x": false} {
		if actual := renderForHost("opencode", p, argumentMap{"a": value}, false); strings.Contains(actual, "! `") != isEscaped {
			t.Errorf("actual %q", actual)
		}
	}
}

// copyBody returns body as it is copied to the directory of a route.
func copyBody(t *testing.T, route, body string, scope host.Scope) string {
	t.Helper()
	const header = "---\nname: p\ndescription: Not !`run` or @f or !{run}\n---\n"
	hostName, isSkill := strings.CutSuffix(route, " skill")
	file, prefix, suffix := map[string]string{"claude": ".claude/commands/p.md", "opencode": ".opencode/commands/p.md", "vscode": ".github/prompts/p.prompt.md"}[route], header, ""
	if isSkill {
		file = "skills/p/SKILL.md"
	} else if route == "gemini" {
		file, prefix, suffix = ".gemini/commands/p.toml", "description = '!{run}'\nprompt = '''", "'''"
	}
	e := exportInScope(t, hostName, fileTree{file: prefix + body + suffix, "docs/guide.txt": ""}, scope)
	actual, hasPrefix := strings.CutPrefix(string(e.Files[e.File]), prefix)
	if actual = strings.TrimSuffix(actual, suffix); !hasPrefix || slices.ContainsFunc(e.Notes, func(note host.Note) bool { return note.NeedsShell }) == (actual == body) {
		t.Errorf("%s: %q is exported as %q with notes %v", route, body, actual, e.Notes)
	}
	return actual
}

// assertEscapes checks that a space is inserted at each "·" of the texts, and nowhere else.
func assertEscapes(t *testing.T, scope host.Scope, textsByRoute map[string][]string) {
	t.Helper()
	for routes, texts := range textsByRoute {
		for route := range strings.SplitSeq(routes, ", ") {
			for _, text := range texts {
				if actual := copyBody(t, route, strings.ReplaceAll(text, "·", ""), scope); actual != strings.ReplaceAll(text, "·", " ") {
					t.Errorf("%s: expected %q, actual %q", route, text, actual)
				}
			}
		}
	}
}

func TestOnlyDirectivesThatTheHostActsOnAreEscaped(t *testing.T) {
	assertEscapes(t, newProjectScope(t), map[string][]string{
		"claude, opencode, gemini, vscode, claude skill, codex skill": {
			"npm install @acme/widgets@1.2.3", "@app.route(\"/\")", " * @param {string} x", "@Override", "@media print", "Use the `assert!` macro.",
			"Mail a@f or see `@f`.", "@@ -1 +1 @@", `import x from "@/lib/db";`, `ssh "$USER@$HOST"`, "git reset HEAD@{1}", "@agent-infra/sdk", "@./missing",
			"npm install @acme/$1", "[top](#top) [web](https://b.example) [title](url)",
		},
		"claude, opencode, claude skill, opencode skill, codex skill": {
			"!·`id`", "a !·`id\n`", "a\u00a0!·`id`", "@·f", "See @·f.", "@·docs", "@·docs/a.md, or", "@·.missing", "@·~/missing", "@·/missing", "@·../missing",
			"@·app/[id]/page.tsx", "```\n@·f\n```", "a。@·f", "@·$ARGUMENTS", "@·docs/$1", "@·acme/.$1./f", "a $1@·f", "a !·$1`id`", "a !·`id $ARGUMENTS",
			"@·${CLAUDE_PROJECT_DIR}/f", "!{id} @{f} #file:f",
		},
		"claude, claude skill, codex skill": {
			"x```·!\nid\n```", "@·f#L1-2", "@·f?!", "@·f!/$1", `@·"docs/a.md"`, `a @·" "`, "@·agent-Explore", "@·agent-auditor", `@·"Plan (agent)"`, "@·server:file:///x", "```!\nid",
			"```·!·`id` ```",
		},
		"opencode, claude skill, codex skill": {
			"`unwrap!·` or `panic!`", `\@·f`, "-@·f,b", "@·general", "@·team/reviewer", "@·tester", "!·$$1ARGUMENTS`id`",
		},
		"claude":                    {"`unwrap!` or `panic!`", "(@f)", "@general", "@f:1"},
		"claude skill, codex skill": {"@·f/@·.env", "@·f!·`id`"},
		"opencode":                  {"@f#L1", `@"f"`, "@agent-Explore", "```!\nid\n```"},
		"gemini":                    {"!·{id}", "vec!·{", "a@·{ f }", "@·{}", "@·{.missing}", "@·{f", "$h = @{a = 1}", "!`id` @f"},
		"vscode": {
			"#file:·f", "#FILE:·../x", "#file:missing", "#tool:·search", "[a]·(../../.env)", "[a]·(docs/a.md#top)", "[a]·(<file:///x>)", "[a]·(%2e%2e/x)",
			"[guide](../../docs/guide.txt)", "See #file:../../docs/guide.txt.", "[a]·(../../docs/guide.txt,/../../f)",
		},
		"gemini skill, qwen skill, copilot skill, cursor skill": {"!`id` ```!\nid\n``` @f !{id} @{f} #file:f"},
	})
}

func TestGlobalExportEscapesEveryPossibleFile(t *testing.T) {
	newProjectScope(t)
	assertEscapes(t, host.Scope{}, map[string][]string{"claude, opencode, codex skill": {
		"npm install @acme/widgets @types/node@20.1.0", "@param @Override", `from "@acme/widgets/lib.js"`, "@·secrets.json", "@·config/keys/main", "@·.env", "@·~/x",
	}})
}

func TestOpencodeMentionResolvesInTheRepositoryRoot(t *testing.T) {
	scope := newProjectScope(t)
	scope.ProjectDirectory = filepath.Join(scope.ProjectDirectory, "docs")
	assertEscapes(t, scope, map[string][]string{"opencode": {"@·f @·a.md @·tester"}, "claude": {"@f @·a.md"}})
}

func TestValuesAreAlteredOnlyWhereOpencodeActs(t *testing.T) {
	const code = "import x from \"@scope/pkg\";\n@Component()\nconst s = `Hello!`;"
	p, scope := loadNativePrompt(t, "{name: a}, {name: f, type: file}", "{{a}}\n{{resource f}}"), newProjectScope(t)
	actual := joinMessageText(requireValue(host.FindByName("opencode").Render(p, argumentMap{"a": "@types/node @f", "f": "a.ts"}, stubReadFile(code), scope)))
	if !strings.HasPrefix(actual, "@types/node @ f\n") || !strings.Contains(actual, code) {
		t.Errorf("actual %q", actual)
	}
}

func TestGeneratedFileNotesHaveSourceLines(t *testing.T) {
	e := exportInScope(t, "claude", fileTree{
		"prompts/p.md":    "---\ndescription: a --- !`b` @f\narguments: [{name: a}]\n---\n!`id`\n@acme/widgets\n@{{a}}\n{{include \"_x\"}}\n{{resource \"own.txt\"}}",
		"prompts/p.es.md": "!`id`", "prompts/_x.md": "x\n!`id` !`id`", "own.txt": "\n\n@f",
	}, newProjectScope(t))
	expected := []string{
		"own.txt:[3] escaped 1 file mention", "prompts/p.md:[5] escaped 1 shell directive",
		"prompts/p.md:[7] escaped 1 file mention", "prompts/_x.md:[2] escaped 2 shell directives",
	}
	if actual := formatNotes(e.Notes); len(actual) < len(expected) || !slices.Equal(actual[:len(expected)], expected) {
		t.Errorf("actual %q", actual)
	}
	if actual := parseExport(t, e).Description; actual != "a --- !`b` @f" || strings.Count(string(e.Files[e.File]), "a ---") > 0 {
		t.Errorf("actual %q in %s", actual, e.Files[e.File])
	}
}

func TestOnlySkillDescriptionIsTruncated(t *testing.T) {
	files := fileTree{"prompts/p.md": "---\ndescription: " + strings.Repeat("é", 1025) + "\n---\nHi"}
	skill, command := exportInScope(t, "codex", files, host.Scope{}), exportInScope(t, "claude", files, host.Scope{})
	if file := parseExport(t, skill); file.Description != strings.Repeat("é", 1024) || len(file.OtherSettings) != 1 || file.OtherSettings["name"].Value != "kit-p" ||
		!slices.Equal(formatNotes(skill.Notes), []string{"prompts/p.md:[2] truncated the description to 1024 characters, the limit for a skill"}) {
		t.Errorf("actual %v with notes %v", file, skill.Notes)
	}
	if file := parseExport(t, command); file.Description != strings.Repeat("é", 1025) || command.Notes != nil {
		t.Errorf("actual %v with notes %v", file, command.Notes)
	}
}

// A quadratic algorithm would time out on these sizes.
func TestLargeTextsAreEscaped(t *testing.T) {
	scope := newProjectScope(t)
	for route, units := range map[string][]string{
		"claude skill": {"@.", "!$", "!`", "```!", " @\"", "@f/", "`$1!", "。@f"}, "gemini": {"!{", "@{"}, "vscode": {"#file:", "]("},
	} {
		for _, unit := range units {
			actual := copyBody(t, route, strings.Repeat(unit, 1<<18/len(unit))+" !`id` !{id} #tool:x", scope)
			assertNoDirective(t, scope, strings.TrimSuffix(route, " skill"), unit, actual[len(actual)-1000:])
		}
	}
	p := loadNativePrompt(t, "{name: a}, {name: xs, type: list}", "{{range xs}}@a{{.}}!{ {{- end}}{{a}}")
	for _, unit := range []string{"@.", "!$", "!`"} {
		actual := renderForHost("opencode", p, argumentMap{"a": strings.Repeat(unit, 1<<18), "xs": strings.Repeat("x,", 2000)}, true)
		assertNoDirective(t, scope, "opencode", unit, actual[len(actual)-1000:])
	}
}

func TestListWithheldNamesOnlyIntendedDirectives(t *testing.T) {
	scope := newProjectScope(t)
	for text, expected := range map[string]string{
		"Status:\n!`git status`":               "[2] withheld 1 shell directive",
		"```!\nmake\n```":                      "[1] withheld 1 shell directive",
		"Read @~/.ssh/config":                  "[1] withheld 1 file mention",
		"Read @../notes and @docs/a.md":        "[1] withheld 2 file mentions",
		"Read @$ARGUMENTS":                     "[1] withheld 1 file mention",
		"Run !{make}":                          "[1] withheld 1 shell directive",
		"See #file:f":                          "[1] withheld 1 file mention",
		"---\nallowed-tools: Bash\n---\nHi":    "[2] withheld setting allowed-tools",
		"---\nhooks:\n  Stop: []\n---\nHi":     "[2 3] withheld setting hooks",
		"Hi! Mail a@b.example or ask @sam.":    "",
		"Use `println!` and `vec!{1}`":         "",
		"Reset to HEAD@{1}":                    "",
		"Install @acme/widgets":                "",
		"```py\n@app.route('/')\n@docs\n```":   "",
		"Write this:\n\ntools:\n  - a\nhooks:": "",
	} {
		actual := formatNotes(host.ListWithheld(loadSinglePrompt(t, fileTree{".claude/commands/p.md": text}), scope))
		if strings.TrimPrefix(strings.Join(actual, "; "), ".claude/commands/p.md:") != expected {
			t.Errorf("%q: actual %q", text, actual)
		}
	}
	for file, files := range map[string]fileTree{
		"prompts/p.es.md": {"prompts/p.md": "Hi", "prompts/p.es.md": "Hola !`id`"},
		"prompts/_x.md":   {"prompts/p.md": "---\n---\n{{include \"_x\"}}", "prompts/_x.md": "!`id`"},
	} {
		p := loadSinglePrompt(t, files)
		if actual := host.ListWithheld(p, scope); len(actual) != 1 || actual[0].File != file || host.ListWithheld(p, host.Scope{AllowShell: true}) != nil {
			t.Errorf("%v: actual %v", files, actual)
		}
	}
}
