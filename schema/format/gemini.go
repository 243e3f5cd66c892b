package format

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

var geminiImporter = &importer{
	format:           schema.FormatGemini,
	extensions:       []string{".toml"},
	parseFile:        parseGeminiCommand,
	findPlaceholders: findGeminiPlaceholders,
}

// The TOML decoder takes quadratic time in the number of keys.
const maxTOMLKeys = 1_000

var getGeminiPattern = schema.CompileLazily(`\{\{args\}\}`)

func countKeys(node *unstable.Node) (keyCount int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for children := node.Children(); children.Next(); {
		keyCount += countKeys(children.Node())
	}
	return keyCount
}

func parseGeminiCommand(doc *document, text string) {
	var parser unstable.Parser
	data, keyCount := []byte(text), 0
	for parser.Reset(data); keyCount <= maxTOMLKeys && parser.NextExpression(); {
		keyCount += countKeys(parser.Expression())
	}
	if keyCount > maxTOMLKeys {
		doc.AddDiagnostic(prompt.Position{}, "the file has more than %d keys, the limit", maxTOMLKeys)
		return
	}
	var command struct{ Description, Prompt string }
	if err := toml.Unmarshal(data, &command); err != nil {
		var position prompt.Position
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			position.Line, position.Column = decodeErr.Position()
		}
		doc.AddDiagnostic(position, "the file is not a valid Gemini command: %s", strings.TrimPrefix(err.Error(), "toml: "))
		return
	}
	if command.Prompt == "" {
		doc.AddDiagnostic(prompt.Position{}, `the file has no "prompt", which a Gemini command needs`)
	}
	doc.description = strings.TrimSpace(command.Description)
	doc.addMessage(prompt.User, command.Prompt)

	for parser.Reset(data); parser.NextExpression() && parser.Expression().Kind == unstable.KeyValue; {
		keys := parser.Expression().Key()
		if keys.Next() && string(keys.Node().Data) != "prompt" {
			doc.header = append(doc.header, prompt.Setting{Key: string(keys.Node().Data), Text: string(parser.Raw(parser.Expression().Raw)) + "\n"})
		}
	}
}

func findGeminiPlaceholders(_ *document, text string) (placeholders []placeholder) {
	for _, match := range getGeminiPattern().FindAllStringIndex(text, -1) {
		placeholders = append(placeholders, placeholder{Start: match[0], End: match[1], parameter: inputParameter, isRemovedIfEmpty: true})
	}
	return placeholders
}
