package host_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema/prompt"
)

func TestSymbolicArgumentsAreAcceptedForEveryType(t *testing.T) {
	p := loadNativePrompt(t, "{name: level, enum: [low, high], required: true}, {name: on, type: boolean}, {name: n, type: number}, {name: xs, type: list}, {name: log, type: file}",
		"{{level}} {{on}} {{n}} {{xs}} {{log}}, for $5.")
	actual := substituteOpencodeArguments(renderForHost("opencode", p, buildSymbolicArguments(p), false), "high")
	if !strings.HasPrefix(actual, "high false <n> <xs> <log>, for $ 5.") {
		t.Errorf("actual %q", actual)
	}
	if actual := renderForHost("opencode", p, argumentMap{"level": "$1"}, false); !strings.HasPrefix(actual, "$ARGUMENTS false") {
		t.Errorf("one placeholder renders as %q", actual)
	}
	for name, values := range map[string]argumentMap{"opencode": {"level": "$1", "n": "3"}, "cursor": buildSymbolicArguments(p)} {
		if _, err := host.FindByName(name).Render(p, values, prompt.Options{}, host.Scope{}); err == nil {
			t.Errorf("%s: %v was not validated", name, values)
		}
	}
}

func TestSymbolicConditionalsRenderAsInstructions(t *testing.T) {
	for template, expected := range map[string]string{
		`{{if a}}x{{else}}y{{end}}`:           `[if <a> is given]x[otherwise]y[end if]`,
		`{{if and a (not on)}}x{{end}}`:       `[if <a> is given and (it is not so that (<on> is true))]x[end if]`,
		`{{if ne a "x"}}x{{end}}`:             `[if <a> is not "x"]x[end if]`,
		`{{or a "none"}}`:                     `[<a> or else "none"]`,
		`{{a | upper}}`:                       `[<a> in upper case]`,
		`{{range xs}}({{.}}){{else}}-{{end}}`: `[for each <item> of <xs>](<item>)[if there are none]-[end for]`,
		`{{if eq "x" "x"}}known{{end}}`:       `known`,
	} {
		p := loadNativePrompt(t, "{name: a, required: true}, {name: on, type: boolean, required: true}, {name: xs, type: list, required: true}", template)
		if actual, _, _ := strings.Cut(renderForHost("opencode", p, buildSymbolicArguments(p), false), "\n"); actual != expected {
			t.Errorf("%s renders as\n%s, expected\n%s", template, actual, expected)
		}
	}
}

func TestExcludedBinaryFilesAreReported(t *testing.T) {
	p := loadSinglePrompt(t, fileTree{"prompts/p.md": "---\n---\nSee {{image \"logo.png\"}}", "logo.png": "\x89PNG\x00"})
	const uri = "prompts://acme/kit/logo.png"
	if actual := renderForHost("gemini", p, nil, false); !strings.Contains(actual, uri+" (image/png) is left out") {
		t.Errorf("actual %q", actual)
	}
	if notes := exportForHost("claude", p, false)[0].Notes; len(notes) != 1 || !strings.HasPrefix(notes[0].Message, uri) {
		t.Errorf("actual notes %v", notes)
	}
}

func TestRolesAreLabeledForClaudeAndFilesAreKept(t *testing.T) {
	p := loadSinglePrompt(t, fileTree{"logo.png": "\x89PNG\x00", "a.txt": "A", "prompts/p.md": `---
---
{{image "logo.png"}}Name it.{{role "assistant"}}A logo.{{role "user"}}And this?{{resource "a.txt"}}`})
	var actual []string
	for _, m := range requireValue(host.FindByName("claude").Render(p, nil, prompt.Options{}, host.Scope{})).Messages {
		actual = append(actual, string(m.Kind)+":"+m.Text)
	}
	expected := []string{"text:[user]", "image:", "text:Name it.", "text:[assistant]\nA logo.", "text:[user]\nAnd this?", "resource:A"}
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q", actual)
	}
}
