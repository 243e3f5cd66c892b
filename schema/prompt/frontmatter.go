package prompt

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/internal/yamlreader"
)

// MaxNameLength is the length limit, in bytes, for the name of an argument or a data entry.
const MaxNameLength = 64

var (
	documentKeys         = []string{"title", "description", "result_description", "arguments", "data", "template"}
	argumentKeys         = []string{"name", "description", "type", "required", "enum", "default"}
	typeNames            = []string{string(String), string(Boolean), string(Number), string(List), string(File)}
	templateKeywords     = []string{"block", "break", "continue", "define", "else", "end", "false", "if", "nil", "range", "template", "true", "with"}
	getIdentifierPattern = schema.CompileLazily(`^[\pL_][\pL\p{Nd}_]*$`)
)

// A frontMatterReader sets the fields of a document from its YAML header.
type frontMatterReader struct {
	yamlreader.Reader
	report         *Report
	doc            *document
	original       *document                 // nil unless doc is a translation
	anchoredValues map[*yaml.Node]typedValue // cached, so that an alias allocates nothing
}

// parseFrontMatter reads the header of d.text. A translation inherits from original what it omits.
func (d *document) parseFrontMatter(original *document, report *Report) {
	header, bodyOffset, unclosedLine := schema.SplitFrontMatter(d.text)
	if unclosedLine > 0 {
		report.AddDiagnostic(Position{unclosedLine, 1}, "the front matter has no closing ---")
	}
	d.bodyOffset, d.isTemplate = bodyOffset, bodyOffset > 0
	if original != nil {
		d.description, d.resultDescription = original.description, original.resultDescription
		d.arguments, d.data, d.isTemplate = original.arguments, original.data, original.isTemplate
	}
	reader := &frontMatterReader{report.NewYAMLReader(), report, d, original, map[*yaml.Node]typedValue{}}
	if root := reader.ParseExpanded(header, "the front matter"); root != nil {
		reader.readRoot(root)
	}
}

func (r *frontMatterReader) readRoot(root *yaml.Node) {
	var dataNode *yaml.Node
	for key, node := range r.ReadPairs(root, "the front matter") {
		switch key.Value {
		case "title":
			r.doc.title = strings.TrimSpace(r.ReadOptionalText(node, key.Value))
		case "description":
			r.doc.description = strings.TrimSpace(r.ReadOptionalText(node, key.Value))
		case "result_description":
			r.doc.resultDescription = inlineTemplate{r.doc, r.ReadOptionalText(node, key.Value), Position{node.Line, node.Column}}
		case "arguments":
			r.readArguments(node)
		case "data":
			dataNode = node
		case "template":
			r.doc.isTemplate = r.ReadBool(node, key.Value)
		default:
			r.reportUnknownValue(key, "key", documentKeys)
		}
	}
	if dataNode != nil {
		r.readData(dataNode) // last, because its names are checked against the arguments
	}
}

func (r *frontMatterReader) reportUnknownValue(node *yaml.Node, subject string, allowed []string) {
	hint := cmp.Or(schema.FormatSuggestion(node.Value, allowed), "; use "+formatAlternatives(allowed))
	r.ReportErrorf(node, "unknown %s %q%s", subject, node.Value, hint)
}

// readName reads a name that must be a valid template identifier.
func (r *frontMatterReader) readName(node *yaml.Node) string {
	name := r.ReadText(node, "a name")
	switch {
	case len(name) > MaxNameLength || !getIdentifierPattern().MatchString(name):
		r.ReportErrorf(node, "%.80q is not a name: use up to %d letters, digits and underscores, and no digit first", name, MaxNameLength)
	case slices.Contains(templateKeywords, name):
		r.ReportErrorf(node, "%q is a keyword of the template language; choose another name", name)
	}
	return name
}

func (r *frontMatterReader) readArguments(list *yaml.Node) {
	items := r.ReadItems(list, "arguments")
	if len(items) > MaxArguments {
		r.ReportErrorf(list, "there are more than %d arguments, the limit", MaxArguments)
		return
	}
	r.doc.argumentPositions = make(map[string]Position, len(items))
	for _, node := range items {
		previousCount := len(r.report.Diagnostics)
		switch argument := r.readArgument(node); {
		case len(r.report.Diagnostics) > previousCount:
		case r.original != nil:
			if !r.original.hasArgument(argument) {
				r.ReportErrorf(node, "argument %q differs from its declaration in %s; a translation can omit arguments", argument.Name, r.original.file)
			}
		case findArgumentIndex(r.doc.arguments, argument.Name) >= 0:
			r.ReportErrorf(node, "argument %q is declared twice", argument.Name)
		default:
			r.doc.arguments, r.doc.argumentPositions[argument.Name] = append(r.doc.arguments, argument), Position{node.Line, node.Column}
		}
	}
}

// hasArgument reports whether d declares argument with the same fields, ignoring Description.
func (d *document) hasArgument(argument Argument) bool {
	return slices.ContainsFunc(d.arguments, func(declared Argument) bool {
		declared.Description = argument.Description
		return reflect.DeepEqual(argument, declared)
	})
}

