package export

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// A ConnectResult reports what was done to connect or disconnect a host.
type ConnectResult struct {
	Host            string   `json:"host"`
	Config          string   `json:"config,omitempty"` // the file that lists its MCP servers
	Command         []string `json:"command,omitempty"`
	Changed         bool     `json:"changed"`              // the server was added to Config, or removed from it
	PreservedServer string   `json:"keptServer,omitempty"` // the name of an entry that was not removed, because the user customized it
	Exported        *Result  `json:"exported,omitempty"`

	ExportsAll       bool     `json:"-"` // an earlier export gives the host every prompt as a file
	ServedNames      []string `json:"-"` // for a host that prefers files, the prompts that no file can carry
	HiddenSkillCount int      `json:"-"` // the skills that Config hides from the model
}

// ConnectHosts gives each host its files and its server entry, or with isRemoval deletes both.
// It checks every host's config and directories before it changes any.
func ConnectHosts(project *workspace.Project, hosts []*host.Host, loadSet func() (*graph.Set, error), isRemoval bool) (results []*ConnectResult, err error) {
	for _, h := range hosts {
		if err := (Target{project, h}).checkConnection(isRemoval); err != nil {
			return nil, err
		}
	}
	loadSet = sync.OnceValues(loadSet)
	if !isRemoval && slices.ContainsFunc(hosts, func(h *host.Host) bool { return len(h.ListDirectories()) > 0 }) {
		if _, err := loadSet(); err != nil {
			return nil, err
		}
	}
	hidden := ReadHiddenSkills(project)
	for _, h := range hosts {
		result, err := Target{project, h}.connectHost(loadSet, isRemoval)
		if err != nil {
			return nil, errors.Join(err, hidden.UpdateConfigs())
		}
		results = append(results, result)
	}
	err = hidden.UpdateConfigs()
	for i, h := range hosts {
		results[i].HiddenSkillCount = len(hidden.namesByHost[h])
	}
	return results, err
}

func (t Target) checkConnection(isRemoval bool) error {
	if len(t.Host.ListDirectories()) > 0 {
		if _, err := t.readState(); err != nil {
			return err
		}
		if _, err := t.listDirectories(); err != nil {
			return err
		}
	}
	if t.Host.Config == nil {
		return nil
	}
	_, err := t.planServerEntry(isRemoval, new(ConnectResult))
	return err
}

// connectHost writes the files before it removes a server entry, so that a kill leaves the host one of them.
func (t Target) connectHost(loadSet func() (*graph.Set, error), isRemoval bool) (result *ConnectResult, err error) {
	result = &ConnectResult{Host: t.Host.Name}
	if len(t.Host.ListDirectories()) > 0 {
		mode := ModePreferred
		if isRemoval {
			mode = ModeNone
		} else if result.ExportsAll = t.readMode() == ModeAll; result.ExportsAll {
			mode = ModeAll
		}
		if result.Exported, err = t.ExportSet(loadSet, mode); err != nil {
			return nil, err
		}
		if mode == ModePreferred {
			set, _ := loadSet() // the export has loaded it
			for _, served := range set.Prompts {
				if opened, err := served.Open(); err == nil && t.Host.RequiresMCP(opened) {
					result.ServedNames = append(result.ServedNames, served.Name)
				}
			}
		}
	}
	if t.Host.Config == nil {
		return result, nil
	}
	edit, err := t.planServerEntry(isRemoval, result)
	if err != nil {
		return nil, err
	}
	result.Changed = edit != nil
	return result, t.applyConfigEdit(edit)
}

