package git

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/schema"
)

// A snapshotHost serves the repository "r", at url.
type snapshotHost struct {
	*gittest.Server
	url string
	// The expected cost of fetching a directory at depth 2 that contains symlinks.
	requestCount int
	maxBytes     int64
}

func forEachSnapshotHost(t *testing.T, runTest func(*testing.T, snapshotHost)) {
	const minimalBytes, allTreesBytes, fullCommitBytes = 5000, 25_000, 120_000
	v0, noFilter := gittest.WithProtocolV0(), gittest.WithConfig("uploadpack.allowFilter", "false")
	for _, variant := range []struct {
		name         string
		newServer    func(testing.TB, ...gittest.Option) *gittest.Server
		opts         []gittest.Option
		requestCount int
		maxBytes     int64
	}{
		{"path", gittest.NewHTTP, nil, 0, minimalBytes},
		{"v2", gittest.NewHTTP, nil, 7, minimalBytes},
		{"v2 without filters", gittest.NewHTTP, []gittest.Option{noFilter}, 2, fullCommitBytes},
		{"v2 without tree filters", gittest.NewHTTP, []gittest.Option{gittest.WithConfig("uploadpackfilter.tree.allow", "false")}, 5, allTreesBytes},
		{"v2 without blob filters", gittest.NewHTTP, []gittest.Option{gittest.WithConfig("uploadpackfilter.blob:none.allow", "false")}, 6, fullCommitBytes},
		{"v0", gittest.NewHTTP, []gittest.Option{v0}, 2, fullCommitBytes},
		{"v0 with any want", gittest.NewHTTP, []gittest.Option{v0, gittest.WithConfig("uploadpack.allowAnySHA1InWant", "true")}, 7, minimalBytes},
		{"v2 in one session", gittest.NewDaemon, nil, 1, minimalBytes},
		{"v0 with only tips", gittest.NewDaemon, []gittest.Option{v0}, 1, fullCommitBytes},
	} {
		t.Run(variant.name, func(t *testing.T) {
			gittest.IsolateEnvironment(t)
			s := variant.newServer(t, variant.opts...)
			h := snapshotHost{s, requireValue(s.CreateRepository("r")), variant.requestCount, variant.maxBytes}
			if variant.name == "path" {
				h.url = s.GetRepositoryPath("r")
			}
			runTest(t, h)
		})
	}
}

// commitFiles adds files to the main branch. Content that starts with "-> " makes a symlink.
func (h snapshotHost) commitFiles(t *testing.T, files map[string]string) Hash {
	t.Helper()
	workTree := t.TempDir()
	runGit := func(args ...string) string {
		return gittest.RunGit(t, workTree, append([]string{"--git-dir=" + h.GetRepositoryPath("r"), "--work-tree=."}, args...)...)
	}
	for name, content := range files {
		path := writeTestFile(t, filepath.Join(workTree, name), content)
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			if err := errors.Join(os.Remove(path), os.Symlink(target, path)); err != nil {
				t.Fatal(err)
			}
		}
	}
	runGit("add", "--ignore-removal", ".")
	runGit("update-index", "--add", "--cacheinfo", fmt.Sprint("160000,", Hash{1}, ",a/b/module"))
	runGit("commit", "-m", "change")
	return requireValue(ParseHash(runGit("rev-parse", "HEAD")))
}

// generateRandomText returns about n bytes of poorly compressible text.
func generateRandomText(n int) string {
	var text strings.Builder
	for text.Len() < n {
		text.WriteString(rand.Text())
	}
	return text.String()
}

// fetchSnapshot returns the selected files of a directory, and its symlinks and submodules that have none.
func fetchSnapshot(t *testing.T, r *Remote, id Hash, directory string, selectPaths func([]string) []string) (commit Hash, files schema.Files, skipped []string, err error) {
	t.Helper()
	s, err := r.OpenSnapshot(t.Context(), id, directory)
	if err != nil {
		return Hash{}, nil, nil, err
	}
	files, err = s.FetchFiles(t.Context(), selectPaths(slices.Sorted(maps.Keys(s.Files))))
	return s.Commit, files, slices.Sorted(slices.Values(slices.Concat(s.Symlinks, s.Submodules))), err
}

func selectAll(paths []string) []string { return paths }

