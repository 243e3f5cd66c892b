package prompt

import (
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/promptspm/prompts/schema"
)

const (
	maxNestingDepth = 200
	bracesHint      = `; for literal braces write {{"{{"}}, or set template: false`
)

var (
	// The pattern captures a tag's keyword and closing braces. An unclosed construct matches
	// to the end of the text, which keeps the search linear.
	getTagPattern = schema.CompileLazily(`(?s)\{\{(?:-\s)?\s*(else\s+if\b|[\pL\p{Nd}_]*)` +
		`(?:"(?:\\.|[^"\n])*"?|'(?:\\.|[^'\n])*'?|\x60[^\x60]*\x60?|/\*.*?(?:\*/|\z)|.)*?(\}\}|\z)`)
	getParseErrorPattern = schema.CompileLazily(`(?s)^template: :(\d+): (.*?)(?: started at :\d+)?$`)
)

// A tag is the text from {{ to }}.
type tag struct {
	offset        int
	text, keyword string
	isClosed      bool
}

func findTags(text string) (tags []tag) {
	for _, match := range getTagPattern().FindAllStringSubmatchIndex(text, -1) {
		tags = append(tags, tag{match[0], text[match[0]:match[1]], text[match[2]:match[3]], match[4] < match[5]})
	}
	return tags
}

// parseTemplate returns the parse tree of c.source, or nil on a syntax error.
func (c *compiler) parseTemplate() *parse.ListNode {
	tags := findTags(c.source.text)
	if c.checkBlocks(tags); len(c.Diagnostics) > 0 {
		return nil
	}
	tree, err := parseTree(c.source.text)
	if err != nil {
		offset, message := locateParseError(tags, err)
		c.reportErrorf(offset, "%s%s", message, bracesHint)
		return nil
	}
	return tree.Root
}

func parseTree(text string) (*parse.Tree, error) {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck | parse.ParseComments
	return tree.Parse(text, "", "", map[string]*parse.Tree{})
}

// checkBlocks runs before the parser, which has no recursion limit and reports a missing
// {{end}} on the last line.
func (c *compiler) checkBlocks(tags []tag) {
	type block struct {
		tag
		outerDepth int
	}
	var openBlocks []block
	depth := 0
	for _, t := range tags {
		switch t.keyword {
		case "with", "define", "block", "template", "break", "continue":
			c.reportErrorf(t.offset, "%q is not supported; the blocks are if and range, and include inserts a partial", t.keyword)
			return
		case "if", "range":
			openBlocks = append(openBlocks, block{t, depth})
			depth++
		case "end":
			if len(openBlocks) == 0 {
				c.reportErrorf(t.offset, "this {{end}} has no matching {{if}} or {{range}}")
				return
			}
			openBlocks, depth = openBlocks[:len(openBlocks)-1], openBlocks[len(openBlocks)-1].outerDepth
		default:
			if strings.HasPrefix(t.keyword, "else") && len(strings.Fields(t.keyword)) > 1 {
				depth++ // to the parser, "else if" is an if inside an else
			}
		}
		switch {
		case !t.isClosed:
			c.reportErrorf(t.offset, "this {{ has no }}%s", bracesHint)
			return
		case depth > maxNestingDepth:
			c.reportErrorf(t.offset, "blocks nest more than %d deep, the limit", maxNestingDepth)
			return
		}
	}
	for _, openBlock := range openBlocks {
		c.reportErrorf(openBlock.offset, "this {{%s}} has no {{end}}", openBlock.keyword)
	}
}

// locateParseError finds the tag that caused err. The parser reports only a line number,
// so it is run again with one tag per line.
func locateParseError(tags []tag, err error) (offset int, message string) {
	var tagLines strings.Builder
	var offsets []int // of the tag on each line
	for _, t := range tags {
		tagLines.WriteString(t.text + "\n")
		for range strings.Lines(t.text) {
			offsets = append(offsets, t.offset)
		}
	}
	if _, reparseErr := parseTree(tagLines.String()); reparseErr != nil {
		if match := getParseErrorPattern().FindStringSubmatch(reparseErr.Error()); match != nil {
			line, _ := strconv.Atoi(match[1])
			return offsets[min(line, len(offsets))-1], match[2]
		}
	}
	return 0, err.Error()
}
