package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/promptspm/prompts/schema"
)

// A localTransport reads and writes the files of the repository at a path.
type localTransport string

// A repository is a git directory on disk. Its two paths differ for a linked work tree.
type repository struct {
	gitDirectory    string // holds HEAD
	commonDirectory string // holds objects, refs and config
}

// openRepositoryAt returns the repository at directory, which may be a gitdir file, or nil.
func openRepositoryAt(directory string) *repository {
	if target, ok := strings.CutPrefix(readTrimmedFile(directory), "gitdir: "); ok {
		directory = resolvePath(filepath.Dir(directory), target)
	}
	r := &repository{directory, resolvePath(directory, readTrimmedFile(filepath.Join(directory, "commondir")))}
	for _, part := range []string{filepath.Join(directory, "HEAD"), r.joinPath("objects"), r.joinPath("refs")} {
		if _, err := os.Lstat(part); err != nil {
			return nil
		}
	}
	return r
}

// findEnclosingRepository returns the repository whose work tree contains directory, or nil.
func findEnclosingRepository(directory string) *repository {
	directory, _ = filepath.Abs(directory)
	if resolved, err := filepath.EvalSymlinks(directory); err == nil {
		directory = resolved
	}
	for ; ; directory = filepath.Dir(directory) {
		if r := openRepositoryAt(filepath.Join(directory, ".git")); r != nil || directory == filepath.Dir(directory) {
			return r
		}
	}
}

func (r *repository) joinPath(name string) string {
	return filepath.Join(r.commonDirectory, filepath.FromSlash(name))
}

func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// readTrimmedFile returns the content of a small regular file, trimmed, or "".
func readTrimmedFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

// checkFormat rejects the repository formats that localTransport does not implement.
func (r *repository) checkFormat() error {
	cfg := gitconfig.New()
	err := gitconfig.NewDecoder(strings.NewReader(readTrimmedFile(r.joinPath("config")))).Decode(cfg)
	switch extensions := cfg.Section("extensions"); {
	case extensions.Option("objectformat") == "sha256":
		return errSHA256
	case extensions.Option("refstorage") == "reftable":
		return fmt.Errorf("a reftable repository %w", errNeedsGit)
	case err != nil:
		return fmt.Errorf("the syntax of the repository's config %w", errNeedsGit)
	}
	return nil
}

// openRepository tries the same path suffixes as git.
func (l localTransport) openRepository() (*repository, error) {
	path := filepath.Clean(expandHome(string(l)))
	for _, suffix := range []string{"/.git", "", ".git/.git", ".git"} {
		if r := openRepositoryAt(path + suffix); r != nil {
			return r, r.checkFormat()
		}
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return nil, fmt.Errorf("a bundle file %w", errNeedsGit)
	}
	if _, err := os.Stat(filepath.Join(path, "HEAD")); errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	return nil, schema.Errorf("%w at this path", ErrNoRepository).WithHint("check the path")
}

// hasPushOptionSetting reports whether the repository may accept push options. One that prompts created does
// not, and options that the user set for their git host must not make a push to it fail.
func (l localTransport) hasPushOptionSetting() bool {
	r, err := l.openRepository()
	return err == nil && strings.Contains(strings.ToLower(readTrimmedFile(filepath.Join(r.commonDirectory, "config"))), "advertisepushoptions")
}

func (l localTransport) close() {}

func (l localTransport) supportsFilters(context.Context) (bool, error) {
	_, err := l.openRepository()
	return true, err
}

func (l localTransport) listRefs(_ context.Context, prefixes prefixSet) ([]Ref, error) {
	r, err := l.openRepository()
	if err != nil {
		return nil, err
	}
	return r.listRefs(prefixes)
}

// fetchObjects reads the objects that upload-pack would send for request.
func (l localTransport) fetchObjects(ctx context.Context, request FetchRequest) (*Objects, error) {
	r, err := l.openRepository()
	if err != nil {
		return nil, err
	}
	db := openDatabase(r, request.MaxBytes)
	defer db.close()

	type queueItem struct {
		id    Hash
		depth int
	}
	var queue []queueItem // breadth first, so that a commit is reached at its minimum depth
	enqueueObjects := func(depth int, ids ...Hash) {
		for _, id := range ids {
			queue = append(queue, queueItem{id, depth})
		}
	}
	objects, shallowCommits := NewObjects(), readTrimmedFile(r.joinPath("shallow"))
	for enqueueObjects(1, request.IDs...); len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		if _, isFetched := objects.byID[current.id]; isFetched {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		obj, err := db.readObject(current.id)
		if err != nil {
			return nil, err
		}
		if objects.addObject(obj) != current.id {
			return nil, fmt.Errorf("%w: object %s does not match its hash", errCorrupt, current.id)
		}
		switch obj.objectType {
		case plumbing.TagObject:
			var tag gitobject.Tag
			err = objects.decodeObject(current.id, &tag)
			enqueueObjects(current.depth, tag.Target)
		case plumbing.CommitObject:
			var commit gitobject.Commit
			if err = objects.decodeObject(current.id, &commit); request.Filter != filterNoTrees {
				enqueueObjects(0, commit.TreeHash)
			}
			if current.depth != request.Depth && !strings.Contains(shallowCommits, current.id.String()) {
				enqueueObjects(current.depth+1, commit.ParentHashes...)
			}
		case plumbing.TreeObject:
			var entries []gitobject.TreeEntry
			entries, err = objects.readTreeEntries(current.id)
			for _, e := range entries {
				if request.Filter != filterNoTrees && (e.Mode == filemode.Dir || e.Mode != filemode.Submodule && request.Filter != filterNoBlobs) {
					enqueueObjects(0, e.Hash)
				}
			}
		default: // a blob refers to nothing
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}
