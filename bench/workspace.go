package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/promptspm/prompts/internal/shellquote"
	"github.com/promptspm/prompts/schema"
)

// A caseContext is the git server and directory of one benchmark case.
type caseContext struct {
	*benchmark
	gitServer     gitServer
	caseDirectory string
}

// A workspace is a project and a home directory with the store. It records its
// first error and skips later commands, so setup code needs no error checks.
type workspace struct {
	caseContext
	root, project string
	env           []string
	err           error
}

// Paths that are deleted before a cold run, relative to the project.
const (
	storePath = "../home/store"
	lockPath  = schema.LockFile
)

func (s caseContext) newWorkspace(name string) *workspace {
	w := &workspace{caseContext: s, root: filepath.Join(s.caseDirectory, name), project: "project"}
	home := w.resolvePath("../home")
	w.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USERPROFILE=" + home, "TMPDIR=" + home, "PROMPTS_HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	w.err = cmp.Or(os.MkdirAll(home, 0o777), os.MkdirAll(w.resolvePath("."), 0o777))
	return w
}

func (w *workspace) resolvePath(name string) string { return filepath.Join(w.root, w.project, name) }

func (w *workspace) recordError(err error) { w.err = cmp.Or(w.err, err) }

func (w *workspace) writeFiles(files schema.Files) {
	for name, data := range files {
		w.recordError(cmp.Or(os.MkdirAll(filepath.Dir(w.resolvePath(name)), 0o777), os.WriteFile(w.resolvePath(name), data, 0o666)))
	}
}

func (h gitServer) formatURL(repository string) string { return h.URL + "/" + repository + ".git" }

// formatSources returns the part of a manifest that maps and pins the packages' scopes.
func (w *workspace) formatSources(packages []fixturePackage) string {
	registries, signers := "registries:\n", "signers:\n"
	for _, p := range packages {
		if p.index == 0 {
			rootSigner, err := w.ensureRegistry(p.fixture)
			w.recordError(err)
			registries += fmt.Sprintf("  %s: %s\n", p.name, w.gitServer.formatURL(p.name))
			signers += fmt.Sprintf("  %s: %s\n", p.name, rootSigner)
		}
	}
	return registries + signers
}

// writeManifest writes a manifest that depends on packages.
func (w *workspace) writeManifest(packages []fixturePackage, versionRange string) *workspace {
	w.writeFiles(schema.Files{schema.ManifestFile: []byte(formatDependencies(packages, versionRange) + w.formatSources(packages))})
	return w
}

func (w *workspace) newCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = w.resolvePath("."), w.env
	return cmd
}

// runPrompts runs the measured binary, untimed.
func (w *workspace) runPrompts(args ...string) *workspace {
	if w.err == nil {
		_, w.err = captureOutput(w.newCommand(append([]string{w.binaryPath}, args...)...))
	}
	return w
}

func captureOutput(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%.2000s%.2000s", cmd, err, &stderr, stdout)
	}
	return string(stdout), nil
}

type timedCommand struct {
	args           []string
	removedPaths   []string // deleted before each run
	resetState     func()   // any other reset before each run
	expectedOutput []string // substrings of stdout
	checkResult    func() error
}

// writeScript writes t as run.sh.
func (w *workspace) writeScript(t timedCommand) {
	script := fmt.Sprintf("cd %s && rm -rf %s &&\nexec env -i %s \"$@\" %s\n", quoteWords(w.resolvePath(".")), quoteWords(t.removedPaths...), quoteWords(w.env...), quoteWords(t.args...))
	w.writeFiles(schema.Files{"../run.sh": []byte("# Arguments go before the command: sh run.sh strace -c\n" + script)})
}

func (w *workspace) newWorkload(t timedCommand) workload {
	w.writeScript(t)
	return func() (sample, error) {
		for _, name := range t.removedPaths {
			w.recordError(os.RemoveAll(w.resolvePath(name)))
		}
		if t.resetState != nil {
			t.resetState()
		}
		if w.err != nil {
			return sample{}, w.err
		}
		var stdout string
		s, err := w.gitServer.measureOperation(func() (err error) {
			stdout, err = captureOutput(w.newCommand(t.args...))
			return err
		})
		for _, expected := range t.expectedOutput {
			if err == nil && !strings.Contains(stdout, expected) {
				err = fmt.Errorf("%s did not print %.200q; actual output:\n%.2000s", quoteWords(t.args...), expected, stdout)
			}
		}
		if err == nil && t.checkResult != nil {
			err = t.checkResult()
		}
		return s, err
	}
}

func quoteWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellquote.Quote(word)
	}
	return strings.Join(quoted, " ")
}

// newFileCountCheck returns a check that expectedCount files match pattern.
func (w *workspace) newFileCountCheck(expectedCount int, pattern string) func() error {
	return func() error {
		if matches, _ := filepath.Glob(w.resolvePath(pattern)); len(matches) != expectedCount {
			return fmt.Errorf("%d files match %s, expected %d", len(matches), w.resolvePath(pattern), expectedCount)
		}
		return nil
	}
}

// newLockCheck returns a check that exactly these packages are locked, signed and at their latest version.
func (w *workspace) newLockCheck(packages []fixturePackage) func() error {
	return func() error {
		data, err := os.ReadFile(w.resolvePath(lockPath))
		if err != nil {
			return err
		}
		parsed, err := schema.ParseLock(data)
		if err != nil {
			return err
		}
		actual, expected := map[string]string{}, map[string]string{}
		for name, locked := range parsed.Packages {
			actual[string(name)] = fmt.Sprintf("%s %t", locked.Version, locked.Signer != "")
		}
		for _, p := range packages {
			expected[p.String()] = formatVersion(p.versionCount-1) + " true"
		}
		if !maps.Equal(actual, expected) {
			return fmt.Errorf("%s does not list the %d expected signed releases", w.resolvePath(lockPath), len(expected))
		}
		return nil
	}
}
