package command

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
)

// enterTestProject changes to a new project that has one prompt, hello, and isolates PROMPTS_HOME.
func enterTestProject(t *testing.T) {
	t.Setenv("PROMPTS_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", fstest.MapFS{
		"prompts.yaml":            {Data: []byte("name: acme/a\n")},
		"prompts/hello.md":        {Data: []byte("---\narguments: [{name: tone, enum: [formal, $(id)]}]\n---\nHello {{tone}}")},
		"-g/prompts.yaml":         {Data: []byte("name: acme/b\n")},
		"-g/prompts/alternate.md": {Data: []byte("Alternate")},
	}); err != nil {
		t.Fatal(err)
	}
}

func runProgram(t *testing.T, args ...string) (exitCode int, stdout, stderr string) {
	var stdoutBuffer, stderrBuffer strings.Builder
	exitCode = Run(t.Context(), terminal.New(nil, &stdoutBuffer, &stderrBuffer), "v1.2.3", args)
	return exitCode, stdoutBuffer.String(), stderrBuffer.String()
}

func TestExitCodeAndOutputMatchOutcome(t *testing.T) {
	enterTestProject(t)
	for _, tt := range []struct {
		args           string
		expectedCode   int
		expectedOutput string
	}{
		{"version", 0, "prompts version v1.2.3"},
		{"render hello tone=formal", 0, "Hello formal"},
		{"render hello tone=formal --host= --format=", 0, "Hello formal"},
		{"list --json", 0, `"name": "hello"`},
		{"render missing", exitFailed, "error: no prompt is named"},
		{"render hello --host cursr", exitUsage, "hint: the hosts are"},
		{"render hello --format xml", exitUsage, `unknown format "xml"`},
		{"search --limit many", exitUsage, `invalid value "many"`},
		{"why", exitUsage, "usage: prompts why NAME"},
		{"store path extra", exitUsage, "usage: prompts store path"},
		{"list --global --dir .", exitUsage, "mutually exclusive"},
		{"install --only a", exitUsage, "require a package name"},
	} {
		exitCode, stdout, stderr := runProgram(t, strings.Fields(tt.args)...)
		if exitCode != tt.expectedCode || !strings.Contains(stdout+stderr, tt.expectedOutput) {
			t.Errorf("%s: expected exit code %d and %q, actual %d and %q", tt.args, tt.expectedCode, tt.expectedOutput, exitCode, stdout+stderr)
		}
	}
}
