package prompt_test

import (
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"
)

func TestScalarsPreserveSourceText(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{"p.md": `---
arguments:
  - {name: version, default: 1.10}
  - {name: answer, enum: [yes, no, null, 007], default: NO}
  - {name: code, type: number, default: 010}
data:
  notes: &notes {1.10: ten, 1.1: one, 010: 0x10, no: 2027-01-01}
  again: *notes
  off: false
---
{{version}} {{lookup notes version}} {{answer}} {{lookup again answer}} {{lookup notes code}} {{lookup notes 1.1}} {{if not off}}{{off}}{{end}}`})
	prompttest.AssertEqual(t, renderToString(p, nil), "1.10 ten no 2027-01-01 0x10 one false")
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"answer": "7"}), `argument error: argument "answer" must be yes, no, null or 007, not "7"`)
}

func TestEmptyFrontMatterEnablesTemplating(t *testing.T) {
	for _, frontMatterText := range []string{"", "# a comment\n", "description:\narguments:\ndata:\n"} {
		prompttest.AssertEqual(t, renderToString(loadFirstPrompt(t, fileTree{"p.md": "---\n" + frontMatterText + "---\n{{upper \"x\"}}"}), nil), "X")
	}
}

func TestInvalidFrontMatterIsReported(t *testing.T) {
	for frontMatterText, expected := range map[string]string{
		"descripton: x":                        `2:1: unknown key "descripton" (did you mean "description"?)`,
		"model: x":                             `2:1: unknown key "model"; use title, description, result_description, arguments, data or template`,
		"title: a\ntitle: b":                   `3:1: duplicate key "title"`,
		"title: a\ndescription: a: b":          `3:1: the front matter is not valid YAML: mapping values are not allowed in this context`,
		"title: a\ndata: [a\ntemplate: x":      `3:1: the front matter is not valid YAML: did not find expected ',' or ']'`,
		"result_description: {{a}}":            `2:21: result_description must be text; put it in quotes`,
		"template: maybe":                      `2:11: template must be true or false`,
		"arguments: {a: b}":                    `2:12: arguments must be a list`,
		"arguments: [a]":                       `2:13: an argument must be a mapping, such as {name: service}`,
		"arguments: [{type: list}]":            `2:13: the argument has no name`,
		"arguments: [{name: a}, {name: a}]":    `2:24: argument "a" is declared twice`,
		"arguments: [{name: pr-id}]":           `2:20: "pr-id" is not a name: use up to 64 letters, digits and underscores, and no digit first`,
		"arguments: [{name: end}]":             `2:20: "end" is a keyword of the template language; choose another name`,
		"arguments: [{name: a, requird: yes}]": `2:23: unknown key "requird" (did you mean "required"?)`,
		"arguments: [{name: a, type: bool}]":   `2:29: unknown type "bool"; use string, boolean, number, list or file`,
		"arguments: [{name: a, enum: []}]":     `2:29: an enum must have from 1 to 1000 choices`,
		"arguments: [{name: a, enum: [x, X]}]": `2:33: duplicate enum value "X"; values are case-insensitive`,
		"arguments: [{name: a, enum: ['']}]":   `2:30: "" can't be given as a value`,

		"arguments: [{name: a, enum: [x], default: y}]":      `2:43: invalid default: argument "a" must be x, not "y"`,
		"arguments: [{name: a, type: number, enum: [x]}]":    `2:44: argument "a" must be a number, not "x"`,
		"arguments: [{name: a, type: file, enum: [x]}]":      `2:41: a file argument can't have an enum`,
		"arguments: [{name: a, type: file, default: .env}]":  `2:44: a file argument can't have a default: only the user names a file`,
		"arguments: [{name: a, required: true, default: x}]": `2:48: a required argument can't have a default`,
		"data: {a: x}\narguments: [{name: a}]":               `2:8: "a" names both an argument and data`,
		"data: {t: {a: x, b: [y]}}":                          `2:21: this entry is list of text, but the first is text; all entries must have one type`,
		"data: {t: &t {a: x}, u: {<<: *t}}":                  `2:26: merging with << is not supported`,
	} {
		prompttest.AssertEqual(t, prompttest.FormatDiagnostics(loadPackage(fileTree{"p.md": "---\n" + frontMatterText + "\n---\nx"}).Diagnostics), "prompts/p.md:"+expected)
	}
	prompttest.AssertEqual(t, prompttest.FormatDiagnostics(loadPackage(fileTree{"p.md": "\n---\ntitle: x\n"}).Diagnostics), "prompts/p.md:2:1: the front matter has no closing ---")
	prompttest.AssertPrefix(t, prompttest.FormatDiagnostics(loadPackage(fileTree{"p.md": "\n\n---\ntitel: x\n---\n"}).Diagnostics), "prompts/p.md:4:1: ")
}
