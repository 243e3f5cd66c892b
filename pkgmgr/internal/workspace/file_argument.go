package workspace

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// GetWorkspaceDirectory returns the directory in which the host works, or "" if that is unknown.
func (p *Project) GetWorkspaceDirectory() string {
	if p.Workspace == "" && !p.IsGlobal {
		return p.Dir
	}
	return p.Workspace
}

// ReadFile reads the file that a user gave for a file argument, as a path or a
// file: URL. With symlinks resolved, it must be in the workspace, and neither in a
// .git directory nor among the user's keys.
func (p *Project) ReadFile(name string) (uri string, data []byte, err error) {
	workspace := p.GetWorkspaceDirectory()
	if workspace == "" {
		return "", nil, errors.New("the global project has no workspace to read files from")
	}
	if workspace, err = fsutil.ResolvePath(workspace); err != nil {
		return "", nil, err
	}
	requested := ConvertFileURL(name)
	if !filepath.IsAbs(requested) {
		requested = filepath.Join(workspace, requested)
	}
	path, err := fsutil.ResolvePath(requested)
	if err != nil {
		path = requested
	}
	relative, isInside := fsutil.MakeRelative(workspace, path)
	switch {
	case !isInside:
		return "", nil, fmt.Errorf("%s is outside the project", name)
	case fsutil.IsInGitDirectory(relative):
		return "", nil, fmt.Errorf("%s is in a .git directory", name)
	case p.User.isKeyMaterial(path):
		return "", nil, fmt.Errorf("%s is among the signing keys", name)
	}
	data, err = readConfinedFile(workspace, relative)
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String(), data, err
}

// ConvertFileURL returns the path of a file: URL, and anything else as it is.
func ConvertFileURL(name string) string {
	u, err := url.Parse(name)
	if err != nil || u.Scheme != "file" {
		return name
	}
	// On Windows the path of file:///C:/x has an extra leading slash.
	path := filepath.FromSlash(u.Path)
	if path != "" && filepath.VolumeName(path[1:]) != "" {
		return path[1:]
	}
	return path
}

// readConfinedFile cannot leave directory, even if a symlink is created after the checks.
func readConfinedFile(directory, name string) ([]byte, error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", prompt.ErrUnreadable, err)
	}
	defer root.Close()
	info, err := root.Stat(name)
	var f *os.File
	switch {
	case err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission) && !errors.Is(err, syscall.ENOTDIR):
		return nil, fmt.Errorf("%s resolves to a path outside the project: %w", name, err)
	case err != nil:
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", name)
	case info.Size() > schema.MaxResultBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit", name, schema.MaxResultBytes>>20)
	default:
		f, err = root.Open(name)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", prompt.ErrUnreadable, err)
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, schema.MaxResultBytes+1))
}
