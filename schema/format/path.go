package format

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

var (
	// Files with these extensions are selected so that loading can report them.
	unsupportedExtensions = map[string]schema.Format{".prompt": "dotprompt", ".prompty": "prompty"}

	excludedDirectories      = []string{"node_modules", "site-packages", "testdata", "fixtures", "__fixtures__", "__MACOSX"}
	documentationDirectories = []string{"doc", "docs", "documentation", "website", "wiki"}
	manifestFileNames        = []string{schema.ManifestFile, "cargo.toml", "pyproject.toml"}

	getReadmeOrLicensePattern = schema.CompileLazily(`^((?i:readme|licen[cs]e|copying)(\.[\w-]+)*|(README|LICEN[CS]E)[-_].*)$`)
	getProjectDocumentPattern = schema.CompileLazily(`(?i)^(agents|authors|changelog|changes|claude|code.of.conduct|contributing|contributors|faq|gemini|` +
		`governance|history|install|maintainers|notice|quickstart|release.notes|roadmap|security|support|todo|(issue|pull_request)_template)$`)
	getNonPromptSuffixPattern = schema.CompileLazily(`(?i)\.(agent|chatmode|instructions)$`)
)

// A pathInfo is the parsed path of a file, relative to the repository root.
type pathInfo struct {
	directories     []string
	rootDepth       int    // directories[rootDepth:] are below Layout.Root
	stem, lowerStem string // the file name without extension
	extension       string // lowercase

	commandIndex int           // of the command directory of a host or plugin, or -1
	hostFormat   schema.Format // "" unless that directory identifies a host
	layoutFormat schema.Format
}

// classifyPath determines the format and name of a prompt from its path.
func (l Layout) classifyPath(file string) *entry {
	candidate, base := &entry{file: file}, path.Base(file)
	extension := strings.ToLower(path.Ext(base))
	candidates := importersByExtension[extension]
	if candidates == nil && unsupportedExtensions[extension] == "" || base[0] == '.' || slices.Contains(manifestFileNames, strings.ToLower(base)) {
		return candidate
	}
	segments, stem := strings.Split(path.Join(l.Root, file), "/"), strings.TrimSuffix(base, path.Ext(base))
	info := pathInfo{directories: segments[:len(segments)-1], stem: stem, lowerStem: strings.ToLower(stem), extension: extension, layoutFormat: l.Format}
	info.rootDepth = max(len(info.directories)-strings.Count(file, "/"), 0)
	info.hostFormat, info.commandIndex = info.findCommandDirectory()

	if candidate.format, candidate.name = classifyByFileName(info, candidates); candidate.format == "" && !l.NoManifest && !l.importsMarkdown() {
		if name, ok := prompt.GetNativeName(file); ok {
			return &entry{file: file, name: name, format: schema.FormatNative}
		}
	}
	switch {
	case info.isInside(excludedDirectories):
		candidate.format = ""
	case candidate.format == "" && !info.isProjectDocument():
		candidate.format, candidate.name, candidate.isFallback = l.classifyByDirectory(info, candidates[0].format)
		candidate.isGeneric = candidate.format == schema.FormatClaude && info.hostFormat == "" && l.Format != candidate.format
	}
	return candidate
}

// importsMarkdown reports whether l.Format overrides the format of Markdown files with an imported one.
func (l Layout) importsMarkdown() bool {
	if l.Format == "" || l.Format == schema.FormatNative {
		return false
	}
	row := findImporter(l.Format)
	return row == nil || slices.Contains(row.extensions, ".md")
}

func classifyByFileName(info pathInfo, candidates []*importer) (schema.Format, string) {
	for _, row := range candidates {
		if row.matchFileName == nil {
			continue
		}
		if name, ok := row.matchFileName(info); ok {
			return row.format, name
		}
	}
	return unsupportedExtensions[info.extension], ""
}

// matchPromptSuffix matches NAME.prompt.EXTENSION.
func matchPromptSuffix(info pathInfo) (name string, ok bool) {
	if !strings.HasSuffix(info.lowerStem, ".prompt") {
		return "", false
	}
	info.stem = strings.TrimSuffix(info.stem, path.Ext(info.stem))
	return info.buildName(max(info.commandIndex, info.findLastDirectory("prompts"))), true
}

