package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// PendingFile is the name, or the suffix, of the temporary file of a single write.
const PendingFile = ".prompts.new"

// A stagedFile is one of the user's files, with symlinks resolved. Its new content is staged
// beside it, since a rename cannot cross file systems.
type stagedFile struct{ path, pendingPath, tempPath string }

func newStagedFile(path string) stagedFile {
	var suffix string
	if target, err := os.Readlink(path); err == nil {
		// Other projects may link to the same file, and a cloned link must not adopt a file beside its target.
		suffix = "." + schema.ComputeDigest([]byte(path)).Hex()[:16]
		if !filepath.IsAbs(target) {
			directory, _ := fsutil.ResolvePath(filepath.Dir(path)) // it contains the link
			target = filepath.Join(directory, target)
		}
		if filepath.Base(target) == filepath.Base(path) && !fsutil.HasEntry(target) { // such as a lock that is not written yet
			path = target
		}
	}
	if resolved, err := fsutil.ResolvePath(path); err == nil { // otherwise reading or writing it fails too
		path = resolved
	}
	prefix := filepath.Join(filepath.Dir(path), "."+strings.TrimPrefix(filepath.Base(path), ".")+suffix)
	return stagedFile{path, prefix + ".new", prefix + PendingFile}
}

// getStagedFiles returns the manifest and the lock. Two files cannot be renamed atomically. So both are
// staged, and renaming the manifest is the commit: a pending lock without a pending manifest is the
// project's lock, and the next change renames it.
func (p *Project) getStagedFiles() (manifest, lock stagedFile, isLockPending bool) {
	manifest, lock = newStagedFile(p.GetPath(schema.ManifestFile)), newStagedFile(p.GetPath(schema.LockFile))
	return manifest, lock, !fsutil.HasEntry(manifest.pendingPath) && fsutil.HasEntry(lock.pendingPath)
}

// AcquireLock excludes other writers until release is called, and completes or
// rolls back an interrupted commit.
func (p *Project) AcquireLock(ctx context.Context) (release func() error, err error) {
	if release, err = p.User.Store.AcquireLock(ctx, p.Dir); err != nil {
		return nil, err
	}
	if err := p.recoverCommit(); err != nil {
		return nil, errors.Join(err, release())
	}
	return release, nil
}

// ReadLocks returns no lock, one, or the two sides of a merge conflict.
func (p *Project) ReadLocks() ([]*schema.Lock, error) {
	path := p.GetPath(schema.LockFile)
	if _, lock, isLockPending := p.getStagedFiles(); isLockPending {
		path = lock.pendingPath
	}
	data, err := fsutil.ReadIfExists(path, schema.MaxLockBytes)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	locks, err := schema.ParseLockSides(data)
	// A format 1 lock may have a token in a URL's query, which is no part of a registry's identity.
	for _, lock := range locks {
		for name, entry := range lock.Packages {
			if strings.Contains(entry.Registry, "?") {
				entry.Registry = registry.StripCredentials(entry.Registry)
				lock.Packages[name] = entry
			}
		}
		for i, checkpoint := range lock.Records {
			lock.Records[i].Registry = registry.StripCredentials(checkpoint.Registry)
		}
	}
	return locks, err
}

func (p *Project) recoverCommit() error {
	manifest, lock, isLockPending := p.getStagedFiles()
	if isLockPending {
		return robustio.Rename(lock.pendingPath, lock.path)
	}
	// Remove the pending lock first, so that it is never taken as committed.
	for _, path := range []string{lock.pendingPath, manifest.pendingPath, lock.tempPath, manifest.tempPath} {
		if err := os.Remove(path); err != nil && fsutil.HasEntry(path) {
			return err
		}
	}
	return nil
}

// CommitChanges commits the manifest and the lock atomically. It skips a file whose
// content is unchanged, and the lock if that is nil.
func (s *State) CommitChanges(lock *schema.Lock) error {
	var lockText []byte
	if lock != nil {
		if lockText = lock.Encode(); len(lockText) > schema.MaxLockBytes {
			return fmt.Errorf("%s would be larger than %d MiB, the limit", schema.LockFile, schema.MaxLockBytes>>20)
		}
		if len(s.Locks) == 1 && bytes.Equal(lockText, s.Locks[0].Encode()) && !s.hasLockCredentials() {
			lockText = nil
		}
	}
	manifestFile, lockFile, _ := s.getStagedFiles()
	switch {
	case !s.Document.IsModified() && lockText == nil:
		return nil
	case lockText != nil && len(s.Locks) == 0 && filepath.Ext(lockFile.path) != ".lock":
		return fmt.Errorf("%s is a symlink to %s, which is not a lock", schema.LockFile, lockFile.path)
	case !s.Document.IsModified():
		return ReplaceFile(s.GetPath(schema.LockFile), lockText)
	case lockText == nil:
		return ReplaceFile(s.GetPath(schema.ManifestFile), s.Document.Bytes())
	}
	err := fsutil.StageFile(manifestFile.path, s.Document.Bytes(), newWriteOptions(manifestFile.pendingPath))
	if err == nil {
		err = fsutil.StageFile(lockFile.path, lockText, newWriteOptions(lockFile.pendingPath))
	}
	if err == nil {
		err = robustio.Rename(manifestFile.pendingPath, manifestFile.path)
	}
	return errors.Join(err, s.recoverCommit())
}

// hasLockCredentials reports whether the lock file has a token that [Project.ReadLocks] strips.
func (s *State) hasLockCredentials() bool {
	data, _ := os.ReadFile(s.GetPath(schema.LockFile))
	return slices.ContainsFunc(slices.Collect(bytes.Lines(data)), func(line []byte) bool {
		return bytes.Contains(line, []byte("?")) && registry.StripCredentials(string(line)) != string(line)
	})
}

// ReplaceFile durably replaces one of the user's files, or the file that it
// links to, and keeps its permissions.
func ReplaceFile(path string, data []byte) error {
	file := newStagedFile(path)
	return fsutil.WriteAtomic(file.path, data, newWriteOptions(file.tempPath))
}

func newWriteOptions(tempPath string) fsutil.WriteOptions {
	return fsutil.WriteOptions{TempPath: tempPath, KeepMode: true, Sync: true}
}
