package schema_test

import (
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema"
)

func TestParseFormatIgnoresCaseAndSuggestsNames(t *testing.T) {
	for text, expected := range map[string]string{
		"GitHub-Models": "github-models",
		"claud":         `unknown format "claud" (did you mean "claude"?)`,
		"word":          `unknown format "word"; use one of native, claude, `,
		"Prompty":       "the Prompty format is unsupported",
		"dotprompt":     "the Dotprompt format is unsupported",
	} {
		format, err := schema.ParseFormat(text)
		actual := string(format)
		if err != nil {
			actual = err.Error()
		}
		if !strings.HasPrefix(actual, expected) {
			t.Errorf("ParseFormat(%q) returns %q, expected %q", text, actual, expected)
		}
	}
}