// classifyByDirectory classifies a file by its directory, by l.Format, or as a
// fallback. format is the default for the file's extension.
func (l Layout) classifyByDirectory(info pathInfo, format schema.Format) (_ schema.Format, name string, isFallback bool) {
	isMarkdown, isExplicit := info.extension == ".md", l.Format == format
	if isMarkdown && (l.importsMarkdown() || l.Format == schema.FormatNative) {
		row := findImporter(l.Format)
		format, isExplicit = l.Format, row == nil || !row.isDirectory
	}
	promptsIndex, topDirectory := info.findLastDirectory("prompts"), info.getDirectory(info.rootDepth)
	switch {
	case info.hasHiddenDirectory(info.commandIndex):
	case info.commandIndex >= 0 && isMarkdown:
		if !isExplicit {
			format = schema.FormatClaude
		}
		return cmp.Or(info.hostFormat, format), info.buildName(info.commandIndex), false
	case info.commandIndex >= 0 && info.extension == ".toml":
		return format, info.buildName(info.commandIndex), false
	case getNonPromptSuffixPattern().MatchString(info.lowerStem):
	case isExplicit, format == schema.FormatGitHubModels && l.NoManifest && strings.HasSuffix(info.lowerStem, "prompt"):
		return format, info.buildName(promptsIndex), false
	case !isMarkdown || !l.NoManifest && !l.importsMarkdown():
	case info.lowerStem == "system" && len(info.directories) > 0 && promptsIndex < 0:
		return schema.FormatFabric, info.getParent(), true
	case topDirectory == "prompts" || info.getDirectory(info.rootDepth-1) == "prompts":
		return format, info.buildName(promptsIndex), false
	case !slices.Contains(documentationDirectories, topDirectory) && topDirectory != "examples":
		return format, info.buildName(promptsIndex), true
	}
	return "", "", false
}

func (p pathInfo) findCommandDirectory() (hostFormat schema.Format, index int) {
	for i := 1; i < len(p.directories); i++ {
		// Dotfile repositories omit the leading dot.
		host, isHidden := strings.CutPrefix(p.directories[i-1], ".")
		if format := formatsByHostDirectory[[2]string{host, p.directories[i]}]; format != "" && (isHidden || !p.isPlugin(i-1)) {
			return format, i
		}
	}
	i := p.findLastDirectory("commands")
	if i < 0 || (pathInfo{directories: p.directories[:i], rootDepth: min(p.rootDepth, i)}).isInside(documentationDirectories) {
		return "", -1
	}
	return "", i
}

// isPlugin reports whether the directory at index is in a plugin collection.
func (p pathInfo) isPlugin(index int) bool {
	return slices.ContainsFunc(p.directories[:index], func(name string) bool { return strings.HasSuffix(name, "plugins") || name == "extensions" })
}

// buildName returns the path below the directory at index, prefixed with the plugin name if there is one.
func (p pathInfo) buildName(index int) string {
	name := path.Join(path.Join(p.directories[max(index+1, p.rootDepth):]...), p.stem)
	if index > p.rootDepth && p.isPlugin(index-1) && !strings.HasPrefix(p.directories[index-1], ".") {
		return p.directories[index-1] + "/" + name
	}
	return name
}

// isProjectDocument matches a name such as changelog.md only at the repository
// root or in uppercase, because it is a command elsewhere.
func (p pathInfo) isProjectDocument() bool {
	return getReadmeOrLicensePattern().MatchString(p.stem) ||
		(len(p.directories) == 0 || p.stem == strings.ToUpper(p.stem)) && getProjectDocumentPattern().MatchString(p.stem)
}

// isInside reports whether a directory below Layout.Root has one of names.
func (p pathInfo) isInside(names []string) bool {
	return slices.ContainsFunc(p.directories[p.rootDepth:], func(name string) bool { return slices.Contains(names, name) })
}

// hasHiddenDirectory considers the directories below both index and Layout.Root.
func (p pathInfo) hasHiddenDirectory(index int) bool {
	return slices.ContainsFunc(p.directories[max(index+1, p.rootDepth):], func(name string) bool { return strings.HasPrefix(name, ".") })
}

// getDirectory returns "" if index is out of range.
func (p pathInfo) getDirectory(index int) string {
	if index < 0 || index >= len(p.directories) {
		return ""
	}
	return p.directories[index]
}

func (p pathInfo) getParent() string { return p.getDirectory(len(p.directories) - 1) }

// findLastDirectory returns the index of the innermost directory with name, or -1.
func (p pathInfo) findLastDirectory(name string) int {
	i := len(p.directories) - 1
	for i >= 0 && p.directories[i] != name {
		i--
	}
	return i
}
