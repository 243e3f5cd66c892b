package export

import (
	"errors"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
)

// HiddenSkills are the exported skills that hosts' configs must hide from their models, because only the user invokes them.
type HiddenSkills struct {
	project     *workspace.Project
	namesByHost map[*host.Host][]string
}

// ReadHiddenSkills must precede an export, so that [HiddenSkills.UpdateConfigs] can tell its entries from the user's.
func ReadHiddenSkills(project *workspace.Project) *HiddenSkills {
	hidden := &HiddenSkills{project, map[*host.Host][]string{}}
	for _, h := range host.All {
		hidden.namesByHost[h] = Target{project, h}.listHiddenSkills()
	}
	return hidden
}

// UpdateConfigs makes the hosts' configs hide the skills that are exported now.
func (s *HiddenSkills) UpdateConfigs() (err error) {
	for _, h := range host.All {
		t := Target{s.project, h}
		previousNames, names := s.namesByHost[h], t.listHiddenSkills()
		if s.namesByHost[h] = names; len(previousNames)+len(names) == 0 {
			continue
		}
		edit, planErr := t.planConfigEdit(func(text []byte) ([]byte, bool, error) { return h.Config.HideSkills(text, names, previousNames) })
		err = errors.Join(err, planErr, t.applyConfigEdit(edit))
	}
	return err
}

// listHiddenSkills returns nothing for a host that gets no files.
func (t Target) listHiddenSkills() (names []string) {
	sources := t.Host.ListSkillSources()
	if sources == nil || t.readMode() == ModeNone {
		return nil
	}
	for _, source := range sources {
		stateDirectory := Target{t.Project, source}.getStateDirectory()
		state, _ := exportstate.Read(stateDirectory) // its own export reports an invalid state
		if state == nil {
			continue
		}
		for file := range state.Files {
			if isSkill, _ := doublestar.Match("skills/**/"+host.SkillFile, file); isSkill && filepath.IsLocal(file) && t.Host.Config.ShouldHideSkill(filepath.Join(stateDirectory, path.Dir(file))) {
				names = append(names, path.Base(path.Dir(file)))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
