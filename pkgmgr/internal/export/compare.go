package export

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// isReplaced reports whether what is on disk at file is an earlier export under another path:
// one that differs in case on a file system that ignores it, a directory of unedited files, or a file above it.
func (p *planner) isReplaced(file string) bool {
	_, info, _ := p.tree.readFile(file)
	if info == nil {
		parent := path.Dir(file)
		return strings.Contains(parent, "/") && (p.tree.inspectFile(parent, nil) == statusOutdated || p.isReplaced(parent))
	}
	files := p.tree.listFiles(file, func(string) bool { return false })
	if other := p.byFoldedPath[strings.ToLower(file)]; !info.IsDir() {
		_, otherInfo, _ := p.tree.readFile(other)
		if files = []string{other}; other == file || otherInfo == nil || !os.SameFile(info, otherInfo) {
			return false
		}
	}
	return !slices.ContainsFunc(files, func(file string) bool { return p.tree.inspectFile(file, nil) != statusOutdated })
}

// compareFiles adds the edits that turn the files on disk into the expected ones, except
// the user's, and the next state. It returns the artifacts that change.
func (p *planner) compareFiles() (isChanged map[*artifact]bool) {
	plan, files := p.plan, slices.AppendSeq(slices.Clone(p.stateFiles), maps.Keys(p.plan.files))
	slices.Sort(files)
	files = slices.Compact(files)
	statuses, _ := parallel.Map(parallel.CPULimit, files, func(file string) (fileStatus, error) {
		expected := plan.files[file]
		if expected != nil {
			expected.digest = schema.ComputeDigest(expected.data)
		}
		status := p.tree.inspectFile(file, expected)
		if status >= statusEdited && expected != nil && p.isReplaced(file) {
			status = statusMissing
		}
		return status, nil
	})
	// The files of a skill belong together, so none changes if its main file cannot.
	preservedDirectories := map[string]bool{}
	for i, file := range files {
		if path.Base(file) == host.SkillFile && (statuses[i] == statusEdited || statuses[i] == statusUnmanaged) && strings.Count(file, "/") == 2 {
			preservedDirectories[path.Dir(file)] = true
		}
	}
	isChanged = map[*artifact]bool{}
	for i, file := range files {
		expected, status := plan.files[file], statuses[i]
		segments := strings.SplitN(file, "/", 3)
		isPreserved := len(segments) == 3 && preservedDirectories[segments[0]+"/"+segments[1]]
		if status == statusEdited || status == statusUnmanaged && !isPreserved || status >= statusUnmanaged && expected.isMainFile(file) {
			plan.Preserved = append(plan.Preserved, PreservedFile{p.formatFile(file), status == statusEdited, expected == nil})
		}
		switch {
		case isPreserved && plan.files[segments[0]+"/"+segments[1]+"/"+host.SkillFile] != nil, status >= statusEdited && expected != nil:
			if entries := plan.previous.Files[file]; entries != nil {
				plan.next.Files[file] = entries
			}
		case isPreserved || status == statusEdited: // it is the user's from now on
		case expected == nil:
			p.addRemoval(file, status)
		default:
			if plan.next.AddEntry(file, exportstate.Entry{Digest: expected.digest, Packages: expected.owner.packages}); status != statusCurrent {
				isChanged[expected.owner], plan.writes, plan.Written = true, append(plan.writes, file), append(plan.Written, p.formatFile(file))
			}
		}
	}
	return isChanged
}

// addRemoval also takes a file that is missing, since an interrupted export may have left its directories.
func (p *planner) addRemoval(file string, status fileStatus) {
	if key, _, _ := strings.Cut(file, "/"); p.tree.roots[key] != nil {
		p.plan.removals = append(p.plan.removals, file)
	}
	if status == statusOutdated {
		p.plan.Removed = append(p.plan.Removed, p.formatFile(file))
		p.addDirectory(file)
	}
}

// ListAddedFiles returns the files inside exported skills and plugins that no export wrote.
func (p *Plan) ListAddedFiles() (added []string, err error) {
	tree, err := p.target.openTree(p.previous)
	if err != nil {
		return nil, err
	}
	defer tree.closeRoots()
	// A file manager or an interpreter creates these when a skill is merely used.
	isGenerated := func(name string) bool {
		return slices.Contains([]string{".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__"}, name)
	}
	isPreserved := map[string]bool{}
	for _, preserved := range p.Preserved {
		isPreserved[preserved.File] = true
	}
	for _, directory := range p.skillDirectories {
		if !slices.ContainsFunc([]string{host.SkillFile, format.PluginManifest}, func(file string) bool { return p.previous.Files[directory+"/"+file] != nil }) {
			continue // it is the user's
		}
		for _, file := range tree.listFiles(directory, func(name string) bool { return isGenerated(name) || name == "node_modules" || name == ".venv" }) {
			formatted := p.target.formatPath(p.directories.resolvePath(file))
			if p.previous.Files[file] == nil && (p.files[file] == nil || isPreserved[formatted]) && !isGenerated(path.Base(file)) {
				added = append(added, formatted)
			}
		}
	}
	return added, nil
}