func assertFilesEqual(t *testing.T, actual schema.Files, expected map[string]string) {
	t.Helper()
	if !maps.EqualFunc(actual, expected, func(a []byte, b string) bool { return string(a) == b }) {
		t.Errorf("actual files %.40q, expected %q", actual, expected)
	}
}

func TestSnapshotFetchesOneDirectory(t *testing.T) {
	forEachSnapshotHost(t, func(t *testing.T, h snapshotHost) {
		h.commitFiles(t, map[string]string{"a/b/one.md": generateRandomText(200_000)})
		files := map[string]string{
			"outside.md": generateRandomText(50_000), "a/b/large.bin": generateRandomText(50_000),
			"a/b/one.md": "one", "a/b/sub/two.md": "two", "a/b/aux:.md": "",
			"a/b/file.md": "-> sub/two.md", "a/b/link": "-> ./sub/", "a/b/sub/up.md": "-> ../one.md",
			"a/b/chain.md": "-> link/up.md", "a/b/back.md": "-> ../../a/b/one.md",
			"a/b/out": "-> ../../outside.md", "a/b/escape": "-> ../../../a/b/one.md", "a/b/absolute": "-> /one.md",
			"a/b/broken": "-> none", "a/b/loop": "-> loop", "a/b/parent": "-> ..", "a/b/sub/top": "-> ..", "a/b/through": "-> one.md/x",
		}
		for range 200 { // a large sibling tree, which should not be fetched
			files["a/other/"+generateRandomText(100)] = ""
		}
		head := h.commitFiles(t, files)
		var candidates []string
		commit, actual, skipped, err := fetchSnapshot(t, openTestRemote(t, h.url), head, "a/b", func(paths []string) []string {
			candidates = slices.Clone(paths)
			return slices.DeleteFunc(paths, func(p string) bool { return p == "large.bin" })
		})
		if err != nil || commit != head {
			t.Fatalf("actual commit %s, %v", commit, err)
		}
		expected := map[string]string{
			"one.md": "one", "sub/two.md": "two", "aux:.md": "", "file.md": "two", "sub/up.md": "one",
			"link/two.md": "two", "link/up.md": "one", "chain.md": "one", "back.md": "one",
		}
		assertFilesEqual(t, actual, expected)
		if expected["large.bin"] = ""; !slices.Equal(candidates, slices.Sorted(maps.Keys(expected))) {
			t.Errorf("selectPaths received %q", candidates)
		}
		if actual := strings.Join(skipped, " "); actual != "absolute broken escape link/top loop module out parent sub/top through" {
			t.Errorf("skipped %q", actual)
		}
		if h.CountRequests() != h.requestCount || h.CountBytes() > h.maxBytes {
			t.Errorf("took %d requests and %d bytes, expected %d and at most %d", h.CountRequests(), h.CountBytes(), h.requestCount, h.maxBytes)
		}
	})
}

func TestSnapshotFollowsSymlinksThatLeaveTheDirectory(t *testing.T) {
	forEachSnapshotHost(t, func(t *testing.T, h snapshotHost) {
		head := h.commitFiles(t, map[string]string{
			"common/lib/x.md": "x", "common/lib/y.md": "-> ../../a/y.md", "a/y.md": "y", "a/b/own.md": "own",
			"a/b/lib": "-> ../../common/lib", "a/b/parent": "-> ..", "a/b/escape": "-> ../../../common", "a/b/broken": "-> ../none",
		})
		s := requireValue(openTestRemote(t, h.url).OpenSnapshot(t.Context(), head, "a/b"))
		if err := s.FollowOuterSymlinks(t.Context()); err != nil {
			t.Fatal(err)
		}
		assertFilesEqual(t, requireValue(s.FetchFiles(t.Context(), slices.Collect(maps.Keys(s.Files)))), map[string]string{"own.md": "own", "lib/x.md": "x", "lib/y.md": "y"})
		if actual := fmt.Sprint(slices.Sorted(slices.Values(s.Symlinks)), s.Submodules); actual != "[broken escape parent] [module]" {
			t.Errorf("actual symlinks and submodules %s", actual)
		}
		if !s.Files["lib/x.md"].IsLinked || s.Files["own.md"].IsLinked {
			t.Errorf("actual entries %v", s.Files)
		}
		if !s.HasPath(t.Context(), "common/lib") || s.HasPath(t.Context(), "common/none") {
			t.Error("expected HasPath to find common/lib and not common/none")
		}
	})
}

