package graph

import (
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const maxServedNameLength = 64

// FormatServedName uses only the characters and the length that every host accepts.
func FormatServedName(prefix, name string) string {
	if prefix != "" {
		name = prefix + "/" + name
	}
	served := strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '_'
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9', r == '_':
			return r
		}
		return '-'
	}, strings.ToLower(name))
	// The hash distinguishes names that differ only in truncated or non-ASCII characters.
	if len(served) > maxServedNameLength || len(served) != len(name) {
		return appendHash(served, name)
	}
	return served
}

func appendHash(served, name string) string {
	suffix := "-" + schema.ComputeDigest([]byte(name)).Hex()[:6]
	return served[:min(len(served), maxServedNameLength-len(suffix))] + suffix
}

// ListServedNames returns a distinct name for each of a package's prompts. If several
// normalize to one name, each that normalization changed gets a hash suffix.
func ListServedNames(prefix string, prompts []*prompt.Summary) []string {
	names, useCounts := make([]string, len(prompts)), make(map[string]int, len(prompts))
	for i, p := range prompts {
		names[i] = FormatServedName(prefix, p.Name)
		useCounts[names[i]]++
	}
	for i, p := range prompts {
		if useCounts[names[i]] > 1 && !strings.HasSuffix(names[i], p.Name) {
			names[i] = appendHash(names[i], p.Name)
		}
	}
	return names
}
