package export

import "github.com/promptspm/prompts/pkgmgr/host"

// A host's skill directory is often a symlink to the one that several hosts read. A file must have one
// owner, so the state of the shared directory lists such a host too, and has its skills.

// modeSkills selects what the shared directory has for such a host.
const modeSkills Mode = "skills"

func (t Target) getSharedTarget() Target { return Target{t.Project, host.FindByName("agents")} }

// sharesSkills reports whether a symlink makes the host's own skill directory the shared one.
func (t Target) sharesSkills() bool {
	resolveSkillDirectory := func(t Target) string {
		return followSymlinks(t.Host.ListDirectories()[0].ResolvePath(t.getBaseDirectory()))
	}
	directories := t.Host.ListDirectories()
	return len(directories) > 0 && !directories[0].IsShared() && resolveSkillDirectory(t) == resolveSkillDirectory(t.getSharedTarget())
}

// selectHosts returns the hosts that get the target's directories: those in recorded that
// have them as their own, and those that a symlink leads there now.
func (t Target) selectHosts(recorded map[string]Mode) map[string]Mode {
	hosts := map[string]Mode{}
	for _, h := range t.listHosts() {
		if recorded[h.Name] != ModeNone {
			hosts[h.Name] = recorded[h.Name]
		}
	}
	for _, h := range host.All {
		if other := (Target{t.Project, h}); t.Host.ListDirectories()[0].IsShared() && other.sharesSkills() && other.readMode() != ModeNone {
			hosts[h.Name] = ModePreferred
		}
	}
	return hosts
}

func (r *Result) addResult(other *Result) {
	r.Directories, r.Files = append(r.Directories, other.Directories...), append(r.Files, other.Files...)
	r.Written, r.Removed = append(r.Written, other.Written...), append(r.Removed, other.Removed...)
	r.Preserved, r.Notes = append(r.Preserved, other.Preserved...), append(r.Notes, other.Notes...)
}
