package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// A Plan is the edits that synchronize a host's files with a set, and their result.
type Plan struct {
	Result
	target           Target
	directories      outputDirectories
	previous, next   *exportstate.State
	removals, writes []string // by path in the state file
	files            map[string]*outputFile
	skillDirectories []string // also those of plugins
}

// An outputFile is the expected content of an exported file.
type outputFile struct {
	data         []byte
	digest       schema.Digest
	isExecutable bool
	owner        *artifact // the artifact that contains it, or the first that references it
}

func (f *outputFile) isMainFile(file string) bool { return file == f.owner.getPath(f.owner.File) }

// A planner is the state of computing one plan.
type planner struct {
	Target
	plan         *Plan
	tree         *fileTree
	aliases      map[schema.Name]string
	stateFiles   []string          // sorted
	byFoldedPath map[string]string // stateFiles in lower case
}

// PlanExport reads the host's directories and changes nothing.
func (t Target) PlanExport(set *graph.Set) (*Plan, error) {
	state, err := t.readState()
	if err != nil {
		return nil, err
	}
	return t.planChanges(state, t.selectHosts(state.Hosts), set)
}

// newPlanner returns a planner whose tree the caller must close.
func (t Target) newPlanner(state *exportstate.State, hosts map[string]Mode, set *graph.Set) (*planner, error) {
	tree, err := t.openTree(state)
	if err != nil {
		return nil, err
	}
	p := &planner{Target: t, tree: tree, byFoldedPath: map[string]string{}, plan: &Plan{
		Host: t.Host.Name, Directories: []string{}, Files: []string{}, Written: []string{}, Removed: []string{}, Preserved: []PreservedFile{}, Notes: []Note{},
		target: t, directories: tree.directories, previous: state, files: map[string]*outputFile{},
		next: &exportstate.State{Project: t.getOwner(), Hosts: hosts, Files: map[string][]exportstate.Entry{}},
	}}
	if p.aliases = set.Aliases; set.Graph == nil {
		// A removal must work even if the manifest is invalid.
		if document, err := workspace.ReadDocument(t.Project.Dir); err == nil {
			p.aliases = document.GetManifest().Aliases
		}
	}
	p.addMarkedFiles(set)
	p.stateFiles = slices.Sorted(maps.Keys(state.Files))
	for _, file := range p.stateFiles {
		p.byFoldedPath[strings.ToLower(file)] = file
	}
	p.plan.OtherHosts = slices.DeleteFunc(slices.Sorted(maps.Keys(hosts)), func(name string) bool { return name == t.Host.Name })
	return p, nil
}

// planChanges plans the transition from state to the files that hosts get of set.
func (t Target) planChanges(state *exportstate.State, hosts map[string]Mode, set *graph.Set) (*Plan, error) {
	p, err := t.newPlanner(state, hosts, set)
	if err != nil {
		return nil, err
	}
	defer p.tree.closeRoots()
	artifacts, err := p.buildArtifacts(hosts, set)
	if err != nil {
		return nil, err
	}
	exported := slices.DeleteFunc(slices.Clone(artifacts), func(a *artifact) bool { return a.err != nil })
	for _, a := range exported {
		for file, data := range a.Files {
			p.plan.files[a.getPath(file)] = &outputFile{data: data, isExecutable: a.IsCopy && a.origin.executables[a.Sources[file]], owner: a}
		}
		if p.plan.Files = append(p.plan.Files, p.formatFile(a.getPath(a.File))); a.File != a.name {
			p.plan.skillDirectories = append(p.plan.skillDirectories, a.getPath(a.name))
		}
		p.addDirectory(a.getPath(a.File))
	}
	p.resolveReferences(exported)
	isChanged := p.compareFiles()
	for _, a := range artifacts {
		if a.err != nil {
			a.Notes = []host.Note{{Message: "it is not exported: " + a.err.Error()}}
		}
		for _, note := range a.Notes {
			p.addNote(Note{a.origin.name, a.label, note, isChanged[a] || a.err != nil})
		}
	}
	slices.Sort(p.plan.Files)
	slices.Sort(p.plan.Directories)
	return p.plan, nil
}

// addNote skips a repetition, which a prompt that is exported in two formats has.
func (p *planner) addNote(note Note) {
	for _, other := range slices.Backward(p.plan.Notes) {
		if other.Prompt != note.Prompt {
			break
		} else if other.File == note.File && other.Message == note.Message && slices.Equal(other.Lines, note.Lines) {
			return
		}
	}
	p.plan.Notes = append(p.plan.Notes, note)
}

func (p *planner) formatFile(file string) string {
	return p.formatPath(p.tree.directories.resolvePath(file))
}

func (p *planner) addDirectory(file string) {
	key, _, _ := strings.Cut(file, "/")
	if directory := p.formatFile(key); !slices.Contains(p.plan.Directories, directory) {
		p.plan.Directories = append(p.plan.Directories, directory)
	}
}
