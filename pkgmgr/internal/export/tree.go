package export

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/schema"
)

// A fileTree reads a target's directories. Its paths are those of the state file, and no symlink leads out of them.
type fileTree struct {
	directories outputDirectories
	roots       map[string]*os.Root // of the directories that exist
	state       *exportstate.State
	hasModes    bool // the file system stores the executable bit
}

func (t Target) openTree(state *exportstate.State) (*fileTree, error) {
	directories, err := t.listDirectories()
	if err != nil {
		return nil, err
	}
	// The state file is never written executable, so only a file system without modes shows it so.
	info, err := os.Stat(filepath.Join(t.getStateDirectory(), exportstate.FileName))
	tree := &fileTree{directories, map[string]*os.Root{}, state, runtime.GOOS != "windows" && (err != nil || !isExecutable(info))}
	for key, directory := range directories {
		if directory.otherHost != nil {
			continue
		}
		if root, err := os.OpenRoot(directory.path); err == nil {
			tree.roots[key] = root
		} else if !errors.Is(err, fs.ErrNotExist) {
			tree.closeRoots()
			return nil, err
		}
	}
	return tree, nil
}

func (t *fileTree) closeRoots() {
	for _, root := range t.roots {
		_ = root.Close() // nothing was written
	}
}

func isExecutable(info fs.FileInfo) bool { return info.Mode()&0o100 != 0 }

// A fileStatus relates a file on disk to the state and to the file that is expected there.
type fileStatus int

const (
	statusMissing   fileStatus = iota
	statusCurrent              // exported, and as expected
	statusOutdated             // exported, and not edited
	statusEdited               // exported, and edited since
	statusUnmanaged            // the user's
	statusIdentical            // the user's, and as expected
)

// readFile returns no data for an entry that is not a readable, regular file. A path
// below a file, or behind a symlink that leads out, exists and has no info.
func (t *fileTree) readFile(file string) (data []byte, info fs.FileInfo, exists bool) {
	key, innerPath, _ := strings.Cut(file, "/")
	root := t.roots[key]
	if root == nil {
		return nil, nil, false
	}
	info, err := root.Lstat(innerPath)
	if err == nil && info.Mode().IsRegular() && info.Size() <= schema.MaxPackageBytes {
		data, _ = root.ReadFile(innerPath)
	}
	return data, info, !errors.Is(err, fs.ErrNotExist)
}

// inspectFile returns the status of file. expected is nil if the file should not exist.
func (t *fileTree) inspectFile(file string, expected *outputFile) fileStatus {
	data, info, exists := t.readFile(file)
	isListed := t.state.Files[file] != nil
	isExpected := data != nil && expected != nil && bytes.Equal(data, expected.data)
	// Git converts the line endings of exported files that are committed. That is no edit, but it breaks a script or a patch.
	isConverted := !isExpected && data != nil && expected != nil && t.state.HasDigest(file, expected.digest) && !t.state.HasDigest(file, schema.ComputeDigest(data)) &&
		bytes.Equal(exportstate.NormalizeLineEndings(data), exportstate.NormalizeLineEndings(expected.data))
	isExpected = isExpected || isConverted && (path.Ext(file) == ".md" || expected.isMainFile(file))
	switch {
	case !exists, expected == nil && (info == nil || info.IsDir()):
		return statusMissing
	case isExpected && !isListed:
		return statusIdentical
	case isExpected && (!t.hasModes || isExecutable(info) == expected.isExecutable):
		return statusCurrent
	case isExpected, isConverted, data != nil && t.state.HasContent(file, data):
		return statusOutdated
	case isListed:
		return statusEdited
	}
	return statusUnmanaged
}

// listFiles returns the files at or below entry. A directory for which isLeaf is true counts as a file.
func (t *fileTree) listFiles(entry string, isLeaf func(name string) bool) (files []string) {
	key, innerPath, _ := strings.Cut(entry, "/")
	if t.roots[key] == nil {
		return nil
	}
	_ = fs.WalkDir(t.roots[key].FS(), innerPath, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && !isLeaf(entry.Name()) {
			return nil //nolint:nilerr // an unreadable directory has no file that a host reads
		}
		if files = append(files, key+"/"+file); entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return files
}
