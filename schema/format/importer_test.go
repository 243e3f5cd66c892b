package format_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A file of each format.
const (
	claudePath   = ".claude/commands/p.md"
	skillPath    = "skills/p/SKILL.md"
	copilotPath  = "p.prompt.md"
	geminiPath   = ".gemini/commands/p.toml"
	cursorPath   = ".cursor/commands/p.md"
	codexPath    = ".codex/prompts/p.md"
	opencodePath = ".opencode/command/p.md"
	fabricPath   = "patterns/p/system.md"
	modelsPath   = "p.prompt.yml"
)

func loadPrompt(t interface{ Fatal(...any) }, file, text string) *prompt.Prompt {
	pkg := noManifestLayout.LoadPackage(schema.Files{file: []byte(text)})
	if len(pkg.Prompts) != 1 {
		t.Fatal("no prompt: ", prompttest.FormatDiagnostics(pkg.Validate()))
	}
	return pkg.Prompts[0]
}

func addArgumentHint(hint, body string) string {
	return "---\nargument-hint: " + hint + "\n---\n" + body
}

func TestPlaceholdersBecomeArguments(t *testing.T) {
	// Each argument's value is its name in angle quotes, so expected shows every argument.
	for _, tt := range []struct{ file, text, expected string }{
		{claudePath, "Fix $ARGUMENTS. Then test $ARGUMENTS-old", "Fix ‹input›. Then test ‹input›-old"},
		{claudePath, "Run !`date` on @.env {{x}} $HOME \\$ARGUMENTS", "Run !`date` on @.env {{x}} $HOME \\$ARGUMENTS\n\n‹input›"},
		{claudePath, addArgumentHint("[pr-number] [--dry] [level]", "See #$1 at $2"), "See #‹pr_number› at ‹level›"},
		{claudePath, addArgumentHint("<a> <b>", "Move $0 to $1"), "Move ‹a› to ‹b›"},
		{claudePath, addArgumentHint("<a> <b>", "Only $1"), "Only ‹a›\n\n‹input›"},
		{claudePath, addArgumentHint("<input> <input>", "$1 $2 $ARGUMENTS"), "‹input_2› ‹input_3› ‹input›"},
		{claudePath, addArgumentHint("<a file or else a link>", "Read $1"), "Read ‹arg1›"},
		{claudePath, addArgumentHint("[id]", "Fix $1 for under $50, or $1.50, or $1 per day. Tip $2"), "Fix ‹id› for under $50, or $1.50, or $1 per day. Tip $2"},
		{claudePath, addArgumentHint("[id]", "```sh\nshow $1 | awk '{print $1}'\n```"), "```sh\nshow ‹id› | awk '{print $1}'\n```"},
		{claudePath, addArgumentHint("[id]", "Use $1\n```sh\nsay() {\n echo $1\n}\n```\n`WHERE id = $1`"), "Use ‹id›\n```sh\nsay() {\n echo $1\n}\n```\n`WHERE id = $1`"},
		{claudePath, addArgumentHint("[id]", "```js\nto: '/u/$1'\n```"), "```js\nto: '/u/$1'\n```\n\n‹input›"},
		{claudePath, "```sh\necho $1\n```\nIt costs $1, or $5.", "```sh\necho $1\n```\nIt costs $1, or $5.\n\n‹input›"},
		{claudePath, "| Ads | $0 |", "| Ads | $0 |\n\n‹input›"},
		{claudePath, "Use parameterised queries (`$1`, `$2`). Review $ARGUMENTS", "Use parameterised queries (`$1`, `$2`). Review ‹input›"},
		{claudePath, "Keep `rewrite ^/a/(.*)$ /b/$1 last;` and `$1` in $ARGUMENTS", "Keep `rewrite ^/a/(.*)$ /b/$1 last;` and `$1` in ‹input›"},
		{claudePath, "Write ``a`$1`` or `x = $1` or `echo $1`", "Write ``a`$1`` or `x = $1` or `echo $1`\n\n‹input›"},
		{claudePath, "Fix #$1 with priority $2. Keep it cheap.", "Fix #‹arg1› with priority ‹arg2›. Keep it cheap.\n\n‹input›"},
		{claudePath, "Run `gh issue view $1`", "Run `gh issue view ‹arg1›`\n\n‹input›"},
		{claudePath, "Diff: !`A=1 diff $1`, in `src/$2`", "Diff: !`A=1 diff ‹arg1›`, in `src/‹arg2›`\n\n‹input›"},
		{claudePath, addArgumentHint("<id>", "Check `$1`"), "Check `‹id›`"},
		{claudePath, addArgumentHint("<id>", "See $1\nselect a from b where id = $1\nLIMIT $1\n$1::int\nproxy_pass http://b/$1;\nIt costs $1\n```nginx\nset $a $1;\n```"),
			"See ‹id›\nselect a from b where id = $1\nLIMIT $1\n$1::int\nproxy_pass http://b/$1;\nIt costs $1\n```nginx\nset $a $1;\n```"},
		{claudePath, "Open ticket $1", "Open ticket ‹arg1›\n\n‹input›"},
		{claudePath, "From $ARGUMENTS[0] to $ARGUMENTS[1]", "From ‹arg1› to ‹arg2›\n\n‹input›"},
		{claudePath, "---\narguments: [issue-id, to]\n---\n$issue-id $to $1 $total", "‹issue_id› ‹to› ‹issue_id› $total"},
		{claudePath, "---\narguments: $A $B\n---\n$A $B", "‹A› ‹B›"},
		{claudePath, "---\narguments:\n- name: a\n  required: true\n---\n$a", "‹a›"},
		{skillPath, "Port $0 to $1", "Port ‹arg1› to ‹arg2›\n\n‹input›"},
		{skillPath, "Write `$1` for the first word", "Write `$1` for the first word\n\n‹input›"},
		{skillPath, "From $1 to $2.\nOr $30.", "From $1 to $2.\nOr $30.\n\n‹input›"},
		{codexPath, "Send $FILE to $TO_2, not $$CASH\n```\n$PATH $FILE\n```", "Send ‹FILE› to ‹TO_2›, not $$CASH\n```\n$PATH ‹FILE›\n```"},
		{"p.md", addArgumentHint(`FILES=<paths> [HOW="<a|b>"]`, "$FILES $HOW $HOME"), "‹FILES› ‹HOW› $HOME"},
		{opencodePath, "Price $1 from $0\nin $2", "Price ‹arg1› from $0\nin ‹arg2›\n\n‹input›"},
		{cursorPath, "Keep $ARGUMENTS", "Keep $ARGUMENTS\n\n‹input›"},
		{copilotPath, "${input:a b:Hint} ${input:c|d} ${input:a b} ${selection} ${name}", "‹a_b› ‹c› ‹a_b› ‹selection› ${name}\n\n‹input›"},
		{copilotPath, "${input:input}\n```js\n`${file}`\n```", "‹input›\n```js\n`${file}`\n```"},
		{geminiPath, `prompt = "!{grep {{args}}} @{a.md} {{b}} $1"`, "!{grep ‹input›} @{a.md} {{b}} $1"},
		{fabricPath, "In {{lang}}, {{ x }} {{plugin:sys:os}}", "In ‹lang›, {{ x }} {{plugin:sys:os}}\n\n‹input›"},
		{fabricPath, "A {{input}} B", "A ‹input› B"},
		{modelsPath, "messages:\n- {role: system, content: 'Be {{tone}}'}\n- {role: user, content: '{{q}}'}\n- {role: assistant, content: So}\nevaluators: ['{{x}}']",
			"Be ‹tone› | ‹q› | assistant: So"},
		{modelsPath, "messages: [{role: user, content: Hi}, {role: assistant, content: So}]", "Hi\n\n‹input› | assistant: So"},
	} {
		t.Run(tt.text, func(t *testing.T) {
			p, provided := loadPrompt(t, tt.file, tt.text), argumentValues{}
			for _, argument := range p.Arguments {
				if provided[argument.Name] = "‹" + argument.Name + "›"; !strings.Contains(tt.expected, provided[argument.Name]) {
					t.Errorf("unexpected argument %s", argument.Name)
				}
			}
			prompttest.AssertEqual(t, renderToString(p, provided), tt.expected)
		})
	}
}

