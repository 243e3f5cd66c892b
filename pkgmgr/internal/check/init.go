package check

import (
	"cmp"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

const (
	examplePath   = "prompts/explain.md"
	examplePrompt = `---
description: Explain a topic
arguments:
  - {name: topic, description: What to explain, required: true}
  - {name: audience, enum: [newcomer, expert], default: newcomer}
---
Explain {{topic}} to {{if eq audience "expert"}}an expert{{else}}a newcomer{{end}}, with one example.
`
)

// An InitResult describes a new package.
type InitResult struct {
	Name    schema.Name `json:"name"`
	Written []string    `json:"written"`
	Files   []string    `json:"files,omitempty"` // the manifest's file patterns
}

// InitPackage makes the project a package. It adds only what is missing, and
// includes other hosts' prompt files at their current paths.
func InitPackage(state *workspace.State, name schema.Name, defaultFormat schema.Format) (*InitResult, error) {
	manifest := state.GetManifest()
	if manifest.Name != "" {
		return nil, schema.Errorf("%s is already the package %s", state.Dir, manifest.Name).WithCode(schema.CodeAlreadyPackage)
	}
	defaultFormat, patterns := cmp.Or(defaultFormat, manifest.Format), manifest.Files
	if len(patterns) == 0 {
		defaultFormat, patterns = discoverArtifacts(state.Dir, defaultFormat)
	}
	for _, entry := range []struct {
		key, value string
		isNeeded   bool
	}{
		{"name", schema.QuoteYAML(string(name)), true},
		{"version", "0.1.0", manifest.Version.IsZero()},
		{"description", schema.QuoteYAML("Prompts for " + name.Base()), manifest.Description == ""},
		{"format", string(defaultFormat), defaultFormat != manifest.Format},
		{"files", schema.FormatYAMLList(patterns...), len(patterns) > len(manifest.Files)},
	} {
		if entry.isNeeded {
			if err := state.Document.SetEntry(entry.value, entry.key); err != nil {
				return nil, err
			}
		}
	}
	result := &InitResult{name, []string{schema.ManifestFile}, patterns}
	if err := state.CommitChanges(nil); err != nil || len(patterns) > 0 || fsutil.HasEntry(state.GetPath("prompts")) {
		return result, err
	}
	result.Written = append(result.Written, examplePath)
	return result, workspace.ReplaceFile(state.GetPath(examplePath), []byte(examplePrompt))
}
