package schema

import (
	"fmt"
	"strings"
)

// A Name is a package's name, "scope/name", in lower case.
type Name string

const maxNamePartLength = 100

// ParseName validates a name and converts it to lowercase.
func ParseName(text string) (Name, error) {
	scope, base, _ := strings.Cut(strings.ToLower(text), "/")
	if !isValidNamePart(scope) || !isValidNamePart(base) {
		return "", Errorf("%q is not a package name", text).
			WithHint("a name is scope/name, each part letters, digits and hyphens, such as acme/incident")
	}
	return Name(scope + "/" + base), nil
}

// NormalizeName is like [ParseName], but replaces dots and underscores, which the name of
// an unsigned repository may contain, with hyphens.
func NormalizeName(text string) (Name, error) {
	scope, base, _ := strings.Cut(strings.NewReplacer(".", "-", "_", "-").Replace(text), "/")
	if name, err := ParseName(scope + "/" + strings.TrimLeft(base, "-")); err == nil && !strings.Contains(text, "/-") {
		return name, nil
	}
	return ParseName(text)
}

// ParseScope validates a scope and converts it to lowercase.
func ParseScope(text string) (string, error) {
	scope := strings.ToLower(text)
	if !isValidNamePart(scope) {
		return "", fmt.Errorf("%q is not a scope: use letters, digits and hyphens", text)
	}
	return scope, nil
}

// ParseKey validates and normalizes a key of the registries or signers table: a scope or a full name.
func ParseKey(text string) (string, error) {
	if !strings.Contains(text, "/") {
		return ParseScope(text)
	}
	name, err := NormalizeName(text)
	return string(name), err
}

// isValidNamePart rejects a leading hyphen, which a command line would parse as a flag.
func isValidNamePart(text string) bool {
	return text != "" && len(text) <= maxNamePartLength && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-'
	})
}

// Scope returns the part before the slash.
func (n Name) Scope() string {
	scope, _, _ := strings.Cut(string(n), "/")
	return scope
}

// Base returns the part after the slash.
func (n Name) Base() string {
	_, base, _ := strings.Cut(string(n), "/")
	return base
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(text []byte) (err error) {
	*n, err = ParseName(string(text))
	return err
}

// A Table maps scopes and full names to a registry or a signer.
type Table[V ~string] map[string]V

// FindEntry returns the entry for the full name, else that for its scope.
func (t Table[V]) FindEntry(name Name) (key string, value V) {
	for _, key := range []string{string(name), name.Scope()} {
		if value, ok := t[key]; ok {
			return key, value
		}
	}
	return "", ""
}

// ExpandURL substitutes {scope} and {name} in a registry URL.
func (n Name) ExpandURL(url string) string {
	return strings.ReplaceAll(strings.ReplaceAll(url, "{scope}", n.Scope()), "{name}", n.Base())
}
