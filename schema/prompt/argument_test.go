package prompt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"
)

func TestArgumentsAreParsedByType(t *testing.T) {
	assertRenderCases(t, nil, []renderCase{
		{"{{level}}", nil, "Low"},
		{"{{level}}", argumentValues{"level": "", "stray": ""}, "Low"},
		{"{{level}}", argumentValues{"level": "hIGH"}, "High"},
		{"{{on}} {{if on}}yes{{end}}", argumentValues{"on": "True"}, "true yes"},
		{"{{on}} {{if on}}yes{{end}}", argumentValues{"on": "FALSE"}, "false"},
		{"{{on}}", nil, "false"},
		{"{{n}}", argumentValues{"n": " -1.10 "}, "-1.10"},
		{"{{if n}}given{{end}}", argumentValues{"n": "0"}, "given"},
		{"{{xs}}: {{range xs}}<{{.}}>{{end}}", argumentValues{"xs": " x,,y z ,"}, "x, y z: <x><y z>"},
		{"{{if xs}}some{{else}}none{{end}}", argumentValues{"xs": " , "}, "none"},
	})
}

func TestArgumentErrorsListAllowedValues(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{"p.md": `---
arguments:
  - {name: service, required: true}
  - {name: level, required: true, enum: [low, mid, high]}
  - {name: on, type: boolean}
  - {name: n, type: number}
  - {name: verbs, type: list, enum: [GET, PUT], default: [get, put]}
---
{{verbs}}`})
	for _, tt := range []struct {
		args     argumentValues
		expected string
	}{
		{nil, `missing required arguments "service", "level" (low, mid or high)`},
		{argumentValues{"service": "", "level": "low"}, `missing required argument "service"`},
		{argumentValues{"servce": "x"}, `unknown argument "servce" (did you mean "service"?); the prompt takes service, level, on, n, verbs`},
		{argumentValues{"level": "a\nb"}, `argument "level" must be low, mid or high, not "a\nb"`},
		{argumentValues{"on": "maybe"}, `argument "on" must be true or false, not "maybe"`},
		{argumentValues{"n": "NaN"}, `argument "n" must be a number, not "NaN"`},
		{argumentValues{"n": strings.Repeat("x", 1000)}, `argument "n" must be a number, not "` + strings.Repeat("x", 80) + `"`},
		{argumentValues{"verbs": "get,post"}, `argument "verbs" must be GET or PUT, not "post"`},
		{argumentValues{"verbs": strings.Repeat("get,", 10_001)}, `argument "verbs" has more than 10000 items, the limit`},
	} {
		prompttest.AssertEqual(t, renderToString(p, tt.args), "argument error: "+tt.expected)
	}
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"service": "x", "level": "low"}), "GET, PUT")
	prompttest.AssertEqual(t, renderToString(loadFirstPrompt(t, fileTree{"p.md": "Plain"}), argumentValues{"a": "x"}), `argument error: unknown argument "a"; the prompt takes no arguments`)
}

func TestListChoicesReturnsEnumAndBooleanValues(t *testing.T) {
	var choices [][]string
	for _, argument := range loadFirstPrompt(t, fileTree{"p.md": sampleHeader + "x"}).Arguments {
		choices = append(choices, argument.ListChoices())
	}
	prompttest.AssertEqual(t, fmt.Sprint(choices), "[[] [] [true false] [] [] [] [Low High]]")
}
