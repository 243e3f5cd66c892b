package format

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// resolveNameCollisions renames the entries that share a name. An entry of a later
// format gets the format as a suffix, entries of one format get their distinct
// directories as a prefix, and remaining duplicates are numbered. Native names never change.
func resolveNameCollisions(entries []*entry) {
	getRank := func(candidate *entry) int { return slices.Index(importers, findImporter(candidate.format)) } // -1 for native
	groups := make(map[string][]*entry, len(entries))
	for _, candidate := range entries {
		groups[candidate.name] = append(groups[candidate.name], candidate)
	}
	var renamed []*entry
	for name, group := range groups {
		if len(group) == 1 {
			continue
		}
		firstFormat := slices.MinFunc(group, func(a, b *entry) int { return getRank(a) - getRank(b) }).format
		filesByFormat := map[schema.Format][]string{}
		for _, candidate := range group {
			filesByFormat[candidate.format] = append(filesByFormat[candidate.format], candidate.file)
		}
		for format, files := range filesByFormat {
			commonDirectory := findCommonDirectory(files)
			for _, candidate := range group {
				if candidate.format != format || format == schema.FormatNative {
					continue
				}
				candidate.name = addDirectoryPrefix(name, path.Dir(candidate.file[len(commonDirectory):]))
				if format != firstFormat {
					candidate.name += "-" + string(format)
				}
				renamed = append(renamed, candidate)
			}
		}
		if firstFormat != schema.FormatNative {
			delete(groups, name)
		}
	}

	slices.SortFunc(renamed, func(a, b *entry) int { return cmp.Compare(a.file, b.file) })
	duplicateCounts := map[string]int{}
	for _, candidate := range renamed {
		for baseName := candidate.name; groups[candidate.name] != nil; {
			duplicateCounts[baseName]++
			candidate.name = fmt.Sprintf("%s-%d", baseName, duplicateCounts[baseName]+1)
		}
		groups[candidate.name] = []*entry{candidate}
	}
}

// addDirectoryPrefix omits the segments of directory that are generic or already in name.
func addDirectoryPrefix(name, directory string) string {
	redundant := append(strings.Split(name, "/"), "command", "commands", "patterns", "prompts", "skills")
	var prefix []string
	for segment := range strings.SplitSeq(directory, "/") {
		if !slices.Contains(redundant, segment) {
			prefix = append(prefix, strings.TrimLeft(segment, "."))
		}
	}
	return path.Join(append(prefix, name)...)
}

// findCommonDirectory returns the deepest directory that contains all files, with a trailing slash.
func findCommonDirectory(files []string) string {
	directory, _ := path.Split(slices.Min(files))
	for lastFile := slices.Max(files); !strings.HasPrefix(lastFile, directory); {
		directory, _ = path.Split(directory[:len(directory)-1])
	}
	return directory
}
