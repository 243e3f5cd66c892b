package site

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// maxDisplayBytes limits the size of a file shown on a page. No prompt is larger.
const maxDisplayBytes = 1 << 20

// A sourceView is a file's text, split into spans for highlighting.
type sourceView struct {
	Path           string
	FrontMatter    string
	Spans          []span
	OmissionReason string // set if the text is not shown
}

// A span is a substring, optionally highlighted.
type span struct {
	Text          string
	IsHighlighted bool
}

func formatAnchor(file string) string {
	return "file-" + strings.ReplaceAll(url.PathEscape(file), "%2F", "/")
}

func newSourceView(path string, data []byte) sourceView {
	s := sourceView{Path: path}
	text, err := schema.DecodeText(data)
	if err != nil {
		s.OmissionReason = fmt.Sprintf("Binary content, %s.", schema.FormatCount(len(data), "byte"))
		return s
	} else if len(text) > maxDisplayBytes {
		s.OmissionReason = fmt.Sprintf("Too large to show: %d bytes.", len(data))
		return s
	}
	_, bodyOffset, _ := schema.SplitFrontMatter(string(text))
	s.FrontMatter = string(text[:bodyOffset])
	for body := string(text[bodyOffset:]); ; {
		before, rest, _ := strings.Cut(body, "{{")
		tag, after, ok := strings.Cut(rest, "}}")
		if !ok {
			s.Spans = append(s.Spans, span{Text: body})
			return s
		}
		s.Spans, body = append(s.Spans, span{Text: before}, span{"{{" + tag + "}}", true}), after
	}
}
