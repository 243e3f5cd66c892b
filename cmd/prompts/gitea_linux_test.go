package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// giteaConfig disables every listener but HTTP, and every outgoing request.
const giteaConfig = `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[repository]
ENABLE_PUSH_CREATE_USER = true
DEFAULT_PUSH_CREATE_PRIVATE = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

// TestGitea runs testdata/gitea/*.txt against the real Gitea that .ci/forge passes in PROMPTS_TEST_GITEA:
//
//	$GITEA                    its URL
//	$OWNER_TOKEN              a token of the user acme, who creates a private repository by pushing to it
//	$READ_TOKEN               a token of acme that can only read
//	$JOB_TOKEN                a token of another user
func TestGitea(t *testing.T) {
	program := os.Getenv("PROMPTS_TEST_GITEA")
	if program == "" {
		t.Skip("run .ci/forge")
	}
	variables := startGitea(t, program)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/gitea",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			return setUpScript(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": runFailsCommand, "release": runReleaseCommand},
	})
}

// startGitea runs program until the test ends, and returns the variables for the scripts.
func startGitea(t *testing.T, program string) []string {
	directory, err := os.MkdirTemp("", "prompts-gitea-") // unlike t.TempDir, another user can reach it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(directory) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	url, configPath := "http://"+listener.Addr().String(), filepath.Join(directory, "app.ini")
	err = errors.Join(listener.Close(), os.WriteFile(configPath, fmt.Appendf(nil, giteaConfig, listener.Addr().(*net.TCPAddr).Port), 0o600))
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Getuid() == 0 { // Gitea refuses to run as root
		const nobodyID = 65534
		attributes.Credential = &syscall.Credential{Uid: nobodyID, Gid: nobodyID}
		err = errors.Join(err, os.Chown(directory, nobodyID, nobodyID), os.Chown(configPath, nobodyID, nobodyID))
	}
	if err != nil {
		t.Fatal(err)
	}
	newCommand := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--work-path", directory, "--config", configPath}, args...)...)
		cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = directory, attributes, time.Second
		cmd.Env = append(buildIsolatedEnvironment(directory), "PATH="+filepath.Dir(program)+":/usr/bin:/bin", "USER=gitea")
		return cmd
	}
	runGitea := func(args string) (lastWord string) {
		output, err := newCommand(strings.Fields(args)...).CombinedOutput()
		if err != nil {
			t.Fatalf("gitea %s: %v\n%s", args, err, output)
		}
		text := strings.TrimSpace(string(output))
		return text[strings.LastIndexAny(text, " \n")+1:]
	}
	runGitea("migrate")
	for _, name := range []string{"acme", "job"} {
		runGitea(fmt.Sprintf("admin user create --username %s --email %[1]s@example.com --random-password --must-change-password=false", name))
	}
	const createToken = "admin user generate-access-token --raw "
	variables := []string{
		"GITEA=" + url,
		"OWNER_TOKEN=" + runGitea(createToken+"--username acme --token-name owner --scopes all"),
		"READ_TOKEN=" + runGitea(createToken+"--username acme --token-name read --scopes read:repository"),
		"JOB_TOKEN=" + runGitea(createToken+"--username job --token-name job --scopes all"),
	}
	server := newCommand("web")
	server.Stdout, server.Stderr = t.Output(), t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the canceled context has killed it
	client := http.Client{Timeout: time.Second}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := client.Get(url + "/api/healthz"); err == nil {
			response.Body.Close()
			return variables
		}
	}
	t.Fatalf("Gitea did not respond at %s within a minute", url)
	return nil
}
