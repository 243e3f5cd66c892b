package source

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

var (
	causeIgnored = omissionCause{reason: "git ignores it"}
	causeCache   = omissionCause{reason: "cache or virtual environment"}

	// promptComponents are the components of a plugin that hold prompts.
	promptComponents = []string{"commands", "skills"}

	getEditorFilePattern = schema.CompileLazily(`^(\.#.*|\..*\.sw[a-p]|\.prompts[-.].*)$`)
)

// A diskEntry is a file or directory, with its path in the package and its path on disk.
type diskEntry struct{ name, diskPath string }

// listOptionalEntries returns what a package includes although no pattern names it: the
// hidden entries of its skills and plugins, and the components of a plugin at its root.
// It leaves in w.hiddenEntries those that the author may expect in the package.
func (w *walker) listOptionalEntries() (entries []diskEntry) {
	if IsPlugin(w.root) {
		for _, name := range format.PluginComponents {
			// A pattern that selects some of the prompts excludes the others.
			isNarrowed := slices.Contains(promptComponents, name) && hasKeyWithPrefix(w.seen, name+"/")
			if diskPath := filepath.Join(w.root, name); !isNarrowed && fsutil.HasEntry(diskPath) {
				entries = append(entries, diskEntry{name, diskPath})
			}
		}
	}
	if len(w.hiddenEntries) == 0 {
		return entries
	}
	skillFiles := slices.DeleteFunc(slices.Collect(maps.Keys(w.seen)), func(name string) bool { return !strings.EqualFold(path.Base(name), "SKILL.md") })
	skillRoots := map[string]bool{}
	for _, p := range (format.Layout{}).FindPrompts(skillFiles) {
		if directory, _ := path.Split(p.File); p.Format == schema.FormatSkill {
			skillRoots[directory] = true
		}
	}
	pluginRoots := w.findPluginRoots()
	hiddenEntries := w.hiddenEntries
	w.hiddenEntries = nil
	for _, entry := range hiddenEntries {
		name := entry.name
		if info, err := os.Stat(entry.diskPath); err == nil && info.IsDir() {
			name += "/"
		}
		switch {
		case isInNodeModules(name), !strings.Contains(entry.name, "/") && format.IsRepositoryConfig(name):
		case isInDirectories(entry.name, skillRoots), isInDirectories(entry.name, pluginRoots):
			entries = append(entries, entry)
		default:
			w.hiddenEntries = append(w.hiddenEntries, entry)
		}
	}
	return entries
}

// findPluginRoots reports for each directory above a hidden entry whether it is a plugin.
func (w *walker) findPluginRoots() map[string]bool {
	isPlugin := map[string]bool{}
	for _, entry := range w.hiddenEntries {
		for directory := entry.name; directory != ""; {
			directory, _ = path.Split(strings.TrimSuffix(directory, "/"))
			if _, isKnown := isPlugin[directory]; !isKnown {
				isPlugin[directory] = IsPlugin(filepath.Join(w.root, directory))
			}
		}
	}
	return isPlugin
}

// ListPluginEntries returns the top-level entries of the plugin in directory that its
// components may need: those that are not components, hidden, tests or documentation.
func ListPluginEntries(directory string) (names []string) {
	if !IsPlugin(directory) {
		return nil
	}
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		name := entry.Name()
		isDocument := !entry.IsDir() && strings.EqualFold(path.Ext(name), ".md") || graph.IsReadmeOrLicense(name)
		isGenerated := name == schema.ManifestFile || name == schema.LockFile || name == "node_modules" || isReservedName(name) || schema.IsMetadataFile(name)
		if name[0] != '.' && !slices.Contains(format.PluginComponents, name) && !isDocument && !isGenerated && getPriority(name+"/") == priorityOther {
			names = append(names, name)
		}
	}
	return names
}

// IsPlugin reports whether directory has a plugin manifest.
func IsPlugin(directory string) bool {
	return fsutil.HasEntry(filepath.Join(directory, filepath.FromSlash(format.PluginManifest)))
}

func hasKeyWithPrefix(set map[string]bool, prefix string) bool {
	for key := range set {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// walkOptionalEntries visits entries with their hidden files. A failure is a warning, unless a limit is exceeded.
func (w *walker) walkOptionalEntries(entries []diskEntry) {
	errorCount := len(w.errs)
	w.isOptional = true
	for _, entry := range entries {
		if info, err := os.Lstat(entry.diskPath); err == nil && !w.isOverLimit && w.acceptOptionalEntry(entry, info.Mode()) {
			w.addError(w.walkPath(entry.name, entry.diskPath, "**", nil))
		}
	}
	if !w.isOverLimit {
		w.errs, w.warnings = w.errs[:errorCount], append(w.warnings, w.errs[errorCount:]...)
	}
}

// acceptOptionalEntry reports whether the package includes entry, and records the cause if not.
func (w *walker) acceptOptionalEntry(entry diskEntry, fileType fs.FileMode) bool {
	base := path.Base(entry.name)
	switch {
	case w.seen[entry.name]:
		return false
	case base == "node_modules", getEditorFilePattern().MatchString(base):
	case w.ignored.ContainsPath(w.getRelativePath(entry.diskPath)):
		w.omitted.addPaths(causeIgnored, entry.name)
	case w.isCredentialEntry(entry, fileType):
		w.omitted.addPaths(causeCredentials, entry.name)
	case base[0] == '.' && isCacheDirectory(entry.diskPath):
		w.omitted.addPaths(causeCache, entry.name)
	default:
		return true
	}
	return false
}

// isCacheDirectory recognizes the marker files that tools write to their own directories.
func isCacheDirectory(diskPath string) bool {
	return fsutil.HasEntry(filepath.Join(diskPath, "CACHEDIR.TAG")) || fsutil.HasEntry(filepath.Join(diskPath, "pyvenv.cfg"))
}
