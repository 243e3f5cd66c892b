package host

import (
	"slices"
	"strings"
	"unicode"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A word is a run of characters other than white space, or a quoted string, in a user's input.
type word struct {
	source   string // as typed, with the white space before it
	key      string // the text before "=", if it has the syntax of a name
	value    string // the text after key and "=", without enclosing quotes
	isQuoted bool
}

var (
	getWordPattern = schema.CompileLazily(`\s*(?:(?:[\pL\pN_]+=)?"[^"]*"\S*|\S+)`)
	getKeyPattern  = schema.CompileLazily(`^[\pL\pN_]+=`)
)

func parseWord(source string) word {
	text := strings.TrimSpace(source)
	prefix := getKeyPattern().FindString(text)
	w := word{source: source, key: strings.TrimSuffix(prefix, "="), value: text[len(prefix):]}
	if w.isQuoted = len(w.value) > 1 && w.value[0] == '"' && strings.IndexByte(w.value[1:], '"') == len(w.value)-2; w.isQuoted {
		w.value = w.value[1 : len(w.value)-1]
	}
	return w
}

func splitWords(line string) (words []word) {
	for _, source := range getWordPattern().FindAllString(line, -1) {
		words = append(words, parseWord(source))
	}
	return words
}

// newUnquotedWord returns the word from which a host has already removed the quotes.
func newUnquotedWord(text string) word {
	prefix := getKeyPattern().FindString(text)
	return word{" " + text, strings.TrimSuffix(prefix, "="), text[len(prefix):], strings.ContainsFunc(text, unicode.IsSpace)}
}

// joinWords returns words as they were typed, except that a single one loses its quotes.
func joinWords(words []word) string {
	if len(words) == 1 && words[0].key == "" {
		return words[0].value
	}
	var text strings.Builder
	for _, w := range words {
		text.WriteString(w.source)
	}
	return strings.TrimSpace(text.String())
}

// takesOneWord reports whether no valid value of a contains a space.
func takesOneWord(a prompt.Argument) bool {
	choices := a.ListChoices()
	return a.Type == prompt.Number ||
		a.Type != prompt.List && choices != nil && !slices.ContainsFunc(choices, func(choice string) bool { return strings.Contains(choice, " ") })
}

// assignWords adds to values the arguments in words. A key=value extends to the next one, unless it is
// quoted or takes one word. Each positional argument receives one other word, and the last the remainder.
func assignWords(p *prompt.Summary, words []word, values map[string]string) (map[string]string, error) {
	unassigned := slices.DeleteFunc(slices.Clone(p.Arguments), func(a prompt.Argument) bool { return values[a.Name] != "" })
	// The text of a prompt's only argument may contain its name.
	isAssignment := func(w word) bool {
		return w.key != "" && len(p.Arguments) > 1 && findArgumentIndex(unassigned, w.key) >= 0
	}
	var positionalWords []word
	for len(words) > 0 {
		first, length := words[0], 1
		if !isAssignment(first) {
			positionalWords, words = append(positionalWords, first), words[1:]
			continue
		}
		index := findArgumentIndex(unassigned, first.key)
		isComplete := first.isQuoted || takesOneWord(unassigned[index])
		unassigned = slices.Delete(unassigned, index, index+1)
		for !isComplete && length < len(words) && !isAssignment(words[length]) {
			length++
		}
		values[first.key] = joinWords(append([]word{{source: first.value, value: first.value}}, words[1:length]...))
		words = words[length:]
	}

	positional := selectPositionalArguments(p, unassigned)
	if len(positional) == 0 && len(positionalWords) > 0 {
		return nil, prompt.ArgumentErrorf(lineArgument, "unexpected positional text %.80q: every argument is assigned by name", joinWords(positionalWords))
	}
	for i, a := range positional[:min(len(positional), len(positionalWords))] {
		end := i + 1
		if end == len(positional) {
			end = len(positionalWords)
		}
		values[a.Name] = joinWords(positionalWords[i:end])
	}
	return values, nil
}
