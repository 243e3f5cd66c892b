package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Format is a prompt file format.
type Format string

// The supported formats.
const (
	FormatNative       Format = "native"
	FormatClaude       Format = "claude"
	FormatSkill        Format = "skill"
	FormatCopilot      Format = "copilot"
	FormatGemini       Format = "gemini"
	FormatCursor       Format = "cursor"
	FormatCodex        Format = "codex"
	FormatOpencode     Format = "opencode"
	FormatFabric       Format = "fabric"
	FormatGitHubModels Format = "github-models"
)

// Formats lists every supported format. Each but the first has an importer in schema/format.
var Formats = []Format{
	FormatNative, FormatClaude, FormatSkill, FormatCopilot, FormatGemini,
	FormatCursor, FormatCodex, FormatOpencode, FormatFabric, FormatGitHubModels,
}

var unsupportedFormats = map[Format]string{"dotprompt": "Dotprompt", "prompty": "Prompty"}

// ParseFormat parses a format name, ignoring case.
func ParseFormat(text string) (Format, error) {
	format := Format(strings.ToLower(text))
	if slices.Contains(Formats, format) {
		return format, nil
	}
	if title, ok := unsupportedFormats[format]; ok {
		return "", fmt.Errorf("the %s format is unsupported; rewrite the file as a native prompt", title)
	}
	names := make([]string, len(Formats))
	for i, knownFormat := range Formats {
		names[i] = string(knownFormat)
	}
	return "", fmt.Errorf("unknown format %.80q%s", text, cmp.Or(FormatSuggestion(text, names), "; use one of "+strings.Join(names, ", ")))
}
