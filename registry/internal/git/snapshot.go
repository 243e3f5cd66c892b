package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/promptspm/prompts/schema"
)

// A Snapshot is one directory of a commit, whose files are fetched on demand.
type Snapshot struct {
	Commit Hash
	Listing

	clone         *partialClone
	rootTree      Hash
	directory     []string // path elements
	hasOuterLinks bool
}

// A Listing is the content of a directory, by relative path. Paths are not checked for portability.
type Listing struct {
	Files      map[string]FileEntry
	Symlinks   []string // those that were not followed
	Submodules []string
}

// A FileEntry is a regular file.
type FileEntry struct {
	Blob         Hash
	IsExecutable bool
	IsLinked     bool // its path contains a symlink
}

// OpenSnapshot lists directory ("" for the root) in the commit that id peels to. If the server supports filters,
// only that commit, the trees above and under directory and the symlinks are downloaded; otherwise it is a depth-1
// fetch. If the server rejects a commit that is not a ref tip, the branches are fetched with their history.
//
// Symlinks that resolve to a regular file or directory inside directory are followed. If directory names a file,
// its base name is the only path.
func (r *Remote) OpenSnapshot(ctx context.Context, id Hash, directory string) (_ *Snapshot, err error) {
	s := &Snapshot{directory: splitPath(directory)}
	if s.clone, err = r.openPartialClone(ctx, id); err != nil {
		return nil, err
	}
	if s.Commit, s.rootTree, err = s.clone.peelCommit(); err != nil {
		return nil, s.clone.wrapError(err)
	}
	entry, err := s.clone.findEntry(ctx, s.rootTree, s.directory)
	if err != nil {
		return nil, err
	}
	if entry.Mode != filemode.Dir {
		s.Files = map[string]FileEntry{entry.Name: {Blob: entry.Hash, IsExecutable: entry.Mode == filemode.Executable}}
		return s, nil
	}
	scan := newTreeScan(s.clone.Objects, s.directory)
	if err := s.clone.scanTree(ctx, scan, entry.Hash, nil); err != nil {
		return nil, err
	}
	s.Listing, s.hasOuterLinks = scan.listing, scan.hasOuterLinks
	return s, nil
}

func splitPath(text string) []string {
	return strings.FieldsFunc(strings.TrimPrefix(path.Clean(text)+"/", "./"), func(r rune) bool { return r == '/' })
}

// FollowOuterSymlinks extends the listing with the symlinks that leave the directory and stay in the repository. If
// there are any, it fetches all trees of the commit; if those exceed the limits, the listing is unchanged.
func (s *Snapshot) FollowOuterSymlinks(ctx context.Context) error {
	if !s.hasOuterLinks {
		return nil
	}
	scan := newTreeScan(s.clone.Objects, nil)
	err := s.clone.scanTree(ctx, scan, s.rootTree, s.directory)
	if err == nil {
		s.Listing, s.hasOuterLinks = scan.listing, false
	} else if errors.Is(err, ErrTooLarge) {
		return nil
	}
	return err
}

// HasPath reports whether a file or directory is known to exist at a path that is relative to the repository root.
func (s *Snapshot) HasPath(ctx context.Context, repositoryPath string) bool {
	_, err := s.clone.findEntry(ctx, s.rootTree, splitPath(repositoryPath))
	return err == nil
}

// wrapError prefixes a local error with the remote's URL, which fetch errors already have.
func (p *partialClone) wrapError(err error) error { return p.remote.wrapError(p.remote.url, err) }

