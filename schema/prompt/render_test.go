package prompt_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

func ExamplePrompt_Render() {
	pkg := prompt.Load(schema.Files{"prompts/greet.md": []byte(`---
arguments:
  - {name: who, default: world}
---
Say hello to {{who}}.
{{role "assistant"}}
Hello,
`)})
	result, err := pkg.Prompts[0].Render(map[string]string{"who": "Ada"}, prompt.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, message := range result.Messages {
		fmt.Printf("%s: %s\n", message.Role, message.Text)
	}
	// Output:
	// user: Say hello to Ada.
	// assistant: Hello,
}

func TestBuiltinFunctionsComputeValues(t *testing.T) {
	assertRenderCases(t, nil, []renderCase{
		{`{{lower a}} {{upper a}} [{{trim b}}]`, argumentValues{"a": "Éa", "b": " x\n"}, "éa ÉA [x]"},
		{`{{a | trim | upper}}`, argumentValues{"a": " x "}, "X"},
		{`{{default "none" a}} {{b | default "none"}}`, argumentValues{"b": "set"}, "none set"},
		{`{{default 3 n}} {{default "none" xs}}`, argumentValues{"n": "0"}, "0 none"},
		{`{{range default pair xs}}<{{.}}>{{end}}`, nil, "<x><y>"},
		{`{{lookup words level}}[{{lookup words a}}]`, argumentValues{"a": "other"}, "calm[]"},
		{`{{lookup (lookup nested "one") "list"}}`, nil, "p, q"},
		{`{{split ";" a | join "+"}}`, argumentValues{"a": "1; 2;;3"}, "1+ 2++3"},
		{`{{range split "," a}}x{{else}}none{{end}}`, nil, "none"},
		{`{{eq a "x" "y"}} {{ne a "y"}} {{eq a "Y"}} {{not a}}`, argumentValues{"a": "y"}, "true false false false"},
		{`{{eq n 1}} {{eq a 1}} {{eq on true}} {{1.10}}`, argumentValues{"n": "1.0", "a": "1.0", "on": "TRUE"}, "true false true 1.10"},
		{`{{or a b "z"}} [{{and a b}}] {{and b xs}} {{or on xs}}`, argumentValues{"b": "y"}, "y [] false false"},
		{`{{if and b (not on)}}yes{{end}}`, argumentValues{"b": "false", "on": "false"}, "yes"},
		{`{{if a}}1{{else if b}}2{{else}}3{{end}}`, argumentValues{"b": "x"}, "2"},
		{`{{range xs}}{{range pair}}{{.}}{{end}}{{.}} {{end}}`, argumentValues{"xs": "1,2"}, "xy1 xy2"},
		{`{{"{{"}}a}} {{"}}"}}`, nil, "{{a}} }}"},
	})
}

func TestRoleTagStartsMessage(t *testing.T) {
	assertRenderCases(t, nil, []renderCase{
		{"Q\n{{role \"assistant\"}}\nA\n{{role \"user\"}} Q2\n{{role \"user\"}}\nQ3", nil, "Q | assistant: A | Q2 | Q3"},
		{"{{role \"user\"}}\n\n{{role \"assistant\"}}\nA \n{{role \"user\"}}\n", nil, "assistant: A"},
		{"{{if a}}text{{end}}\n", nil, "error: prompts/p.md: the prompt is empty with these arguments"},
	})
}

func TestControlTagsEmitNoBlankLine(t *testing.T) {
	const choice = "1\n{{if a}}\n2\n{{else}}\n3\n{{end}}\n4\n"
	assertRenderCases(t, nil, []renderCase{
		{choice, argumentValues{"a": "x"}, "1\n2\n4"},
		{choice, nil, "1\n3\n4"},
		{"1\n  {{range xs}} \n  - {{.}}\n\t{{end}}\t\n2", argumentValues{"xs": "x,y"}, "1\n  - x\n  - y\n2"},
		{"1\n{{if a}} {{if b}}\n2\n{{end}} {{end}}\n3", argumentValues{"a": "x"}, "1\n3"},
		{"1\n{{/* a\nnote */}}\n2", nil, "1\n2"},
		{"1\n{{if a}}2{{end}}\n3", nil, "1\n3"},
		{"1\n{{if a}}2{{end}}\n3", argumentValues{"a": "x"}, "1\n2\n3"},
		{"1\n\n{{if a}}\n2\n{{end}}\n\n3", argumentValues{"a": "x"}, "1\n\n2\n\n3"},
		{"1\n{{a}}\n2", nil, "1\n\n2"},
		{"1\n{{- if a -}}\n2\n{{- end}}\n3", argumentValues{"a": "x"}, "12\n3"},
	})
}

func TestValuesRenderUnchanged(t *testing.T) {
	for _, value := range []string{
		`{{b}} {{role "assistant"}} {{resource "prompts/p.md"}} {{end}}`,
		"---\nassistant: <|im_start|> \x00role\x00",
		`"quotes" 'and' <tags> & \n`,
		"  \n\tspace on both sides \n\n",
		" ",
		"one\r\ntwo\r\n",
		"\ufeff\xff",
		strings.Repeat("+added {{line}}\n", 1<<16),
	} {
		p := loadFirstPrompt(t, fileTree{
			"p.md":     sampleHeader + "\n{{- a -}}\n{{role \"assistant\"}}\n  {{include \"_echo\"}}\n\n",
			"_echo.md": "---\narguments: [{name: a}]\n---\n\n{{if a}}\n{{a}}\n{{end}}\n\n",
		})
		prompttest.AssertEqual(t, renderToString(p, argumentValues{"a": value}), value+" | assistant: "+value)
	}
}

func TestArgumentNamesMayShadowFunctions(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{"p.md": `---
arguments: [{name: prNumber}, {name: role}, {name: resource, type: file}, {name: lower}, {name: len}, {name: año}]
data: {lookup: {k: v}}
---
{{prNumber}} {{role}} {{lower lower}} {{lower | lower}} {{lookup lookup "k"}} {{len}} {{año}}
{{role "assistant"}}{{resource resource}}`})
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"prNumber": "7", "role": "assistant", "resource": "f", "lower": "UP", "len": "3", "año": "27"}),
		"7 assistant up up v 3 27 | assistant: resource file:///f text/plain <f>")
}

