package main

import (
	"cmp"
	"context"
	"flag"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

const hostTimeout = 3 * time.Minute

// TestHosts runs testdata/hosts/*.txt against real hosts. .ci/hosts installs them,
// and passes their directories in PROMPTS_TEST_HOSTS.
func TestHosts(t *testing.T) {
	hostPath := os.Getenv("PROMPTS_TEST_HOSTS")
	if hostPath == "" {
		t.Skip("run .ci/hosts")
	}
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		t.Fatalf("hosts run only in a network namespace that has just loopback, not with %v: %v", interfaces, err)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/hosts",
		Setup: setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"ask": func(ts *testscript.TestScript, negated bool, args []string) {
				runAskCommand(ts, hostPath, negated, args)
			},
			"capture": runCaptureCommand,
			"project": runProjectCommand,
		},
	})
}

// project creates and enters $PROJECT, a git repository that has installed the examples and
// testdata/hosts/kit. It has a secret in .env, and the subdirectory src.
func runProjectCommand(ts *testscript.TestScript, _ bool, _ []string) {
	project, registry := ts.MkAbs("project"), ts.Getenv("REGISTRY")
	ts.Check(os.CopyFS(ts.MkAbs("kit"), os.DirFS("testdata/hosts/kit")))
	ts.Check(os.CopyFS(project, fstest.MapFS{".env": {Data: []byte("SECRET_FILE_CONTENT\n")}, "src/.env": {Data: []byte("SECRET_FILE_CONTENT\n")}}))
	ts.Check(ts.Exec("prompts", "publish", "--all", "--dir", filepath.Join(ts.Getenv("CHECKOUT"), "examples"), "--to", registry, "--allow-dirty"))
	ts.Check(ts.Exec("prompts", "publish", "--dir", "kit", "--to", registry))
	ts.Check(ts.Chdir(project))
	ts.Setenv("PROJECT", project)
	ts.Check(ts.Exec("git", "init", "-q"))
	ts.Check(ts.Exec("prompts", "install", "acme/dev", "acme/style", "acme/kit", "--from", registry))
}

// A hostSetup points a host at the mock model. In its values, $MODEL_URL is the
// mock's URL, and $PROJECT the script's variable or else the working directory.
type hostSetup struct {
	variables []string
	homeFiles map[string]string
}

