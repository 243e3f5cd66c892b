package git

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/promptspm/prompts/schema"
)

// A Hash is the id of a git object.
type Hash = plumbing.Hash

// A Ref is a full ref name and the object that it points to.
type Ref struct {
	Name string
	Hash Hash
	// Peeled is the target of an annotated tag if the server reports it, or else zero.
	Peeled Hash
}

var errSHA256 = schema.Errorf("SHA-256 repositories are not supported yet").
	WithHint("use a repository created with `git init --object-format=sha1`")

// ParseHash reads an object id of 40 hexadecimal digits.
func ParseHash(s string) (Hash, error) {
	id, err := hex.DecodeString(s)
	switch {
	case err == nil && len(id) == len(Hash{}):
		return Hash(id), nil
	case err == nil && len(id) == 32:
		return Hash{}, errSHA256
	}
	return Hash{}, fmt.Errorf("%.64q is not a git object id", s)
}

func checkRefName(name string) error {
	if !strings.HasPrefix(name, "refs/") || plumbing.ReferenceName(name).Validate() != nil {
		return fmt.Errorf("%q is not a valid ref name", name)
	}
	return nil
}

// A prefixSet is sorted, and none of its members is a prefix of another.
type prefixSet []string

var allRefs = prefixSet{""}

func newPrefixSet(prefixes []string) prefixSet {
	if len(prefixes) == 0 {
		return allRefs
	}
	var set prefixSet
	for _, p := range slices.Sorted(slices.Values(prefixes)) {
		if len(set) == 0 || !strings.HasPrefix(p, set[len(set)-1]) {
			set = append(set, p)
		}
	}
	return set
}

func collectRefNames(refs []Ref) prefixSet {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name
	}
	return newPrefixSet(names)
}

func (s prefixSet) matchesName(name string) bool {
	i, found := slices.BinarySearch(s, name)
	return found || i > 0 && strings.HasPrefix(name, s[i-1])
}

// includesRef is matchesName, but excludes advertised entries that are not refs, such as ".have".
func (s prefixSet) includesRef(name string) bool {
	return (name == "HEAD" || strings.HasPrefix(name, "refs/")) && s.matchesName(name)
}

// shortenPrefixes returns a set of at most maxCount prefixes that matches every name that s matches.
func (s prefixSet) shortenPrefixes(maxCount int) prefixSet {
	for len(s) > maxCount {
		maxLength := len(slices.MaxFunc(s, func(a, b string) int { return len(a) - len(b) }))
		truncated := make([]string, len(s))
		for i, p := range s {
			truncated[i] = p[:min(len(p), maxLength-1)]
		}
		s = newPrefixSet(truncated)
	}
	return s
}

// A refCollector parses ref lines, and keeps the refs that match prefixes.
type refCollector struct {
	prefixes prefixSet
	refs     []Ref
}

// addLine parses "id name", with the attributes of protocol v2 or the "^{}" suffix of ls-remote.
func (c *refCollector) addLine(line string) error {
	hexID, rest, _ := strings.Cut(line, " ")
	name, attributes, _ := strings.Cut(rest, " ")
	id, err := ParseHash(hexID)
	if err != nil {
		return err
	}
	if name == "" {
		return fmt.Errorf("object %s is listed without a ref name", id)
	}
	if tag, ok := strings.CutSuffix(name, "^{}"); ok {
		if last := len(c.refs) - 1; last >= 0 && c.refs[last].Name == tag {
			c.refs[last].Peeled = id
		}
		return nil
	}
	if !c.prefixes.includesRef(name) {
		return nil
	}
	if len(c.refs) == maxListedRefs {
		return fmt.Errorf("the listing is %w: over %d refs", ErrTooLarge, maxListedRefs)
	}
	ref := Ref{Name: strings.Clone(name), Hash: id} // avoids retaining line
	for attribute := range strings.FieldsSeq(attributes) {
		if peeled, ok := strings.CutPrefix(attribute, "peeled:"); ok {
			if ref.Peeled, err = ParseHash(peeled); err != nil {
				return err
			}
		}
	}
	c.refs = append(c.refs, ref)
	return nil
}

// checkRefsAbsent returns an error for the first of refs whose name is in existing.
func checkRefsAbsent(refs, existing []Ref) error {
	for _, ref := range refs {
		if slices.ContainsFunc(existing, func(other Ref) bool { return other.Name == ref.Name }) {
			return newRefExistsError(ref)
		}
	}
	return nil
}

func newRefExistsError(ref Ref) error { return fmt.Errorf("%s %w", ref.Name, ErrRefExists) }
