package git

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/promptspm/prompts/registry/gittest"
)

func newBareRepository(t *testing.T) string {
	t.Helper()
	gittest.IsolateEnvironment(t)
	directory := filepath.Join(t.TempDir(), "r.git")
	if err := errors.Join(InitBare(directory), publishTags(t, directory, "one", "a/b/v1")); err != nil {
		t.Fatal(err)
	}
	return directory
}

func TestInitBareIsConcurrencySafe(t *testing.T) {
	gittest.IsolateEnvironment(t)
	parent, empty, incomplete, nonEmpty := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	if err := errors.Join(InitBare(incomplete), os.Remove(filepath.Join(incomplete, "HEAD"))); err != nil {
		t.Fatal(err)
	}
	for _, directory := range []string{filepath.Join(parent, "new", "r.git"), empty, incomplete} {
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				if err := errors.Join(InitBare(directory), publishTags(t, directory, "one", fmt.Sprint("v", i))); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if tags := gittest.RunGit(t, directory, "tag"); len(strings.Fields(tags)) != 8 {
			t.Errorf("%s has the tags %q", directory, tags)
		}
	}
	if leftovers := requireValue(os.ReadDir(filepath.Join(parent, "new"))); len(leftovers) != 1 {
		t.Errorf("concurrent calls left %v", leftovers)
	}
	writeTestFile(t, filepath.Join(nonEmpty, "config"), "mine")
	assertErrorContains(t, InitBare(nonEmpty), nonEmpty, "not empty")
}

func TestLocalTransportReadsAllLayouts(t *testing.T) {
	bare, workTree := newBareRepository(t), t.TempDir()
	gittest.RunGit(t, workTree, "clone", "--shared", bare, "clone")
	clone, linkedWorkTree := filepath.Join(workTree, "clone"), filepath.Join(workTree, "linked")
	gittest.RunGit(t, clone, "worktree", "add", "-b", "side", linkedWorkTree, "a/b/v1")
	gittest.RunGit(t, clone, "pack-refs", "--all")
	gittest.RunGit(t, bare, "gc")
	t.Chdir(workTree)
	for _, url := range []string{bare, strings.TrimSuffix(bare, ".git"), "file://" + bare, clone, "./clone/.git", linkedWorkTree} {
		assertFetchSucceeds(t, url)
	}
	refs := requireValue(openTestRemote(t, linkedWorkTree).ListRefs(t.Context(), "HEAD", "refs/tags/a"))
	if joinRefNames(refs) != "HEAD a/b/v1" || refs[0].Hash != refs[1].Peeled {
		t.Errorf("a linked work tree lists %v", refs)
	}
}

