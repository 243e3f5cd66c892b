package terminal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapeControlCharacters replaces each control character that is not in
// preserved with \uXXXX. That is JSON's syntax, so JSON text keeps its value.
func escapeControlCharacters(text, preserved string) string {
	needsEscape := func(r rune) bool { return isControlCharacter(r) && !strings.ContainsRune(preserved, r) }
	var escaped strings.Builder
	for {
		i := strings.IndexFunc(text, needsEscape)
		if i < 0 {
			return escaped.String() + text
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		fmt.Fprintf(&escaped, `%s\u%04x`, text[:i], r)
		text = text[i+size:]
	}
}

// isControlCharacter excludes newline and tab, and includes the bidirectional overrides and isolates.
func isControlCharacter(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= 0x202A && r <= 0x202E || r >= 0x2066 && r <= 0x2069
}

// FindControlCharacters returns the distinct control characters in texts.
func FindControlCharacters(texts ...string) (characters string) {
	for _, text := range texts {
		for _, r := range text {
			if isControlCharacter(r) && !strings.ContainsRune(characters, r) {
				characters += string(r)
			}
		}
	}
	return characters
}
