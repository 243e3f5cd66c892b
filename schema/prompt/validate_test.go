package prompt_test

import (
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"
)

func TestTemplateDiagnosticsHaveLineAndColumn(t *testing.T) {
	for body, expected := range map[string]string{
		"x\né {{levle}}":                    `16:5: "levle" is not declared in arguments or data (did you mean "level"?)`,
		"{{if on}}{{else}}{{zzzz}}{{end}}":  `15:20: "zzzz" is not declared in arguments or data`,
		"{{printf a}}":                      `15:3: "printf" is not a function`,
		"{{a | uper}}":                      `15:7: "uper" is not a function (did you mean "upper"?)`,
		"{{lower}}":                         `15:3: "lower" is not declared; the function is written {{lower TEXT}}`,
		"{{lookup words}}":                  `15:3: wrong number of operands; write {{lookup TABLE KEY}}`,
		`{{"x" a}}`:                         `15:3: only a function takes operands`,
		"{{.a}}":                            `15:3: write a without a dot`,
		"{{words.Low}}":                     `15:3: write (lookup words "Low")`,
		"{{.}}":                             `15:3: {{.}} is a loop's item`,
		"{{range xs}}{{else}}{{.}}{{end}}":  `15:23: {{.}} is a loop's item`,
		"{{$x := a}}":                       `15:3: variables are not supported`,
		"{{$}}":                             `15:3: $ is not supported`,
		"{{'x'}}":                           `15:3: 'x' is not a decimal number`,
		"{{'`'}} {{if a}} {{'`'}}":          `15:9: this {{if}} has no {{end}}`,
		"{{range 1000000000}}{{end}}":       `15:9: range needs a list, not number`,
		"{{lookup a b}}":                    `15:10: lookup needs a table first, not text`,
		"{{words}}":                         `15:3: a table of text is not text`,
		`{{join xs ", "}}`:                  `15:11: join needs a list of text last`,
		`{{default a "x"}}`:                 `15:13: the fallback comes first`,
		`{{split a ","}}`:                   `15:11: the separator comes first`,
		"{{role a}}":                        `15:8: the role must be the literal`,
		`{{role "system"}}`:                 `15:8: the role must be the literal`,
		`{{if role "user"}}{{end}}`:         `15:6: this function returns no value`,
		`{{role "user" | upper}}`:           `15:3: this function returns no value`,
		"{{include a}}":                     `15:11: the partial's name must be a string literal`,
		"{{resource a}}":                    `15:12: resource needs an argument of type file`,
		`{{resource (default "x" log)}}`:    `15:13: resource needs an argument of type file`,
		`{{define "x"}}{{end}}`:             `15:1: "define" is not supported`,
		`x {{- template "x"}}`:              `15:3: "template" is not supported`,
		"{{with a}}{{end}}":                 `15:1: "with" is not supported`,
		"{{if a}}{{else with b}}{{end}}":    `15:9: unexpected <with>`,
		"{{a}} {{if a}}\nx\n":               `15:7: this {{if}} has no {{end}}`,
		"{{a}} {{end}}":                     `15:7: this {{end}} has no matching`,
		"{{a}} {{a\nmore":                   `15:7: this {{ has no }}; for literal braces write {{"{{"}}, or set template: false`,
		"{{a\n}} {{\"{{\"}} {{a: 1}} {{b}}": `16:13: `,
		"{{a}} {{else}} {{b}}":              `15:7: unexpected {{else}}`,
		"\n{{/* nothing */}}\n":             `15:1: the prompt is empty`,
	} {
		t.Run(body, func(t *testing.T) {
			pkg := loadPackage(fileTree{"p.md": sampleHeader + body})
			diagnostics := prompttest.FormatDiagnostics(pkg.Validate())
			prompttest.AssertPrefix(t, diagnostics, "prompts/p.md:"+expected)
			prompttest.AssertEqual(t, renderToString(pkg.Prompts[0], nil), "error: "+diagnostics)
		})
	}
}

func TestResultDescriptionDiagnosticsHaveFrontMatterPositions(t *testing.T) {
	for frontMatterText, expected := range map[string]string{
		`result_description: "\"A\" {{ oops }}"`:         `2:31: "oops" is not declared in arguments or data`,
		"result_description: >\n  {{1}} and\n  {{oops}}": `4:5: "oops" is not declared in arguments or data`,
		`result_description: A {{role "user"}}`:          `2:25: role can't be used in result_description`,
		`result_description: "\x7b\x7b oops }}"`:         `2:21: "oops" is not declared in arguments or data`,
	} {
		prompttest.AssertEqual(t, prompttest.FormatDiagnostics(loadPackage(fileTree{"p.md": "---\n" + frontMatterText + "\n---\nx", "p.es.md": "x"}).Validate()), "prompts/p.md:"+expected)
	}
}

func TestValidateReturnsAllDiagnosticsSorted(t *testing.T) {
	pkg := loadPackage(fileTree{
		"b.md":    "---\n---\n{{two}}\n{{three}}",
		"b.es.md": "{{one}}",
		"c.md":    "---\ntitle: []\ntemplate: []\n---\n",
		"_x.md":   "---\n---\n{{unused}}",
		"d.md":    "",
	})
	var locations []string
	for _, diagnostic := range pkg.Validate() {
		location, _, _ := strings.Cut(strings.TrimPrefix(diagnostic.Error(), "prompts/"), ": ")
		locations = append(locations, location)
	}
	prompttest.AssertEqual(t, strings.Join(locations, " "), "_x.md:3:3 b.es.md:1:3 b.md:3:3 b.md:4:3 c.md:2:8 c.md:3:11 d.md:1:1")
}
