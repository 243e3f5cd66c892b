package gittest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// IsolateEnvironment gives the test an empty home directory, which it returns, and hides the machine's git configuration, SSH
// agent and proxies.
func IsolateEnvironment(t testing.TB) (home string) {
	t.Helper()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if upper := strings.ToUpper(name); strings.HasPrefix(upper, "GIT_") || strings.HasPrefix(upper, "SSH_") || strings.HasSuffix(upper, "_PROXY") {
			t.Setenv(name, "") // registers the restoring cleanup
			os.Unsetenv(name)
		}
	}
	home = t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

// RunGit runs git in directory and returns its trimmed stdout. An error fails the test.
func RunGit(t testing.TB, directory string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(gitPath, append([]string{"-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "init.defaultBranch=main"}, args...)...)
	cmd.Dir, cmd.Stderr = directory, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}
