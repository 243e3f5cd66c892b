package install

import (
	"path/filepath"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// A PackageSpec is a package as the command line names it.
type PackageSpec struct {
	Name schema.Name
	// Range, if zero, is the one in the manifest, or else ^latest.
	Range  schema.Range
	Latest bool   // ^latest, regardless of the manifest
	Path   string // a directory that contains the package; replaces the other fields

	rawName string // before its dots and underscores were normalized
}

// ParsePackageSpec parses NAME, NAME@RANGE, NAME@latest, or a path that starts with . or /.
func ParsePackageSpec(text string) (spec PackageSpec, err error) {
	if strings.HasPrefix(text, ".") || filepath.IsAbs(text) {
		return PackageSpec{Path: text}, nil
	}
	name, rangeText, hasRange := strings.Cut(strings.TrimPrefix(text, "@"), "@")
	spec.rawName = name
	if spec.Name, err = schema.NormalizeName(name); err != nil {
		return spec, err
	}
	if spec.Latest = strings.EqualFold(rangeText, "latest"); hasRange && !spec.Latest {
		spec.Range, err = schema.ParseRange(rangeText)
	}
	return spec, err
}

// expandURL inserts the name as the repository spells it.
func (spec PackageSpec) expandURL(url string) string {
	if strings.ContainsAny(spec.rawName, "._") {
		return schema.Name(spec.rawName).ExpandURL(url)
	}
	return spec.Name.ExpandURL(url)
}
