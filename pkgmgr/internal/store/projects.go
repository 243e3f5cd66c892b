package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
)

const lockPollInterval = 5 * time.Millisecond

// RegisterProject records that the project in directory uses the store, so that [Store.CollectGarbage]
// keeps what it locks.
func (s Store) RegisterProject(directory string) error {
	if registered, err := s.readEntry(projectDirectory, hashKey(directory)); err == nil && string(registered) == directory {
		return nil
	}
	return s.writeEntry(projectDirectory, hashKey(directory), []byte(directory))
}

// AcquireLock waits until no other process is changing the project in directory, and blocks
// them and [Store.CollectGarbage] until release is called. The operating system releases the
// lock of a killed process.
func (s Store) AcquireLock(ctx context.Context, directory string) (release func() error, err error) {
	storeLock, err := s.lockFile(ctx, "all", (*flock.Flock).TryRLockContext)
	if err != nil {
		return nil, err
	}
	projectLock, err := s.lockFile(ctx, hashKey(directory), (*flock.Flock).TryLockContext)
	if err != nil {
		return nil, errors.Join(err, storeLock.Close())
	}
	return func() error { return errors.Join(projectLock.Close(), storeLock.Close()) }, nil
}

func (s Store) lockFile(ctx context.Context, name string, tryLock func(*flock.Flock, context.Context, time.Duration) (bool, error)) (*flock.Flock, error) {
	lock := flock.New(s.getPath("locks", name))
	err := os.MkdirAll(s.getPath("locks", ""), 0o700)
	if err == nil {
		_, err = tryLock(lock, ctx, lockPollInterval)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the store: %w", err)
	}
	return lock, nil
}

// CollectResult reports what [Store.CollectGarbage] did.
type CollectResult struct {
	Projects int   `json:"projects"` // whose packages were kept
	Removed  int   `json:"removed"`  // packages
	Bytes    int64 `json:"bytes"`
}

// CollectGarbage removes the packages that no known project locks. readLocks returns a
// project's locks, or none if it is gone. Signer records stay: they are small,
// and they record the revocations that this machine has seen.
func (s Store) CollectGarbage(ctx context.Context, readLocks func(directory string) ([]*schema.Lock, error)) (result CollectResult, err error) {
	storeLock, err := s.lockFile(ctx, "all", (*flock.Flock).TryLockContext)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, storeLock.Close()) }()

	isReferenced := map[string]bool{"all": true}
	err = s.walkEntries(projectDirectory, func(entry fs.FileInfo) error {
		directory, err := s.readEntry(projectDirectory, entry.Name())
		if err != nil || hashKey(string(directory)) != entry.Name() {
			return err
		}
		locks, err := readLocks(string(directory))
		if err != nil {
			return fmt.Errorf("nothing was removed, as the project in %s cannot be read: %w", directory, err)
		}
		for _, lock := range locks {
			for _, p := range lock.Packages {
				isReferenced[p.Digest.Hex()+".tar"], isReferenced[p.Object] = true, true
			}
		}
		// A missing project stays registered: its disk may be unmounted, or another branch checked out.
		result.Projects += min(len(locks), 1)
		return nil
	})
	for _, directory := range []string{tagDirectory, contentDirectory, cacheDirectory, indexDirectory, "locks"} {
		if err != nil {
			break
		}
		err = s.walkEntries(directory, func(entry fs.FileInfo) error {
			// A server that restores packages holds no lock while it writes.
			isBeingWritten := strings.HasPrefix(entry.Name(), fsutil.TempPrefix) && time.Since(entry.ModTime()) < time.Hour
			if isReferenced[entry.Name()] || isBeingWritten {
				return nil
			}
			if result.Bytes += entry.Size(); strings.HasSuffix(entry.Name(), ".tar") {
				result.Removed++
			}
			return os.Remove(s.getPath(directory, entry.Name()))
		})
	}
	return result, err
}

func (s Store) walkEntries(directory string, visit func(fs.FileInfo) error) error {
	entries, err := os.ReadDir(s.getPath(directory, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			if err := visit(info); err != nil {
				return err
			}
		}
	}
	return err
}
