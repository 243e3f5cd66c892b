package source

import (
	"fmt"
	"path"
	"slices"

	"github.com/promptspm/prompts/schema/format"
)

// findLinkedDuplicates returns the files of each prompt that is reached through a symlink, and
// has the name, format, plugin and content of another.
func (s *selector) findLinkedDuplicates(prompts []format.PromptFiles) map[string]bool {
	isLinked := func(p format.PromptFiles) bool { return s.snapshot.Files[p.File].IsLinked }
	duplicates, seen := map[string]bool{}, map[string]bool{}
	if !slices.ContainsFunc(prompts, isLinked) {
		return duplicates
	}
	for _, isLinkedPass := range []bool{false, true} {
		for _, p := range prompts {
			if isLinked(p) != isLinkedPass {
				continue
			}
			plugin, _ := s.plugins.FindRoot(p.File)
			directory, _ := path.Split(p.File)
			files, key := append([]string{p.File}, p.CompanionFiles...), fmt.Appendln(nil, p.Name, p.Format, plugin)
			for _, file := range files {
				key = fmt.Appendln(key, file[len(directory):], s.snapshot.Files[file].Blob)
			}
			if isLinkedPass && seen[string(key)] {
				for _, file := range files {
					duplicates[file] = true
				}
			}
			seen[string(key)] = true
		}
	}
	return duplicates
}