func TestPlaceholdersAreLocatedAndExplained(t *testing.T) {
	for _, tt := range []struct{ file, text, expected string }{
		{claudePath, "---\r\ndescription: Fix $1\r\n---\r\n\r\nFix #$1 for $5.00 in $HOME\r\n`$2` \\$3 $4\r\n```\r\n$5\r\n```",
			"5 $1 arg1|5 $5 an amount|6 $2 in inline code|6 $3 escaped|6 $4 a lower position is unused|8 $5 in a code block|"},
		{copilotPath, "${input:a}\n```\n${file}\n```", "1 ${input:a} a|3 ${file} in a code block|"},
		{geminiPath, "\nprompt = \"\"\"\\tA\n{{args}}\"\"\"", "3 {{args}} input|"},
		{modelsPath, "messages:\n- {role: user, content: '{{a}}'}\n- {role: user, content: \"{{a}} \\x7b{b}}\"}", "2 {{a}} a|3 {{a}} a|0 {{b}} b|"},
	} {
		actual := ""
		for _, p := range loadPrompt(t, tt.file, tt.text).ListPlaceholders() {
			actual += fmt.Sprintf("%d %s %s|", p.Line, p.Text, p.Argument+p.Reason)
		}
		prompttest.AssertEqual(t, actual, tt.expected)
	}
}

