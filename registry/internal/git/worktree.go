package git

import (
	"context"
	"fmt"
	"path"
	"strings"
)

// A WorkTree is the git status of some files in a directory.
type WorkTree struct {
	Commit  string   // HEAD, or "" before the first commit
	Dirty   []string // modified, staged or untracked
	Ignored []string // empty if all are ignored, because the directory is then not part of the repository
}

// InspectWorkTree returns the status of paths, which are slash-separated and relative to directory.
//
// Outside a repository it returns the zero WorkTree without running git. Inside one, if git is not installed, the
// error wraps [os/exec.ErrNotFound].
func InspectWorkTree(ctx context.Context, directory string, paths []string) (tree WorkTree, err error) {
	if findEnclosingRepository(directory) == nil {
		return tree, nil
	}
	c := &Client{Dir: directory}
	prefix, err := c.runGit(ctx, "", "rev-parse", "--show-prefix")
	if err != nil && strings.Contains(err.Error(), "not a git repository") { // beyond GIT_CEILING_DIRECTORIES
		return tree, nil
	}
	var status string
	if err == nil {
		status, err = c.runGit(ctx, "", "--no-optional-locks", "status", "--porcelain=v2", "-z", "--branch",
			"--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignored=matching", "--", ".")
	}
	if err != nil {
		return tree, fmt.Errorf("checking %s for uncommitted changes: %w", directory, err)
	}
	fieldCount := map[string]int{"?": 2, "!": 2, "1": 9, "u": 11} // by record type; the path is last
	recordTypes := map[string]string{}
	for record := range strings.SplitSeq(status, "\x00") {
		recordType, _, _ := strings.Cut(record, " ")
		if id, ok := strings.CutPrefix(record, "# branch.oid "); ok && id != "(initial)" {
			tree.Commit = id
		} else if fields := strings.SplitN(record, " ", fieldCount[recordType]); len(fields) > 0 {
			recordTypes[path.Clean(fields[len(fields)-1])] = recordType
		}
	}
	for _, p := range paths {
		// A submodule, a nested repository or an ignored directory is reported as one entry.
		entryPath := path.Join(strings.TrimSuffix(prefix, "\n"), p)
		for recordTypes[entryPath] == "" && entryPath != path.Dir(entryPath) {
			entryPath = path.Dir(entryPath)
		}
		if recordTypes[entryPath] == "!" {
			tree.Ignored = append(tree.Ignored, p)
		} else if recordTypes[entryPath] != "" {
			tree.Dirty = append(tree.Dirty, p)
		}
	}
	if len(tree.Ignored) == len(paths) {
		return WorkTree{}, nil
	}
	return tree, nil
}
