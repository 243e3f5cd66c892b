package format

import (
	"strings"

	"github.com/promptspm/prompts/schema/prompt"
)

// A codeBlock is a fenced code block in Markdown.
type codeBlock struct {
	prompt.Span
	language string
}

// A codeBlockScanner finds the code blocks of text incrementally.
type codeBlockScanner struct {
	text    string
	current codeBlock

	inlineOffset    int // the end of the text that isInInlineCode has scanned
	delimiterLength int // of the backticks that opened the inline code at inlineOffset, or 0
}

// isInInlineCode reports whether offset follows unclosed backticks on its line. offset must not decrease between calls.
func (s *codeBlockScanner) isInInlineCode(offset int) bool {
	rest := s.text[s.inlineOffset:offset]
	if i := strings.LastIndexByte(rest, '\n'); i >= 0 {
		rest, s.delimiterLength = rest[i:], 0
	}
	for i := strings.IndexByte(rest, '`'); i >= 0; i = strings.IndexByte(rest, '`') {
		following := strings.TrimLeft(rest[i:], "`")
		if length := len(rest) - i - len(following); s.delimiterLength == 0 {
			s.delimiterLength = length
		} else if s.delimiterLength == length {
			s.delimiterLength = 0
		}
		rest = following
	}
	s.inlineOffset = offset
	return s.delimiterLength > 0
}

// findBlock returns the block that contains offset, or nil. offset must not decrease between calls.
func (s *codeBlockScanner) findBlock(offset int) *codeBlock {
	for s.current.End <= offset {
		s.current = findNextBlock(s.text, s.current.End)
	}
	if s.current.Start <= offset {
		return new(s.current)
	}
	return nil
}

// findNextBlock returns an empty block at the end of text if none follows offset.
func findNextBlock(text string, offset int) codeBlock {
	block, fence := codeBlock{Start: len(text), End: len(text)}, ""
	for line := range strings.Lines(text[offset:]) {
		offset += len(line)
		line = strings.TrimSpace(line)
		switch infoString := strings.TrimLeft(line, "`~"); {
		case fence == "" && len(line)-len(infoString) >= 3 && !strings.Contains(infoString, "`"):
			fence, block.Start, block.language = strings.TrimSuffix(line, infoString), offset, strings.TrimSpace(infoString)
		case fence != "" && infoString == "" && strings.HasPrefix(line, fence):
			block.End = offset
			return block
		}
	}
	return block
}