func TestLocalListMatchesForEachRef(t *testing.T) {
	directory := newBareRepository(t)
	ref := requireValue(openTestRemote(t, directory).ListRefs(t.Context()))[0]
	commit := gittest.RunGit(t, directory, "rev-parse", "a/b/v1^{}")
	packed := []byte("# pack-refs with: peeled fully-peeled sorted \n")
	for i := range 50_000 {
		packed = fmt.Appendf(packed, "%s refs/tags/p%04d/v%d\n^%s\n", ref.Hash, i/10, i%10, commit)
	}
	writeTestFile(t, filepath.Join(directory, "packed-refs"), string(packed))
	writeTestFile(t, filepath.Join(directory, "refs/tags/p2500/v3"), commit+"\n")
	writeTestFile(t, filepath.Join(directory, "refs/tags/p2500/v3.lock"), commit+"\n")
	for _, prefix := range []string{"p0000/", "p2500/", "p2500/v3", "p499", "p5", "a", "0"} {
		var actual []string
		for _, ref := range requireValue(openTestRemote(t, directory).ListRefs(t.Context(), "refs/tags/"+prefix)) {
			actual = append(actual, fmt.Sprint(ref.Hash, " ", ref.Name))
		}
		expected := gittest.RunGit(t, directory, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags/"+prefix+"*", "refs/tags/"+prefix+"*/**")
		if strings.Join(actual, "\n") != expected {
			t.Errorf("%s lists %q, expected %q", prefix, actual, expected)
		}
	}
	r := openTestRemote(t, directory)
	if allocs := testing.AllocsPerRun(1, func() { requireValue(r.ListRefs(t.Context(), "refs/tags/p2500/")) }); allocs > 1000 {
		t.Errorf("one prefix of 50,000 refs took %v allocations, expected at most 1000", allocs)
	}
}

func TestLocalCreateDetectsRefConflicts(t *testing.T) {
	directory := newBareRepository(t)
	for range 2 { // loose, then packed
		if err := publishTags(t, directory, "two", "a/b/v1"); !errors.Is(err, ErrRefExists) {
			t.Errorf("creating an existing ref: %v", err)
		}
		assertErrorContains(t, publishTags(t, directory, "two", "a/b"), "a/b/v1 is a conflicting ref")
		assertErrorContains(t, publishTags(t, directory, "two", "a/b/v1/c"), "a/b/v1 is a conflicting ref")
		gittest.RunGit(t, directory, "pack-refs", "--all")
	}
	if err := errors.Join(os.MkdirAll(filepath.Join(directory, "refs/tags/empty"), 0o777), publishTags(t, directory, "two", "empty")); err != nil {
		t.Errorf("creating a ref over an empty directory: %v", err)
	}

	// Simulate a ref that another writer creates and packs between checkRefAvailable and linkRef.
	r, conflicting := openRepositoryAt(directory), Ref{Name: "refs/tags/a/b/v1", Hash: Hash{1}}
	if err := r.linkRef(requireValue(r.stageFile(encodeRef(conflicting), 0o666)), conflicting); !errors.Is(err, ErrRefExists) {
		t.Errorf("linking over a packed ref: %v", err)
	}
	assertFetchSucceeds(t, directory)
}

func TestLocalCreateCleansUpAfterWriteFailure(t *testing.T) {
	var large strings.Builder
	for range 4000 {
		large.WriteString(rand.Text())
	}
	if directory := os.Getenv("FULL_DISK"); directory != "" {
		assertErrorContains(t, publishTags(t, directory, large.String(), "large/v1"), directory, "disk has free space")
		return
	}
	directory := newBareRepository(t)
	child := exec.Command("sh", "-c", `ulimit -f 16 && exec "$0" -test.run="^$1\$"`, os.Args[0], t.Name())
	child.Env = append(os.Environ(), "FULL_DISK="+directory)
	// Check the output, not the exit status: with -cover, the child also fails to write its profile.
	if out, err := child.CombinedOutput(); !strings.HasPrefix(string(out), "PASS") {
		t.Fatalf("%v\n%s", err, out)
	}
	gittest.RunGit(t, directory, "fsck", "--strict")
	if leftovers := requireValue(filepath.Glob(filepath.Join(directory, "objects", "tmp*"))); len(leftovers) > 0 {
		t.Errorf("left %q", leftovers)
	}
	if err := publishTags(t, directory, large.String(), "large/v1"); err != nil {
		t.Errorf("without the file size limit: %v", err)
	}
}

func TestLocalCorruptionIsReported(t *testing.T) {
	directory := newBareRepository(t)
	_, objects := buildReleases("one", "a/b/v1")
	ids := slices.Collect(maps.Keys(objects.byID))
	objectsDirectory := filepath.Join(directory, "objects")
	if err := os.Rename(getLoosePath(objectsDirectory, ids[0]), getLoosePath(objectsDirectory, ids[1])); err != nil {
		t.Fatal(err)
	}
	_, err := openTestRemote(t, directory).FetchObjects(t.Context(), FetchRequest{IDs: ids[1:2]})
	assertErrorContains(t, err, directory, "corrupt")
}
