package git

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/promptspm/prompts/schema"
)

const bareConfig = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n"

// InitBare creates a bare repository at path, unless one exists. It does not need the git executable, and is safe
// against concurrent calls and interruption.
func InitBare(path string) error {
	if err := initBare(filepath.Clean(path)); err != nil {
		return fmt.Errorf("creating a repository at %s: %w", path, err)
	}
	return nil
}

func initBare(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		tempDirectory := filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text())
		defer os.RemoveAll(tempDirectory)
		if err := populateBare(tempDirectory); err != nil {
			return err
		}
		if os.Rename(tempDirectory, path) == nil {
			return nil
		}
	}
	// Populate an existing directory in place, because it may be a mount point or a working directory.
	entries, err := os.ReadDir(path)
	if openRepositoryAt(path) != nil || openRepositoryAt(filepath.Join(path, ".git")) != nil {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		isExpected := slices.Contains([]string{"objects", "refs", "lost+found", ".DS_Store"}, entry.Name()) ||
			entry.Name() == "config" && readTrimmedFile(filepath.Join(path, "config"))+"\n" == bareConfig
		if !isExpected {
			return schema.Errorf("the directory is not empty and is not a git repository").WithHint("choose a new or empty directory")
		}
	}
	return populateBare(path)
}

// populateBare writes HEAD last, because that file marks directory as a repository.
func populateBare(directory string) error {
	r := &repository{directory, directory}
	for _, subdirectory := range []string{"objects/info", "objects/pack", "refs/heads", "refs/tags"} {
		if err := os.MkdirAll(r.joinPath(subdirectory), 0o777); err != nil {
			return err
		}
	}
	if err := r.writeFile(r.joinPath("config"), []byte(bareConfig), 0o666); err != nil {
		return err
	}
	return r.writeFile(r.joinPath("HEAD"), []byte("ref: refs/heads/main\n"), 0o666)
}
