package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// hasEdits reports whether the user edited a file that a package exported at or below entry.
// Such an artifact keeps its name, so that the edit stays in effect and has no duplicate.
func (p *planner) hasEdits(entry string, name schema.Name) bool {
	return slices.ContainsFunc(schema.ListPathsBelow(p.stateFiles, entry), func(file string) bool {
		return p.tree.state.Files[file][0].Packages[0] == name && p.tree.inspectFile(file, nil) == statusEdited
	})
}

// resolveNameCollisions gives an artifact its prefixed name if another, or a file of the user's, has its own.
func (p *planner) resolveNameCollisions(artifacts []*artifact) {
	getPriority := func(a *artifact) int {
		switch entries := p.tree.state.Files[a.getPath(a.File)]; {
		case a.name == a.PrefixedName:
			return 0
		case entries != nil && entries[0].Packages[0] == a.origin.name:
			return 1
		}
		return 2
	}
	claimed := map[string]*artifact{}
	findCollision := func(a *artifact) string {
		entry := a.getPath(a.name)
		if other := claimed[strings.ToLower(entry)]; other != nil {
			return fmt.Sprintf("%s is %s of %s", p.formatFile(entry), other.label, cmp.Or(other.origin.name, "the project"))
		}
		if a.name != a.PrefixedName && p.isUserEntry(a) {
			return p.formatFile(entry) + " is not an exported file"
		}
		return ""
	}
	for _, a := range slices.SortedStableFunc(slices.Values(artifacts), func(a, b *artifact) int {
		// Within a package, a deeper or hidden directory usually holds a translation or a mirror.
		getDepth := func(a *artifact) int {
			return strings.Count(a.Source, "/") + strings.Count(a.Source, ".")
		}
		return cmp.Or(getPriority(a)-getPriority(b), getDepth(a)-getDepth(b))
	}) {
		if directory := p.tree.directories[getDirectoryKey(a.Directory)]; directory.otherHost != nil {
			a.err = fmt.Errorf("a symlink makes %s the directory of %s too", p.formatPath(directory.path), directory.otherHost.Title)
			continue
		}
		cause := fmt.Sprint(a.err)
		if a.err == nil {
			cause = findCollision(a)
		}
		if cause != "" && a.name != a.PrefixedName {
			a.buildFiles(a.PrefixedName)
			a.Notes, cause = append(a.Notes, host.Note{Message: "exported as " + a.name + ", because " + cause}), findCollision(a)
		}
		if a.err == nil && cause != "" {
			a.err = errors.New(cause)
		} else if a.err == nil {
			claimed[strings.ToLower(a.getPath(a.name))] = a
		}
	}
}

// isUserEntry reports whether the user has another command, skill or plugin under the artifact's name.
func (p *planner) isUserEntry(a *artifact) bool {
	_, info, _ := p.tree.readFile(a.getPath(a.name))
	if info != nil && a.name != a.File && !info.IsDir() {
		return true
	}
	mainFiles := []string{a.File}
	if a.name != a.File {
		mainFiles = []string{a.name + "/" + host.SkillFile, a.name + "/" + format.PluginManifest}
	}
	return slices.ContainsFunc(mainFiles, func(file string) bool {
		return info != nil && p.tree.inspectFile(a.getPath(file), &outputFile{data: a.Files[file]}) == statusUnmanaged && !p.isReplaced(a.getPath(file))
	})
}

// ListNameCollisions returns, for each of added that has no alias, a command or skill that has
// the same name in another package. An alias would give all of its artifacts a prefix.
func ListNameCollisions(set *graph.Set, added []schema.Name) (collisions [][2]*graph.Prompt) {
	isAdded := func(p *graph.Prompt) bool { return p.Package != set.Root && slices.Contains(added, p.Package.Name) }
	first, isReported := map[[2]string]*graph.Prompt{}, map[*graph.Node]bool{}
	for _, isAddedPass := range []bool{false, true} {
		for _, p := range set.Prompts {
			name := host.GetSourceName(p.Summary)
			if isAdded(p) != isAddedPass || name == "" || set.Aliases[p.Package.Name] != "" || isReported[p.Package] {
				continue
			}
			key := [2]string{string(p.Format), strings.ToLower(name)}
			if other := first[key]; other == nil || isReported[other.Package] {
				first[key] = p
			} else if isAddedPass && other.Package != p.Package {
				isReported[p.Package], collisions = true, append(collisions, [2]*graph.Prompt{p, other})
			}
		}
	}
	return collisions
}
