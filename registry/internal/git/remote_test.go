package git

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/schema"
)

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeTestFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

// assertErrorContains checks that err and its hint are one line that contains all substrings and no secret.
func assertErrorContains(t *testing.T, err error, substrings ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, expected one with %q", substrings)
	}
	text := err.Error() + " / " + schema.FindRemedy(err).Hint
	for _, part := range substrings {
		if !strings.Contains(text, part) {
			t.Errorf("error %q lacks %q", text, part)
		}
	}
	if strings.Contains(text, "\n") || strings.Contains(text, secret) {
		t.Errorf("error %q has several lines or shows the secret", text)
	}
}

const secret = "s3cr3t-t0ken"

func openTestRemote(t *testing.T, url string) *Remote {
	r := (&Client{Dir: os.TempDir()}).Open(url)
	t.Cleanup(func() { r.Close() })
	return r
}

func newTestFiles(text string) schema.Files {
	return schema.Files{
		"prompts.yaml": []byte(text), "prompts/a.md": []byte(strings.Repeat("A line that deltas can share.\n", 50) + text),
		"prompts-x": {}, "prompts/b/c.md": []byte("c"), "prompts0": []byte("0"),
	}
}

// buildReleases returns the refs and objects of a release for each of tags, with text in its files.
func buildReleases(text string, tags ...string) (refs []Ref, objects *Objects) {
	objects = NewObjects()
	for _, tag := range tags {
		id := requireValue(objects.AddRelease(tag, tag+"\n\nbody\n", newTestFiles(text), time.Unix(1e9, 0)))
		refs = append(refs, Ref{Name: "refs/tags/" + tag, Hash: id})
	}
	return refs, objects
}

func publishTags(t *testing.T, url, text string, tags ...string) error {
	refs, objects := buildReleases(text, tags...)
	return openTestRemote(t, url).CreateRefs(t.Context(), refs, objects)
}

// seedRepository creates a repository on s that contains the release a/b/v1.
func seedRepository(t *testing.T, s *gittest.Server, name string) (url string) {
	t.Helper()
	url = requireValue(s.CreateRepository(name))
	if err := publishTags(t, s.GetRepositoryPath(name), "one", "a/b/v1"); err != nil {
		t.Fatal(err)
	}
	return url
}

// fetchSeededRelease lists and fetches the release that seedRepository created.
func fetchSeededRelease(t *testing.T, r *Remote) error {
	refs, err := r.ListRefs(t.Context(), "refs/tags/a/b/")
	if err != nil {
		return err
	}
	if len(refs) != 1 {
		return fmt.Errorf("listed %v, expected one ref", refs)
	}
	objects, err := r.FetchObjects(t.Context(), FetchRequest{IDs: []Hash{refs[0].Hash}, Depth: 1})
	if err != nil {
		return err
	}
	if actual := requireValue(objects.ReadFiles(requireValue(objects.ReadTag(refs[0].Hash)).Commit)); !maps.EqualFunc(actual, newTestFiles("one"), slices.Equal) {
		return fmt.Errorf("fetched %q", actual)
	}
	return nil
}

func assertFetchSucceeds(t *testing.T, url string) {
	t.Helper()
	if err := fetchSeededRelease(t, openTestRemote(t, url)); err != nil {
		t.Fatal(err)
	}
}

func joinRefNames(refs []Ref) string {
	var refNames []string
	for _, ref := range refs {
		refNames = append(refNames, strings.TrimPrefix(ref.Name, "refs/tags/"))
	}
	return strings.Join(refNames, " ")
}

// forEachTransport calls runTest with an empty repository for each of transportNames, or for all transports.
func forEachTransport(t *testing.T, runTest func(t *testing.T, url, directory string), transportNames ...string) {
	type serverFactory func(testing.TB, ...gittest.Option) *gittest.Server
	for _, variant := range []struct {
		name      string
		newServer serverFactory
		opts      []gittest.Option
	}{
		{"path", gittest.NewHTTP, nil},
		{"http", gittest.NewHTTP, nil},
		{"http-v0", gittest.NewHTTP, []gittest.Option{gittest.WithProtocolV0(), gittest.WithConfig("receive.advertiseAtomic", "false")}},
		{"ssh", gittest.NewSSH, nil},
		{"ssh-v0", gittest.NewSSH, []gittest.Option{gittest.WithProtocolV0()}},
		{"daemon", gittest.NewDaemon, nil},
		{"helper", gittest.NewHTTP, nil},
	} {
		if len(transportNames) > 0 && !slices.Contains(transportNames, variant.name) {
			continue
		}
		t.Run(variant.name, func(t *testing.T) {
			home := gittest.IsolateEnvironment(t)
			s := variant.newServer(t, variant.opts...)
			url := requireValue(s.CreateRepository("r"))
			switch variant.name {
			case "path":
				url = s.GetRepositoryPath("r")
			case "ssh", "ssh-v0":
				t.Setenv("GIT_SSH_COMMAND", s.SSHCommand)
			case "helper":
				writeTestFile(t, filepath.Join(home, "git-remote-vault"), "#!/bin/sh\nexec git remote-http \"$@\"\n")
				t.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))
				url = "vault::" + url
			}
			runTest(t, url, s.GetRepositoryPath("r"))
		})
	}
}

