package schema

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema/internal/yamlreader"
)

// setYAMLEntry returns file with the value at path replaced or added. value is YAML text; see
// [QuoteYAML]. Only the lines of that entry change, which preserves comments, key order,
// blank lines and line endings.
func setYAMLEntry(file []byte, value string, path ...string) ([]byte, error) {
	if !utf8.ValidString(value) {
		return nil, Errorf("%q is not UTF-8 text", value).WithHint("use a value that is valid UTF-8")
	}
	node, err := parseSingleDocument(value)
	if err != nil {
		return nil, err
	}
	return editEntry(file, path, node)
}

// deleteYAMLEntry returns a YAML file without the entry at path, if it has one.
func deleteYAMLEntry(file []byte, path ...string) ([]byte, error) { return editEntry(file, path, nil) }

// QuoteYAML returns text as a single-line YAML string, quoted only if necessary. Invalid
// UTF-8 is returned unchanged, so that [setYAMLEntry] rejects it.
func QuoteYAML(text string) string {
	if !utf8.ValidString(text) {
		return text
	}
	return strings.TrimSuffix(encodeNode(newStringNode(text)), "\n")
}

// FormatYAMLList returns a YAML list on one line, or "" for no items.
func FormatYAMLList(items ...string) string {
	node := yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, text := range items {
		if !utf8.ValidString(text) {
			return text
		}
		node.Content = append(node.Content, newStringNode(text))
	}
	return strings.TrimSuffix(strings.TrimPrefix(encodeNode(&node), "[]"), "\n")
}

func newStringNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.ContainsAny(text, lineTerminators) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

const (
	byteOrderMark   = "\uFEFF"
	lineTerminators = "\n\u0085\u2028\u2029" // as defined by YAML 1.1
)

var yamlLinePattern = regexp.MustCompile("[^" + lineTerminators + "]*[" + lineTerminators + "]")

func editEntry(file []byte, path []string, value *yaml.Node) ([]byte, error) {
	text, err := DecodeText(file)
	if err != nil {
		return nil, err
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	root, err := parseSingleDocument(string(text))
	if err != nil {
		return nil, err
	}
	lines, expected := lineBuffer(yamlLinePattern.FindAllString(string(text), -1)), replaceValue(resolveAliases(root), path, value)
	switch {
	case yamlreader.IsNull(root):
		lines.editMapping(&yaml.Node{}, len(lines), path, value)
	case root.Style == yaml.FlowStyle:
		root.Style = 0
		lines = lineBuffer{encodeNode(replaceValue(root, path, value))}
	default:
		lines.editMapping(root, len(lines), path, value)
	}
	edited := strings.Join(lines, "")
	// Anchors and multi-line scalars can make a line edit affect other entries, so verify the result.
	if actual, err := parseSingleDocument(edited); err != nil || !hasSameContent(resolveAliases(actual), expected) {
		return nil, Errorf("%s can't be changed without changing another entry", strings.Join(path, ": ")).
			WithHint("write it as a plain `key: value` on one line, with no &anchor")
	}
	if bytes.Contains(file, []byte("\r\n")) {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	if bytes.HasPrefix(file, []byte(byteOrderMark)) {
		edited = byteOrderMark + edited
	}
	return []byte(edited), nil
}

// resolveAliases returns a copy of node in which each alias is replaced by its target's value.
func resolveAliases(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return &yaml.Node{Kind: node.Alias.Kind, Tag: node.Alias.Tag, Value: node.Alias.Value}
	}
	clone := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		clone.Content = append(clone.Content, resolveAliases(child))
	}
	return clone
}

// hasSameContent ignores key order, and treats an empty mapping as null.
func hasSameContent(a, b *yaml.Node) bool {
	isEmpty := func(node *yaml.Node) bool {
		return yamlreader.IsNull(node) || node.Kind == yaml.MappingNode && len(node.Content) == 0
	}
	sortChildren := func(node *yaml.Node) []*yaml.Node {
		if node.Kind != yaml.MappingNode {
			return node.Content
		}
		compareKeys := func(p, q []*yaml.Node) int { return strings.Compare(p[0].Value, q[0].Value) }
		return slices.Concat(slices.SortedStableFunc(slices.Chunk(node.Content, 2), compareKeys)...)
	}
	return isEmpty(a) && isEmpty(b) || a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(sortChildren(a), sortChildren(b), hasSameContent)
}

// A lineBuffer is the lines of a YAML file that is being edited.
type lineBuffer []string

