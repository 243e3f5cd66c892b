package prompt_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

type (
	argumentValues = map[string]string
	fileTree       = map[string]string // by path below prompts/
)

// sampleHeader declares an argument or data entry of every type. The body starts on line 15.
const sampleHeader = `---
arguments:
  - {name: a}
  - {name: b}
  - {name: on, type: boolean}
  - {name: n, type: number}
  - {name: xs, type: list}
  - {name: log, type: file}
  - {name: level, enum: [Low, High], default: low}
data:
  words: {Low: calm, High: loud}
  pair: [x, y]
  nested: {one: {list: [p, q]}}
---
`

func loadPackage(files fileTree) *prompt.Package {
	content := schema.Files{}
	for name, text := range files {
		content["prompts/"+name] = []byte(text)
	}
	return prompt.Load(content)
}

// loadFirstPrompt fails the test if files has diagnostics.
func loadFirstPrompt(t testing.TB, files fileTree) *prompt.Prompt {
	t.Helper()
	pkg := loadPackage(files)
	if len(pkg.Diagnostics) > 0 {
		t.Fatal(prompttest.FormatDiagnostics(pkg.Diagnostics))
	}
	return pkg.Prompts[0]
}

var errOutsideProject = errors.New("outside the project")

// mockFileOptions returns each file's path as its content. "unreadable" is unreadable, and
// a path above the project is rejected.
var mockFileOptions = prompt.Options{ReadFile: func(path string) (string, []byte, error) {
	switch {
	case path == "unreadable":
		return "", nil, fmt.Errorf("unreadable: %w", prompt.ErrUnreadable)
	case strings.HasPrefix(path, "../"):
		return "", nil, errOutsideProject
	}
	return "file:///" + path, []byte("<" + path + ">"), nil
}}

// renderToString returns the messages separated by " | ", or the error.
func renderToString(p *prompt.Prompt, provided argumentValues) string {
	result, err := p.Render(provided, mockFileOptions)
	if _, ok := errors.AsType[*prompt.ArgumentError](err); ok {
		return "argument error: " + err.Error()
	}
	if err != nil {
		return "error: " + err.Error()
	}
	var parts []string
	for _, message := range result.Messages {
		part := message.Text + string(message.Data)
		if message.Kind != prompt.Text {
			part = fmt.Sprintf("%s %s %s %s", message.Kind, message.URI, message.MIMEType, part)
		}
		if message.Role != prompt.User {
			part = string(message.Role) + ": " + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " | ")
}

type renderCase struct {
	body     string
	args     argumentValues
	expected string
}

// assertRenderCases renders each body after sampleHeader, in a package with extraFiles.
func assertRenderCases(t *testing.T, extraFiles fileTree, cases []renderCase) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.body, func(t *testing.T) {
			files := fileTree{"p.md": sampleHeader + tt.body}
			maps.Copy(files, extraFiles)
			prompttest.AssertEqual(t, renderToString(loadFirstPrompt(t, files), tt.args), tt.expected)
		})
	}
}
