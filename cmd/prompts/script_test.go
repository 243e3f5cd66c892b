package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/promptspm/prompts/registry/gittest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"prompts": main}) }

// TestScripts runs testdata/script/*.txt. Each script has its own home directory
// and a git server on loopback, which also replaces github.com:
//
//	$SERVER, $SERVER_DIR      its URL and directory
//	$REGISTRY, $REGISTRY_DIR  an empty repository on it
//	$CHECKOUT                 this repository
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: setUpScript,
		Condition: func(name string) (bool, error) {
			if name != "mounts" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"capture":  runCaptureCommand,
			"fails":    runFailsCommand,
			"forge":    runForgeCommand,
			"mcp":      runMCPCommand,
			"private":  func(ts *testscript.TestScript, _ bool, _ []string) { runPrivateCommand(t, ts) },
			"release":  runReleaseCommand,
			"repo":     runRepoCommand,
			"requests": runRequestsCommand,
			"retag":    runRetagCommand,
			"sed":      runSedCommand,
		},
	})
}

// A scriptState holds the servers and clients of one script.
type scriptState struct {
	gitServer    *gittest.Server
	client       *mcpClient
	responseLock sync.RWMutex // write-locked to block the server's responses
}

type scriptStateKey struct{}

func getScriptState(ts *testscript.TestScript) *scriptState {
	return ts.Value(scriptStateKey{}).(*scriptState)
}

// buildIsolatedEnvironment returns an environment without the current user's
// configuration, in which every host but loopback is unreachable.
func buildIsolatedEnvironment(home string) []string {
	return []string{
		"HOME=" + home, "USERPROFILE=" + home, "PROMPTS_HOME=" + filepath.Join(home, "prompts"),
		"GIT_CONFIG_NOSYSTEM=1", "HTTPS_PROXY=http://127.0.0.1:1", "HTTP_PROXY=http://127.0.0.1:1", "NO_PROXY=127.0.0.1,localhost",
		"GORACE=atexit_sleep_ms=0",
	}
}

func setUpScript(env *testscript.Env) (err error) {
	state := new(scriptState)
	home, root := filepath.Join(env.WorkDir, ".home"), filepath.Join(env.WorkDir, ".server")
	if err := errors.Join(os.Mkdir(home, 0o700), os.Mkdir(root, 0o700)); err != nil {
		return err
	}
	state.gitServer, err = gittest.StartHTTP(root, gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
			state.responseLock.RLock()
			defer state.responseLock.RUnlock()
			next.ServeHTTP(writer, r)
		})
	}))
	if err != nil {
		return err
	}
	env.Defer(state.gitServer.Close)
	url, err := state.gitServer.CreateRepository("registry")
	if err != nil {
		return err
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	env.Setenv("CHECKOUT", checkout)
	env.Values[scriptStateKey{}] = state
	env.Vars = append(env.Vars, buildIsolatedEnvironment(home)...)
	env.Vars = append(env.Vars, "SERVER="+state.gitServer.URL, "SERVER_DIR="+root, "REGISTRY="+url, "REGISTRY_DIR="+state.gitServer.GetRepositoryPath("registry"))
	config := "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n[url %q]\ninsteadOf = https://github.com/\n"
	return os.WriteFile(filepath.Join(home, ".gitconfig"), fmt.Appendf(nil, config, state.gitServer.URL+"/github/"), 0o600)
}

// fails CODE COMMAND... asserts that exit code, and that no file changes below the working directory.
func runFailsCommand(ts *testscript.TestScript, _ bool, args []string) {
	before := snapshotFiles(ts)
	exitErr, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if !ok || strconv.Itoa(exitErr.ExitCode()) != args[0] {
		ts.Fatalf("expected exit status %s, actual %v", args[0], exitErr)
	}
	if after := snapshotFiles(ts); !maps.Equal(before, after) {
		ts.Fatalf("the failed command changed files:\n%v\n%v", before, after)
	}
}

func snapshotFiles(ts *testscript.TestScript) map[string]string {
	files := map[string]string{}
	ts.Check(filepath.WalkDir(ts.MkAbs("."), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (path == ts.Getenv("HOME") || path == ts.Getenv("PROMPTS_HOME") || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			files[path] = ts.ReadFile(path)
		}
		return err
	}))
	return files
}

