package prompt

import (
	"strings"
)

// A document is a native prompt file with its front matter parsed.
type document struct {
	file       string
	text       string // the whole file
	bodyOffset int

	title, description string
	resultDescription  inlineTemplate
	arguments          []Argument
	argumentPositions  map[string]Position
	data               map[string]typedValue
	isTemplate         bool
}

// A templateSource is the text of a template, with a mapping from offsets to file positions.
type templateSource struct {
	file        string
	text        string
	getPosition func(offset int) Position
}

func (d *document) getBodySource() templateSource {
	return templateSource{d.file, d.text[d.bodyOffset:], func(offset int) Position { return computePosition(d.text, d.bodyOffset+offset) }}
}

// An inlineTemplate is a template in a YAML scalar of doc's front matter.
type inlineTemplate struct {
	doc   *document
	text  string
	start Position
}

// getSource maps offsets by counting tags, because YAML quoting and folding shift the text between them.
func (s inlineTemplate) getSource() templateSource {
	return templateSource{s.doc.file, s.text, func(offset int) Position {
		before := s.text[:min(offset+len("{{"), len(s.text))]
		header := s.doc.text[:s.doc.bodyOffset]
		lines := strings.SplitAfterN(header, "\n", s.start.Line)
		rest, found := lines[len(lines)-1], false
		for range strings.Count(before, "{{") {
			_, rest, found = strings.Cut(rest, "{{")
		}
		if !found { // the braces were written as escapes
			return s.start
		}
		return computePosition(header, len(header)-len(rest)-len("{{")+offset-strings.LastIndex(before, "{{"))
	}}
}
