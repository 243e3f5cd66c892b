// Package workspace reads and writes a project's manifest and lock, and the user config.
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/schema"
)

// A User is one user's config, keys and store.
type User struct {
	ConfigDirectory string // holds config.yaml, the keys and the global project
	Store           store.Store

	// Offline forbids every request.
	Offline bool
	// Interactive lets git and ssh prompt for credentials on the terminal.
	Interactive bool
	// Progress, if set, is called with the size of each downloaded chunk, from any goroutine.
	Progress func(byteCount int)
}

// LoadUser returns the current user. The directories follow the operating
// system's conventions unless PROMPTS_HOME is set.
func LoadUser() (*User, error) {
	if home := os.Getenv("PROMPTS_HOME"); home != "" {
		home, err := filepath.Abs(home)
		return &User{ConfigDirectory: home, Store: store.Store(filepath.Join(home, "store"))}, err
	}
	config, configErr := os.UserConfigDir()
	cache, cacheErr := os.UserCacheDir()
	if err := cmp.Or(configErr, cacheErr); err != nil {
		return nil, schema.Errorf("there is no home directory for the store: %w", err).WithHint("set PROMPTS_HOME to a directory")
	}
	return &User{ConfigDirectory: filepath.Join(config, "prompts"), Store: store.Store(filepath.Join(cache, "prompts", "store"))}, nil
}

// ErrNoProject is wrapped by the error for a directory that is in no project.
var ErrNoProject = errors.New("no " + schema.ManifestFile)

// FindProject returns the project in directory or its nearest ancestor.
func (u *User) FindProject(directory string) (*Project, error) {
	start, err := fsutil.ResolvePath(directory)
	if err != nil {
		return nil, err
	}
	for directory = start; !fsutil.HasEntry(filepath.Join(directory, schema.ManifestFile)); directory = filepath.Dir(directory) {
		if directory == filepath.Dir(directory) {
			return nil, schema.Errorf("%w in %s or any parent directory", ErrNoProject, start).WithCode(schema.CodeNoProject)
		}
	}
	return &Project{Dir: directory, User: u}, nil
}

// OpenProject returns the project in exactly this directory. Its first change creates it.
func (u *User) OpenProject(directory string) (*Project, error) {
	directory, err := fsutil.ResolvePath(directory)
	return &Project{Dir: directory, User: u}, err
}

// OpenGlobalProject returns the user-level project.
func (u *User) OpenGlobalProject() (*Project, error) {
	project, err := u.OpenProject(filepath.Join(u.ConfigDirectory, "global"))
	project.IsGlobal = true
	return project, err
}

// GetConfigPath returns the path of the user config.
func (u *User) GetConfigPath() string { return filepath.Join(u.ConfigDirectory, "config.yaml") }

// GetKeyPath returns the path of the user's own signing key.
func (u *User) GetKeyPath() string { return filepath.Join(u.ConfigDirectory, "keys", "signing-key") }

// GetSecretPath returns the path of the secret that authenticates the verification cache.
func (u *User) GetSecretPath() string { return filepath.Join(u.ConfigDirectory, "store-secret") }

// isKeyMaterial compares files and not names, which may differ in case.
func (u *User) isKeyMaterial(path string) bool {
	keys, _ := os.Stat(filepath.Dir(u.GetKeyPath()))
	secret, _ := os.Stat(u.GetSecretPath())
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && (os.SameFile(keys, info) || os.SameFile(secret, info)) {
			return true
		}
	}
	return false
}

func (u *User) readConfigFile() ([]byte, error) {
	data, err := fsutil.ReadIfExists(u.GetConfigPath(), schema.MaxManifestBytes)
	if err != nil {
		return nil, fmt.Errorf("reading the user config: %w", err)
	}
	return data, nil
}

// ReadConfig returns the user config. Its Sigstore paths are resolved against
// the config directory, and environment variables override them.
func (u *User) ReadConfig() (*schema.Config, error) {
	data, err := u.readConfigFile()
	if err != nil {
		return nil, err
	}
	config, err := schema.ParseConfig(u.GetConfigPath(), data)
	if err != nil {
		return nil, err
	}
	for variable, path := range map[string]*string{"PROMPTS_TRUSTED_ROOT": &config.Sigstore.TrustedRoot, "PROMPTS_SIGNING_CONFIG": &config.Sigstore.SigningConfig} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(u.ConfigDirectory, *path)
		}
		*path = cmp.Or(os.Getenv(variable), *path)
	}
	return config, nil
}
