package fsutil

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// TempPrefix starts the name of a temporary file, unless [WriteOptions.TempPath] is set.
const TempPrefix = ".new-"

// WriteOptions control [WriteAtomic].
type WriteOptions struct {
	Root      *os.Root    // if set, paths are relative to it and cannot leave it
	Mode      fs.FileMode // before the umask; 0 means 0o666. With 0o600, new directories are private too
	KeepMode  bool        // use the permissions of the file that is replaced, if there is one
	Sync      bool        // flush to disk before the rename
	Exclusive bool        // fail with [fs.ErrExist] if the file exists; not with Root
	// TempPath is for a writer that holds a lock. A fixed name lets the next
	// write remove what a killed process left.
	TempPath string
}

// WriteAtomic creates or replaces the file at path, and any parent directory.
// A reader sees either the old content or the new.
func WriteAtomic(path string, data []byte, opts WriteOptions) error {
	rename, remove := robustio.Rename, os.Remove
	if opts.Root != nil {
		rename, remove = opts.Root.Rename, opts.Root.Remove
	} else if opts.Exclusive {
		rename = os.Link
	}
	if opts.TempPath == "" {
		opts.TempPath = filepath.Join(filepath.Dir(path), TempPrefix+rand.Text())
	} else {
		_ = remove(opts.TempPath) // it usually does not exist
	}
	err := StageFile(path, data, opts)
	if err == nil {
		err = rename(opts.TempPath, path)
	}
	if err != nil || opts.Exclusive {
		_ = remove(opts.TempPath) // it may not have been created
	}
	return err
}

// StageFile is the first half of [WriteAtomic]: it creates opts.TempPath, for
// the caller to rename to path or to remove.
func StageFile(path string, data []byte, opts WriteOptions) error {
	mkdirAll, openFile, stat := os.MkdirAll, os.OpenFile, os.Stat
	if opts.Root != nil {
		mkdirAll, openFile, stat = opts.Root.MkdirAll, opts.Root.OpenFile, opts.Root.Stat
	}
	mode, directoryMode := cmp.Or(opts.Mode, 0o666), fs.FileMode(0o777)
	if mode == 0o600 {
		directoryMode = 0o700
	}
	var replaced fs.FileInfo
	if opts.KeepMode {
		if replaced, _ = stat(path); replaced != nil {
			mode = replaced.Mode().Perm()
		}
	}
	if err := mkdirAll(filepath.Dir(path), directoryMode); err != nil {
		return err
	}
	file, err := openFile(opts.TempPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && replaced != nil {
		err = file.Chmod(mode) // regardless of the umask
	}
	if err == nil && opts.Sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
