package host

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema"
)

// A header is the front matter of a Markdown file. Hosts disagree about where an unusual one ends.
type header struct {
	opening  string // the first line, or "" if no host finds front matter
	settings string // up to the first line that starts with "---"
	// disputed is the text after settings that some host also parses as settings.
	disputed string
	// bodyOffset is the lowest offset at which some host starts the body.
	bodyOffset int
}

var getExactDelimiterPattern = schema.CompileLazily(`\n---\r?(?:\n|$)`)

func splitHeader(text string) header {
	rest, hasOpening := strings.CutPrefix(text, "---")
	trailer, rest, _ := strings.Cut(rest, "\n")
	firstDelimiter := strings.Index(rest, "---") // Claude Code accepts one in any position
	if !hasOpening || strings.TrimFunc(trailer, isSpace) != "" || firstDelimiter < 0 {
		return header{}
	}
	h := header{opening: text[:len(text)-len(rest)], settings: rest[:firstDelimiter]}
	if index := strings.Index(text[len(h.opening)-1:], "\n---"); index >= 0 {
		h.settings = rest[:index]
	}
	closingLine, _, _ := strings.Cut(rest[len(h.settings):], "\n")
	isExact := strings.TrimSuffix(closingLine, "\r") == "---" && strings.HasSuffix(h.settings, "\n") && strings.TrimFunc(h.settings, isSpace) != ""
	if isExact {
		if strings.TrimSuffix(trailer, "\r") == "" {
			h.bodyOffset = len(h.opening) + firstDelimiter + len("---")
		}
		return h
	}
	if match := getExactDelimiterPattern().FindStringIndex(rest[len(h.settings):]); match != nil {
		h.disputed = rest[len(h.settings):][:match[0]]
	} else if strings.TrimFunc(closingLine, isSpace) != "---" {
		h.disputed = rest[len(h.settings):]
	}
	return h
}

// mayDeclareArguments reports whether h may have the key that defines named placeholders, in any spelling.
func (h header) mayDeclareArguments() bool {
	return strings.Contains(h.settings, "arguments") || getEncodedTextPattern().MatchString(h.settings)
}

// getEncodedTextPattern matches the YAML syntax that can encode a letter: an escape sequence or a tag.
var getEncodedTextPattern = schema.CompileLazily(`\\[xuU\r\n]|!!|!<|%TAG`)

// An entry is a top-level key with its value, or the comments and blank lines between keys.
type entry struct {
	key   string // "" if text does not start with a simple key
	value string // the source after the colon
	text  string // whole lines
}

var getSimpleKeyPattern = schema.CompileLazily(`^(?:([\pL\pN_$][\pL\pN_$ ./-]*)|"([\w .-]+)"|'([\w .-]+)')[ \t]*:`)

func isBlankOrComment(line string) bool {
	content := strings.TrimLeft(line, whitespace)
	return content == "" || content[0] == '#'
}

// splitEntries splits settings before each unindented line that does not continue a collection.
func splitEntries(settings string) (entries []entry) {
	start, contentEnd, end := 0, 0, 0
	addEntries := func() {
		for _, text := range []string{settings[start:contentEnd], settings[contentEnd:end]} {
			if match := getSimpleKeyPattern().FindStringSubmatch(text); match != nil {
				entries = append(entries, entry{strings.TrimSpace(match[1] + match[2] + match[3]), text[len(match[0]):], text})
			} else if text != "" {
				entries = append(entries, entry{text: text})
			}
		}
		start, contentEnd = end, end
	}
	for line := range strings.Lines(settings) {
		isContinuation := strings.ContainsAny(line[:1], " \t]}") || line[0] == '-' && strings.IndexAny(line[1:], whitespace) == 0
		if !isContinuation && !isBlankOrComment(line) {
			addEntries()
		}
		if end += len(line); line[0] != '#' && strings.TrimLeft(line, whitespace) != "" {
			contentEnd = end
		}
	}
	addEntries()
	return entries
}

// parseEntry returns the value of text if it is a YAML mapping with exactly one key, and otherwise nil.
func parseEntry(text string) *yaml.Node {
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil || len(root.Content) != 1 || root.Content[0].Kind != yaml.MappingNode || len(root.Content[0].Content) != 2 {
		return nil
	}
	return root.Content[0].Content[1]
}
