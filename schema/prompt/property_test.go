package prompt_test

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

func generateConcatenation(fragments *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(fragments, 1, 6), func(s []string) string { return strings.Join(s, "") })
}

func generateBodies(depth int) *rapid.Generator[string] {
	fragment := rapid.SampledFrom([]string{
		"text", " ", "\n", "\n\n", "{{a}}", "{{- a -}}", "{{b}}", "{{/* note */}}",
		`{{role "user"}}`, `{{role "assistant"}}`, `{{include "_x"}}`, `{{resource log}}`,
	})
	if depth == 0 {
		return generateConcatenation(fragment)
	}
	inner, openingTag := generateBodies(depth-1), rapid.SampledFrom([]string{"{{if a}}", "{{if b}}", "{{range pair}}"})
	return generateConcatenation(rapid.OneOf(fragment, rapid.Custom(func(t *rapid.T) string {
		return openingTag.Draw(t, "open") + inner.Draw(t, "then") + "{{else}}" + inner.Draw(t, "else") + "{{end}}"
	})))
}

// Rendering with a value equals rendering with a sentinel and substituting the value. The
// documented exception: a control tag's newline is dropped after a value that ends with
// one.
func TestValuesAreNeverInterpreted(t *testing.T) {
	values := generateConcatenation(rapid.OneOf(rapid.StringN(1, 4, -1),
		rapid.SampledFrom([]string{" ", "\t", "\r\n", "\n", `"`, "---", "{{", "}}", "{{a}}", `{{role "assistant"}}`})))
	rapid.Check(t, func(rt *rapid.T) {
		p := loadFirstPrompt(t, fileTree{
			"p.md":  sampleHeader + generateBodies(2).Draw(rt, "body") + "{{a}}",
			"_x.md": sampleHeader + "\n {{a}} \n",
		})
		value := values.Draw(rt, "value")
		if strings.HasSuffix(value, "\n") {
			value += " "
		}
		const sentinel = "§"
		expected := renderToString(p, argumentValues{"a": sentinel, "log": "f"})
		if actual := renderToString(p, argumentValues{"a": value, "log": "f"}); !strings.Contains(expected, sentinel) || actual != strings.ReplaceAll(expected, sentinel, value) {
			rt.Fatalf("actual %q, but with the sentinel %q", actual, expected)
		}
	})
}

func FuzzPrompt(f *testing.F) {
	f.Add(triageTemplate, "x")
	f.Add("plain {{", "")
	f.Add("---\nresult_description: \"{{if 1}} {{\"\ndata: {a: &a [1], b: *a}\n---\n{{b}}", "x")
	f.Add(sampleHeader+`{{range split "," a}} {{or . b | upper}}{{role "assistant"}}{{else}}{{include "_tone"}}{{end}}`, "1,2")
	f.Add(sampleHeader+"{{if eq n 1}}\n{{resource log a}}{{/* c */}}\n{{else if on}}{{lookup words level | default `x`}}{{end}}", "1")
	f.Fuzz(func(t *testing.T, file, value string) {
		pkg := loadPackage(fileTree{"p.md": file, "_tone.md": file, "_x.md": "x"})
		diagnostics := pkg.Validate()
		if len(pkg.Prompts) == 0 {
			if len(diagnostics) == 0 {
				t.Fatal("the file was skipped without a diagnostic")
			}
			return
		}
		p, provided := pkg.Prompts[0], argumentValues{}
		for _, argument := range p.Arguments {
			if argument.ListChoices() == nil && argument.Type != prompt.Number {
				provided[argument.Name] = value
			}
		}
		result, err := p.Render(provided, mockFileOptions)
		if diagnostic, ok := errors.AsType[*prompt.Diagnostic](err); ok && diagnostic.Line > 0 && len(diagnostics) == 0 {
			t.Fatalf("Validate missed %v", diagnostic)
		}
		if err != nil {
			return
		}
		size := 0
		for _, message := range result.Messages {
			size += len(message.Text) + len(message.Data)
		}
		if size == 0 || size > schema.MaxResultBytes {
			t.Fatalf("the result has %d bytes", size)
		}
	})
}
