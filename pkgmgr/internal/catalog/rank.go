package catalog

import (
	"maps"
	"slices"
	"strings"
)

// matchTerms scores each term by the highest-weighted field that contains it.
func (e searchEntry) matchTerms(terms []string) (SearchHit, bool) {
	hit, prompts := e.Hit, map[string]bool{}
	for _, term := range terms {
		best := max(
			16*scoreMatch(e.Hit.Name.Base(), term), 8*scoreMatch(string(e.Hit.Name), term),
			6*scoreMatch(strings.Join(e.Hit.Keywords, " "), term), 3*scoreMatch(e.Hit.Description, term),
		)
		for i, name := range e.Names {
			if score := max(4*scoreMatch(strings.TrimPrefix(name, e.Hit.Name.Base()+"_"), term), scoreMatch(e.Descriptions[i], term)); score > 0 {
				best, prompts[name] = max(best, score), true
			}
		}
		if best == 0 {
			return hit, false
		}
		hit.score += best
	}
	hit.Prompts = slices.Sorted(maps.Keys(prompts))
	return hit, true
}

// scoreMatch returns 4 if text equals term, 3 if it contains it as a word, 2 as the
// prefix of a word, 1 anywhere, and otherwise 0. A plural matches its singular.
func scoreMatch(text, term string) (best int) {
	if text = strings.ToLower(text); text == term {
		return 4
	}
	if len(term) > 3 {
		term = strings.TrimSuffix(term, "s")
	}
	isBoundary := func(i int) bool { return i < 0 || i >= len(text) || text[i] < 'a' || text[i] > 'z' }
	for offset := 0; ; offset++ {
		i := strings.Index(text[offset:], term)
		if i < 0 {
			return best
		}
		offset += i
		end := offset + len(term)
		switch {
		case isBoundary(offset-1) && (isBoundary(end) || text[end] == 's' && isBoundary(end+1)):
			return 3
		case isBoundary(offset - 1):
			best = 2
		case len(term) > 3:
			best = max(best, 1)
		}
	}
}
