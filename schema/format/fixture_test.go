package format_test

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

type (
	argumentValues = map[string]string
	fileTree       = map[string]string
)

var loadWithManifest = format.Layout{}.LoadPackage

// The seed makes the property tests deterministic, unless -rapid.seed is given.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// renderToString returns the messages separated by " | ", or the error.
func renderToString(p *prompt.Prompt, provided argumentValues) string {
	result, err := p.Render(provided, prompt.Options{})
	if _, ok := errors.AsType[*prompt.ArgumentError](err); ok {
		return "argument error: " + err.Error()
	}
	if err != nil {
		return "error: " + err.Error()
	}
	var parts []string
	for _, message := range result.Messages {
		part := message.Text
		if message.Role != prompt.User {
			part = string(message.Role) + ": " + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " | ")
}

func generateConcatenation(fragments *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(fragments, 1, 6), func(s []string) string { return strings.Join(s, "") })
}
