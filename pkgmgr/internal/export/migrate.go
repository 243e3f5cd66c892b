package export

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/schema"
)

// A markedFile is a command or a SKILL.md that format 1 exported, or a copy that the user made of one.
type markedFile struct {
	*exportstate.Marker
	file, name string
	data       []byte
}

// addMarkedFiles adds the files that format 1 exported to the state, after which they are
// treated like any others. They can appear after a migration too, from a merge or from a teammate's older version.
func (p *planner) addMarkedFiles(set *graph.Set) {
	servedNames, origins := map[string]bool{}, map[string]bool{}
	for _, served := range set.Prompts {
		servedNames[host.FormatSkillName(served.Name)] = true
		origins[cmp.Or(served.Package.String(), "this project")] = true
	}
	markedFiles, copyCounts := p.listMarkedFiles(), map[schema.Digest]int{}
	for _, marked := range markedFiles {
		copyCounts[marked.Digest]++
	}
	for _, marked := range markedFiles {
		name, _, _ := strings.Cut(marked.Origin, " ")
		packageName, prefix := schema.Name(name), ""
		if name == "this" || set.Graph != nil && packageName == set.Root.Name {
			packageName = ""
		} else {
			prefix = host.FormatSkillName(graph.FormatServedName("", cmp.Or(p.aliases[packageName], packageName.Base()))) + "-"
		}
		// A copy has the marker too. The original has a served name, or else its package has
		// changed, and its name is plausible: a skill states its own, and a command has no copy.
		isOriginal := copyCounts[marked.Digest] == 1
		if path.Base(marked.file) == host.SkillFile {
			isOriginal = bytes.Contains(exportstate.NormalizeLineEndings(marked.data), []byte("\nname: "+marked.name+"\n"))
		}
		isOutdated := p.tree.state.IsLegacy && !origins[marked.Origin] && strings.HasPrefix(marked.name, prefix) && isOriginal
		if !servedNames[marked.name] && !isOutdated {
			continue
		}
		addEntry := func(file string, data []byte, digest schema.Digest, isEdited bool) {
			if !isEdited {
				digest = schema.ComputeDigest(data)
			}
			p.tree.state.AddEntry(file, exportstate.Entry{Digest: digest, Packages: []schema.Name{packageName}})
		}
		addEntry(marked.file, marked.data, marked.Digest, marked.IsEdited)
		for file, digest := range marked.SupportingFiles {
			data, _, _ := p.tree.readFile(file)
			addEntry(file, data, digest, exportstate.ComputeMarkerDigest(data) != digest)
		}
	}
}

func (p *planner) listMarkedFiles() (markedFiles []markedFile) {
	for key, root := range p.tree.roots {
		entries, _ := fs.ReadDir(root.FS(), ".") // writing reports a directory that is inaccessible
		for _, entry := range entries {
			file := key + "/" + entry.Name()
			if entry.IsDir() {
				file += "/" + host.SkillFile
			}
			if p.tree.state.Files[file] != nil {
				continue
			}
			data, _, _ := p.tree.readFile(file)
			if marker := exportstate.ParseMarker(file, data); marker != nil {
				name, _, _ := strings.Cut(entry.Name(), ".")
				markedFiles = append(markedFiles, markedFile{marker, file, host.FormatSkillName(name), data})
			}
		}
	}
	return markedFiles
}