// release NAME VERSION [DEPENDENCY=RANGE]... [FLAG]... publishes a package
// with one prompt, hello, to $REGISTRY.
func runReleaseCommand(ts *testscript.TestScript, _ bool, args []string) {
	dir, err := os.MkdirTemp(ts.Getenv("TMPDIR"), "")
	ts.Check(err)
	manifest := fmt.Sprintf("name: %s\nversion: %s\ndescription: For tests\ndependencies:\n", args[0], args[1])
	flags := args[2:]
	for ; len(flags) > 0 && flags[0][0] != '-'; flags = flags[1:] {
		name, versionRange, _ := strings.Cut(flags[0], "=")
		manifest += fmt.Sprintf("  %s: %s\n", name, versionRange)
	}
	ts.Check(os.CopyFS(dir, fstest.MapFS{
		"prompts.yaml":     {Data: []byte(manifest)},
		"prompts/hello.md": {Data: fmt.Appendf(nil, "Hello from %s %s.%s\n", args[0], args[1], ts.Getenv("EXTRA"))},
	}))
	ts.Check(ts.Exec("prompts", append([]string{"publish", "--dir", dir, "--to", ts.Getenv("REGISTRY")}, flags...)...))
}

// repo NAME creates the empty repository $SERVER/NAME.git.
func runRepoCommand(ts *testscript.TestScript, _ bool, args []string) {
	_, err := getScriptState(ts).gitServer.CreateRepository(args[0])
	ts.Check(err)
}

// private serves $SERVER_DIR as $PRIVATE to ada with the password "secret",
// and $SSH_DIR as $SSH.
func runPrivateCommand(t *testing.T, ts *testscript.TestScript) {
	privateServer, err := gittest.StartHTTP(ts.Getenv("SERVER_DIR"), gittest.WithBasicAuth("ada", "secret"))
	ts.Check(err)
	ts.Defer(privateServer.Close)
	ssh := gittest.NewSSH(t)
	for name, value := range map[string]string{"PRIVATE": privateServer.URL, "SSH": ssh.URL, "SSH_DIR": ssh.Root, "GIT_SSH_COMMAND": ssh.SSHCommand} {
		ts.Setenv(name, value)
	}
}

// requests [MAX | hold | release] asserts at most MAX requests since its
// previous call, or blocks or unblocks the server.
func runRequestsCommand(ts *testscript.TestScript, _ bool, args []string) {
	state := getScriptState(ts)
	switch {
	case len(args) == 0:
	case args[0] == "hold":
		state.responseLock.Lock()
	case args[0] == "release":
		state.responseLock.Unlock()
	default:
		if maxCount, err := strconv.Atoi(args[0]); err != nil || state.gitServer.CountRequests() > maxCount {
			ts.Fatalf("%d requests were made", state.gitServer.CountRequests())
		}
	}
	state.gitServer.ResetCounters()
}

// retag TAG PATTERN REPLACEMENT rewrites a tag object in $REGISTRY_DIR.
func runRetagCommand(ts *testscript.TestScript, _ bool, args []string) {
	runGit := func(args ...string) string {
		ts.Check(ts.Exec("git", append([]string{"-C", ts.Getenv("REGISTRY_DIR")}, args...)...))
		return ts.ReadFile("stdout")
	}
	file := filepath.Join(ts.Getenv("TMPDIR"), "tag")
	ts.Check(os.WriteFile(file, []byte(runGit("cat-file", "tag", args[0])), 0o600))
	runSedCommand(ts, false, []string{args[1], args[2], file})
	runGit("update-ref", "refs/tags/"+args[0], strings.TrimSpace(runGit("hash-object", "-t", "tag", "-w", file)))
}

// sed PATTERN REPLACEMENT FILE... edits files, each of which must match. \n and \r are line endings.
func runSedCommand(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for _, file := range args[2:] {
		text := ts.ReadFile(file)
		if !pattern.MatchString(text) {
			ts.Fatalf("%s does not match:\n%s", file, text)
		}
		replacement := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(args[1])
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(pattern.ReplaceAllString(text, replacement)), 0o600))
	}
}

// capture VAR PATTERN FILE sets a variable to the pattern's last group.
func runCaptureCommand(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile(args[2]))
	if match == nil {
		ts.Fatalf("%s does not match", args[2])
	}
	ts.Setenv(args[0], match[len(match)-1])
}
