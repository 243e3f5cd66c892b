package schema

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ManifestFile is the file name of the manifest, in a package and in a project.
const ManifestFile = "prompts.yaml"

// A Manifest describes a package, a project, or both.
type Manifest struct {
	Name         Name
	Version      Version
	Description  string
	License      string
	Keywords     []string
	Files        []string // patterns; the default is the prompts directory
	Format       Format   // for files whose path does not identify a format
	NotSecrets   []string // fingerprints of false positives of the secret scan
	Dependencies map[Name]Dependency
	Aliases      map[Name]string
	Settings
}

// ParseManifest parses the content of a prompts.yaml.
func ParseManifest(data []byte) (*Manifest, error) {
	manifest := new(Manifest)
	if err := manifest.buildDecoders().decodeFile(ManifestFile, data); err != nil {
		return nil, err
	}
	if _, ok := manifest.Dependencies[manifest.Name]; ok {
		return nil, fmt.Errorf("%s: %s depends on itself", ManifestFile, manifest.Name)
	}
	return manifest, nil
}

func (m *Manifest) buildDecoders() fieldDecoders {
	decoders := m.Settings.buildDecoders()
	decoders["name"] = newScalarDecoder(&m.Name, ParseName)
	decoders["version"] = newScalarDecoder(&m.Version, ParseVersion)
	decoders["description"] = newStringDecoder(&m.Description)
	decoders["license"] = newStringDecoder(&m.License)
	decoders["keywords"] = newListDecoder(&m.Keywords, newStringDecoder)
	decoders["files"] = newListDecoder(&m.Files, requireScalar(ParsePattern))
	decoders["format"] = newScalarDecoder(&m.Format, ParseFormat)
	decoders["not-secrets"] = newListDecoder(&m.NotSecrets, newStringDecoder)
	decoders["dependencies"] = newMapDecoder(&m.Dependencies, NormalizeName, newDependencyDecoder)
	decoders["aliases"] = newMapDecoder(&m.Aliases, NormalizeName, requireScalar(parseAlias))
	return decoders
}

// ParsePattern validates and normalizes a glob pattern relative to the package.
func ParsePattern(text string) (string, error) {
	pattern := path.Clean(strings.ReplaceAll(text, `\`, "/"))
	if path.IsAbs(pattern) || strings.HasPrefix(pattern+"/", "../") || !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf("%q is not a path or pattern inside the package", text)
	}
	return pattern, nil
}

func parseAlias(text string) (string, error) {
	alias := strings.ToLower(text)
	if !isValidNamePart(strings.ReplaceAll(alias, "_", "x")) {
		return "", errors.New("an alias is letters, digits, hyphens and underscores")
	}
	return alias, nil
}
