package schema

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// FormatSuggestion returns ` (did you mean "x"?)` for the candidate that word is
// most likely a misspelling of, or "" if none is close.
func FormatSuggestion(word string, candidates []string) string {
	bestMatch, maxDistance := "", min(len(word)/3, 3)+2
	getLengthDifference := func(candidate string) int { return max(len(word)-len(candidate), len(candidate)-len(word)) }
	for _, candidate := range candidates {
		if getLengthDifference(candidate) > maxDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < maxDistance || distance == maxDistance && bestMatch != "" && cmp.Or(getLengthDifference(candidate)-getLengthDifference(bestMatch), strings.Compare(candidate, bestMatch)) < 0 {
			bestMatch, maxDistance = candidate, distance
		}
	}
	if bestMatch == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", bestMatch)
}