// planServerEntry sets result's Config, Command and PreservedServer.
func (t Target) planServerEntry(isRemoval bool, result *ConnectResult) (*configEdit, error) {
	command, err := t.buildServerCommand()
	if err != nil {
		return nil, err
	}
	if result.Config = t.formatPath(t.getConfigPath()); t.Host.UsesServer() {
		result.Command = command
	}
	return t.planConfigEdit(func(text []byte) ([]byte, bool, error) {
		if isRemoval || !t.Host.UsesServer() {
			edited, isEmpty, err := t.Host.Config.RemoveServer(text, command)
			result.PreservedServer = t.Host.Config.FindServerName(edited, command)
			return edited, isEmpty, err
		}
		edited, err := t.Host.Config.AddServer(text, command, "prompts", "prompts-"+graph.FormatServedName("", filepath.Base(t.Project.Dir)))
		return edited, false, err
	})
}

// inferLegacyHosts returns the host of a format 1 state file, which is the first that has its directory.
// If that host gets both files and a server, and its config has the server, connect wrote the file.
func (t Target) inferLegacyHosts() map[string]Mode {
	t.Host = host.All[slices.IndexFunc(host.All, func(h *host.Host) bool {
		return len(h.ListDirectories()) > 0 && Target{t.Project, h}.getStateDirectory() == t.getStateDirectory()
	})]
	if t.Host.ExportReason != "" && t.Host.UsesServer() {
		var result ConnectResult
		if removal, _ := t.planServerEntry(true, &result); removal != nil || result.PreservedServer != "" {
			return map[string]Mode{t.Host.Name: ModePreferred}
		}
	}
	return map[string]Mode{t.Host.Name: ModeAll}
}

func (t Target) getConfigPath() string { return t.Host.Config.FindFile(t.getBaseDirectory()) }

// isConfigShared reports whether the config is in the project. Such a file gets
// committed, so it must contain no path of this machine.
func (t Target) isConfigShared() bool { return !t.Project.IsGlobal && t.Host.Config.Project != "" }

func (t Target) buildServerCommand() (command []string, err error) {
	command = []string{"prompts", "serve", "--host", t.Host.Name}
	switch {
	case t.Project.IsGlobal:
		command = append(command, "--global")
	case !t.isConfigShared():
		command = append(command, "--dir", t.Project.Dir)
	case t.Host.Config.WorkspaceVariable != "":
		command = append(command, "--dir", t.Host.Config.WorkspaceVariable)
	}
	// A desktop app does not have the shell's PATH. An entry on PATH stays valid after an upgrade.
	if !t.isConfigShared() {
		if command[0], err = exec.LookPath("prompts"); err != nil {
			command[0], err = os.Executable()
		}
	}
	return command, err
}

// A configEdit is the new content of a host's config, or nil to delete it.
type configEdit struct {
	path string
	text []byte
}

// planConfigEdit returns nil if editText changes nothing.
func (t Target) planConfigEdit(editText func([]byte) (edited []byte, isEmpty bool, err error)) (*configEdit, error) {
	configPath := t.getConfigPath()
	path, err := fsutil.ResolvePath(configPath)
	if err != nil {
		return nil, err
	}
	if _, isInside := fsutil.MakeRelative(t.Project.Dir, path); t.isConfigShared() && !isInside {
		return nil, schema.Errorf("%s resolves to a path outside the project", t.formatPath(configPath)).WithCode(schema.CodeConfigOutsideProject)
	}
	text, err := fsutil.ReadIfExists(path, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	edited, isEmpty, err := editText(text)
	if err != nil {
		return nil, schema.Errorf("%s: %w", t.formatPath(configPath), err).WithHint("fix that file; it was not changed")
	}
	if bytes.Equal(text, edited) {
		return nil, nil
	}
	if info, _ := os.Lstat(configPath); isEmpty && info != nil && info.Mode().IsRegular() {
		edited = nil
	}
	return &configEdit{path, edited}, nil
}

func (t Target) applyConfigEdit(edit *configEdit) error {
	switch {
	case edit == nil:
		return nil
	case edit.text == nil:
		defer t.removeEmptyDirectory(filepath.Dir(edit.path))
		return os.Remove(edit.path)
	}
	return workspace.ReplaceFile(edit.path, edit.text)
}
