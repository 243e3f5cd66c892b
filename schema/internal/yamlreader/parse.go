// Package yamlreader parses YAML into nodes and checks their kinds, for the
// manifest, the lock, front matter and imported prompts. Nodes, unlike decoded
// values, keep the spelling of 1.10 and yes, and give every error a position.
package yamlreader

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxDepth          = 32
	maxExpansionRatio = 16 // size with aliases expanded, relative to the source
)

// An Error is an error at a position in a YAML source.
type Error struct {
	Line, Column int
	Err          error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// ParseDocuments returns up to maxCount document nodes, and ignores the rest of source.
func ParseDocuments(source string, maxCount int) (documents []*yaml.Node, syntaxErr *Error) {
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for range maxCount {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, newSyntaxError(err)
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func newSyntaxError(err error) *Error {
	loadErr, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{1, 1, err}
	}
	line := max(loadErr.Mark.Line, 1)
	// An unclosed bracket or quote is reported on the line that opens it.
	if loadErr.ContextMark.Line > 0 && !strings.Contains(loadErr.ContextMsg, "block") {
		line = loadErr.ContextMark.Line
	}
	return &Error{line, 1, errors.New(loadErr.Message)}
}

// ParseExpanded returns the root of the first document with its aliases
// expanded, or nil if source is empty or invalid.
func (r Reader) ParseExpanded(source, subject string) *yaml.Node {
	if source == "" {
		return nil
	}
	documents, err := ParseDocuments(source, 1)
	if err != nil {
		r.ReportError(&Error{err.Line, err.Column, fmt.Errorf("%s is not valid YAML: %w", subject, err.Err)})
	}
	if len(documents) == 0 {
		return nil
	}
	if !expandAliases(documents[0], 0, new(maxExpansionRatio*len(source))) {
		r.ReportErrorf(documents[0].Content[0], "%s is nested too deeply, or its aliases make it too large", subject)
		return nil
	}
	return documents[0].Content[0]
}

// expandAliases returns false if the tree exceeds maxDepth or remainingBytes.
func expandAliases(node *yaml.Node, depth int, remainingBytes *int) bool {
	if *remainingBytes -= 1 + len(node.Value); *remainingBytes < 0 || depth > maxDepth {
		return false
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if !expandAliases(node.Content[i], depth+1, remainingBytes) {
			return false
		}
	}
	return true
}

// CountAliasedBytes returns the total length of the scalars that aliases below node repeat.
func CountAliasedBytes(node *yaml.Node) (size int64) {
	if node.Kind == yaml.AliasNode {
		return int64(len(node.Alias.Value))
	}
	for _, child := range node.Content {
		size += CountAliasedBytes(child)
	}
	return size
}
