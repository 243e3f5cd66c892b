package export

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
)

// writerCount is fixed, so that an export knows the temporary files that a killed one left.
const writerCount = 4

// ApplyEdits makes the plan's edits. No symlink can redirect one outside its directory.
//
// The state file first gains the new version of each file, and loses the old ones last. So after
// a kill it lists whatever is on disk, and the next export, of any version, recognizes it.
func (p *Plan) ApplyEdits() error {
	if len(p.writes) > 0 || p.previous.IsLegacy && len(p.removals) > 0 {
		intermediate := &exportstate.State{Project: p.next.Project, Hosts: maps.Clone(p.previous.Hosts), Files: maps.Clone(p.previous.Files)}
		maps.Copy(intermediate.Hosts, p.next.Hosts)
		for _, file := range p.writes {
			intermediate.AddEntry(file, p.next.Files[file][0])
		}
		if err := p.writeState(intermediate); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.directories)) {
		if err := p.editDirectory(key); err != nil {
			return err
		}
	}
	if len(p.next.Hosts) > 0 {
		return p.writeState(p.next)
	}
	for _, directory := range p.directories {
		p.target.removeEmptyDirectory(directory.path)
	}
	defer p.target.removeEmptyDirectory(p.target.getStateDirectory())
	if err := os.Remove(filepath.Join(p.target.getStateDirectory(), exportstate.FileName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (p *Plan) writeState(state *exportstate.State) error {
	path, text := filepath.Join(p.target.getStateDirectory(), exportstate.FileName), state.Encode()
	tempPath := filepath.Join(filepath.Dir(path), workspace.PendingFile)
	if current, _ := os.ReadFile(path); bytes.Equal(exportstate.NormalizeLineEndings(current), text) {
		_ = os.Remove(tempPath) // only a kill leaves it
		return nil
	}
	return fsutil.WriteAtomic(path, text, fsutil.WriteOptions{TempPath: tempPath})
}

func (p *Plan) editDirectory(key string) error {
	selectFiles := func(files []string) []string {
		return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasPrefix(file, key+"/") })
	}
	removals, writes, directory := selectFiles(p.removals), selectFiles(p.writes), p.directories[key].path
	if len(writes) > 0 {
		if err := os.MkdirAll(directory, 0o777); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if key == referencedDirectory && len(removals) > 0 {
		defer removeEmptyDirectories(directory)
	}
	defer root.Close()
	for i := range writerCount {
		_ = root.Remove(workspace.PendingFile + strconv.Itoa(i)) // only a kill leaves it
	}
	for _, file := range removals {
		if err := removeFile(root, file[len(key)+1:]); err != nil {
			return err
		}
	}
	// A host loads a skill once its main file exists, so that is written last.
	var supportingFiles, mainFiles []string
	for _, file := range writes {
		if p.files[file].isMainFile(file) {
			mainFiles = append(mainFiles, file)
		} else {
			supportingFiles = append(supportingFiles, file)
		}
	}
	if err := p.writeFiles(root, supportingFiles); err != nil {
		return err
	}
	return p.writeFiles(root, mainFiles)
}

// removeFile also removes the directories that become empty.
func removeFile(root *os.Root, file string) error {
	if info, _ := root.Lstat(file); info != nil && info.IsDir() {
		_ = root.Remove(file) // a newer version's files may be in it
	} else if info != nil {
		if err := root.Remove(file); err != nil {
			return err
		}
	}
	removeEmptyParents(root, file)
	return nil
}

// removeEmptyParents continues past a parent that is missing, as a killed export may leave one above it.
func removeEmptyParents(root *os.Root, file string) {
	for parent := path.Dir(file); parent != "."; parent = path.Dir(parent) {
		if info, err := root.Lstat(parent); err == nil && (!info.IsDir() || root.Remove(parent) != nil) {
			return
		}
	}
}

func (p *Plan) writeFiles(root *os.Root, files []string) error {
	tempPaths := make(chan string, writerCount)
	for i := range writerCount {
		tempPaths <- workspace.PendingFile + strconv.Itoa(i)
	}
	return parallel.ForEach(writerCount, files, func(file string) error {
		opts := fsutil.WriteOptions{Root: root, TempPath: <-tempPaths}
		defer func() { tempPaths <- opts.TempPath }()
		if p.files[file].isExecutable {
			opts.Mode = 0o777
		}
		_, innerPath, _ := strings.Cut(file, "/")
		removeEmptyDirectories(p.directories.resolvePath(file))
		return fsutil.WriteAtomic(innerPath, p.files[file].data, opts)
	})
}

// removeEmptyDirectories removes directory if it has only directories below it. It follows no symlink.
func removeEmptyDirectories(directory string) {
	if info, err := os.Lstat(directory); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmptyDirectories(filepath.Join(directory, entry.Name()))
		}
	}
	_ = os.Remove(directory)
}