func TestCreatedRefsCanBeListedAndFetched(t *testing.T) {
	forEachTransport(t, func(t *testing.T, url, directory string) {
		r, ctx := openTestRemote(t, url), t.Context()
		if refs := requireValue(r.ListRefs(ctx, "refs/tags/", "HEAD")); len(refs) != 0 {
			t.Fatalf("an empty repository lists %v", refs)
		}
		refs, objects := buildReleases("one", "a/b/v1", "a/bc/v1", "z/v1")
		if err := r.CreateRefs(ctx, refs, objects); err != nil {
			t.Fatal(err)
		}
		gittest.RunGit(t, directory, "fsck", "--strict")
		if actual := joinRefNames(requireValue(r.ListRefs(ctx, "refs/tags/z/", "refs/tags/a/b/", "refs/tags/none/"))); actual != "a/b/v1 z/v1" {
			t.Errorf("listed %q", actual)
		}
		if err := fetchSeededRelease(t, r); err != nil {
			t.Error(err)
		}
		if _, err := r.FetchObjects(ctx, FetchRequest{IDs: []Hash{refs[0].Hash}, MaxBytes: 1000}); !errors.Is(err, ErrTooLarge) {
			t.Errorf("exceeding MaxBytes: %v", err)
		}
		_, err := r.FetchObjects(ctx, FetchRequest{IDs: []Hash{{1}}})
		assertErrorContains(t, err, url, Hash{1}.String())

		refs, objects = buildReleases("two", "new/v1", "a/b/v1")
		if err := r.CreateRefs(ctx, refs, objects); !errors.Is(err, ErrRefExists) {
			t.Errorf("creating an existing ref: %v", err)
		}
		if actual := joinRefNames(requireValue(r.ListRefs(ctx))); actual != "a/b/v1 a/bc/v1 z/v1" {
			t.Errorf("after a rejected create: %q", actual)
		}
	})
}

func TestFetchAppliesDepthAndFilter(t *testing.T) {
	forEachTransport(t, func(t *testing.T, url, directory string) {
		workTree := t.TempDir()
		gittest.RunGit(t, workTree, "init")
		for i := range 3 {
			writeTestFile(t, filepath.Join(workTree, "f"), fmt.Sprint(strings.Repeat("shared\n", 100), i))
			gittest.RunGit(t, workTree, "add", ".")
			gittest.RunGit(t, workTree, "commit", "-m", "change")
		}
		gittest.RunGit(t, workTree, "push", directory, "main")
		gittest.RunGit(t, directory, "repack", "-adf")
		r := openTestRemote(t, url)
		head := requireValue(r.ListRefs(t.Context(), "HEAD"))[0].Hash
		for _, c := range []struct {
			request     FetchRequest
			objectCount int
		}{{FetchRequest{}, 9}, {FetchRequest{Depth: 2}, 6}, {FetchRequest{Depth: 1, Filter: "blob:none"}, 2}, {FetchRequest{Filter: "tree:0"}, 3}} {
			c.request.IDs = []Hash{head, head}
			if actual := len(requireValue(r.FetchObjects(t.Context(), c.request)).byID); actual != c.objectCount {
				t.Errorf("%+v fetched %d objects, expected %d", c.request, actual, c.objectCount)
			}
		}
	}, "path", "http", "http-v0", "ssh")
}

