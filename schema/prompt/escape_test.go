package prompt

import (
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema"
)

func TestEscapedHiddenCharactersAreRejected(t *testing.T) {
	for file, text := range map[string]string{
		"prompts/tagged.md":  "---\ndescription: !!str \"\\u202E\"\n---\nText.",
		"prompts/literal.md": "---\n---\n{{\"\\U000E0041\"}}",
		"prompts/null.md":    "---\n---\n{{\"a\\x00b\"}}",
	} {
		if diagnostics := Load(schema.Files{file: []byte(text)}).Validate(); len(diagnostics) != 1 || !strings.Contains(diagnostics[0].Message, "U+") {
			t.Errorf("%s: actual %v", file, diagnostics)
		}
	}
}
