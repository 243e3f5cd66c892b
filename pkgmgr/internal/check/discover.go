package check

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

// discoverArtifacts returns the manifest's format and file patterns for the prompt
// files that directory already has. There are no patterns if the default covers them.
func discoverArtifacts(directory string, defaultFormat schema.Format) (schema.Format, []string) {
	paths := listFiles(directory)
	// The directory's own name may imply the format, as .claude/commands does.
	layout := format.Layout{Format: defaultFormat, NoManifest: true, Root: path.Join(filepath.Base(filepath.Dir(directory)), filepath.Base(directory))}
	var candidates schema.Manifest
	selected, isPrivate := layout.SelectPaths(paths), map[string]bool{}
	ignored := findIgnoredTargets(directory, selected)
	for _, file := range selected {
		// A literal pattern would publish these files, and a wider pattern excludes them.
		isLinkToIgnored := ignored[file] != "" && ignored[file] != file
		if isPrivate[file] = isLinkToIgnored || source.IsCredentialPath(directory, file); !isPrivate[file] {
			candidates.Files = append(candidates.Files, globEscaper.Replace(file))
		}
	}
	paths = slices.DeleteFunc(paths, func(file string) bool { return isPrivate[file] })
	files := source.ReadPackageFiles(directory, &candidates, false).Files
	prompts := layout.LoadPackage(files).Prompts

	withManifest, recognized := format.Layout{Format: defaultFormat}.LoadPackage(files), map[string]*prompt.Prompt{}
	for _, p := range slices.Concat(withManifest.Prompts, withManifest.Partials) {
		for _, file := range p.ListSourceFiles() {
			recognized[file] = p
		}
	}
	unrecognized := slices.DeleteFunc(slices.Clone(prompts), func(p *prompt.Prompt) bool {
		// A native prompt would keep a command's placeholder as text.
		return recognized[p.File] != nil && (recognized[p.File].Format != schema.FormatNative || !strings.Contains(string(files[p.File]), "$ARGUMENTS"))
	})
	switch {
	case defaultFormat != "" || len(unrecognized) == 0:
	case slices.ContainsFunc(unrecognized, hasPromptSyntax) || !slices.ContainsFunc(paths, isUnrelatedFile):
		defaultFormat = unrecognized[0].Format
	default: // the documentation of a code repository must not be published
		prompts = slices.DeleteFunc(prompts, func(p *prompt.Prompt) bool { return slices.Contains(unrecognized, p) })
	}
	patterns := buildPatterns(prompts, paths, files)
	if len(patterns) > 0 && source.IsPlugin(directory) {
		patterns = completePluginPatterns(directory, schema.Manifest{Format: defaultFormat, Files: patterns})
	}
	if slices.Equal(patterns, []string{"prompts"}) {
		return defaultFormat, nil
	}
	return defaultFormat, patterns
}

// completePluginPatterns returns manifest.Files with the rest of the plugin, and the paths that its
// files reference. It adds nothing that git ignores, and nothing that would be another prompt.
func completePluginPatterns(directory string, manifest schema.Manifest) []string {
	layout, seen := format.Layout{Format: manifest.Format}, map[string]bool{casesDirectory: true}
	files := source.ReadPackageFiles(directory, &manifest, false).Files
	for candidates := source.ListPluginEntries(directory); ; candidates = nil {
		for _, reference := range findDiskReferences(directory, files) {
			if reference.isMissing && !reference.isOutside() {
				candidates = append(candidates, reference.target)
			}
		}
		if candidates = slices.DeleteFunc(candidates, func(file string) bool { return seen[file] || source.IsCredentialPath(directory, file) }); len(candidates) == 0 {
			return removeNestedPatterns(manifest.Files)
		}
		ignored := findIgnoredTargets(directory, candidates) // publishing excludes them too
		paths := files.ListPaths()
		promptCount := len(layout.FindPrompts(paths))
		for _, candidate := range candidates {
			if seen[candidate] {
				continue
			}
			seen[candidate] = true
			pattern := globEscaper.Replace(candidate)
			added := slices.DeleteFunc(listFiles(filepath.Join(directory, candidate)), func(file string) bool { return strings.Contains("/"+file, "/.") })
			for i, file := range added {
				added[i] = path.Join(candidate, file)
			}
			extended := slices.Compact(slices.Sorted(slices.Values(slices.Concat(paths, added, []string{candidate}))))
			if ignored[candidate] == "" && len(layout.FindPrompts(extended)) == promptCount {
				manifest.Files = append(manifest.Files, pattern)
			}
		}
		files = source.ReadPackageFiles(directory, &manifest, false).Files
	}
}

// listFiles skips what cannot be read.
func listFiles(directory string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(directory), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if !entry.IsDir() {
			paths = append(paths, file)
		}
		return nil
	})
	return paths
}

func hasPromptSyntax(p *prompt.Prompt) bool {
	settings, body := p.GetOriginalSource()
	return p.Format != schema.FormatClaude || strings.Contains(body, "$ARGUMENTS") ||
		slices.ContainsFunc(settings, func(s prompt.Setting) bool { return s.Key == "argument-hint" || s.Key == "allowed-tools" })
}

func isUnrelatedFile(file string) bool {
	return !strings.Contains("/"+file, "/.") && !strings.EqualFold(path.Ext(file), ".md") && !graph.IsReadmeOrLicense(file) && file != schema.ManifestFile
}

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")

// buildPatterns gives each prompt the widest pattern that matches only selected
// files, so that prompts written later are published too.
func buildPatterns(prompts []*prompt.Prompt, paths []string, selected schema.Files) []string {
	excluded := slices.DeleteFunc(slices.Clone(paths), func(file string) bool {
		return selected[file] != nil || graph.IsReadmeOrLicense(path.Base(file)) || path.Base(file)[0] == '.'
	})
	isExact, patterns := map[string]bool{".": false, "prompts": true}, map[string]bool{}
	matchesOnlySelected := func(pattern string) bool {
		if _, isKnown := isExact[pattern]; !isKnown {
			isExact[pattern] = !slices.ContainsFunc(excluded, func(file string) bool {
				// The hidden directories of a skill are included, and all others are never matched.
				depth := strings.Count(pattern, "/") + 1
				return doublestar.MatchUnvalidated(pattern+"/**", file) && !slices.ContainsFunc(strings.Split(file, "/")[depth:], func(name string) bool { return name[0] == '.' })
			})
		}
		return isExact[pattern]
	}
	for _, p := range prompts {
		file := globEscaper.Replace(p.File)
		parent := path.Dir(file)
		choices := []string{parent, path.Join(parent, "*"+path.Ext(file))}
		if strings.HasPrefix(file, "prompts/") {
			choices = []string{"prompts"}
		} else if p.Format == schema.FormatSkill || p.Format == schema.FormatFabric {
			choices = []string{path.Dir(parent), parent}
		}
		if i := slices.IndexFunc(choices, matchesOnlySelected); i >= 0 {
			patterns[choices[i]] = true
			continue
		}
		for _, sourceFile := range p.ListSourceFiles() {
			patterns[globEscaper.Replace(sourceFile)] = true
		}
	}
	return removeNestedPatterns(slices.Collect(maps.Keys(patterns)))
}

// removeNestedPatterns returns the sorted patterns that are not below another.
func removeNestedPatterns(list []string) []string {
	patterns := map[string]bool{}
	for _, pattern := range list {
		patterns[pattern] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(patterns)), func(pattern string) bool {
		ancestor := path.Dir(pattern)
		for ancestor != "." && !patterns[ancestor] {
			ancestor = path.Dir(ancestor)
		}
		return ancestor != "."
	})
}