func TestConcurrentCreatesHaveOneWinnerPerRef(t *testing.T) {
	forEachTransport(t, func(t *testing.T, url, directory string) {
		runConcurrently := func(createRefs func(i string) error) (successCount int) {
			errs := make([]error, 8)
			var wg sync.WaitGroup
			for i := range errs {
				wg.Go(func() { errs[i] = createRefs(fmt.Sprint(i)) })
			}
			wg.Wait()
			for _, err := range errs {
				if err == nil {
					successCount++
				} else if !errors.Is(err, ErrRefExists) {
					t.Error(err)
				}
			}
			return successCount
		}
		if successCount := runConcurrently(func(i string) error { return publishTags(t, url, i, "one/v1", "one/by"+i) }); successCount != 1 {
			t.Errorf("%d creators of one ref succeeded", successCount)
		}
		if refs := requireValue(openTestRemote(t, url).ListRefs(t.Context(), "refs/tags/one/")); len(refs) != 2 {
			t.Errorf("failed creates left refs: %s", joinRefNames(refs))
		}
		if successCount := runConcurrently(func(string) error { return publishTags(t, url, "same", "same/v1") }); successCount != 1 {
			t.Errorf("%d creators of identical content succeeded", successCount)
		}
		if successCount := runConcurrently(func(i string) error { return publishTags(t, url, i, "many/v"+i) }); successCount != 8 {
			t.Errorf("%d of 8 creators of different refs succeeded", successCount)
		}
		gittest.RunGit(t, directory, "fsck", "--strict")
	}, "path", "http", "http-v0")
}

func TestMissingAndSHA256RepositoriesAreReported(t *testing.T) {
	forEachTransport(t, func(t *testing.T, url, directory string) {
		if err := os.RemoveAll(directory); err != nil {
			t.Fatal(err)
		}
		_, err := openTestRemote(t, url).ListRefs(t.Context(), "refs/tags/")
		if assertErrorContains(t, err, url); !errors.Is(err, ErrNoRepository) {
			t.Errorf("a missing repository: %v", err)
		}
		gittest.RunGit(t, "", "init", "--bare", "--object-format=sha256", directory)
		gittest.RunGit(t, directory, "tag", "v1", gittest.RunGit(t, directory, "write-tree"))
		_, err = openTestRemote(t, url).ListRefs(t.Context(), "refs/tags/")
		assertErrorContains(t, err, url, "SHA-256")
		assertErrorContains(t, publishTags(t, url, "one", "a/v1"), "SHA-256")
	}, "path", "http", "http-v0", "ssh", "daemon")
}

func TestRejectedPushReportsHookMessage(t *testing.T) {
	forEachTransport(t, func(t *testing.T, url, directory string) {
		writeTestFile(t, filepath.Join(directory, "hooks", "pre-receive"), "#!/bin/sh\necho 'tags are protected' >&2\nexit 1\n")
		err := publishTags(t, url, "one", "a/v1")
		if assertErrorContains(t, err, url, "tags are protected"); errors.Is(err, ErrRefExists) {
			t.Error("a hook rejection was reported as ErrRefExists")
		}
	}, "http", "ssh", "helper")
}

func TestLargeQueriesTakeOneRequestEach(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t)
	url, objects := requireValue(s.CreateRepository("r")), NewObjects()
	var packed strings.Builder
	var prefixes []string
	var ids []Hash
	for i := range 1500 {
		name := fmt.Sprintf("acme/p%04d/v1", i)
		id := requireValue(objects.AddRelease(name, "m", schema.Files{"f": []byte("x")}, time.Unix(1e9, 0)))
		fmt.Fprintf(&packed, "%s refs/tags/%s\n", id, name)
		if i%5 != 0 {
			prefixes, ids = append(prefixes, "refs/tags/"+strings.TrimSuffix(name, "v1")), append(ids, id)
		}
	}
	if err := openTestRemote(t, url).CreateRefs(t.Context(), []Ref{{Name: "refs/tags/first", Hash: ids[0]}}, objects); err != nil {
		t.Fatal(err)
	}
	writeTestFile(t, filepath.Join(s.GetRepositoryPath("r"), "packed-refs"), packed.String())
	s.ResetCounters()
	for _, r := range []*Remote{openTestRemote(t, url), openTestRemote(t, s.GetRepositoryPath("r"))} {
		if actual := len(requireValue(r.ListRefs(t.Context(), prefixes...))); actual != len(ids) {
			t.Errorf("listed %d refs, expected %d", actual, len(ids))
		}
		if actual := len(requireValue(r.FetchObjects(t.Context(), FetchRequest{IDs: ids})).byID); actual != len(ids)+3 {
			t.Errorf("fetched %d objects, expected %d", actual, len(ids)+3)
		}
	}
	if s.CountRequests() != 2 {
		t.Errorf("made %d requests, expected 2", s.CountRequests())
	}
}
