package host

import (
	"strings"
	"unicode/utf8"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

// A scanner finds the directives in one text. It caches positions, so that a scan takes linear time.
type scanner struct {
	*resolver
	text              string
	hasAllowedCommand bool

	wordStart, wordEnd int         // of the last result of getWordAfter
	closingBraces      map[int]int // by the index of the opening brace
	packageReferences  map[prompt.Span]bool
}

// findDirectives returns the occurrences in text, grouped by directive.
func (r *resolver) findDirectives(text string, directives []directive) (occurrences []occurrence) {
	s := scanner{resolver: r, text: text, hasAllowedCommand: r.AllowShell && strings.Contains(text, "!`")}
	for _, d := range directives {
		for index := 0; ; index++ {
			distance := strings.Index(text[index:], d.trigger)
			if distance < 0 {
				break
			}
			index += distance
			if found := d.match(&s, index); found.kind != "" {
				occurrences = append(occurrences, found)
			}
		}
	}
	return occurrences
}

// getWordAfter returns the text from index to the next whitespace.
func (s *scanner) getWordAfter(index int) string {
	if index < s.wordStart || index >= s.wordEnd {
		s.wordStart, s.wordEnd = index, index+indexOrLength(s.text[index:], isSpace)
	}
	return s.text[index:s.wordEnd]
}

// getWordBefore returns the text before index, back to whitespace or the previous trigger.
func (s *scanner) getWordBefore(index int) string {
	start := strings.LastIndexFunc(s.text[:index], func(r rune) bool { return r == '!' || r == '@' || isSpace(r) })
	if start < 0 {
		return s.text[:index]
	}
	_, size := utf8.DecodeRuneInString(s.text[start:])
	return s.text[start+size : index]
}

// followsClaudeBoundary reports whether index follows whitespace or one of punctuation. Claude Code
// ends a header at "---" in any position, so a body may start after that too.
func (s *scanner) followsClaudeBoundary(index int, punctuation string) bool {
	previous, _ := utf8.DecodeLastRuneInString(s.text[:index])
	return index == 0 || isSpace(previous) || strings.ContainsRune(punctuation, previous) || strings.HasSuffix(s.text[:index], "---") || s.followsPlaceholder(index)
}

// findClosingBrace returns the index of the brace that closes the one at index, or the length of the text.
func (s *scanner) findClosingBrace(index int) int {
	if s.closingBraces == nil {
		s.closingBraces = map[int]int{}
		var stack []int
		for i := range len(s.text) {
			if s.text[i] == '{' {
				stack = append(stack, i)
			} else if last := len(stack) - 1; s.text[i] == '}' && last >= 0 {
				s.closingBraces[stack[last]], stack = i, stack[:last]
			}
		}
	}
	if closing, ok := s.closingBraces[index]; ok {
		return closing
	}
	return len(s.text)
}

// isPackageReference reports whether linkPath, which starts at index, is how the source file names another file of its package.
func (s *scanner) isPackageReference(index int, linkPath string) bool {
	if s.packageReferences == nil {
		s.packageReferences = map[prompt.Span]bool{}
		source, isRewritten := s.packageFiles[s.sourceFile], map[string]bool{}
		for _, reference := range format.FindReferences(s.sourceFile, source, "") {
			_, isRewritten[string(source[reference.Start:reference.End])] = s.packageFiles[reference.Target]
		}
		for _, reference := range format.FindReferences(s.sourceFile, []byte(s.text), "") {
			s.packageReferences[reference.Span] = !reference.IsRooted && isRewritten[s.text[reference.Start:reference.End]]
		}
	}
	return s.packageReferences[prompt.Span{Start: index, End: index + len(linkPath)}]
}

// matchUnclosed matches a directive that the text does not close, if a value could close it.
// Only the last occurrence of a directive can be unclosed.
func (s *scanner) matchUnclosed(kind directiveKind, start, offset int) occurrence {
	if !s.isOpenEnded && s.findPlaceholder(s.text[offset:]) < 0 {
		return occurrence{}
	}
	return occurrence{kind, start, offset, len(s.text) + 1}
}

// placeholderPattern matches a sentinel, or text that a host replaces with a value, which may be empty. It
// includes the word characters that follow, because opencode reduces $$1ARGUMENTS to $ARGUMENTS.
const placeholderPattern = `(?:\x00\d+;|\$(?:\d|ARGUMENTS|\{(?:CLAUDE_|user_config\.)[\w.]*\}))[\w$\[\]]*`

var (
	getPlaceholderPattern         = schema.CompileLazily(placeholderPattern)
	getTrailingPlaceholderPattern = schema.CompileLazily(placeholderPattern + "$")
)

// findPlaceholder returns the index of the first placeholder in word, or -1.
func (r *resolver) findPlaceholder(word string) int {
	index := strings.IndexAny(word, "$\x00")
	if index < 0 || !r.hasNamedArguments && !getPlaceholderPattern().MatchString(word[index:]) {
		return -1
	}
	return index
}

func (s *scanner) startsWithPlaceholder(word string) bool { return s.findPlaceholder(word) == 0 }

func (s *scanner) followsPlaceholder(index int) bool {
	word := s.getWordBefore(index)
	return s.findPlaceholder(word) >= 0 && (s.hasNamedArguments || getTrailingPlaceholderPattern().MatchString(word))
}
