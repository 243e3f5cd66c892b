package format

import (
	"path"
	"slices"
	"strings"
)

// PluginManifest is the file that makes its parent directory a Claude Code plugin.
const PluginManifest = ".claude-plugin/plugin.json"

// Plugins are the directories of the plugins in a file tree, innermost first. Each has
// a trailing slash, except the root, which is "".
type Plugins []string

// FindPlugins returns the directories that contain [PluginManifest]. A skill's
// directory, and one inside it, is no plugin.
func FindPlugins(paths []string) (plugins Plugins) {
	skillDirectories := map[string]bool{}
	for _, file := range paths {
		if directory, base := path.Split(file); base == "SKILL.md" {
			skillDirectories[directory] = true
		} else if directory, ok := strings.CutSuffix(file, PluginManifest); ok && (directory == "" || strings.HasSuffix(directory, "/")) {
			plugins = append(plugins, directory)
		}
	}
	slices.SortFunc(plugins, func(a, b string) int { return strings.Compare(b, a) })
	return slices.DeleteFunc(plugins, func(directory string) bool {
		for directory != "" && !skillDirectories[directory] {
			directory, _ = path.Split(strings.TrimSuffix(directory, "/"))
		}
		return skillDirectories[directory]
	})
}

// FindRoot returns the directory of the innermost plugin that contains file. If there
// is none, it returns the root of the tree and false.
func (p Plugins) FindRoot(file string) (directory string, ok bool) {
	for _, directory := range p {
		if strings.HasPrefix(file, directory) {
			return directory, true
		}
	}
	return "", false
}
