package schema

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A Dependency specifies the acceptable versions and the source of a package.
type Dependency struct {
	Range    Range
	Path     string     // a local directory that contains the package
	Serve    bool       // serve it wherever the dependent package is served
	Shell    bool       // allow hosts to run its shell directives
	Unsigned *Selection // set if the source is an unsigned repository
}

// A Selection specifies the files to install from an unsigned repository.
type Selection struct {
	Ref          string // a branch, tag or commit; "" for a range of its version tags
	Path         string // a directory or a file; "" for the repository root
	Format       Format
	Only, Except []string
}

// HasSameFiles reports whether s and other select the same files of a commit.
func (s *Selection) HasSameFiles(other *Selection) bool {
	return s != nil && other != nil && s.Path == other.Path && s.Format == other.Format &&
		slices.Equal(s.Only, other.Only) && slices.Equal(s.Except, other.Except)
}

func (s *Selection) buildDecoders(isUnsigned *bool) fieldDecoders {
	return fieldDecoders{
		"unsigned": newBoolDecoder(isUnsigned),
		"ref":      newStringDecoder(&s.Ref),
		"path":     newStringDecoder(&s.Path),
		"format":   newScalarDecoder(&s.Format, ParseFormat),
		"only":     newListDecoder(&s.Only, requireScalar(ParsePattern)),
		"except":   newListDecoder(&s.Except, requireScalar(ParsePattern)),
	}
}

func newDependencyDecoder(dependency *Dependency) decoder {
	return func(node *yaml.Node) error {
		var (
			selection  Selection
			isUnsigned bool
		)
		decoders := selection.buildDecoders(&isUnsigned)
		decoders["version"], decoders["serve"], decoders["shell"] = newScalarDecoder(&dependency.Range, ParseRange), newBoolDecoder(&dependency.Serve), newBoolDecoder(&dependency.Shell)
		decodeValue := decoders["version"]
		if node.Kind == yaml.MappingNode {
			decodeValue = decoders.decodeMapping
		}
		err := decodeValue(node)
		switch {
		case err != nil:
		case isUnsigned && selection.Ref != "" && !dependency.Range.IsZero():
			return errors.New("give a version or a ref, not both")
		case isUnsigned:
			dependency.Unsigned = &selection
			selection.Path, err = ParseSubpath(selection.Path)
		case selection.Ref != "" || !selection.HasSameFiles(&Selection{Path: selection.Path}):
			return Errorf("ref, format, only and except are for an unsigned repository").WithHint("add unsigned: true to install it without signature verification")
		default:
			dependency.Path = strings.ReplaceAll(selection.Path, `\`, "/")
		}
		if dependency.Path == "" && selection.Ref == "" && dependency.Range.IsZero() {
			dependency.Range = AnyRelease
		}
		return err
	}
}

// ParseSubpath normalizes a path inside a repository, and returns "" for its root.
func ParseSubpath(text string) (string, error) {
	clean := path.Clean("./" + strings.ReplaceAll(text, `\`, "/"))
	if strings.HasPrefix(clean+"/", "../") {
		return "", fmt.Errorf("%q is not a path inside the repository", text)
	}
	if path.Base(clean) == "SKILL.md" { // a skill includes its directory
		clean = path.Dir(clean)
	}
	if clean == "." {
		clean = ""
	}
	return clean, nil
}

// A Field is a key with its value as YAML, or "" if it has none.
type Field struct{ Key, Value string }

// ListFields returns every key that a dependency can have, in canonical order.
func (d Dependency) ListFields() []Field {
	selection := cmp.Or(d.Unsigned, &Selection{Path: d.Path})
	formatScalar := func(text string) string {
		if text == "" {
			return ""
		}
		return strings.Trim(FormatYAMLList(text), "[]")
	}
	boolValues := map[bool]string{true: "true"}
	return []Field{
		{"version", formatScalar(d.Range.String())}, {"ref", formatScalar(selection.Ref)}, {"path", formatScalar(selection.Path)}, {"format", string(selection.Format)},
		{"only", FormatYAMLList(selection.Only...)}, {"except", FormatYAMLList(selection.Except...)},
		{"unsigned", boolValues[d.Unsigned != nil]}, {"serve", boolValues[d.Serve]}, {"shell", boolValues[d.Shell]},
	}
}

// IsRange reports whether Range is the only field that is set.
func (d Dependency) IsRange() bool { return !d.Serve && !d.Shell && d.Path == "" && d.Unsigned == nil }

// FormatYAML returns the dependency as a manifest value on one line.
func (d Dependency) FormatYAML() string {
	if d.IsRange() {
		return QuoteYAML(d.Range.String())
	}
	var pairs []string
	for _, field := range d.ListFields() {
		if field.Value != "" {
			pairs = append(pairs, field.Key+": "+field.Value)
		}
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
