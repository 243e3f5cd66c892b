// Package shellquote quotes command-line arguments for a POSIX shell.
package shellquote

import (
	"strings"
	"unicode"
)

// Quote returns text that a POSIX shell parses as the single argument word. A
// non-empty word of Unicode letters, digits and "-_./:=@+," is returned unchanged.
func Quote(word string) string {
	if word != "" && !strings.ContainsFunc(word, requiresQuoting) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func requiresQuoting(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@+,", r)
}
