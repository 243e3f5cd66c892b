// Package export plans and applies changes to hosts' prompt files and configs.
package export

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Result reports the changes to a host's prompt files.
type Result struct {
	Host string `json:"host"`
	// OtherHosts get the same directories, which stay until the last host is removed.
	OtherHosts  []string `json:"otherHosts,omitempty"`
	Directories []string `json:"directories"` // those that have or had artifacts
	Files       []string `json:"files"`       // the main file of each artifact
	Written     []string `json:"written"`
	Removed     []string `json:"removed"`
	// Preserved files were written or edited by the user, at a path of an export.
	Preserved []PreservedFile `json:"kept"`
	Notes     []Note          `json:"notes"`
}

// A PreservedFile is a file of the user's that an export did not change.
type PreservedFile struct {
	File   string `json:"file"`
	Edited bool   `json:"edited"` // it was exported earlier
	// IsReleased is set if no installed package has the file any more, so that it is the user's from now on.
	IsReleased bool `json:"released,omitzero"`
}

// A Note says how an artifact differs from its source, or why there is none.
type Note struct {
	Package schema.Name `json:"package,omitempty"` // "" for the project's own prompts
	Prompt  string      `json:"prompt"`            // the served name, or a plugin's name
	host.Note
	IsNew bool `json:"-"` // the export changed the artifact
}

// A Mode says which prompts a host gets as files.
type Mode = exportstate.Mode

// The modes.
const (
	ModeNone      = exportstate.ModeNone
	ModeAll       = exportstate.ModeAll
	ModePreferred = exportstate.ModePreferred
)

func isExported(h *host.Host, mode Mode, p *prompt.Summary) bool {
	return mode == ModeAll || mode == ModePreferred && h.PrefersFile(p) || mode == modeSkills && p.Format == schema.FormatSkill
}

// ListTargets returns a target for each state file that the project owns. The lock
// has no hosts, because teammates use different ones.
func ListTargets(project *workspace.Project) (targets []Target) {
	seen := map[string]bool{}
	for _, h := range host.All {
		target := Target{project, h}
		if len(h.ListDirectories()) == 0 || seen[target.getStateDirectory()] {
			continue
		}
		// A state that cannot be read is listed, so that planning reports why.
		state, err := exportstate.Read(target.getStateDirectory())
		if err != nil || state != nil && target.checkOwner(state) == nil && (state.IsLegacy || state.Hosts[h.Name] != ModeNone) {
			seen[target.getStateDirectory()], targets = true, append(targets, target)
		}
	}
	// The shared directory may have only hosts that a symlink leads there, or did.
	if shared := (Target{Project: project}).getSharedTarget(); !seen[shared.getStateDirectory()] {
		if state, err := shared.readState(); err == nil && len(state.Hosts)+len(shared.selectHosts(nil)) > 0 {
			targets = append(targets, shared)
		}
	}
	return targets
}

// ExportSet writes the prompts that mode selects from the result of loadSet, and enables synchronization.
// With [ModeNone] it undoes that, and needs loadSet to succeed only if another host shares the directories.
func (t Target) ExportSet(loadSet func() (*graph.Set, error), mode Mode) (*Result, error) {
	if len(t.Host.ListDirectories()) == 0 {
		return nil, schema.Errorf("%s has no prompt files of its own", t.Host.Title).WithRemedy(schema.Remedy{Code: schema.CodeNoExportDirectory, Host: t.Host.Name})
	}
	loadSet = sync.OnceValues(loadSet)
	result, err := t.changeHosts(loadSet, map[string]Mode{t.Host.Name: mode})
	if err != nil || !t.sharesSkills() {
		return result, err
	}
	sharedResult, err := t.getSharedTarget().changeHosts(loadSet, nil)
	if err == nil {
		result.addResult(sharedResult)
	}
	return result, err
}

// changeHosts sets the modes of some hosts, and synchronizes the files.
func (t Target) changeHosts(loadSet func() (*graph.Set, error), changes map[string]Mode) (*Result, error) {
	state, err := t.readState()
	if err != nil {
		return nil, err
	}
	hosts, set := maps.Clone(state.Hosts), new(graph.Set)
	maps.Copy(hosts, changes)
	// A removal needs the served names only to tell legacy files from copies, and must work without them.
	if hosts = t.selectHosts(hosts); len(hosts) > 0 || state.IsLegacy && len(state.Hosts) > 0 {
		if loaded, err := loadSet(); err == nil {
			set = loaded
		} else if len(hosts) > 0 {
			return nil, err
		}
	}
	plan, err := t.planChanges(state, hosts, set)
	if err != nil {
		return nil, err
	}
	return &plan.Result, plan.ApplyEdits()
}

// removeEmptyDirectory ignores a symlink, and a directory outside the project.
func (t Target) removeEmptyDirectory(directory string) {
	if _, isInside := fsutil.MakeRelative(t.Project.Dir, directory); isInside {
		if info, err := os.Lstat(directory); err == nil && info.IsDir() {
			_ = os.Remove(directory)
		}
	}
}

// SynchronizeTargets updates every exported host's files. It runs after the project
// is committed, so a failure is only a notice. Only the notes that are new are returned.
func SynchronizeTargets(project *workspace.Project, set *graph.Set) (results []*Result, notices []schema.Notice) {
	hidden := ReadHiddenSkills(project)
	for _, target := range ListTargets(project) {
		plan, err := target.PlanExport(set)
		if err == nil {
			err = plan.ApplyEdits()
		}
		if err != nil {
			notices = append(notices, schema.Notice{Message: fmt.Sprintf("exporting to %s: %v", target.Host.Title, err), Code: schema.CodeExportFailed, Host: target.Host.Name})
			continue
		}
		plan.Notes = slices.DeleteFunc(plan.Notes, func(note Note) bool { return !note.IsNew })
		results = append(results, &plan.Result)
	}
	if err := hidden.UpdateConfigs(); err != nil {
		notices = append(notices, schema.NewNotice(err))
	}
	return results, notices
}
