package format

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

var fabricImporter = &importer{
	format:           schema.FormatFabric,
	extensions:       []string{".md"},
	matchFileName:    matchFabricFile,
	parseFile:        parseMarkdown,
	findPlaceholders: findBracePlaceholders,
	isDirectory:      true,
	appendsInput:     true,
	skipsHeadings:    true, // all Fabric patterns have the same headings
}

func matchFabricFile(info pathInfo) (name string, ok bool) {
	return cmp.Or(info.getParent(), info.stem),
		info.lowerStem == "system" && (info.getDirectory(len(info.directories)-2) == "patterns" || info.layoutFormat == schema.FormatFabric)
}

// attachFabricUserFiles makes each user.md a companion of the system.md in its
// directory, and returns entries without those files.
func attachFabricUserFiles(entries []*entry, paths []string) []*entry {
	patterns := map[string]*entry{} // by directory
	for _, candidate := range entries {
		directory, base := path.Split(candidate.file)
		if candidate.format == schema.FormatFabric && strings.EqualFold(base, "system.md") && (patterns[directory] == nil || candidate.file < patterns[directory].file) {
			patterns[directory] = candidate
		}
	}
	isAttached := map[string]bool{}
	for _, file := range paths {
		if directory, base := path.Split(file); strings.EqualFold(base, "user.md") && patterns[directory] != nil {
			patterns[directory].companionFiles, isAttached[file] = append(patterns[directory].companionFiles, file), true
		}
	}
	return slices.DeleteFunc(entries, func(candidate *entry) bool { return isAttached[candidate.file] })
}
