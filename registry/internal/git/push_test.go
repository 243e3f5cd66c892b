package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/promptspm/prompts/registry/gittest"
)

func TestPushOptionsReachHooks(t *testing.T) {
	forEachTransport(t, func(t *testing.T, url, directory string) {
		writeTestFile(t, filepath.Join(directory, "hooks", "pre-receive"), "#!/bin/sh\necho \"$GIT_PUSH_OPTION_COUNT|$GIT_PUSH_OPTION_0|$GIT_PUSH_OPTION_1\" >options\n")
		for _, option := range []string{"cleared", "", "ci.skip", "topic=a b"} {
			setGitConfig(t, "push.pushOption", option)
		}
		gittest.RunGit(t, directory, "config", "receive.advertisePushOptions", "false")
		assertErrorContains(t, publishTags(t, url, "one", "a/v1"), "push.pushOption", "does not support push options")
		if tags := gittest.RunGit(t, directory, "tag"); tags != "" {
			t.Errorf("the failed push created %q", tags)
		}
		gittest.RunGit(t, directory, "config", "receive.advertisePushOptions", "true")
		if err := publishTags(t, url, "one", "a/v1", "b/v1"); err != nil {
			t.Fatal(err)
		}
		if actual := string(requireValue(os.ReadFile(filepath.Join(directory, "options")))); actual != "2|ci.skip|topic=a b\n" {
			t.Errorf("the hook received %q", actual)
		}
		setGitConfig(t, "push.pushOption", "two\nlines")
		assertErrorContains(t, publishTags(t, url, "one", "c/v1"), "new", "line")
	})
}

func TestPushOptionsDoNotBlockNewLocalRegistry(t *testing.T) {
	gittest.IsolateEnvironment(t)
	directory := filepath.Join(t.TempDir(), "registry.git")
	setGitConfig(t, "push.pushOption", "ci.skip")
	if err := errors.Join(InitBare(directory), publishTags(t, directory, "one", "a/v1")); err != nil {
		t.Error(err)
	}
}

func TestIdentityMatchesGit(t *testing.T) {
	gittest.IsolateEnvironment(t)
	directory := t.TempDir()
	assertIdentity := func(expected string) {
		t.Helper()
		signature := openTestRemote(t, directory).LoadIdentity(t.Context()).toSignature(time.Time{})
		if actual := signature.String(); actual != expected {
			t.Errorf("the identity is %q, expected %q", actual, expected)
		}
	}
	assertIdentity("prompts <prompts@localhost>")
	setGitConfig(t, "user.email", "user@example.com")
	assertIdentity("prompts <user@example.com>")
	setGitConfig(t, "user.name", "Zoë User")
	assertIdentity("Zoë User <user@example.com>")
	setGitConfig(t, "committer.email", "committer@example.com")
	assertIdentity("Zoë User <committer@example.com>")
	t.Setenv("GIT_COMMITTER_NAME", " \"Ada <x>\ntagger L\" ")
	t.Setenv("GIT_COMMITTER_EMAIL", "<ada@example.com>\r\n")
	gitIdentity, _, _ := strings.Cut(gittest.RunGit(t, directory, "var", "GIT_COMMITTER_IDENT"), ">")
	assertIdentity(gitIdentity + ">")
}

func TestSameReleaseFromTwoIdentitiesHasOneWinner(t *testing.T) {
	forEachTransport(t, func(t *testing.T, url, directory string) {
		errs := make([]error, 2)
		var wg sync.WaitGroup
		for i, name := range []string{"Ada", "Grace"} {
			wg.Go(func() {
				objects := NewObjects()
				objects.Tagger = Identity{Name: name}
				id := requireValue(objects.AddRelease("a/v1", "m\n", newTestFiles("one"), time.Unix(1e9, 0)))
				errs[i] = openTestRemote(t, url).CreateRefs(t.Context(), []Ref{{Name: "refs/tags/a/v1", Hash: id}}, objects)
			})
		}
		wg.Wait()
		winnerIndex := slices.Index([]string{"Ada", "Grace"}, gittest.RunGit(t, directory, "tag", "--format=%(taggername)"))
		if winnerIndex < 0 || errs[winnerIndex] != nil || !errors.Is(errs[1-winnerIndex], ErrRefExists) {
			t.Errorf("publisher %d created the tag; errors: %v", winnerIndex, errs)
		}
	}, "path", "http", "helper")
}