// editMapping changes the block mapping mapping, whose lines end before index limit.
func (d *lineBuffer) editMapping(mapping *yaml.Node, limit int, path []string, value *yaml.Node) {
	indent := max(mapping.Column-1, 0)
	i := findKeyIndex(mapping, path[0])
	if i < 0 {
		if value != nil {
			d.insertEntry(mapping, limit, path, value)
		}
		return
	}
	key, previous := mapping.Content[i], mapping.Content[i+1]
	end := d.findEntryEnd(mapping, i, limit)
	isBlock := previous.Kind == yaml.MappingNode && previous.Style != yaml.FlowStyle
	switch {
	case len(path) > 1 && isBlock:
		d.editMapping(previous, end, path[1:], value)
	case len(path) == 1 && value == nil:
		*d = slices.Delete(*d, key.Line-1, end)
	default:
		comment := d.cutLineComment(key, previous)
		lines := formatEntryLines(indent, key.Value, replaceValue(previous, path[1:], value))
		lines[0] = strings.TrimSuffix(lines[0], "\n") + comment + "\n"
		*d = slices.Replace(*d, key.Line-1, end, lines...)
	}
}

// insertEntry appends at the top level, and inserts in key order below it, so that git can
// merge branches that add different entries.
func (d *lineBuffer) insertEntry(mapping *yaml.Node, limit int, path []string, value *yaml.Node) {
	index, indent := limit, max(mapping.Column-1, 0)
	for indent == 0 && index > 0 && isDocumentEnd((*d)[index-1]) && len(mapping.Content) > 0 {
		index--
	}
	if indent > 0 {
		// A comment above the first entry stays with it.
		for index = mapping.Content[0].Line - 1; index > 0 && strings.HasPrefix(strings.TrimSpace((*d)[index-1]), "#"); {
			index--
		}
		for i := 0; i < len(mapping.Content) && mapping.Content[i].Value < path[0]; i += 2 {
			index = d.findEntryEnd(mapping, i, limit)
		}
	}
	*d = slices.Insert(*d, index, formatEntryLines(indent, path[0], replaceValue(&yaml.Node{}, path[1:], value))...)
}

// findEntryEnd returns the index after the last line of mapping's entry i. Trailing comments and
// blank lines belong to the next entry.
func (d *lineBuffer) findEntryEnd(mapping *yaml.Node, i, limit int) int {
	if i+2 < len(mapping.Content) {
		limit = mapping.Content[i+2].Line - 1
	}
	for limit > mapping.Content[i].Line {
		if line := strings.TrimSpace((*d)[limit-1]); line != "" && line[0] != '#' && !isDocumentEnd(line) {
			break
		}
		limit--
	}
	return limit
}

// cutLineComment removes and returns the comment on an entry's first line, with its padding.
func (d *lineBuffer) cutLineComment(key, value *yaml.Node) string {
	line := strings.TrimRight((*d)[key.Line-1], " \t\n")
	for _, node := range []*yaml.Node{value, key} {
		if code, ok := strings.CutSuffix(line, strings.TrimSpace(node.LineComment)); ok && node.LineComment != "" {
			node.LineComment = ""
			return line[len(strings.TrimRight(code, " \t")):]
		}
	}
	return ""
}

func isDocumentEnd(line string) bool {
	line = strings.TrimSpace(line)
	return line == "..." || line == "---"
}

func findKeyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if normalized, _ := NormalizeName(mapping.Content[i].Value); strings.EqualFold(mapping.Content[i].Value, key) || string(normalized) == key {
			return i
		}
	}
	return -1
}

// replaceValue returns node with the value at path replaced, or removed if value is nil.
func replaceValue(node *yaml.Node, path []string, value *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		if value != nil {
			value.Anchor = node.Anchor
		}
		return value
	}
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		if value == nil {
			return node
		}
		node = &yaml.Node{Kind: yaml.MappingNode}
	}
	i := findKeyIndex(node, path[0])
	if i < 0 {
		if value == nil {
			return node
		}
		i = len(node.Content)
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: path[0]}, &yaml.Node{})
	}
	if node.Content[i+1] = replaceValue(node.Content[i+1], path[1:], value); node.Content[i+1] == nil {
		node.Content = slices.Delete(node.Content, i, i+2)
	}
	return node
}

func formatEntryLines(indent int, key string, value *yaml.Node) []string {
	value.HeadComment, value.FootComment = "", ""
	entry := yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, value}}
	var lines []string
	for line := range strings.Lines(encodeNode(&entry)) {
		lines = append(lines, strings.Repeat(" ", indent)+line)
	}
	return lines
}

func encodeNode(node *yaml.Node) string {
	// Callers insert the result into one line, so long values must not be wrapped.
	output, err := yaml.Dump(node, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	if err != nil {
		panic("schema: cannot encode a parsed node: " + err.Error())
	}
	return string(output)
}
