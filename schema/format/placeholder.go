package format

import (
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A parameter identifies the value that a placeholder refers to.
type parameter struct {
	name     string // as written in the file
	position int    // 1-based index into the words of the input; 0 if not positional
}

// inputParameter is the whole free-text input.
var inputParameter = parameter{name: prompt.InputArgument}

// A placeholder is one occurrence of a parameter in a message.
type placeholder struct {
	prompt.Span
	parameter
	description      string
	isRemovedIfEmpty bool   // otherwise its source text is kept if the value is empty
	literalReason    string // if set, the occurrence is literal text and has no parameter
}

var getBracePattern = schema.CompileLazily(`\{\{[\pL_][\pL\pN_-]*\}\}`)

// findBracePlaceholders finds each {{name}}.
func findBracePlaceholders(_ *document, text string) (placeholders []placeholder) {
	for _, match := range getBracePattern().FindAllStringIndex(text, -1) {
		name := strings.Trim(text[match[0]:match[1]], "{}")
		placeholders = append(placeholders, placeholder{Start: match[0], End: match[1], name: name, isRemovedIfEmpty: name == prompt.InputArgument})
	}
	return placeholders
}