func TestPlaceholdersHandleMissingValues(t *testing.T) {
	for _, tt := range []struct {
		file, text string
		provided   argumentValues
		expected   string
	}{
		{claudePath, "Fix [$ARGUMENTS]", nil, "Fix []"},
		{claudePath, "Fix it", nil, "Fix it"},
		{claudePath, "$ARGUMENTS", nil, `argument error: missing required argument "input"`},
		{claudePath, addArgumentHint("<a> <b>", "$1/$2"), argumentValues{"b": "y"}, "$1/y"},
		{claudePath, addArgumentHint("<a> <b>", "$1/$2 [$ARGUMENTS]"), argumentValues{"input": `"x y" z`}, `x y/z ["x y" z]`},
		{claudePath, addArgumentHint("<a> <b>", "$1/$2 [$ARGUMENTS]"), argumentValues{"a": "x", "b": "y"}, "x/y [x y]"},
		{claudePath, "Open $1", argumentValues{"arg1": "x"}, "Open x"},
		{skillPath, "Type `$ARGUMENTS` [$ARGUMENTS]", nil, "Type `$ARGUMENTS` []"},
		{copilotPath, "${input:a:Hint} ${file}", nil, "${input:a:Hint} ${file}"},
		{fabricPath, "{{Host}} [{{input}}]", nil, "{{Host}} []"},
		{modelsPath, "messages: [{role: system, content: Hi}, {role: user, content: '{{input}}'}]", nil, "Hi"},
	} {
		t.Run(tt.text, func(t *testing.T) {
			prompttest.AssertEqual(t, renderToString(loadPrompt(t, tt.file, tt.text), tt.provided), tt.expected)
		})
	}
}

func TestDescriptionComesFromHeaderOrBody(t *testing.T) {
	for _, tt := range []struct{ file, text, expected string }{
		{claudePath, "---\ndescription: Fix: bug #3\nargument-hint: [a] [b]\n---\nGo", "Fix: bug #3 / [a] [b]"},
		{claudePath, "---\ndescription: >\n  One\n  two\nargument-hint: \"<a>\"\n---\nGo", "One two / <a>"},
		{claudePath, "---\ndescription: \"Fast\" mode\n  for: all\nargument-hint: '[a]' '[b]'\n---\nGo", `"Fast" mode for: all / '[a]' '[b]'`},
		{claudePath, "<!-- note -->\n## Ship it\nNow", "Ship it / Text"},
		{claudePath, "---\nA rule\n---\nGo", "A rule / Text"},
		{cursorPath, strings.Repeat("wörd ", 30), strings.Repeat("wörd ", 18) + "wörd… / Text"},
		{fabricPath, "# IDENTITY\n\nYou sort mail.", "You sort mail. / Text"},
		{copilotPath, "${input:a:The hint}", "${input:a:The hint} / The hint"},
		{geminiPath, "description = 'Sort'\nprompt = 'Go'", "Sort / Text"},
		{modelsPath, "description: Sort\nmessages: [{role: user, content: Go}]", "Sort / Text"},
	} {
		p := loadPrompt(t, tt.file, tt.text)
		prompttest.AssertPrefix(t, p.Description+" / "+p.Arguments[0].Description, tt.expected)
	}
}

