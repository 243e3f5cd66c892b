package host_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema/prompt"
)

// renderOrExplain returns the text of the result, or the message of an argument error.
func renderOrExplain(hostName string, p *prompt.Prompt, values argumentMap) string {
	result, err := host.FindByName(hostName).Render(p, values, prompt.Options{}, host.Scope{})
	if argumentErr, ok := errors.AsType[*prompt.ArgumentError](err); ok {
		return argumentErr.Error()
	}
	return joinMessageText(requireValue(result, err))
}

// bindClaudeWords assigns one word to each listed argument and discards the rest, as Claude Code does.
func bindClaudeWords(p *prompt.Prompt, words ...string) argumentMap {
	values := argumentMap{}
	for i, a := range host.FindByName("claude").ListArguments(&p.Summary) {
		if i < len(words) {
			values[a.Name] = words[i]
		}
	}
	return values
}

func TestLineIsSplitIntoArguments(t *testing.T) {
	p := loadNativePrompt(t, "{name: a}, {name: b, required: true}, {name: c}", "{{a}}|{{b}}|{{c}}")
	for line, expected := range map[string]string{
		"two words":                   "|two words|",
		"two words c=more of them":    "|two words|more of them",
		"first b=x":                   "first|x|",
		`"keep a=1 here" c="and b=2"`: "|keep a=1 here|and b=2",
		`c="and more" the user's`:     "|the user's|and more",
		"set x=1 and y=2":             "|set x=1 and y=2|",
		"b=one b=two":                 "|one b=two|",
		"b=line\nnext a=é":            "é|line\nnext|",
		`say "hi" twice`:              `|say "hi" twice|`,
		`b=a=1  "x"`:                  `|a=1  "x"|`,
		"stray a=1 b=2 c=3":           `unexpected positional text "stray": every argument is assigned by name`,
		"a=1":                         `missing required argument "b"`,
	} {
		for _, name := range []string{"zed", "gemini"} {
			if actual := renderOrExplain(name, p, argumentMap{"arguments": line}); actual != expected {
				t.Errorf("%s: %q renders as %q, expected %q", name, line, actual, expected)
			}
		}
	}
}

func TestClaudeWordsAreParsedAsOneLine(t *testing.T) {
	one := loadNativePrompt(t, "{name: role, enum: [driver, mentor], default: mentor}, {name: task, required: true}, {name: note}", "{{task}}|{{role}}|{{note}}")
	several := loadNativePrompt(t, "{name: a, required: true}, {name: b, required: true}", "{{a}}|{{b}}")
	imported := loadSinglePrompt(t, fileTree{".claude/commands/p.md": "---\nargument-hint: <a> <b>\n---\n$1|$2"})
	for _, tt := range []struct {
		prompt   *prompt.Prompt
		words    []string
		expected string
	}{
		{one, []string{"the", "user's", "login", "page"}, "the user's login page|mentor|"},
		{one, []string{"role=driver", "the", "page", "note=be", "brief"}, "the page|driver|be brief"},
		{one, []string{"note=be brief", "keep role=x here"}, "keep role=x here|mentor|be brief"},
		{one, []string{"page", "role=pilot"}, `argument "role" must be driver or mentor, not "pilot"`},
		{one, slices.Repeat([]string{"x"}, 31), strings.Repeat("x ", 30) + "x|mentor|"},
		{one, slices.Repeat([]string{"x"}, 40), "the input has more than 31 words, and Claude Code discards the rest; put the text in double quotes"},
		{several, []string{"the api", "is", "down"}, "the api|is down"},
		{several, []string{"is", "down", "a=the", "api"}, "the api|is down"},
		{several, []string{"api"}, `missing required argument "b"`},
		{imported, []string{"7", "very", "high"}, "7|very high"},
		{imported, []string{"", "high"}, "$1|high"},
		{loadNativePrompt(t, "{name: a}", "{{a}}"), []string{"set", "a=1"}, "set a=1"},
	} {
		if actual := renderOrExplain("claude", tt.prompt, bindClaudeWords(tt.prompt, tt.words...)); actual != tt.expected {
			t.Errorf("%q renders as %q, expected %q", tt.words, actual, tt.expected)
		}
	}
}

func TestValuesSentByNameAreNotParsed(t *testing.T) {
	p := loadNativePrompt(t, "{name: a, required: true}, {name: b}", "{{a}}|{{b}}")
	for _, h := range host.All {
		if actual := renderOrExplain(h.Name, p, argumentMap{"a": ` "x" b=1`, "b": "y"}); actual != ` "x" b=1|y` {
			t.Errorf("%s receives %q", h.Name, actual)
		}
	}
}

func TestNoWordIsLost(t *testing.T) {
	prompts := []*prompt.Prompt{
		loadNativePrompt(t, "{name: a, required: true}, {name: b}", "<{{a}} {{b}}>"),
		loadNativePrompt(t, "{name: a, required: true}, {name: b, required: true}", "<{{a}} {{b}}>"),
		loadNativePrompt(t, "{name: a}, {name: b}", "<{{a}} {{b}}>"),
	}
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.SampledFrom(prompts).Draw(t, "prompt")
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"w", "w's", `"w"`, `w"`, "$1w", "x=w", "é=w", "b=w", `b="w`}), 2, 12).Draw(t, "words")
		words = append([]string{"w"}, words...)
		for name, values := range map[string]argumentMap{"claude": bindClaudeWords(p, words...), "zed": {"arguments": strings.Join(words, " ")}} {
			if actual := renderOrExplain(name, p, values); strings.Count(actual, "w") != len(words) {
				t.Fatalf("%s receives %q", name, actual)
			}
		}
	})
}

func TestPositionalTextBindsToInputArgument(t *testing.T) {
	p := loadSinglePrompt(t, fileTree{".github/prompts/p.prompt.md": "Fix ${input:bug}."})
	if actual := renderOrExplain("zed", p, argumentMap{"arguments": "be brief bug=the leak"}); actual != "Fix the leak.\n\nbe brief" {
		t.Errorf("Zed receives %q", actual)
	}
	// Gemini CLI discards positional text unless exactly one argument is required.
	if listed := host.FindByName("gemini").ListArguments(&p.Summary); len(listed) != 3 || !listed[0].Required || listed[1].Required || listed[2].Required {
		t.Errorf("Gemini CLI lists %v", listed)
	}
	if actual := renderOrExplain("gemini", p, argumentMap{"arguments": "be brief", "bug": "the leak"}); actual != "Fix the leak.\n\nbe brief" {
		t.Errorf("Gemini CLI receives %q", actual)
	}
}
