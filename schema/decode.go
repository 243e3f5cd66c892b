package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema/internal/yamlreader"
)

// A decoder reads one YAML node into the variable that it closes over.
type decoder func(*yaml.Node) error

// addLineNumber gives err the position of node, unless it already has one.
func addLineNumber(node *yaml.Node, err error) error {
	if _, hasLine := errors.AsType[*yamlreader.Error](err); hasLine || err == nil {
		return err
	}
	return &yamlreader.Error{Line: node.Line, Column: node.Column, Err: err}
}

// parseSingleDocument returns the root node, and rejects a second non-empty document.
func parseSingleDocument(text string) (*yaml.Node, error) {
	documents, err := yamlreader.ParseDocuments(text, 2)
	switch {
	case err != nil:
		if line := findLineNumber("\n"+text, "\n"+conflictMarker); line > 0 {
			return nil, Errorf("line %d: it has git conflict markers", line).WithHint("resolve the merge conflict in this file")
		}
		return nil, Errorf("%w", err).WithHint("indent with spaces, and quote a value that starts with a symbol or holds \": \"")
	case len(documents) == 0:
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case len(documents) > 1 && !yamlreader.IsNull(documents[1].Content[0]):
		return nil, addLineNumber(documents[1], errors.New("a second YAML document starts here"))
	}
	return documents[0].Content[0], nil
}

// findLineNumber returns the line on which substring first starts, or 0.
func findLineNumber(text, substring string) int {
	if before, _, found := strings.Cut(text, substring); found {
		return strings.Count(before, "\n") + 1
	}
	return 0
}

func checkSize(name string, size, limit int) error {
	if size > limit {
		return fmt.Errorf("%s is larger than %d MiB, the limit", name, limit>>20)
	}
	return nil
}

// decodeFile checks the size of data and decodes it as text; name is used in errors.
func decodeFile(name string, data []byte, limit int) (string, error) {
	if err := checkSize(name, len(data), limit); err != nil {
		return "", err
	}
	text, err := DecodeText(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return string(text), nil
}

// decodeYAML parses text and passes its root to decodeRoot. limit bounds the bytes that aliases repeat.
func decodeYAML(name, text string, limit int, decodeRoot decoder) error {
	root, err := parseSingleDocument(text)
	if err == nil && yamlreader.CountAliasedBytes(root) > int64(limit) {
		err = fmt.Errorf("its aliases make it larger than %d MiB, the limit", limit>>20)
	}
	if err == nil {
		err = decodeRoot(root)
	}
	if err == nil {
		return nil
	}
	if line := findLineNumber(text, "\u00A0"); line > 0 {
		return Errorf("%s: %w", name, err).WithHint("line %d has a no-break space, which is not whitespace in YAML", line)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// newPairDecoder calls decodePair for each entry of a mapping, until the first error.
func newPairDecoder(decodePair func(key string, value *yaml.Node) error) decoder {
	return func(node *yaml.Node) (err error) {
		reader := yamlreader.Reader{IgnoreKeyCase: true, ReportError: func(readErr *yamlreader.Error) { err = cmp.Or[error](err, readErr) }}
		for key, value := range reader.ReadPairs(node, "the value") {
			if err == nil {
				err = addLineNumber(key, decodePair(key.Value, value))
			}
		}
		return err
	}
}

// fieldDecoders has a decoder for each key that a mapping allows.
type fieldDecoders map[string]decoder

// decodeFile decodes the content of a manifest or a config file.
func (f fieldDecoders) decodeFile(name string, data []byte) error {
	text, err := decodeFile(name, data, MaxManifestBytes)
	if err != nil {
		return err
	}
	return decodeYAML(name, text, MaxManifestBytes, f.decodeMapping)
}

func (f fieldDecoders) decodeMapping(node *yaml.Node) error {
	return newPairDecoder(func(key string, value *yaml.Node) error {
		decodeValue, ok := f[key]
		if !ok {
			knownKeys := slices.Sorted(maps.Keys(f))
			return Errorf("unknown key %q%s", key, FormatSuggestion(key, knownKeys)).WithHint("the keys here are %s", strings.Join(knownKeys, ", "))
		}
		return decodeValue(value)
	})(node)
}

// newScalarDecoder leaves target unchanged if the scalar is empty.
func newScalarDecoder[T any](target *T, parseValue func(string) (T, error)) decoder {
	return func(node *yaml.Node) (err error) {
		// Only scalars may be aliased, so aliases cannot nest.
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		if node.Kind != yaml.ScalarNode {
			return Errorf("expected a single value").WithHint("quote a value that starts with { or [")
		}
		if !yamlreader.IsNull(node) && node.Value != "" {
			*target, err = parseValue(node.Value)
		}
		return err
	}
}

func parseString(text string) (string, error) { return text, nil }

func newStringDecoder(target *string) decoder { return newScalarDecoder(target, parseString) }

func newBoolDecoder(target *bool) decoder {
	return newScalarDecoder(target, func(text string) (b bool, err error) {
		if (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).Decode(&b) != nil {
			return false, fmt.Errorf("expected true or false, found %.80q", text)
		}
		return b, nil
	})
}

func newPositiveIntDecoder(target *int) decoder {
	return newScalarDecoder(target, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return 0, fmt.Errorf("expected a positive number, found %q", text)
		}
		return n, nil
	})
}

// newListDecoder decodes a sequence, or a single item as a list of one.
func newListDecoder[T any](target *[]T, newItemDecoder func(*T) decoder) decoder {
	return func(n *yaml.Node) error {
		items := n.Content
		if n.Kind != yaml.SequenceNode && !yamlreader.IsNull(n) {
			items = []*yaml.Node{n}
		}
		*target = make([]T, len(items))
		for i, node := range items {
			if err := newItemDecoder(&(*target)[i])(node); err != nil {
				return addLineNumber(node, err)
			}
		}
		return nil
	}
}

// newMapDecoder decodes a mapping with user-defined keys.
func newMapDecoder[M ~map[K]V, K comparable, V any](target *M, parseKey func(string) (K, error), newItemDecoder func(*V) decoder) decoder {
	*target = M{}
	return newPairDecoder(func(key string, node *yaml.Node) error {
		k, err := parseKey(key)
		if err != nil {
			return err
		}
		if _, isDuplicate := (*target)[k]; isDuplicate {
			return fmt.Errorf("duplicate key %q, normalized to %v", key, k)
		}
		var v V
		err = newItemDecoder(&v)(node)
		(*target)[k] = v
		return err
	})
}

// requireScalar is like [newScalarDecoder], but rejects an empty value.
func requireScalar[T any](parseValue func(string) (T, error)) func(*T) decoder {
	return func(target *T) decoder {
		return func(node *yaml.Node) error {
			if node.Kind == yaml.ScalarNode && (yamlreader.IsNull(node) || node.Value == "") {
				return errors.New("the value is missing")
			}
			return newScalarDecoder(target, parseValue)(node)
		}
	}
}