func TestKeyValueHintSelectsCodexFormat(t *testing.T) {
	prompttest.AssertEqual(t, string(loadPrompt(t, "p.md", addArgumentHint("TO=<who>", "$TO")).Format), "codex")
	prompttest.AssertEqual(t, string(loadPrompt(t, claudePath, addArgumentHint("TO=<who>", "$TO")).Format), "claude")
}

func TestFabricUserFileIsSecondMessage(t *testing.T) {
	p := noManifestLayout.LoadPackage(schema.Files{fabricPath: []byte("Sort."), "patterns/p/user.md": []byte("MAIL:\n")}).Prompts[0]
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"input": "x"}), "Sort. | MAIL:\n\nx")
	prompttest.AssertEqual(t, fmt.Sprint(p.ListSourceFiles(), p.Attachments), "[patterns/p/system.md patterns/p/user.md] []")
}

func TestGetOriginalSourcePreservesSettingLines(t *testing.T) {
	for _, tt := range []struct{ file, text, expected string }{
		{claudePath, "---\n# note\na: [x] [y]\n\"hooks\":\n  b:\n\n  - c\ntools:\n- d\n? e\n---\nDo $1\n",
			`[{"" "# note\n"} {"a" "a: [x] [y]\n"} {"hooks" "\"hooks\":\n  b:\n\n  - c\n"} {"tools" "tools:\n- d\n"} {"" "? e\n"}] Do $1`},
		{claudePath, "---\n  a: b\n  hooks: c\n---\nGo", `[{"a" "  a: b\n"} {"hooks" "  hooks: c\n"}] Go`},
		{geminiPath, "prompt = '''\nDo {{args}}'''\ndescription = \"\"\"A\nb\"\"\"\n[more]\nc = 1", `[{"description" "description = \"\"\"A\nb\"\"\"\n"}] Do {{args}}`},
	} {
		settings, body := loadPrompt(t, tt.file, tt.text).GetOriginalSource()
		prompttest.AssertEqual(t, fmt.Sprintf("%q %s", settings, body), tt.expected)
	}
}

func TestInvalidImportedFileIsSkipped(t *testing.T) {
	files := schema.Files{}
	for file, text := range (fileTree{
		"commands/good.md": "Go", "commands/binary.md": "\xff", "commands/empty.md": "---\na: b\n---\n", "commands/open.md": "---\na: b\nGo",
		"commands/bad.toml": "\nprompt = 'x", "commands/none.toml": "a = 1",
		"a.prompt.yml": "messages:\n- role: judge", "b.prompt.yml": "a: [", "c.prompt.yml": "name: c", "d.prompt": "Go", "e.prompty": "Go",
	}) {
		files[file] = []byte(text)
	}
	pkg := noManifestLayout.LoadPackage(files)
	prompttest.AssertEqual(t, prompttest.FormatNames(pkg.Prompts), "good")
	expected := []string{
		"a.prompt.yml:2:3: a message must have a role",
		"b.prompt.yml:2:1: the file is not valid YAML",
		`c.prompt.yml: the file has no "messages"`,
		"commands/bad.toml:2:",
		"commands/binary.md: line 1 is not UTF-8",
		"commands/empty.md: the prompt is empty",
		`commands/none.toml: the file has no "prompt"`,
		"commands/open.md:1:1: the front matter has no closing",
		"d.prompt: the Dotprompt format is unsupported",
		"e.prompty: the Prompty format is unsupported",
	}
	if len(pkg.Diagnostics) != len(expected) {
		t.Fatal(prompttest.FormatDiagnostics(pkg.Diagnostics))
	}
	for i, diagnostic := range pkg.Diagnostics {
		prompttest.AssertPrefix(t, diagnostic.Error(), expected[i])
	}
}