var hostSetups = map[string]hostSetup{
	"claude": {
		[]string{"ANTHROPIC_BASE_URL=$MODEL_URL", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"},
		map[string]string{".claude.json": `{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": {"$PROJECT": {"hasTrustDialogAccepted": true}}}`},
	},
	"gemini": {
		[]string{"GOOGLE_GEMINI_BASE_URL=$MODEL_URL", "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true"},
		map[string]string{".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-flash"}, "privacy": {"usageStatisticsEnabled": false}}`},
	},
	"codex": {
		[]string{"MOCK_API_KEY=dummy"},
		map[string]string{".codex/config.toml": `
model = "mock"
model_provider = "mock"
model_providers.mock = {name = "mock", base_url = "$MODEL_URL/v1", wire_api = "responses", env_key = "MOCK_API_KEY"}
projects."$PROJECT".trust_level = "trusted"
`},
	},
	"opencode": {
		[]string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1"},
		map[string]string{".config/opencode/opencode.json": `{"model": "mock/mock", "provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$MODEL_URL/v1", "apiKey": "dummy"}, "models": {"mock": {}}}}}`},
	},
	"copilot": {
		[]string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=$MODEL_URL/v1", "COPILOT_MODEL=mock", "COPILOT_AUTO_UPDATE=false"},
		map[string]string{".copilot/config.json": `{"trustedFolders": ["$PROJECT"]}`},
	},
	"qwen": {
		[]string{"OPENAI_BASE_URL=$MODEL_URL/v1", "OPENAI_API_KEY=dummy", "OPENAI_MODEL=mock"},
		map[string]string{".qwen/settings.json": `{"security": {"auth": {"selectedType": "openai"}}, "privacy": {"usageStatisticsEnabled": false}}`},
	},
}

// ask [-call TOOL=JSON] [-tty] HOST ARGUMENT... runs a host with an empty environment and a home directory
// of the script's own. Stdout is every string that the model received, and stderr is the host's output.
// If negated, the host must make no request.
func runAskCommand(ts *testscript.TestScript, hostPath string, negated bool, args []string) {
	model, flags := newMockModel(), flag.NewFlagSet("ask", flag.ContinueOnError)
	flags.Func("call", "the model calls `TOOL=JSON` once", func(value string) error {
		model.toolName, model.toolArguments, _ = strings.Cut(value, "=")
		return nil
	})
	usesTerminal := flags.Bool("tty", false, "run the host in a pseudo-terminal until its first request")
	ts.Check(flags.Parse(args))
	server := httptest.NewServer(model)
	defer server.Close()
	ctx, cancel := context.WithTimeout(context.Background(), hostTimeout)
	defer cancel()
	command := newHostCommand(ctx, ts, hostPath, server.URL, flags.Args())
	runCommand := command.CombinedOutput
	if *usesTerminal {
		runCommand = func() ([]byte, error) { return runInTerminal(command, model.received) }
	}
	output, err := runCommand()
	if hasRequest := model.getRecordedText() != ""; hasRequest == negated || err != nil && !negated {
		ts.Fatalf("unexpected outcome of %s: request received %v, error %v\n%s", flags.Arg(0), hasRequest, err, output)
	}
	_, err = io.WriteString(ts.Stdout(), model.getRecordedText())
	ts.Check(err)
	_, err = ts.Stderr().Write(output)
	ts.Check(err)
}

// newHostCommand writes the configuration of the host args[0], and returns the command that runs it.
func newHostCommand(ctx context.Context, ts *testscript.TestScript, hostPath, modelURL string, args []string) *exec.Cmd {
	setup, home := hostSetups[args[0]], filepath.Join(ts.Getenv("WORK"), ".host-home")
	replacer := strings.NewReplacer("$MODEL_URL", modelURL, "$PROJECT", cmp.Or(ts.Getenv("PROJECT"), ts.MkAbs(".")))
	ts.Check(os.MkdirAll(home, 0o700))
	for name, content := range setup.homeFiles {
		path := filepath.Join(home, name)
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		ts.Check(os.WriteFile(path, []byte(replacer.Replace(content)), 0o600))
	}

	// Only the pinned installations count, never a host that is on the machine's PATH.
	directories := filepath.SplitList(hostPath)
	index := slices.IndexFunc(directories, func(directory string) bool { _, err := os.Stat(filepath.Join(directory, args[0])); return err == nil })
	if index < 0 {
		ts.Fatalf("%s is not in %s", args[0], hostPath)
	}
	command := exec.CommandContext(ctx, filepath.Join(directories[index], args[0]), args[1:]...)
	command.Dir, command.WaitDelay = ts.MkAbs("."), time.Second
	command.Env = []string{"HOME=" + home, "PATH=" + ts.Getenv("PATH"), "TMPDIR=" + ts.Getenv("TMPDIR"), "PROMPTS_HOME=" + ts.Getenv("PROMPTS_HOME")}
	for _, variable := range setup.variables {
		command.Env = append(command.Env, replacer.Replace(variable))
	}
	return command
}

// runInTerminal runs an interactive command until done is closed, and returns its output.
func runInTerminal(command *exec.Cmd, done <-chan struct{}) ([]byte, error) {
	command.Env = append(command.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 50, Cols: 200})
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	output := make(chan []byte)
	go func() {
		data, _ := io.ReadAll(terminal) // a read fails once the other side is closed
		output <- data
	}()
	exited := make(chan error, 1)
	go func() { exited <- command.Wait() }()
	select {
	case err = <-exited:
	case <-done:
		// The command leads the terminal's session, so its children get SIGHUP.
		err = command.Process.Kill()
	}
	return <-output, err
}
