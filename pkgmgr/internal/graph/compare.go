package graph

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Change is a package that was added (From is ""), removed (To is "") or
// moved. Both are as [Package.FormatVersion] returns them.
type Change struct {
	Name     schema.Name `json:"name"`
	From     string      `json:"from,omitempty"`
	To       string      `json:"to,omitempty"`
	Registry string      `json:"registry,omitempty"` // set if it changed

	SelectionVersion int `json:"selection,omitempty"` // set if an update changed it
}

// A PackageDiff is how a package differs between two graphs. Its version is
// the same if only a partial that it includes has changed.
type PackageDiff struct {
	Change
	OldSigner    schema.Signer `json:"oldSigner,omitempty"` // both are set if they differ
	NewSigner    schema.Signer `json:"newSigner,omitempty"`
	Dependencies []string      `json:"dependencies,omitempty"`
	Prompts      []PromptDiff  `json:"prompts,omitempty"`
	Files        []FileDiff    `json:"files,omitempty"`      // those that belong to no prompt
	OldMissing   bool          `json:"oldMissing,omitempty"` // the locked content is unavailable
}

// A PromptDiff is how one prompt differs, with all that it includes.
type PromptDiff struct {
	Name      string     `json:"name"`
	Status    string     `json:"status"` // added, removed or changed
	Arguments []string   `json:"arguments,omitempty"`
	Files     []FileDiff `json:"files"`
}

// A FileDiff is a unified diff of one file.
type FileDiff struct {
	Package schema.Name `json:"package"`
	Path    string      `json:"path"`
	Patch   string      `json:"patch"`

	NewlySelected bool `json:"newlySelected,omitempty"` // the previous selection version did not include it
	Auxiliary     bool `json:"auxiliary,omitempty"`     // a test or document of a plugin that no other file names
}

type fileKey struct {
	packageName schema.Name
	path        string
}

type comparison struct {
	previous, current map[schema.Name]*Node
	absent            *Node // the empty side of an added or removed package
	patches           map[fileKey]string
	belongsToPrompt   map[fileKey]bool
	executables       map[*Node]map[string]bool
}

func indexByKey[K comparable, V any](values []V, getKey func(V) K) map[K]V {
	index := make(map[K]V, len(values))
	for _, value := range values {
		index[getKey(value)] = value
	}
	return index
}