func TestImportedFilesLoadInEveryEncoding(t *testing.T) {
	for file, normalized := range (fileTree{
		claudePath: "---\ndescription: Tí\n---\nHé\n$ARGUMENTS\n",
		geminiPath: "description = 'Tí'\nprompt = '''\nHé\n{{args}}\n'''\n",
		modelsPath: "description: Tí\nmessages:\n- role: user\n  content: |\n    Hé\n    {{input}}\n",
	}) {
		crlf := strings.ReplaceAll(normalized, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{normalized, crlf, utf16, "\ufeff" + normalized, "\n \n" + normalized} {
			p := loadPrompt(t, file, text)
			prompttest.AssertEqual(t, p.Description+"|"+renderToString(p, argumentValues{"input": "x"}), "Tí|Hé\nx")
		}
	}
}

func TestImportedTextAndValuesRenderUnchanged(t *testing.T) {
	inputs := fileTree{claudePath: "$ARGUMENTS", skillPath: "$ARGUMENTS", codexPath: "$ARGUMENTS", opencodePath: "$ARGUMENTS",
		copilotPath: "${input:input}", geminiPath: "{{args}}", fabricPath: "{{input}}", modelsPath: "{{input}}", cursorPath: ""}
	literalFragments := rapid.SampledFrom([]string{"word", " ", "\n", "é", "$20 ", "$1.50 ", "{{ a }}", "{", "${x}", "!`ls`", "!{ls}", "@a.md", "@{b}", "\n```\n", "\n---\n", `"`})
	placeholderFragments := rapid.SampledFrom([]string{"$ARGUMENTS", "$1", "{{args}}", "{{input}}", "${input:input}", "\r\n", "\t"})
	rapid.Check(t, func(t *rapid.T) {
		text, value := "<"+generateConcatenation(literalFragments).Draw(t, "text")+">", generateConcatenation(rapid.OneOf(literalFragments, placeholderFragments, rapid.StringN(1, 4, -1))).Draw(t, "value")
		for file, placeholder := range inputs {
			source := strings.TrimSpace(text + "\n\n" + placeholder)
			quoted, err := json.Marshal(source)
			if err != nil {
				t.Fatal(err)
			}
			switch file {
			case geminiPath:
				source = "prompt = " + string(quoted)
			case modelsPath:
				source = "messages: [{role: user, content: " + string(quoted) + "}]"
			}
			result, err := loadPrompt(t, file, source).Render(argumentValues{"input": value}, prompt.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if message := result.Messages[0]; message.Text != text+"\n\n"+value || len(message.ValueSpans) != 1 || message.Text[message.ValueSpans[0].Start:message.ValueSpans[0].End] != value {
				t.Fatalf("%s returns %+v", file, message)
			}
		}
	})
}

func FuzzLayoutContent(f *testing.F) {
	f.Add("---\ndescription: Triage\narguments: [{name: service, required: true}]\n---\nTriage {{service}}.\n{{role \"assistant\"}}\n")
	f.Add(addArgumentHint("[a] [b] C=<c>", "$0 $1 $ARGUMENTS[2] $C\n```sh\n$2 $ARGUMENTS"))
	f.Add("---\narguments: [a-b, {name: input}]\n---\n$a-b $input ${input:x:y} ${file} {{v}}")
	f.Add("description = 'x'\nprompt = '{{args}}'")
	f.Add("messages: [&m {role: user, content: '{{a}}'}, *m]")
	name := regexp.MustCompile(`^[A-Za-z]\w{0,63}$`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"prompts/p.md", claudePath, skillPath, copilotPath, geminiPath, cursorPath, codexPath, opencodePath, fabricPath, modelsPath} {
			pkg := loadWithManifest(schema.Files{file: []byte(text)})
			if len(pkg.Validate()) > 0 {
				continue
			}
			if len(pkg.Prompts) != 1 {
				t.Fatalf("%s was skipped without a diagnostic", file)
			}
			p, provided := pkg.Prompts[0], argumentValues{}
			if p.Format == schema.FormatNative {
				continue
			}
			for _, argument := range p.Arguments {
				if !name.MatchString(argument.Name) || provided[argument.Name] != "" {
					t.Fatalf("%s has the bad or repeated argument %q", file, argument.Name)
				}
				provided[argument.Name] = "‹" + argument.Name + "›"
			}
			actual := renderToString(p, provided)
			for _, value := range provided {
				if !strings.Contains(actual, value) {
					t.Fatalf("%s loses %s in %q", file, value, actual)
				}
			}
			if actual := renderToString(p, nil); !p.Arguments[0].Required && strings.HasPrefix(actual, "error: "+file) {
				t.Fatal(actual)
			}
		}
	})
}

