package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/promptspm/prompts/registry/gittest"
)

// A testUser runs the program as separate processes, with one home directory.
type testUser struct {
	*testing.T
	home string
}

func newTestUser(t *testing.T) testUser { return testUser{t, t.TempDir()} }

func (u testUser) newCommand(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("prompts", args...)
	cmd.Dir, cmd.Env = dir, append(buildIsolatedEnvironment(u.home), "PATH="+os.Getenv("PATH"))
	return cmd
}

func (u testUser) runCommand(dir string, args ...string) string {
	u.Helper()
	output, err := u.newCommand(dir, args...).CombinedOutput()
	if err != nil {
		u.Fatalf("prompts %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

func (u testUser) assertNoError(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

// createPackage returns the directory of a package with one prompt.
func (u testUser) createPackage(name, version, text string) string {
	dir := u.TempDir()
	u.assertNoError(os.CopyFS(dir, fstest.MapFS{
		"prompts.yaml":     {Data: fmt.Appendf(nil, "name: %s\nversion: %s\ndescription: For tests\n", name, version)},
		"prompts/hello.md": {Data: []byte(text)},
	}))
	return dir
}

// runConcurrently returns the outputs of the commands that succeed and of those that fail.
func runConcurrently(commands []*exec.Cmd) (successes, failures []string) {
	var mu sync.Mutex
	var group sync.WaitGroup
	for _, cmd := range commands {
		group.Go(func() {
			output, err := cmd.CombinedOutput()
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				successes = append(successes, string(output))
			} else {
				failures = append(failures, string(output))
			}
		})
	}
	group.Wait()
	return successes, failures
}

func TestKilledCommandIsAtomic(t *testing.T) {
	t.Parallel()
	author, registry := newTestUser(t), filepath.Join(t.TempDir(), "registry.git")
	for _, name := range []string{"acme/a", "acme/b", "acme/c"} {
		author.runCommand(author.createPackage(name, "1.0.0", "One"), "publish", "--to", registry)
	}
	templateDir := t.TempDir()
	author.assertNoError(os.WriteFile(filepath.Join(templateDir, "prompts.yaml"), []byte("# Mine.\n"), 0o600))
	author.runCommand(templateDir, "install", "acme/a", "--from", registry)
	author.runCommand(author.createPackage("acme/a", "2.0.0", "Two"), "publish", "--to", registry)
	packageDir := author.createPackage("acme/new", "1.0.0", "New")

	for _, args := range [][]string{
		{"install", "acme/b", "acme/c"},
		{"update", "--major"},
		{"publish", "--dir", packageDir, "--to", "./new.git"},
	} {
		t.Run(args[0], func(t *testing.T) {
			t.Parallel()
			copyProject := func() (testUser, string) {
				u, dir := newTestUser(t), t.TempDir()
				u.assertNoError(os.CopyFS(dir, os.DirFS(templateDir)))
				return u, dir
			}
			u, dir := copyProject()
			initialListing := u.runCommand(dir, "list")
			startTime := time.Now()
			u.runCommand(dir, "--version")
			startupDuration := time.Since(startTime)
			u.runCommand(dir, args...)
			runDuration := time.Since(startTime) - startupDuration
			finalListing := u.runCommand(dir, "list")

			random, killCount := rand.New(rand.NewPCG(1, 2)), 0
			for attempt := 0; killCount < 67; attempt++ {
				if attempt == 1000 {
					t.Fatalf("only %d runs were killed before they exited", killCount)
				}
				u, dir := copyProject()
				cmd := u.newCommand(dir, args...)
				u.assertNoError(cmd.Start())
				time.Sleep(runDuration/4 + time.Duration(random.Int64N(int64(runDuration))))
				_ = cmd.Process.Kill() // it may have finished
				if cmd.Wait() == nil {
					runDuration -= runDuration / 20
					continue
				}
				killCount++
				if actual := u.runCommand(dir, "list"); actual != initialListing && actual != finalListing {
					t.Fatalf("the project matches neither its previous nor its final state:\n%s", actual)
				}
				u.runCommand(dir, args...)
				entries, _ := os.ReadDir(dir)
				manifest, _ := os.ReadFile(filepath.Join(dir, "prompts.yaml"))
				if args[0] == "publish" {
					u.runCommand(t.TempDir(), "install", "acme/new", "--from", filepath.Join(dir, "new.git"))
				} else if actual := u.runCommand(dir, "list", "--offline"); actual != finalListing || len(entries) != 2 || !strings.HasPrefix(string(manifest), "# Mine.\n") {
					t.Fatalf("after a second run the project has %v:\n%s\n%s", entries, actual, manifest)
				}
			}
		})
	}
}

func TestConcurrentInstallsShareStoreAndProject(t *testing.T) {
	t.Parallel()
	author, registry := newTestUser(t), filepath.Join(t.TempDir(), "registry.git")
	names := []string{"acme/a", "acme/b", "acme/c", "acme/d"}
	for _, name := range names {
		author.runCommand(author.createPackage(name, "1.0.0", name), "publish", "--to", registry)
	}
	u, sharedDir := newTestUser(t), t.TempDir()
	commands := []*exec.Cmd{u.newCommand(sharedDir, "store", "gc")}
	for range 16 {
		commands = append(commands, u.newCommand(t.TempDir(), append([]string{"install", "--from", registry}, names...)...))
	}
	for _, name := range names {
		commands = append(commands, u.newCommand(sharedDir, "install", name, "--from", registry))
	}
	if _, failures := runConcurrently(commands); len(failures) > 0 {
		t.Fatal(failures)
	}
	for _, cmd := range commands {
		if actual := u.runCommand(cmd.Dir, "install", "--locked", "--offline"); !strings.Contains(actual, "4 packages installed") {
			t.Errorf("a manifest update was lost: %s", actual)
		}
	}
}

func TestConcurrentPublishesOfOneVersionConflict(t *testing.T) {
	t.Parallel()
	remote, err := gittest.NewHTTP(t).CreateRepository("registry")
	if err != nil {
		t.Fatal(err)
	}
	for kind, registry := range map[string]string{"path": filepath.Join(t.TempDir(), "registry.git"), "http": remote} {
		t.Run(kind, func(t *testing.T) {
			// They race for the key, the repository and the signer record too.
			u := newTestUser(t)
			var distinctPackageCommands, samePackageCommands []*exec.Cmd
			for i := range 8 {
				distinctPackageCommands = append(distinctPackageCommands, u.newCommand(u.createPackage(fmt.Sprint("acme/p", i), "1.0.0", "Text"), "publish", "--to", registry))
				samePackageCommands = append(samePackageCommands, u.newCommand(u.createPackage("acme/one", "1.0.0", fmt.Sprint("Text ", i)), "publish", "--to", registry))
			}
			if _, failures := runConcurrently(distinctPackageCommands); len(failures) > 0 {
				t.Fatalf("publishers of different packages failed: %q", failures)
			}
			successes, failures := runConcurrently(samePackageCommands)
			if len(successes) != 1 || strings.Count(strings.Join(failures, ""), "already published with different content") != 7 {
				t.Fatalf("succeeded: %q\nfailed: %q", successes, failures)
			}
			project := t.TempDir()
			u.runCommand(project, "install", "acme/one", "--from", registry)
			_, digest, _ := strings.Cut(successes[0], "sha256:")
			digest = digest[:64]
			if !strings.Contains(u.runCommand(project, "list", "--json"), digest) {
				t.Errorf("the registry does not have the published digest %s", digest)
			}
		})
	}
}

func TestInterruptStopsStalledInstall(t *testing.T) {
	t.Parallel()
	requestReceived := make(chan struct{}, 8)
	stalledServer := gittest.NewHTTP(t, gittest.WithMiddleware(func(http.Handler) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			requestReceived <- struct{}{}
			<-r.Context().Done()
		})
	}))
	u, dir := newTestUser(t), t.TempDir()
	cmd := u.newCommand(dir, "install", "acme/a", "--from", stalledServer.URL+"/registry.git")
	u.assertNoError(cmd.Start())
	<-requestReceived
	u.assertNoError(cmd.Process.Signal(os.Interrupt))
	exitErr, _ := errors.AsType[*exec.ExitError](cmd.Wait())
	if entries, _ := os.ReadDir(dir); exitErr == nil || exitErr.Exited() || len(entries) > 0 {
		t.Errorf("exit error %v, remaining files %v", exitErr, entries)
	}
}
