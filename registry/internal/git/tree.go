package git

import (
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/promptspm/prompts/schema"
)

// A tree may reference one subtree many times, so a small pack can describe exponentially many directories. A
// limit on files alone would not bound the walk.
const (
	maxDirectories = 4 * schema.MaxPackageFiles
	maxDepth       = 64
	maxPathBytes   = 1024
)

func (o *Objects) readTreeEntries(id Hash) ([]gitobject.TreeEntry, error) {
	var tree gitobject.Tree
	if err := o.decodeObject(id, &tree); err != nil {
		return nil, err
	}
	for _, e := range tree.Entries {
		if strings.Contains(e.Name, "/") {
			return nil, fmt.Errorf("%w: a tree has the entry %.64q", errCorrupt, e.Name)
		}
	}
	return tree.Entries, nil
}

// addTree adds the tree for directory, given the sorted paths under it. Byte order of full paths matches git's
// tree order, which sorts a directory as if its name ended in a slash.
func (o *Objects) addTree(files schema.Files, executables map[string]bool, directory string, paths []string) (_ Hash, err error) {
	var tree gitobject.Tree
	for len(paths) > 0 {
		name, _, isDir := strings.Cut(paths[0][len(directory):], "/")
		e, n := gitobject.TreeEntry{Name: name, Mode: filemode.Regular}, 1
		if isDir {
			subdirectory := directory + name + "/"
			for n < len(paths) && strings.HasPrefix(paths[n], subdirectory) {
				n++
			}
			e.Mode = filemode.Dir
			if e.Hash, err = o.addTree(files, executables, subdirectory, paths[:n]); err != nil {
				return Hash{}, err
			}
		} else {
			e.Hash = o.addObject(object{plumbing.BlobObject, files[paths[0]]})
			if executables[paths[0]] {
				e.Mode = filemode.Executable // for a checkout; no signature covers it, so ReadFiles ignores it
			}
		}
		tree.Entries, paths = append(tree.Entries, e), paths[n:]
	}
	return o.encodeObject(&tree)
}

// ReadFiles returns the files of commit, and fails if they are not a valid package within the limits.
func (o *Objects) ReadFiles(commit Hash) (schema.Files, error) {
	var c gitobject.Commit
	if err := o.decodeObject(commit, &c); err != nil {
		return nil, err
	}
	w := treeWalk{objects: o, files: schema.Files{}, directories: map[string]bool{}}
	if err := w.walkDirectory("", c.TreeHash, 0); err != nil {
		return nil, err
	}
	if err := w.files.Validate(); err != nil {
		return nil, err
	}
	return w.files, nil
}

type treeWalk struct {
	objects     *Objects
	files       schema.Files
	directories map[string]bool
	budget      schema.SizeBudget
}

func (w *treeWalk) walkDirectory(directory string, id Hash, depth int) error {
	switch {
	case depth > maxDepth:
		return fmt.Errorf("the package has directories more than %d deep, the limit", maxDepth)
	case len(w.directories) > maxDirectories:
		return fmt.Errorf("the package has more than %d directories, the limit", maxDirectories)
	}
	entries, err := w.objects.readTreeEntries(id)
	if err != nil {
		return err
	}
	for _, e := range entries {
		path := directory + e.Name
		switch _, isFile := w.files[path]; {
		case len(path) > maxPathBytes:
			err = fmt.Errorf("the path %.64q… is longer than %d bytes, the limit", path, maxPathBytes)
		case isFile, w.directories[path]:
			err = fmt.Errorf("the package contains %q twice", path)
		case e.Mode == filemode.Dir:
			w.directories[path] = true
			err = w.walkDirectory(path+"/", e.Hash, depth+1)
		case e.Mode == filemode.Symlink:
			err = fmt.Errorf("%q is a symlink, which a package must not contain", path)
		case e.Mode == filemode.Submodule:
			err = fmt.Errorf("%q is a submodule, which a package must not contain", path)
		default:
			if w.files[path], err = w.objects.readObject(e.Hash, plumbing.BlobObject); err == nil {
				err = w.budget.AddFile(int64(len(w.files[path])))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
