package format

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/internal/yamlreader"
	"github.com/promptspm/prompts/schema/prompt"
)

const whitespace = " \t\n"

// A header is the front matter of an imported file. Hosts accept headers that are
// invalid YAML, so it is split into entries, and each is parsed on demand.
type header []prompt.Setting

var (
	getSettingKeyPattern = schema.CompileLazily(`^["']?(\w[\w .-]*?)["']?[ \t]*:`)
	lenientReader        = yamlreader.Reader{ReportError: func(*yamlreader.Error) {}}
)

// parseMarkdown parses an optional header and one user message.
func parseMarkdown(doc *document, text string) {
	source, bodyOffset, unclosedLine := schema.SplitFrontMatter(text)
	if unclosedLine > 0 && getSettingKeyPattern().MatchString(strings.TrimLeft(text, whitespace+"-")) {
		doc.AddDiagnostic(prompt.Position{Line: unclosedLine, Column: 1}, "the front matter has no closing ---")
	}
	// Delimiters with no entry between them are horizontal rules in the body.
	if source = strings.TrimLeft(source, "\n"); source == "" || strings.Contains(source, ":") {
		doc.header, text = splitSettings(source), text[bodyOffset:]
	}
	doc.title, doc.description = doc.header.getText("title"), doc.header.getText("description")
	doc.addMessage(prompt.User, text)
}

func splitSettings(source string) (settings header) {
	start, end, keyIndent := 0, 0, len(source)
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, whitespace)
		indent := len(line) - len(content)
		if startsEntry := content != "" && indent <= keyIndent && !strings.ContainsAny(content[:1], "#-]}"); startsEntry || settings == nil {
			settings, start = append(settings, prompt.Setting{}), end
			if match := getSettingKeyPattern().FindStringSubmatch(content); match != nil {
				settings[len(settings)-1].Key = match[1]
			}
			if startsEntry {
				keyIndent = indent
			}
		}
		end += len(line)
		settings[len(settings)-1].Text = source[start:end]
	}
	return settings
}

// getRawValue returns the source text after the colon of key.
func (h header) getRawValue(key string) string {
	for _, setting := range h {
		if setting.Key == key {
			_, value, _ := strings.Cut(setting.Text, ":")
			return value
		}
	}
	return ""
}

// parseValue returns nil if key is absent or its value is invalid YAML.
func (h header) parseValue(key string) *yaml.Node {
	if rawValue := h.getRawValue(key); rawValue != "" {
		if root := lenientReader.ParseExpanded("key:"+rawValue, key); root != nil && len(root.Content) > 1 {
			return root.Content[1]
		}
	}
	return nil
}

// getText returns the value of key. A single unquoted line is not parsed as YAML,
// because authors use brackets, colons and # in it as literal text.
func (h header) getText(key string) string {
	rawValue := strings.TrimSpace(h.getRawValue(key))
	if rawValue == "" || !strings.ContainsAny(rawValue[:1], `"'|>`) && !strings.Contains(rawValue, "\n") {
		return rawValue
	}
	if node := h.parseValue(key); node != nil && node.Kind == yaml.ScalarNode {
		return strings.TrimSpace(node.Value)
	}
	return schema.CollapseWhitespace(rawValue)
}

// parseArguments reads "arguments": a line of names, a list of names, or a list
// of mappings with a name and a description.
func (h header) parseArguments() (arguments []placeholder) {
	node := h.parseValue("arguments")
	if node == nil {
		return nil
	}
	addArgument := func(name, description string) {
		if len(arguments) < prompt.MaxArguments {
			arguments = append(arguments, placeholder{name: name, position: len(arguments) + 1, description: description})
		}
	}
	for name := range strings.FieldsSeq(strings.NewReplacer(",", " ", "$", "").Replace(node.Value)) {
		addArgument(name, "")
	}
	for _, item := range lenientReader.ReadItems(node, "arguments") {
		name, ok := yamlreader.FindText(item, "name")
		if description, _ := yamlreader.FindText(item, "description"); ok || item.Kind == yaml.ScalarNode {
			addArgument(cmp.Or(name, item.Value), description)
		}
	}
	return arguments
}