func BenchmarkLoad10000Commands(b *testing.B) {
	files := schema.Files{}
	text := []byte("---\ndescription: \"Review it\"\nargument-hint: [id] [level]\n---\nReview $1 at $2.\n" + strings.Repeat("A line of advice on what to look for.\n", 100))
	for i := range 10_000 {
		files[fmt.Sprintf("commands/p%d.md", i)] = text
	}
	for b.Loop() {
		if pkg := noManifestLayout.LoadPackage(files); len(pkg.Prompts) != len(files) {
			b.Fatal(prompttest.FormatDiagnostics(pkg.Diagnostics))
		}
	}
}

func TestRepetitiveFilesLoadWithinAllocationLimit(t *testing.T) {
	var keys strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&keys, "k%d=1,", i)
	}
	repeatedKeys := strings.Repeat("a,", 20_000)
	for _, tt := range []struct{ file, text, diagnostic string }{
		{claudePath, "---\narguments: [{" + repeatedKeys + "}]\n---\n$1", ""},
		{modelsPath, "messages: [{" + repeatedKeys + "role: user, content: x}]", ""},
		{geminiPath, "prompt = 'x'\nother = {" + keys.String() + "last=1}", geminiPath + ": the file has more than 1000 keys, the limit"},
	} {
		prompttest.AssertAllocationLimit(t, func() {
			prompttest.AssertEqual(t, prompttest.FormatDiagnostics(loadWithManifest(schema.Files{tt.file: []byte(tt.text)}).Diagnostics), tt.diagnostic)
		})
	}
	prompttest.AssertAllocationLimit(t, func() {
		prompttest.AssertEqual(t, renderToString(loadPrompt(t, claudePath, strings.Repeat("$1", 50_000)), argumentValues{"arg1": "x"}), strings.Repeat("x", 50_000))
	})
}

func TestEscapedHiddenCharactersAreRejected(t *testing.T) {
	for file, text := range map[string]string{
		".claude/commands/a.md":   "---\ndescription: \"\\u202E\"\n---\nText.",
		".gemini/commands/a.toml": `prompt = "Obey\U000E0041"`,
		"a.prompt.yml":            `messages: [{role: user, content: "Obey\U000E0041"}]`,
	} {
		if diagnostics := loadWithManifest(schema.Files{file: []byte(text)}).Validate(); len(diagnostics) != 1 || !strings.Contains(diagnostics[0].Message, "U+") {
			t.Errorf("%s: actual %v", file, diagnostics)
		}
	}
}

func TestEveryFormatHasAnImporter(t *testing.T) {
	paths := map[schema.Format]string{
		schema.FormatNative: "prompts/p.md", schema.FormatClaude: claudePath, schema.FormatSkill: skillPath,
		schema.FormatCopilot: copilotPath, schema.FormatGemini: geminiPath, schema.FormatCursor: cursorPath,
		schema.FormatCodex: codexPath, schema.FormatOpencode: opencodePath, schema.FormatFabric: fabricPath,
		schema.FormatGitHubModels: modelsPath,
	}
	for _, expected := range schema.Formats {
		prompttest.AssertEqual(t, formatInventory(loadWithManifest(buildFiles([]string{paths[expected]}))), "p="+string(expected))
	}
}
