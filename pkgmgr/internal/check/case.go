package check

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// runCase runs one snapshot test. With update, it rewrites a file whose result differs.
func runCase(project *workspace.Project, prompts *prompt.Package, file string, update bool) (isUpdated bool, err error) {
	path := project.GetPath(file)
	data, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	testCase, err := schema.ParseCase(file, data)
	if err != nil {
		return false, err
	}
	var names []string
	for _, p := range prompts.Prompts {
		names = append(names, p.Name)
	}
	index := slices.Index(names, testCase.Prompt)
	if index < 0 {
		return false, &prompt.Diagnostic{File: file, Message: fmt.Sprintf("there is no prompt %q%s", testCase.Prompt, schema.FormatSuggestion(testCase.Prompt, names))}
	}
	result, err := prompts.Prompts[index].Render(testCase.Arguments, prompt.Options{ReadFile: func(name string) (string, []byte, error) {
		_, data, err := project.ReadFile(name)
		return name, data, err // an absolute URI would differ between machines
	}})
	var actual string
	if _, isArgumentError := errors.AsType[*prompt.ArgumentError](err); isArgumentError {
		actual = "--- error ---\n" + err.Error()
	} else if err != nil {
		return false, fmt.Errorf("%s: %w", file, err)
	} else {
		actual = formatTranscript(result.Messages)
	}
	switch {
	case trimLineEnds(actual) == trimLineEnds(testCase.Expected):
		return false, nil
	case update:
		return true, workspace.ReplaceFile(path, []byte(testCase.Header+actual+"\n"))
	}
	diff := strings.TrimSuffix(graph.FormatUnifiedDiff([]byte(testCase.Expected+"\n"), []byte(actual+"\n")), "\n")
	diagnostic := &prompt.Diagnostic{File: file, Line: strings.Count(testCase.Header, "\n") + 1, Column: 1, Message: "the result differs from what is expected:\n" + diff}
	return false, schema.Errorf("%w", diagnostic).WithCode(schema.CodeCaseMismatch)
}

// trimLineEnds removes the trailing white space that editors add and remove.
func trimLineEnds(text string) string {
	var trimmed strings.Builder
	for line := range strings.Lines(text) {
		trimmed.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
	}
	return strings.Trim(trimmed.String(), "\n")
}

func formatTranscript(messages []prompt.Message) string {
	var lines []string
	for _, message := range messages {
		if message.Data != nil {
			message.Text = fmt.Sprintf("(%s, %s)", message.MIMEType, schema.ComputeDigest(message.Data))
		}
		lines = append(lines, message.FormatHeading(), strings.TrimSuffix(message.Text, "\n"))
	}
	return strings.Join(lines, "\n")
}
