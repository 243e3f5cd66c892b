package host

import (
	"cmp"
	"os"
	"path/filepath"
)

// A Location is a project-relative path and its user-level equivalent.
type Location struct {
	Project         string
	ResolveUserPath func() string
}

// ResolvePath returns the path in projectDirectory, or the user-level path if that is "".
func (l Location) ResolvePath(projectDirectory string) string {
	if projectDirectory == "" || l.Project == "" {
		return l.ResolveUserPath()
	}
	return filepath.Join(projectDirectory, l.Project)
}

// newHomeResolver resolves relativePath against $envVariable, or if that is
// empty against ~/defaultDirectory.
func newHomeResolver(envVariable, defaultDirectory, relativePath string) func() string {
	return func() string {
		home, _ := os.UserHomeDir()
		return filepath.Join(cmp.Or(os.Getenv(envVariable), filepath.Join(home, defaultDirectory)), relativePath)
	}
}

func resolveUserConfigPath(relativePath string) string {
	directory, _ := os.UserConfigDir()
	return filepath.Join(directory, relativePath)
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
