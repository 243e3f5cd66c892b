package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/promptspm/prompts/schema"
)

// memoryLimitKiB is the argument of ulimit -d.
const memoryLimitKiB = 768 << 10

// A memoryLimitedUser runs the program in a temporary directory, under memoryLimitKiB.
type memoryLimitedUser struct {
	*testing.T
	dir string
}

func newMemoryLimitedUser(t *testing.T) memoryLimitedUser { return memoryLimitedUser{t, t.TempDir()} }

func (u memoryLimitedUser) assertNoError(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u memoryLimitedUser) writeFile(name, text string) {
	path := filepath.Join(u.dir, name)
	u.assertNoError(os.MkdirAll(filepath.Dir(path), 0o700))
	u.assertNoError(os.WriteFile(path, []byte(text), 0o600))
}

// assertOutcome expects success if expectedError is empty, and otherwise exit
// status 1 or 3 with a short message that contains expectedError.
func (u memoryLimitedUser) assertOutcome(expectedError string, args ...string) (stdout string) {
	u.Helper()
	ctx, cancel := context.WithTimeout(u.Context(), 5*time.Minute)
	defer cancel()
	script := `GOMAXPROCS=2 exec prompts "$@"` // each thread's stack counts against the limit
	// The race detector's own memory would count.
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		script = fmt.Sprintf("ulimit -d %d; %s", memoryLimitKiB, script)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = u.dir, append(buildIsolatedEnvironment(filepath.Join(u.dir, ".home")), "PATH="+os.Getenv("PATH")), &stderr
	output, err := cmd.Output()
	exitCode := cmd.ProcessState.ExitCode()
	isExpectedFailure := (exitCode == 1 || exitCode == 3) && strings.Contains(stderr.String()+string(output), expectedError) && stderr.Len() < 2000
	if expectedError == "" && err != nil || expectedError != "" && !isExpectedFailure {
		u.Errorf("prompts %.200s: expected %q, actual %v\n%.1000s", strings.Join(args, " "), expectedError, err, &stderr)
	}
	return string(output)
}

const limitsManifest = "name: acme/big\nversion: 1.0.0\ndescription: For tests\n"

func TestPackageSizeLimits(t *testing.T) {
	t.Parallel()
	author, registry := newMemoryLimitedUser(t), filepath.Join(t.TempDir(), "registry.git")
	author.writeFile(schema.ManifestFile, limitsManifest)
	author.writeFile("prompts/p.md", strings.Repeat("x", schema.MaxPromptBytes))
	for i := range schema.MaxPackageFiles - 3 {
		author.writeFile(fmt.Sprintf("prompts/%d/%d.txt", i/100, i), "")
	}
	randomBytes := make([]byte, schema.MaxPackageBytes-schema.MaxPromptBytes-len(limitsManifest))
	_, _ = rand.NewChaCha8([32]byte{}).Read(randomBytes)
	author.writeFile("prompts/noise.bin", string(randomBytes)+"x")
	author.assertOutcome("larger than 64 MiB, the limit", "publish", "--to", registry)
	author.writeFile("prompts/noise.bin", string(randomBytes))
	author.writeFile("README.md", "")
	author.assertOutcome("more than 10000 files, the limit", "publish", "--to", registry)
	author.assertNoError(os.Remove(filepath.Join(author.dir, "README.md")))
	author.assertOutcome("", "publish", "--to", registry)

	user := newMemoryLimitedUser(t)
	user.assertOutcome("", "install", "acme/big", "--from", registry)
	if output := user.assertOutcome("", "render", "big_p"); strings.Count(output, "x") != schema.MaxPromptBytes {
		t.Errorf("the prompt has %d bytes", len(output))
	}
}

func TestPromptSizeLimits(t *testing.T) {
	t.Parallel()
	u := newMemoryLimitedUser(t)
	u.writeFile(schema.ManifestFile, limitsManifest)
	u.writeFile("prompts/echo.md", "---\narguments: [{name: log, type: file}]\n---\n{{resource log}}")
	u.writeFile("log.txt", strings.Repeat("x", schema.MaxResultBytes-1<<10))
	if output := u.assertOutcome("", "render", "echo", "log=log.txt", "--json"); len(output) < schema.MaxResultBytes-1<<10 {
		t.Errorf("the result has %d bytes", len(output))
	}
	u.writeFile("log.txt", strings.Repeat("x", schema.MaxResultBytes+1))
	u.assertOutcome("larger than 8 MiB, the limit", "render", "echo", "log=log.txt")

	formatInclude := func(n int) string { return fmt.Sprintf("---\n---\n{{include \"_%d\"}}", n) }
	for n := range schema.MaxIncludeDepth {
		u.writeFile(fmt.Sprintf("prompts/_%d.md", n), formatInclude(n+1))
	}
	u.writeFile(fmt.Sprintf("prompts/_%d.md", schema.MaxIncludeDepth), "the bottom")
	u.writeFile("prompts/p.md", formatInclude(1))
	if output := u.assertOutcome("", "render", "p"); !strings.Contains(output, "the bottom") {
		t.Errorf("unexpected output %q", output)
	}
	for expectedError, text := range map[string]string{
		"more than 16 deep, the limit": formatInclude(0),
		"larger than 1 MiB, the limit": strings.Repeat("x", schema.MaxPromptBytes+1),
		"aliases make it too large":    "---\ndata:\n" + buildAliasBomb("  ") + "---\nx",
	} {
		u.writeFile("prompts/p.md", text)
		u.assertOutcome(expectedError, "publish", "--to", "./registry.git")
	}
}

// buildAliasBomb returns YAML entries whose aliases expand to 9^12 values.
func buildAliasBomb(indent string) string {
	text := indent + "l0: &l0 [ha]\n"
	for i := 1; i <= 12; i++ {
		text += fmt.Sprintf("%sl%d: &l%[2]d [%s]\n", indent, i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 9))
	}
	return text
}

func TestProjectFileSizeLimits(t *testing.T) {
	t.Parallel()
	buildAliasList := func(size int) string {
		return "[&a " + strings.Repeat("x", size/2) + strings.Repeat(",*a", size/8) + "]"
	}
	padText := func(text string, size int) string { return text + strings.Repeat("#", size-len(text)) }
	for _, tt := range []struct{ file, text, expectedError string }{
		{schema.ManifestFile, padText("", schema.MaxManifestBytes), ""},
		{schema.ManifestFile, padText("", schema.MaxManifestBytes+1), "larger than 1 MiB, the limit"},
		{schema.ManifestFile, "registries:\n" + buildAliasBomb("  "), "expected a single value"},
		{schema.ManifestFile, "files: " + buildAliasList(schema.MaxManifestBytes), "aliases make it larger"},
		{schema.LockFile, padText("format: 1\n", schema.MaxLockBytes), ""},
		{schema.LockFile, padText("format: 1\n", schema.MaxLockBytes+1), "larger than 8 MiB, the limit"},
		{schema.LockFile, "format: 1\nrecords:\n" + buildAliasBomb("  "), "unknown key"},
		{schema.LockFile, "format: 1\npackages: {a/b: {only: " + buildAliasList(1<<20) + "}}", "aliases make it larger"},
		{".home/prompts/config.yaml", "policy: {registries: " + buildAliasList(schema.MaxManifestBytes) + "}", "aliases make it larger"},
	} {
		u := newMemoryLimitedUser(t)
		u.writeFile(schema.ManifestFile, "")
		u.writeFile(tt.file, tt.text)
		u.assertOutcome(tt.expectedError, "install")
	}
}
