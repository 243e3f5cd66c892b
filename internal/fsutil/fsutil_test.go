package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func assertDirectory(t *testing.T, path, expectedContent string) {
	t.Helper()
	data, err := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if err != nil || string(data) != expectedContent || len(entries) != 1 {
		t.Fatalf("%s has %q (%v) among %d entries, expected only %q", path, data, err, len(entries), expectedContent)
	}
}

func TestWriteAtomicReplacesContentAndKeepsMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	err := errors.Join(WriteAtomic(path, []byte("one"), WriteOptions{}), os.Chmod(path, 0o777), WriteAtomic(path, []byte("two"), WriteOptions{KeepMode: true, Sync: true}))
	if info, _ := os.Stat(path); err != nil || info.Mode().Perm() != 0o777 {
		t.Fatalf("error %v, file %v", err, info)
	}
	assertDirectory(t, path, "two")
}

func TestExclusiveWriteKeepsExistingFileAndIsPrivate(t *testing.T) {
	path, opts := filepath.Join(t.TempDir(), "keys", "key"), WriteOptions{Mode: 0o600, Exclusive: true}
	if first, second := WriteAtomic(path, []byte("one"), opts), WriteAtomic(path, []byte("two"), opts); first != nil || !errors.Is(second, fs.ErrExist) {
		t.Fatalf("the writes returned %v and %v", first, second)
	}
	assertDirectory(t, path, "one")
	if info, _ := os.Stat(filepath.Dir(path)); info.Mode().Perm() != 0o700 {
		t.Errorf("the directory has mode %v", info.Mode())
	}
}

func TestWriteAtomicRemovesLeftoverTempFile(t *testing.T) {
	directory := t.TempDir()
	path, tempPath := filepath.Join(directory, "file"), filepath.Join(directory, "temp")
	if err := errors.Join(os.WriteFile(tempPath, []byte("partial"), 0o600), WriteAtomic(path, []byte("one"), WriteOptions{TempPath: tempPath})); err != nil {
		t.Fatal(err)
	}
	assertDirectory(t, path, "one")
}

func TestWriteInRootDoesNotFollowEscapingSymlink(t *testing.T) {
	inside, outside := t.TempDir(), t.TempDir()
	root, err := os.OpenRoot(inside)
	if err = errors.Join(err, os.Symlink(outside, filepath.Join(inside, "link"))); err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if err := WriteAtomic("link/file", []byte("one"), WriteOptions{Root: root}); err == nil || HasEntry(filepath.Join(outside, "file")) {
		t.Errorf("the write left the root: %v", err)
	}
}

func TestResolvePathAcceptsMissingSuffix(t *testing.T) {
	directory, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.Symlink(".", filepath.Join(directory, "link")); err != nil {
		t.Fatal(err)
	}
	if actual, err := ResolvePath(filepath.Join(directory, "link", "a", "b")); err != nil || actual != filepath.Join(directory, "a", "b") {
		t.Errorf("resolved to %s, %v", actual, err)
	}
}

func TestMakeRelativeRejectsSiblingWithSamePrefix(t *testing.T) {
	for path, expected := range map[string]bool{"/a/b/c": true, "/a/b": true, "/a/bc": false, "/a": false} {
		if _, actual := MakeRelative("/a/b", path); actual != expected {
			t.Errorf("%s: isInside is %v", path, actual)
		}
	}
}

func TestReadIfExistsEnforcesLimitAndFileType(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "file")
	if data, err := ReadIfExists(path, 1); data != nil || err != nil {
		t.Errorf("a missing file returned %q, %v", data, err)
	}
	if err := errors.Join(os.WriteFile(path, []byte("12"), 0o600), func() error { _, err := ReadIfExists(path, 1); return err }()); err == nil || !strings.Contains(err.Error(), "the limit") {
		t.Errorf("a large file returned %v", err)
	}
	if _, err := ReadIfExists(directory, 1<<20); err == nil {
		t.Error("a directory was read")
	}
}