// findEntry returns the entry whose path under the root tree has the elements names.
func (p *partialClone) findEntry(ctx context.Context, root Hash, names []string) (gitobject.TreeEntry, error) {
	current := gitobject.TreeEntry{Mode: filemode.Dir, Hash: root}
	for i, name := range names {
		if err := p.fetchMissing(ctx, FetchRequest{IDs: []Hash{current.Hash}, Filter: filterNoTrees}); err != nil {
			return current, err
		}
		entries, err := p.readTreeEntries(current.Hash)
		if err != nil {
			return current, p.wrapError(err)
		}
		j := slices.IndexFunc(entries, func(e gitobject.TreeEntry) bool { return e.Name == name })
		if j >= 0 {
			current = entries[j]
		}
		switch currentPath := strings.Join(names[:i+1], "/"); {
		case j >= 0 && current.Mode == filemode.Symlink:
			return current, p.wrapError(schema.Errorf("%q is a symlink", currentPath).WithHint("use the path of the symlink's target"))
		case j >= 0 && current.Mode == filemode.Submodule:
			return current, p.wrapError(schema.Errorf("%q is a submodule", currentPath).WithHint("use the submodule's own repository"))
		case j < 0, current.Mode != filemode.Dir && i < len(names)-1:
			nearestDirectory := "the root"
			if i > 0 {
				nearestDirectory = fmt.Sprintf("%q", strings.Join(names[:i], "/"))
			}
			return current, p.wrapError(schema.Errorf("%q does not exist; the nearest directory is %s", strings.Join(names, "/"), nearestDirectory).WithHint("check the path and the ref"))
		}
	}
	return current, nil
}

// scanTree lists the directory at the path names under root. It fetches trees and symlinks, but no file content.
func (p *partialClone) scanTree(ctx context.Context, s *treeScan, root Hash, names []string) error {
	if err := p.fetchMissing(ctx, FetchRequest{IDs: p.listMissingTrees(root), Filter: filterNoBlobs}); err != nil {
		return err
	}
	links, err := s.indexTrees(root)
	if err != nil {
		return p.wrapError(err)
	}
	if err := p.fetchMissing(ctx, FetchRequest{IDs: links}); err != nil {
		return err
	}
	stack := treeStack{root}
	for _, name := range names {
		s.ancestors[stack.getTop()] = true
		stack = append(stack, s.trees[stack.getTop()][name].Hash)
	}
	if err := s.walkTree("", stack, false); err != nil {
		return p.wrapError(err)
	}
	return nil
}

// listMissingTrees returns the outermost trees at or under root that p lacks.
func (p *partialClone) listMissingTrees(root Hash) (missing []Hash) {
	if len(p.filters) == 0 {
		return nil
	}
	seen := map[Hash]bool{root: true}
	for queue := []Hash{root}; len(queue) > 0; queue = queue[1:] {
		entries, err := p.readTreeEntries(queue[0])
		if err != nil {
			missing = append(missing, queue[0]) // indexTrees reports a corrupt tree
		}
		for _, e := range entries {
			if e.Mode == filemode.Dir && !seen[e.Hash] {
				seen[e.Hash], queue = true, append(queue, e.Hash)
			}
		}
	}
	return missing
}

// FetchFiles returns the selected files, with at most one request. The [schema.SizeBudget] limits apply to them.
func (s *Snapshot) FetchFiles(ctx context.Context, selected []string) (schema.Files, error) {
	p := s.clone
	selected = slices.Compact(slices.Sorted(slices.Values(selected)))
	var count, size schema.SizeBudget
	var request FetchRequest
	for _, name := range selected {
		entry, ok := s.Files[name]
		if !ok {
			return nil, p.wrapError(fmt.Errorf("%q was selected, but is not in the snapshot", name))
		}
		if err := count.AddFile(0); err != nil {
			return nil, p.wrapError(err)
		}
		request.IDs = append(request.IDs, entry.Blob)
	}
	if err := p.fetchMissing(ctx, request); errors.Is(err, ErrTooLarge) && p.filters != nil {
		return nil, p.wrapError(schema.ErrPackageTooLarge)
	} else if err != nil {
		return nil, err
	}
	files := schema.Files{}
	for _, name := range selected {
		data, err := p.readObject(s.Files[name].Blob, plumbing.BlobObject)
		if err := cmp.Or(err, size.AddFile(int64(len(data)))); err != nil {
			return nil, p.wrapError(err)
		}
		files[name] = data
	}
	return files, nil
}