func (r *frontMatterReader) readArgument(mapping *yaml.Node) Argument {
	argument := Argument{Type: String}
	if mapping.Kind != yaml.MappingNode {
		r.ReportErrorf(mapping, "an argument must be a mapping, such as {name: service}")
		return argument
	}
	var nameNode, enumNode, defaultNode *yaml.Node
	for key, node := range r.ReadPairs(mapping, "an argument") {
		switch key.Value {
		case "name":
			nameNode = node
		case "description":
			argument.Description = strings.TrimSpace(r.ReadOptionalText(node, key.Value))
		case "type":
			if argument.Type = Type(r.ReadText(node, key.Value)); !slices.Contains(typeNames, string(argument.Type)) {
				r.reportUnknownValue(node, "type", typeNames)
			}
		case "required":
			argument.Required = r.ReadBool(node, key.Value)
		case "enum":
			enumNode = node
		case "default":
			defaultNode = node
		default:
			r.reportUnknownValue(key, "key", argumentKeys)
		}
	}
	if nameNode == nil {
		r.ReportErrorf(mapping, "the argument has no name")
		return argument
	}
	argument.Name = r.readName(nameNode)
	if enumNode != nil {
		argument.Enum = r.readEnum(argument, enumNode)
	}
	if defaultNode != nil {
		argument.Default = r.readDefault(argument, defaultNode)
	}
	return argument
}

func (r *frontMatterReader) readEnum(argument Argument, list *yaml.Node) (enum []string) {
	if argument.Type == Boolean || argument.Type == File {
		r.ReportErrorf(list, "a %s argument can't have an enum", argument.Type)
		return nil
	}
	seen := map[string]bool{}
	for _, node := range r.ReadItems(list, "enum") {
		choice := r.ReadText(node, "a choice")
		lowerChoice := strings.ToLower(choice)
		switch _, err := argument.parseValue(choice); {
		case node.Kind != yaml.ScalarNode:
		case err != nil:
			r.ReportErrorf(node, "%v", err)
		case choice == "" || choice != strings.TrimSpace(choice) || argument.Type == List && strings.Contains(choice, ","):
			r.ReportErrorf(node, "%q can't be given as a value", choice)
		case seen[lowerChoice]:
			r.ReportErrorf(node, "duplicate enum value %q; values are case-insensitive", choice)
		}
		seen[lowerChoice] = true
		enum = append(enum, choice)
	}
	if list.Kind == yaml.SequenceNode && (len(enum) == 0 || len(enum) > maxChoices) {
		r.ReportErrorf(list, "an enum must have from 1 to %d choices", maxChoices)
		return nil
	}
	return enum
}

// readDefault also accepts a YAML sequence for a list argument.
func (r *frontMatterReader) readDefault(argument Argument, node *yaml.Node) string {
	items := []*yaml.Node{node}
	if argument.Type == List && node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, r.ReadOptionalText(item, "default"))
	}
	parsed, err := argument.parseValue(strings.Join(texts, ", "))
	switch {
	case err != nil:
		r.ReportErrorf(node, "invalid default: %v", err)
	case parsed.isEmpty():
	case argument.Type == File:
		r.ReportErrorf(node, "a file argument can't have a default: only the user names a file")
	case argument.Required:
		r.ReportErrorf(node, "a required argument can't have a default")
	}
	return parsed.text
}

// readData merges the entries of mapping over those that a translation inherits.
func (r *frontMatterReader) readData(mapping *yaml.Node) {
	data := map[string]typedValue{}
	maps.Copy(data, r.doc.data)
	for key, node := range r.ReadPairs(mapping, "data") {
		name := r.readName(key)
		if findArgumentIndex(r.doc.arguments, name) >= 0 {
			r.ReportErrorf(key, "%q names both an argument and data", name)
		}
		data[name] = r.readValue(node)
	}
	r.doc.data = data
}

func (r *frontMatterReader) readValue(node *yaml.Node) typedValue {
	result, ok := r.anchoredValues[node]
	if ok {
		return result
	}
	// All elements have one type, so that a template can be checked statically.
	var elementType valueType
	readElement := func(child *yaml.Node) value {
		element := r.readValue(child)
		if elementType = cmp.Or(elementType, element.valueType); element.valueType != elementType {
			r.ReportErrorf(child, "this entry is %s, but the first is %s; all entries must have one type", element.valueType, elementType)
		}
		return element.value
	}
	switch node.Kind {
	case yaml.SequenceNode:
		result.items = slices.Grow(result.items, len(node.Content))
		for _, child := range node.Content {
			result.items = append(result.items, readElement(child))
		}
		result.valueType = listPrefix + cmp.Or(elementType, textType)
	case yaml.MappingNode:
		result.table = map[string]value{}
		for key, child := range r.ReadPairs(node, "a table") {
			result.table[key.Value] = readElement(child)
		}
		result.valueType = tablePrefix + cmp.Or(elementType, textType)
	default:
		result.valueType, result.text = textType, r.ReadOptionalText(node, "data")
		result.isFalse = node.ShortTag() == "!!bool" && strings.EqualFold(node.Value, "false")
	}
	if node.Anchor != "" {
		r.anchoredValues[node] = result
	}
	return result
}
