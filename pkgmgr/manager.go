// Package pkgmgr installs, publishes and renders prompt packages. It is the
// implementation of the prompts command, and the API for applications:
//
//	project, err := pkgmgr.Open(".")
//	…
//	set, err := project.Load(ctx)
//	…
//	result, err := set.Render("incident_triage", map[string]string{"service": "checkout"})
//
// It returns values and never prints.
package pkgmgr

import (
	"context"

	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// A Manager is one user's config, keys and store.
type Manager workspace.User

// ErrNoProject is wrapped by the error for a directory that is in no project.
var ErrNoProject = workspace.ErrNoProject

// NewManager returns the current user's manager. Its directories follow the
// operating system's conventions unless PROMPTS_HOME is set.
func NewManager() (*Manager, error) {
	user, err := workspace.LoadUser()
	return (*Manager)(user), err
}

// Open returns the current user's project in dir or its nearest ancestor.
func Open(dir string) (*Project, error) {
	manager, err := NewManager()
	if err != nil {
		return nil, err
	}
	return manager.Open(dir)
}

func (m *Manager) getUser() *workspace.User { return (*workspace.User)(m) }

func wrapProject(project *workspace.Project, err error) (*Project, error) {
	return (*Project)(project), err
}

// Open returns the project in dir or its nearest ancestor.
func (m *Manager) Open(dir string) (*Project, error) {
	return wrapProject(m.getUser().FindProject(dir))
}

// OpenAt returns the project in exactly this directory. Its first change creates it.
func (m *Manager) OpenAt(dir string) (*Project, error) {
	return wrapProject(m.getUser().OpenProject(dir))
}

// OpenGlobal returns the user-level project, for hosts that have no project directory.
func (m *Manager) OpenGlobal() (*Project, error) { return wrapProject(m.getUser().OpenGlobalProject()) }

// GetKeyPath returns the path of the user's own signing key.
func (m *Manager) GetKeyPath() string { return m.getUser().GetKeyPath() }

// ReadSigstoreConfig returns the paths of the files that describe the user's private Sigstore, if any.
func (m *Manager) ReadSigstoreConfig() (schema.Sigstore, error) {
	config, err := m.getUser().ReadConfig()
	if err != nil {
		return schema.Sigstore{}, err
	}
	return config.Sigstore, nil
}

// CollectGarbage removes from the store what no registered project locks.
func (m *Manager) CollectGarbage(ctx context.Context) (store.CollectResult, error) {
	return m.Store.CollectGarbage(ctx, func(dir string) ([]*schema.Lock, error) { return (&workspace.Project{Dir: dir}).ReadLocks() })
}
