package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/promptspm/prompts/schema"
)

// createRefs uses no lock file, which a killed process would leave behind. It writes each ref to a temporary file
// and hard-links it, which fails if the ref exists. go-git has no create-only ref update.
func (l localTransport) createRefs(ctx context.Context, refs []Ref, objects *Objects) error {
	r, err := l.openRepository()
	if err != nil {
		return err
	}
	for _, ref := range refs {
		if err := r.checkRefAvailable(ref); err != nil {
			return err
		}
	}
	if err := r.writeObjects(ctx, objects); err != nil {
		return err
	}
	// Stage every ref first, so that a full disk fails before any ref is created.
	tempPaths := make([]string, len(refs))
	for i, ref := range refs {
		if tempPaths[i], err = r.stageFile(encodeRef(ref), 0o666); err != nil {
			return err
		}
		defer os.Remove(tempPaths[i])
		if err := r.createDirectory(filepath.Dir(r.joinPath(ref.Name))); err != nil {
			return err
		}
	}
	// A created ref is never rolled back, because another writer may already depend on it.
	for i, ref := range refs {
		if err := r.linkRef(tempPaths[i], ref); err != nil {
			return err
		}
	}
	return nil
}

func encodeRef(ref Ref) []byte { return []byte(ref.Hash.String() + "\n") }

// checkRefAvailable fails if ref exists, or if its name is a path prefix of another ref or the reverse.
func (r *repository) checkRefAvailable(ref Ref) error {
	descendants, err := r.listRefs(prefixSet{ref.Name + "/"})
	if err != nil {
		return err
	}
	if len(descendants) > 0 {
		return fmt.Errorf("cannot create %s: %s is a conflicting ref", ref.Name, descendants[0].Name)
	}
	for name := ref.Name; name != "refs"; name = path.Dir(name) {
		switch id, err := r.resolveRef(name); {
		case err != nil:
			return err
		case id.IsZero():
		case name == ref.Name:
			return newRefExistsError(ref)
		default:
			return fmt.Errorf("cannot create %s: %s is a conflicting ref", ref.Name, name)
		}
	}
	return nil
}

func (r *repository) linkRef(tempPath string, ref Ref) error {
	target := r.joinPath(ref.Name)
	if isDirectory(target) { // left by deleted refs, and removable only if it is empty
		if err := syscall.Rmdir(target); err != nil && isDirectory(target) {
			return fmt.Errorf("cannot create %s: its path is a non-empty directory", ref.Name)
		}
	}
	err := os.Link(tempPath, target)
	if isNotExist(err) && r.createDirectory(filepath.Dir(target)) == nil { // git prunes empty directories
		err = os.Link(tempPath, target)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) { // a file system without hard links
		err = createFile(target, encodeRef(ref), 0o666)
	}
	if errors.Is(err, fs.ErrExist) {
		return newRefExistsError(ref)
	} else if err != nil {
		return err
	}
	// A concurrent writer may have created and packed the ref since checkRefAvailable.
	packed, err := r.findPackedRef(ref.Name)
	if err == nil && !packed.IsZero() && packed != ref.Hash {
		return cmp.Or(os.Remove(target), newRefExistsError(ref))
	}
	return err
}

func (r *repository) writeObjects(ctx context.Context, objects *Objects) error {
	var buf bytes.Buffer
	for id, obj := range objects.byID {
		if err := ctx.Err(); err != nil {
			return err
		}
		target := getLoosePath(r.joinPath("objects"), id)
		if info, err := os.Stat(target); err == nil && info.Size() > 0 { // a power failure can leave an empty file
			_ = os.Chtimes(target, time.Now(), time.Now()) // keeps git gc from pruning it
			continue
		}
		buf.Reset()
		w := objfile.NewWriter(&buf)
		if err := w.WriteHeader(obj.objectType, int64(len(obj.data))); err != nil {
			return err
		}
		_, err := w.Write(obj.data)
		if err := cmp.Or(err, w.Close()); err != nil {
			return err
		}
		if err := r.writeFile(target, buf.Bytes(), 0o444); err != nil {
			return err
		}
	}
	return nil
}

// writeFile writes target atomically. Concurrent writers must write the same data. Unlike fsutil.WriteAtomic, it
// applies the shared mode before the rename.
func (r *repository) writeFile(target string, data []byte, mode fs.FileMode) error {
	if err := r.createDirectory(filepath.Dir(target)); err != nil {
		return err
	}
	tempPath, err := r.stageFile(data, mode)
	if err != nil {
		return err
	}
	if err = os.Rename(tempPath, target); err != nil {
		os.Remove(tempPath)
		if info, statErr := os.Stat(target); statErr == nil && info.Size() > 0 { // Windows cannot replace an open file
			return nil
		}
	}
	return err
}

// stageFile writes a temporary file under a name that git gc removes if the process is killed.
func (r *repository) stageFile(data []byte, mode fs.FileMode) (string, error) {
	name := r.joinPath("objects/tmp_obj_" + rand.Text())
	if err := createFile(name, data, mode); err != nil {
		return "", schema.Errorf("%w", err).WithHint("check that you have write permission for the repository, and that its disk has free space")
	}
	return name, r.applySharedMode(name, mode)
}

// createFile creates a file that must not exist, and removes it if the write fails.
func createFile(name string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err != nil {
		os.Remove(name)
	}
	return err
}

func (r *repository) createDirectory(directory string) error {
	err := os.Mkdir(directory, 0o777)
	if errors.Is(err, fs.ErrNotExist) && directory != filepath.Dir(directory) {
		err = cmp.Or(r.createDirectory(filepath.Dir(directory)), os.Mkdir(directory, 0o777))
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return r.applySharedMode(directory, 0o777|fs.ModeSetgid)
}

// applySharedMode overrides the umask in a repository created with git init --shared, so that other users keep
// access to the file.
func (r *repository) applySharedMode(name string, mode fs.FileMode) error {
	if info, err := os.Stat(r.joinPath("objects")); err == nil && info.Mode()&fs.ModeSetgid != 0 {
		return os.Chmod(name, mode&info.Mode())
	}
	return nil
}
