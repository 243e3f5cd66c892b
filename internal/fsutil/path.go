// Package fsutil has atomic writes, bounded reads and path containment.
package fsutil

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

// ResolvePath returns the absolute path without symlinks. The path need not exist.
func ResolvePath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		resolved, err = ResolvePath(parent)
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}

// MakeRelative returns path relative to directory, and whether it is inside directory.
func MakeRelative(directory, path string) (relative string, isInside bool) {
	relative, err := filepath.Rel(directory, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// IsInGitDirectory reports whether a relative path has a .git element.
func IsInGitDirectory(relative string) bool {
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(relative)), "/"), ".git")
}

// HasEntry reports whether path names a directory entry, including a dangling symlink.
func HasEntry(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ReadIfExists returns a regular file of at most maxBytes, or nil if path does not exist.
func ReadIfExists(path string, maxBytes int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit", path, maxBytes>>20)
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := robustio.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