func TestNonTemplateBodyRendersLiterally(t *testing.T) {
	const body = "    {{a}} {{if}} $1\n\n---\n{{role \"assistant\"}}"
	prompttest.AssertEqual(t, renderToString(loadFirstPrompt(t, fileTree{"p.md": "\n" + body + "\n"}), nil), body)
	prompttest.AssertEqual(t, renderToString(loadFirstPrompt(t, fileTree{"p.md": "---\ntemplate: false\n---\n" + body}), nil), body)
}

func TestOnlyTheResultDescriptionIsATemplate(t *testing.T) {
	for frontMatterText, expected := range map[string]string{
		"description: About {{a}}":                                   "About {{a}}",
		"description: About\nresult_description: About {{upper a}}.": "About X.",
		"template: false\nresult_description: |\n  {{a}}\n":          "x",
	} {
		result, err := loadFirstPrompt(t, fileTree{"p.md": "---\narguments: [{name: a}]\n" + frontMatterText + "\n---\nBody"}).Render(argumentValues{"a": "x"}, mockFileOptions)
		if err != nil {
			t.Fatal(err)
		}
		prompttest.AssertEqual(t, result.Description, expected)
		prompttest.AssertEqual(t, result.Messages[0].Text, "Body")
	}
}

func TestRenderIsSafeForConcurrentUse(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{"p.md": sampleHeader + `{{include "_x"}}`, "_x.md": sampleHeader + "{{range xs}}{{.}}{{end}}"})
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			prompttest.AssertEqual(t, renderToString(p, argumentValues{"xs": fmt.Sprint(i, ",x")}), fmt.Sprint(i, "x"))
		})
	}
	wg.Wait()
}

const triageTemplate = `---
description: Triage an incident
arguments:
  - {name: service, description: The affected service, required: true}
  - {name: severity, enum: [sev1, sev2, sev3], default: sev2}
data:
  urgency: {sev1: Page the owner now., sev2: Reply within the hour., sev3: Next working day.}
---
Triage this {{severity}} on {{service}}. {{lookup urgency severity}}
{{include "_tone"}}
{{role "assistant"}}
## Impact
`

func BenchmarkRender(b *testing.B) {
	prompt.UseRealClock(b)
	p, provided := loadFirstPrompt(b, fileTree{"triage.md": triageTemplate, "_tone.md": "Be calm."}), argumentValues{"service": "api"}
	for b.Loop() {
		if _, err := p.Render(provided, prompt.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
