package schema

import "strings"

// SplitFrontMatter finds the header between two --- lines at the start of decoded
// text. Blank lines may precede the first delimiter. header starts with a newline
// for each line above it, so that a parser reports the line numbers of text.
//
// bodyOffset is 0 if text has no complete header. unclosedLine is then the number
// of the opening delimiter's line, or 0 if there is none.
func SplitFrontMatter(text string) (header string, bodyOffset, unclosedLine int) {
	var lineNumber, offset, openingLine, headerOffset int
	for line := range strings.Lines(text) {
		lineNumber++
		offset += len(line)
		switch content := strings.TrimRight(line, " \t\n"); {
		case content == "---" && openingLine > 0:
			return strings.Repeat("\n", openingLine) + text[headerOffset:offset-len(line)], offset, 0
		case content == "---":
			openingLine, headerOffset = lineNumber, offset
		case content != "" && openingLine == 0:
			return "", 0, 0
		}
	}
	return "", 0, openingLine
}
