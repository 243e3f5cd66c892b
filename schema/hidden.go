package schema

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/bidi"
)

// The flag emoji of England, Scotland and Wales are the only valid use of tag characters.
var flagEmojiRemover = strings.NewReplacer(encodeFlagEmoji("gbeng"), "", encodeFlagEmoji("gbsct"), "", encodeFlagEmoji("gbwls"), "")

const (
	firstTagRune, lastTagRune = 0xE0000, 0xE007F
	bidiOverrides             = "\u202D\u202E"
	bidiEmbeddings            = "\u202A\u202B\u2066\u2067\u2068"
)

func encodeFlagEmoji(region string) string {
	return "🏴" + strings.Map(func(r rune) rune { return firstTagRune + r }, region) + string(rune(lastTagRune))
}

// CheckHiddenCharacters rejects control characters that make the displayed text differ
// from what a model receives.
func CheckHiddenCharacters(text string) error {
	if !mayHaveHiddenCharacters([]byte(text)) {
		return nil
	}
	for line := range strings.Lines(flagEmojiRemover.Replace(text)) {
		// Right-to-left text needs embeddings and isolates to contain left-to-right text.
		allowsEmbedding := strings.ContainsFunc(line, isRightToLeft)
		for _, r := range line {
			var description string
			switch {
			case r == 0:
				description = "a null character"
			case r >= firstTagRune && r <= lastTagRune:
				description = "a hidden tag character"
			case strings.ContainsRune(bidiOverrides, r):
				description = "a bidi override"
			case !allowsEmbedding && strings.ContainsRune(bidiEmbeddings, r):
				description = "a bidi control in a line with no right-to-left text"
			default:
				continue
			}
			return Refusef("it has %s, %U", description, r).WithHint("the author must remove it: it makes the displayed text differ from what a model receives")
		}
	}
	return nil
}

func isRightToLeft(r rune) bool {
	const rightToLeftMark = 0x200F
	p, _ := bidi.LookupRune(r)
	return r != rightToLeftMark && (p.Class() == bidi.R || p.Class() == bidi.AL)
}

// mayHaveHiddenCharacters is a fast prefilter with no false negatives.
func mayHaveHiddenCharacters(text []byte) bool {
	const tagRunePrefix = "\xF3\xA0"
	return bytes.Contains(text, []byte(tagRunePrefix)) || bytes.IndexByte(text, 0) >= 0 || strings.ContainsFunc(bidiOverrides+bidiEmbeddings, func(r rune) bool { return bytes.ContainsRune(text, r) })
}

var textExtensions = []string{".md", ".mdx", ".markdown", ".txt", ".rst", ".yaml", ".yml", ".json", ".toml", ".html", ".xml", ".csv", ".sh", ".py", ".js", ".ts"}

// CheckHiddenCharacters applies [CheckHiddenCharacters] to each text file. The error
// includes path and line.
func (f Files) CheckHiddenCharacters() error {
	for _, path := range f.ListPaths() {
		text, err := DecodeText(f[path])
		if err != nil && slices.Contains(textExtensions, strings.ToLower(filepath.Ext(path))) {
			text, _ = decodeLeniently(f[path]) // an invalid byte must not exempt the file from the check
			text = bytes.ReplaceAll(text, []byte{0}, nil)
		}
		if !mayHaveHiddenCharacters(text) {
			continue
		}
		for i, line := range strings.Split(string(text), "\n") {
			if err := CheckHiddenCharacters(line); err != nil {
				return fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
		}
	}
	return nil
}
