package export

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// A Target is one host's files for one project, with those of the hosts that share its state file.
type Target struct {
	Project *workspace.Project
	Host    *host.Host
}

// getBaseDirectory returns the argument of [host.Location.ResolvePath].
func (t Target) getBaseDirectory() string {
	if t.Project.IsGlobal {
		return ""
	}
	return t.Project.Dir
}

func (t Target) getStateDirectory() string {
	return filepath.Dir(t.Host.ListDirectories()[0].ResolvePath(t.getBaseDirectory()))
}

// formatPath shortens a path inside the project.
func (t Target) formatPath(path string) string {
	if relative, isInside := fsutil.MakeRelative(t.Project.Dir, path); isInside {
		return filepath.ToSlash(relative)
	}
	return path
}

// getOwner returns the project's value for [exportstate.State.Project].
func (t Target) getOwner() string {
	projectDirectory := followSymlinks(t.Project.Dir)
	relative, _ := filepath.Rel(followSymlinks(t.getStateDirectory()), projectDirectory) // it fails across Windows volumes
	return filepath.ToSlash(cmp.Or(relative, projectDirectory))
}

// checkOwner fails if another project exports to the same directories, as a
// project in the home directory and the user-level project would.
func (t Target) checkOwner(state *exportstate.State) error {
	owner := filepath.FromSlash(state.Project)
	switch {
	case state.IsLegacy && (Target{&workspace.Project{IsGlobal: true}, t.Host}).getStateDirectory() == t.getStateDirectory():
		global, _ := t.Project.User.OpenGlobalProject()
		owner = global.Dir
	case state.IsLegacy:
		return nil
	case !filepath.IsAbs(owner):
		owner = filepath.Join(followSymlinks(t.getStateDirectory()), owner)
	}
	if followSymlinks(owner) == followSymlinks(t.Project.Dir) || !fsutil.HasEntry(filepath.Join(owner, schema.ManifestFile)) {
		return nil
	}
	return schema.Errorf("%s has the exported files of the project in %s", t.formatPath(t.getStateDirectory()), owner).
		WithRemedy(schema.Remedy{Code: schema.CodeOtherExportOwner, Host: t.Host.Name})
}

// readState returns the state that the project owns. Without
// a state file the result is legacy too, since files with markers may remain.
func (t Target) readState() (*exportstate.State, error) {
	state, err := exportstate.Read(t.getStateDirectory())
	switch {
	case err != nil:
		return nil, err
	case state == nil:
		state = exportstate.New()
		state.IsLegacy = true
		return state, nil
	case state.IsLegacy:
		state.Hosts = t.inferLegacyHosts()
	}
	return state, t.checkOwner(state)
}

// referencedDirectory is next to a host's directories. It has the package files that artifacts reference.
const referencedDirectory = "prompts-files"

// An outputDirectory is a directory that an export writes to.
type outputDirectory struct {
	path      string
	otherHost *host.Host // set if a symlink makes it that host's directory too
}

// outputDirectories are keyed by the first element of the paths in a state file, which
// therefore cannot name a file anywhere else.
type outputDirectories map[string]outputDirectory

func getDirectoryKey(location host.Location) string { return path.Base(location.Project) }

// resolvePath returns the path on disk of a path in the state file.
func (d outputDirectories) resolvePath(file string) string {
	key, innerPath, _ := strings.Cut(file, "/")
	return filepath.Join(d[key].path, innerPath)
}

// listHosts returns the hosts that share the state file.
func (t Target) listHosts() []*host.Host {
	return slices.DeleteFunc(slices.Clone(host.All), func(h *host.Host) bool {
		return len(h.ListDirectories()) == 0 || (Target{t.Project, h}).getStateDirectory() != t.getStateDirectory()
	})
}

// listDirectories returns the directories of those hosts.
func (t Target) listDirectories() (outputDirectories, error) {
	directories := outputDirectories{referencedDirectory: {path: filepath.Join(t.getStateDirectory(), referencedDirectory)}}
	for _, h := range t.listHosts() {
		for _, location := range h.ListDirectories() {
			directories[getDirectoryKey(location)] = outputDirectory{location.ResolvePath(t.getBaseDirectory()), t.findOtherHost(location)}
		}
	}
	if t.Project.IsGlobal {
		return directories, nil
	}
	// A symlink in a cloned repository must not redirect the writes.
	paths := []string{t.getStateDirectory()}
	for _, directory := range directories {
		paths = append(paths, directory.path)
	}
	for _, path := range paths {
		if relative, isInside := fsutil.MakeRelative(t.Project.Dir, followSymlinks(path)); !isInside || fsutil.IsInGitDirectory(relative) {
			return nil, fmt.Errorf("%s resolves to a path outside the project", t.formatPath(path))
		}
	}
	return directories, nil
}

// findOtherHost returns a host whose own directory resolves to location, or nil.
// One host's files are neither correct nor safe for another, except shared skills.
func (t Target) findOtherHost(location host.Location) *host.Host {
	if location.IsShared() {
		return nil
	}
	resolved := followSymlinks(location.ResolvePath(t.getBaseDirectory()))
	for _, h := range host.All {
		for _, other := range h.ListDirectories() {
			if other.Project != location.Project && followSymlinks(other.ResolvePath(t.getBaseDirectory())) == resolved {
				return h
			}
		}
	}
	return nil
}

// followSymlinks differs from [fsutil.ResolvePath] in that it follows a dangling symlink.
func followSymlinks(path string) string {
	remainingHops := 40
	var resolvePath func(string) string
	resolvePath = func(path string) string {
		if filepath.Dir(path) == path {
			return path
		}
		parent := resolvePath(filepath.Dir(path))
		path = filepath.Join(parent, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil || remainingHops == 0 {
			return path
		}
		if remainingHops--; !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		return resolvePath(target)
	}
	return resolvePath(path)
}
