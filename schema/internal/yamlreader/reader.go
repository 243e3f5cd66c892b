package yamlreader

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A Reader reads nodes of an expected kind. A node of another kind is reported
// and read as empty. The subject parameter of a method names the node in errors.
type Reader struct {
	ReportError   func(*Error)
	CheckEscapes  func(text string) error // optional; validates double-quoted scalars
	IgnoreKeyCase bool                    // keys that differ only in case are duplicates
}

// IsNull reports whether node is null, ~ or an omitted value.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// ReportErrorf reports an error at the position of node.
func (r Reader) ReportErrorf(node *yaml.Node, format string, args ...any) {
	r.ReportError(&Error{node.Line, node.Column, fmt.Errorf(format, args...)})
}

func (r Reader) checkKind(node *yaml.Node, kind yaml.Kind, subject, expected string) bool {
	if node.Kind != kind && !IsNull(node) {
		r.ReportErrorf(node, "%s must be %s", subject, expected)
	}
	return node.Kind == kind
}

// ReadText returns a scalar as it is written, including null and ~.
func (r Reader) ReadText(node *yaml.Node, subject string) string {
	r.checkKind(node, yaml.ScalarNode, subject, "text; put it in quotes")
	// Only double quotes allow escapes, which bypass a check of the file's bytes.
	if r.CheckEscapes != nil && node.Style&yaml.DoubleQuotedStyle != 0 {
		if err := r.CheckEscapes(node.Value); err != nil {
			r.ReportErrorf(node, "%w", err)
		}
	}
	return node.Value
}

// ReadOptionalText is like [Reader.ReadText], but returns "" for null.
func (r Reader) ReadOptionalText(node *yaml.Node, subject string) string {
	if IsNull(node) {
		return ""
	}
	return r.ReadText(node, subject)
}

// ReadBool returns the value of a boolean scalar.
func (r Reader) ReadBool(node *yaml.Node, subject string) (value bool) {
	if node.Kind != yaml.ScalarNode || node.Decode(&value) != nil {
		r.ReportErrorf(node, "%s must be true or false", subject)
	}
	return value
}

// ReadItems returns the items of a sequence.
func (r Reader) ReadItems(node *yaml.Node, subject string) []*yaml.Node {
	if !r.checkKind(node, yaml.SequenceNode, subject, "a list") {
		return nil
	}
	return node.Content
}

// ReadPairs yields the keys and values of a mapping. It reports and skips
// non-scalar, merge and duplicate keys.
func (r Reader) ReadPairs(node *yaml.Node, subject string) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if !r.checkKind(node, yaml.MappingNode, subject, "a mapping") {
			return
		}
		seen := make(map[string]bool, len(node.Content)/2)
		for pair := range slices.Chunk(node.Content, 2) {
			key, name := pair[0], r.ReadText(pair[0], "a key")
			if r.IgnoreKeyCase {
				name = strings.ToLower(name)
			}
			switch {
			case key.Kind != yaml.ScalarNode:
			case key.ShortTag() == "!!merge":
				r.ReportErrorf(key, "merging with << is not supported")
			case seen[name]:
				r.ReportErrorf(key, "duplicate key %q", key.Value)
			default:
				if seen[name] = true; !yield(key, pair[1]) {
					return
				}
			}
		}
	}
}

// FindText returns the text under key, or "" if the key is absent. ok is false
// if node is not a mapping or the value is not a scalar. [yaml.Node.Decode]
// would take quadratic time and memory on a mapping with repeated keys.
func FindText(node *yaml.Node, key string) (text string, ok bool) {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if value := node.Content[i+1]; node.Content[i].Value == key && !IsNull(value) {
			return value.Value, value.Kind == yaml.ScalarNode
		}
	}
	return "", node.Kind == yaml.MappingNode
}