func TestSnapshotResolvesTagsCommitsAndPaths(t *testing.T) {
	forEachSnapshotHost(t, func(t *testing.T, h snapshotHost) {
		previous := h.commitFiles(t, map[string]string{"a/x.md": "old", "link": "-> a"})
		head := h.commitFiles(t, map[string]string{"a/x.md": "new"})
		gittest.RunGit(t, h.GetRepositoryPath("r"), "tag", "-m", "m", "inner")
		gittest.RunGit(t, h.GetRepositoryPath("r"), "tag", "-m", "m", "outer", "inner")
		r := openTestRemote(t, h.url)
		tag := requireValue(r.ListRefs(t.Context(), "refs/tags/outer"))[0].Hash
		for _, c := range []struct {
			id, commit Hash
			directory  string
			files      map[string]string
		}{
			{tag, head, "", map[string]string{"a/x.md": "new", "link/x.md": "new"}},
			{previous, previous, "./a/", map[string]string{"x.md": "old"}},
			{head, head, "a/x.md", map[string]string{"x.md": "new"}},
		} {
			commit, files, _, err := fetchSnapshot(t, r, c.id, c.directory, selectAll)
			if assertFilesEqual(t, files, c.files); err != nil || commit != c.commit {
				t.Errorf("%q: actual commit %s, %v", c.directory, commit, err)
			}
		}
		for directory, expectedError := range map[string]string{
			"a/b/c/d": `nearest directory is "a/b"`, "a/x.md/y": `nearest directory is "a"`, "../a": "nearest directory is the root",
			"link/x.md": `"link" is a symlink`, "a/b/module": "is a submodule",
		} {
			_, _, _, err := fetchSnapshot(t, r, head, directory, selectAll)
			assertErrorContains(t, err, h.url, expectedError)
		}
		_, _, _, err := fetchSnapshot(t, r, Hash{2}, "", selectAll)
		assertErrorContains(t, err, h.url, Hash{2}.String())
		_, _, _, err = fetchSnapshot(t, r, head, "a", func([]string) []string { return []string{"other"} })
		assertErrorContains(t, err, `"other" was selected`)
	})
}

func TestSnapshotLimitsCountOnlySelectedFiles(t *testing.T) {
	directory, o := newBareRepository(t), NewObjects()
	// buildBinaryTree nests levels of directories, each with two entries for the next level.
	buildBinaryTree := func(levels int, content []byte) Hash {
		e := gitobject.TreeEntry{Mode: filemode.Regular, Hash: o.addObject(object{plumbing.BlobObject, content})}
		for range levels {
			a, b := e, e
			a.Name, b.Name = "a", "b"
			e = gitobject.TreeEntry{Mode: filemode.Dir, Hash: requireValue(o.encodeObject(&gitobject.Tree{Entries: []gitobject.TreeEntry{a, b}}))}
		}
		return requireValue(o.encodeObject(&gitobject.Commit{TreeHash: e.Hash}))
	}
	manyFiles, large, exponential := buildBinaryTree(14, []byte("x")), buildBinaryTree(7, make([]byte, 1<<20)), buildBinaryTree(60, nil)
	r := openTestRemote(t, directory)
	if err := r.CreateRefs(t.Context(), []Ref{{Name: "refs/heads/many", Hash: manyFiles}}, o); err != nil {
		t.Fatal(err)
	}
	for id, expectedError := range map[Hash]string{manyFiles: "more than 10000 files", large: "larger than 64 MiB"} {
		_, _, _, err := fetchSnapshot(t, r, id, "", selectAll)
		assertErrorContains(t, err, expectedError)
		if _, files, _, err := fetchSnapshot(t, r, id, "", func(paths []string) []string { return paths[:2] }); err != nil || len(files) != 2 {
			t.Errorf("selecting two returned %d files, %v", len(files), err)
		}
	}
	if _, _, _, err := fetchSnapshot(t, r, exponential, "", selectAll); !errors.Is(err, ErrTooLarge) {
		t.Errorf("2^60 paths: %v", err)
	}
}
