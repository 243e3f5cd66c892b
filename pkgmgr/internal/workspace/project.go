package workspace

import (
	"path/filepath"
	"strings"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Project is a directory with a manifest and a lock.
type Project struct {
	Dir string
	// Workspace is the directory that must contain file arguments. It defaults
	// to Dir; the global project has none by default.
	Workspace string
	IsGlobal  bool // it is the user-level project
	User      *User
}

// GetPath returns the absolute path of a file in the project.
func (p *Project) GetPath(name string) string { return filepath.Join(p.Dir, name) }

// ReadDocument returns the manifest in directory. If there is none, it is empty and its Bytes are nil.
func ReadDocument(directory string) (*schema.Document, error) {
	data, err := fsutil.ReadIfExists(filepath.Join(directory, schema.ManifestFile), schema.MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	return schema.ParseDocument(data)
}

// IsRelativePath reports whether a registry URL is a relative path.
func IsRelativePath(url string) bool {
	return registry.IsLocal(url) && !filepath.IsAbs(url) && !strings.HasPrefix(url, "file://") && !strings.HasPrefix(url, "~")
}

// ResolveURL returns a registry URL that is valid from any working directory.
// A relative path is resolved against baseDirectory.
func ResolveURL(baseDirectory, url string) string {
	if IsRelativePath(url) {
		return filepath.Join(baseDirectory, url)
	}
	return url
}

// ConvertInputURL converts a URL from the command line to its form in the
// manifest: without credentials, and with a relative path rebased on the project.
func (p *Project) ConvertInputURL(url string) (string, error) {
	if err := registry.CheckURL(url); err != nil {
		return "", err
	}
	if !IsRelativePath(url) {
		return registry.StripCredentials(url), nil
	}
	return p.RebasePath(url)
}

// RebasePath converts a path that is relative to the working directory to one
// that is relative to the project, or absolute for the global project.
func (p *Project) RebasePath(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	path, err := fsutil.ResolvePath(path)
	if err != nil || p.IsGlobal {
		return path, err
	}
	if path, err = filepath.Rel(p.Dir, path); err != nil {
		return "", err
	}
	if path = filepath.ToSlash(path); !strings.HasPrefix(path+"/", "../") && path != "." {
		path = "./" + path
	}
	return path, nil
}
