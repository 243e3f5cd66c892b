package git

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"
)

const (
	// Linux's limits on following a symlink.
	maxSymlinkDepth = 40
	maxSymlinkBytes = 4096

	// Shared subtrees and symlinks let a small pack describe exponentially many paths. Each path costs its length plus
	// stepCost per element, which allows about a million paths.
	maxScanBytes = 128 << 20
	stepCost     = 24
)

// A treeScan lists the files under one directory of a commit, following the symlinks that stay inside it.
type treeScan struct {
	objects   *Objects
	rootPath  []string // the directory's path elements in the repository
	trees     map[Hash]map[string]gitobject.TreeEntry
	ancestors map[Hash]bool // the trees on the current walk path
	budget    quota

	listing       Listing
	hasOuterLinks bool // a symlink leaves the directory, and may stay in the repository
}

// A treeStack identifies a directory by the trees from the scan root down to it.
type treeStack []Hash

func (p treeStack) getTop() Hash { return p[len(p)-1] }

func newTreeScan(objects *Objects, rootPath []string) *treeScan {
	return &treeScan{
		objects: objects, rootPath: rootPath, budget: quota{maxBytes: maxScanBytes},
		trees: map[Hash]map[string]gitobject.TreeEntry{}, ancestors: map[Hash]bool{}, listing: Listing{Files: map[string]FileEntry{}},
	}
}

func (s *treeScan) chargeStep(bytes int) error {
	if s.budget.chargeBytes(int64(bytes)+stepCost) != nil {
		return fmt.Errorf("the directory is %w: its path list exceeds %d MiB", ErrTooLarge, maxScanBytes>>20)
	}
	return nil
}

// indexTrees reads each tree once, and returns the blobs of the symlinks in them.
func (s *treeScan) indexTrees(rootTree Hash) (links []Hash, err error) {
	for queue := []Hash{rootTree}; len(queue) > 0; queue = queue[1:] {
		if s.trees[queue[0]] != nil {
			continue
		}
		entries, err := s.objects.readTreeEntries(queue[0])
		if err != nil {
			return nil, err
		}
		byName := map[string]gitobject.TreeEntry{}
		for _, e := range entries {
			if _, isDuplicate := byName[e.Name]; isDuplicate {
				return nil, fmt.Errorf("%w: a tree contains %.64q twice", errCorrupt, e.Name)
			}
			if err := s.chargeStep(0); err != nil {
				return nil, err
			}
			switch byName[e.Name] = e; e.Mode {
			case filemode.Dir:
				queue = append(queue, e.Hash)
			case filemode.Symlink:
				links = append(links, e.Hash)
			default: // a file or a submodule has no children to read
			}
		}
		s.trees[queue[0]] = byName
	}
	return links, nil
}

// walkTree lists the directory at stack, with prefix before each name.
func (s *treeScan) walkTree(prefix string, stack treeStack, isLinked bool) error {
	s.ancestors[stack.getTop()] = true
	defer delete(s.ancestors, stack.getTop())
	for name, e := range s.trees[stack.getTop()] {
		path, isLinked := prefix+name, isLinked || e.Mode == filemode.Symlink
		if err := s.chargeStep(len(path)); err != nil {
			return err
		}
		switch file, directory, err := s.resolveEntry(stack, name); {
		case err != nil:
			return err
		case !file.Hash.IsZero():
			s.listing.Files[path] = FileEntry{file.Hash, file.Mode == filemode.Executable, isLinked}
		case e.Mode == filemode.Submodule:
			s.listing.Submodules = append(s.listing.Submodules, path)
		case directory == nil, s.ancestors[directory.getTop()]: // a link to an ancestor is a cycle
			s.listing.Symlinks = append(s.listing.Symlinks, path)
		default:
			if err := s.walkTree(path+"/", directory, isLinked); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolveEntry returns the file or directory that name resolves to, or neither. A symlink may leave the scan root
// only to re-enter it along rootPath, because no other tree is fetched.
func (s *treeScan) resolveEntry(stack treeStack, name string) (file gitobject.TreeEntry, directory treeStack, err error) {
	levelsAboveRoot, linkCount := 0, 0
	for rest := []string{name}; len(rest) > 0; {
		name, rest = rest[0], rest[1:]
		if err := s.chargeStep(len(stack)); err != nil {
			return file, nil, err
		}
		// "." and ".." are special in a symlink target, but not as the name of a tree entry.
		switch e := s.trees[stack.getTop()][name]; {
		case linkCount > 0 && (name == "" || name == "."):
		case linkCount > 0 && name == ".." && len(stack) > 1:
			stack = stack[:len(stack)-1]
		case linkCount > 0 && name == ".." && levelsAboveRoot < len(s.rootPath):
			levelsAboveRoot++
		case levelsAboveRoot > 0 && name == s.rootPath[len(s.rootPath)-levelsAboveRoot]:
			levelsAboveRoot--
		case levelsAboveRoot > 0, linkCount > 0 && name == "..":
			s.hasOuterLinks = s.hasOuterLinks || name != ".."
			return file, nil, nil
		case e.Mode == filemode.Dir:
			stack = append(slices.Clip(stack), e.Hash)
		case e.Mode == filemode.Symlink:
			target, err := s.objects.readObject(e.Hash, plumbing.BlobObject)
			if linkCount++; err != nil || linkCount > maxSymlinkDepth || len(target) == 0 || len(target) > maxSymlinkBytes || target[0] == '/' {
				return file, nil, err
			}
			if err := s.chargeStep(len(target)); err != nil {
				return file, nil, err
			}
			rest = append(strings.Split(string(target), "/"), rest...)
		case e.Mode.IsFile() && len(rest) == 0:
			return e, nil, nil
		default:
			return file, nil, nil
		}
	}
	if levelsAboveRoot > 0 {
		return file, nil, nil
	}
	return file, stack, nil
}
