package source

import (
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema/format"
)

// A priority orders the optional files of a package that exceeds the limits.
type priority int

const (
	priorityComponent priority = iota // a host loads it from a plugin
	priorityOther
	priorityUnused // tests, documentation and media
)

// The digest of an unsigned repository depends on this list, so a change needs a new selection version.
var mediaExtensions = []string{".gif", ".gz", ".jpeg", ".jpg", ".mov", ".mp3", ".mp4", ".pdf", ".png", ".tar", ".tgz", ".wav", ".webm", ".webp", ".zip"}

// getPriority takes a path that is relative to the file's plugin, if it has one.
func getPriority(file string) priority {
	elements := strings.Split(strings.ToLower(file), "/")
	switch {
	case slices.Contains(mediaExtensions, path.Ext(elements[len(elements)-1])):
		return priorityUnused
	case slices.Contains(format.PluginComponents, elements[0]) && elements[0] != "bin": // compiled programs must not displace the hooks
		return priorityComponent
	case slices.ContainsFunc(elements[:len(elements)-1], func(name string) bool { return slices.Contains(format.AuxiliaryDirectories, name) }):
		return priorityUnused
	}
	return priorityOther
}