// MergeKeys returns the keys of both maps, sorted.
func MergeKeys[K cmp.Ordered, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// ComparePackages returns the packages that differ. Their files must be in memory.
func ComparePackages(previous, current []*Node) []PackageDiff {
	getName := func(node *Node) schema.Name { return node.Name }
	c := comparison{indexByKey(previous, getName), indexByKey(current, getName), New(NewRoot(), nil).Root, map[fileKey]string{}, map[fileKey]bool{}, map[*Node]map[string]bool{}}
	var diffs []PackageDiff
	for _, name := range MergeKeys(c.previous, c.current) {
		diffs = append(diffs, c.comparePackage(name))
	}
	// A prompt may include another package's file, so the remaining files come last.
	changed := []PackageDiff{}
	for _, diff := range diffs {
		previous, current := c.getSides(diff.Name)
		hasChanges := diff.From != diff.To || len(diff.Prompts) > 0 || diff.NewSigner != ""
		if previous.Digest == current.Digest && !hasChanges {
			continue
		}
		isPromptFile := func(path string) bool { return c.belongsToPrompt[fileKey{diff.Name, path}] }
		wasAuxiliary, isAuxiliary := findAuxiliaryFiles(previous.Files, isPromptFile), findAuxiliaryFiles(current.Files, isPromptFile)
		for _, path := range MergeKeys(previous.Files, current.Files) {
			// The manifest is reported as version and dependencies. A removed
			// package shows no files, and an added one no README or license.
			isOmitted := path == schema.ManifestFile || path == schema.ExecutablesFile || diff.To == "" || diff.From == "" && IsReadmeOrLicense(path)
			key := fileKey{diff.Name, path}
			if isOmitted || c.belongsToPrompt[key] {
				continue
			}
			_, exists := current.Files[path]
			for _, file := range c.compareFiles(key) {
				// Selection version 1 has all of prompts/ in a package with a manifest.
				file.NewlySelected = c.isAddedWithSelection(key) && (previous.Object == current.Object || !strings.HasPrefix(path, "prompts/"))
				file.Auxiliary = isAuxiliary[path] || !exists && wasAuxiliary[path]
				diff.Files = append(diff.Files, file)
			}
		}
		if hasChanges || len(diff.Files) > 0 {
			changed = append(changed, diff)
		}
	}
	return changed
}

func (c comparison) getSides(name schema.Name) (previous, current *Node) {
	return cmp.Or(c.previous[name], c.absent), cmp.Or(c.current[name], c.absent)
}

// isAddedWithSelection reports whether the file is new, and its package has moved to a newer selection version.
func (c comparison) isAddedWithSelection(key fileKey) bool {
	previous, current := c.getSides(key.packageName)
	_, existed := previous.Files[key.path]
	return !existed && previous.Files != nil && previous.IsUnsigned() && previous.SelectionVersion < current.SelectionVersion
}

// isNewlySelectedAttachment reports whether the previous selection version omitted a supporting file of p.
func (c comparison) isNewlySelectedAttachment(p *prompt.Prompt, key fileKey) bool {
	previous, current := c.getSides(key.packageName)
	directory := p.File[:strings.LastIndex(p.File, "/")+1]
	_, isAttachment := slices.BinarySearch(p.Attachments, key.path)
	return isAttachment && c.isAddedWithSelection(key) && (previous.Object == current.Object || strings.Contains("/"+key.path[len(directory):], "/."))
}

func (c comparison) comparePackage(name schema.Name) PackageDiff {
	previous, current := c.getSides(name)
	diff := PackageDiff{Name: name, From: previous.FormatVersion(), To: current.FormatVersion(), OldMissing: previous != c.absent && previous.Files == nil}
	if previous.Signer != current.Signer && previous != c.absent && current != c.absent {
		diff.OldSigner, diff.NewSigner = previous.Signer, current.Signer
	}
	if current == c.absent || !slices.ContainsFunc(current.ListReachable(), c.hasNewContent) {
		return diff
	}
	diff.Dependencies = compareDescriptions(describeEdges(previous.Edges), describeEdges(current.Edges))
	previousPrompts, currentPrompts := indexPrompts(previous), indexPrompts(current)
	for _, name := range MergeKeys(previousPrompts, currentPrompts) {
		if promptDiff := c.comparePrompt(name, previousPrompts[name], currentPrompts[name]); len(promptDiff.Files) > 0 {
			diff.Prompts = append(diff.Prompts, promptDiff)
		}
	}
	return diff
}

func (c comparison) hasNewContent(node *Node) bool {
	return c.previous[node.Name] == nil || c.previous[node.Name].Digest != node.Digest
}

func indexPrompts(node *Node) map[string]*prompt.Prompt {
	prompts, _ := node.LoadPrompts() // the files are in memory
	return indexByKey(prompts.Prompts, func(p *prompt.Prompt) string { return p.Name })
}

func (c comparison) comparePrompt(name string, previous, current *prompt.Prompt) PromptDiff {
	diff := PromptDiff{Name: name, Status: "changed"}
	switch {
	case previous == nil:
		diff.Status = "added"
	case current == nil:
		diff.Status = "removed"
	default:
		diff.Arguments = compareDescriptions(describeArguments(previous.Arguments), describeArguments(current.Arguments))
	}
	var keys []fileKey
	for _, side := range []*prompt.Prompt{current, previous} {
		if side == nil {
			continue
		}
		for _, part := range append([]*prompt.Prompt{side}, side.ListIncludes()...) {
			for _, path := range part.ListSourceFiles() {
				if key := (fileKey{part.GetPackage().Name, path}); !slices.Contains(keys, key) && !c.isNewlySelectedAttachment(part, key) {
					keys, c.belongsToPrompt[key] = append(keys, key), true
				}
			}
		}
	}
	diff.Files = c.compareFiles(keys...)
	return diff
}

// compareFiles returns the diffs of those files that differ.
func (c comparison) compareFiles(keys ...fileKey) (diffs []FileDiff) {
	for _, key := range keys {
		if _, ok := c.patches[key]; !ok {
			previous, current := c.getSides(key.packageName)
			c.patches[key] = FormatUnifiedDiff(previous.Files[key.path], current.Files[key.path])
			_, existed := previous.Files[key.path]
			if _, exists := current.Files[key.path]; existed && exists {
				c.patches[key] = formatModeChange(c.getExecutables(previous)[key.path], c.getExecutables(current)[key.path]) + c.patches[key]
			}
		}
		if c.patches[key] != "" {
			diffs = append(diffs, FileDiff{Package: key.packageName, Path: key.path, Patch: c.patches[key]})
		}
	}
	return diffs
}

func (c comparison) getExecutables(node *Node) map[string]bool {
	if c.executables[node] == nil {
		c.executables[node] = node.Files.FindExecutables()
	}
	return c.executables[node]
}

func formatModeChange(wasExecutable, isExecutable bool) string {
	switch {
	case wasExecutable == isExecutable:
		return ""
	case isExecutable:
		return "mode changed from 644 to 755\n"
	}
	return "mode changed from 755 to 644\n"
}

// FormatUnifiedDiff returns the hunks of a unified diff, without the file header.
func FormatUnifiedDiff(previous, current []byte) string {
	switch {
	case bytes.Equal(previous, current):
		return ""
	case !utf8.Valid(previous) || !utf8.Valid(current):
		return fmt.Sprintf("binary content, from %d to %d bytes\n", len(previous), len(current))
	}
	return strings.TrimPrefix(udiff.Unified("a", "b", string(previous), string(current)), "--- a\n+++ b\n")
}

// compareDescriptions returns a line for each name whose description differs.
func compareDescriptions(previous, current map[string]string) (lines []string) {
	for _, name := range MergeKeys(previous, current) {
		switch {
		case previous[name] == "":
			lines = append(lines, fmt.Sprintf("%s added: %s", name, current[name]))
		case current[name] == "":
			lines = append(lines, name+" removed")
		case previous[name] != current[name]:
			lines = append(lines, fmt.Sprintf("%s: %s -> %s", name, previous[name], current[name]))
		}
	}
	return lines
}

func describeEdges(edges []Edge) map[string]string {
	descriptions := map[string]string{}
	for _, edge := range edges {
		if descriptions[string(edge.Name)] = cmp.Or(edge.Range.String(), "local"); edge.Serve {
			descriptions[string(edge.Name)] += ", served"
		}
	}
	return descriptions
}

func describeArguments(arguments []prompt.Argument) map[string]string {
	descriptions := map[string]string{}
	for _, argument := range arguments {
		text := "optional " + string(argument.Type)
		if argument.Required {
			text = "required " + string(argument.Type)
		}
		if len(argument.Enum) > 0 {
			text += " [" + strings.Join(argument.Enum, ", ") + "]"
		}
		if argument.Default != "" {
			text += " = " + argument.Default
		}
		descriptions[argument.Name] = text
	}
	return descriptions
}
