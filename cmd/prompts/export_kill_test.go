package main

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// createSkillPackage returns the directory of a package whose versions differ in the content of
// every file, in which files and skills exist, and in whether a path is a file or a directory.
func (u testUser) createSkillPackage(index int) string {
	version := fmt.Sprintf("%d.0.0", index+1)
	files := fstest.MapFS{"prompts.yaml": {Data: []byte("name: acme/kit\nversion: " + version + "\ndescription: For tests\nfiles: [skills]\n")}}
	for _, skill := range []string{"common", fmt.Sprint("only", index)} {
		files["skills/"+skill+"/SKILL.md"] = &fstest.MapFile{Data: []byte("---\nname: " + skill + "\ndescription: d\n---\n" + version + "\n")}
		files["skills/"+skill+"/path"+strings.Repeat("/file", index)] = &fstest.MapFile{Data: []byte(version)}
		for i := range 40 {
			files[fmt.Sprintf("skills/%s/d%d/f%d.txt", skill, (i+index*10)/10, i+index*10)] = &fstest.MapFile{Data: []byte(version)}
		}
	}
	dir := u.TempDir()
	u.assertNoError(os.CopyFS(dir, files))
	return dir
}

// readTree returns the content of each file below dir, and "" for each directory.
func (u testUser) readTree(dir string) map[string]string {
	tree := map[string]string{}
	u.assertNoError(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(filepath.Join(dir, path))
		}
		tree[path] = string(data)
		return err
	}))
	return tree
}

func TestKilledExportConvergesToEitherVersion(t *testing.T) {
	t.Parallel()
	const killCount = 100
	u, registry, dir := newTestUser(t), filepath.Join(t.TempDir(), "registry.git"), t.TempDir()
	specs, statePath := []string{"acme/kit@1.0.0", "acme/kit@2.0.0"}, filepath.Join(dir, ".claude", ".prompts-export")
	var expected []map[string]string
	for index, spec := range specs {
		u.runCommand(u.createSkillPackage(index), "publish", "--to", registry)
		u.runCommand(dir, "install", spec, "--from", registry)
		u.runCommand(dir, "export", "claude")
		expected = append(expected, u.readTree(filepath.Join(dir, ".claude")))
	}

	random, current, maxDelay := rand.New(rand.NewPCG(1, 2)), 1, 20*time.Millisecond
	for interruptedCount, attempt := 0, 0; interruptedCount < killCount; attempt++ {
		if attempt > 10*killCount {
			t.Fatalf("only %d of %d kills interrupted an export", interruptedCount, attempt)
		}
		before, err := os.Stat(statePath)
		u.assertNoError(err)
		cmd := u.newCommand(dir, "install", specs[1-current])
		u.assertNoError(cmd.Start())
		// The export starts by replacing the state file.
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
			if after, err := os.Stat(statePath); err != nil || !after.ModTime().Equal(before.ModTime()) {
				break
			}
		}
		time.Sleep(time.Duration(random.Int64N(int64(maxDelay))))
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have finished
		// The range of delays adapts to how long an export takes on this machine.
		if maps.Equal(u.readTree(filepath.Join(dir, ".claude")), expected[1-current]) {
			maxDelay = max(maxDelay*3/4, time.Microsecond)
		} else {
			interruptedCount, maxDelay = interruptedCount+1, maxDelay*21/20
		}

		current = random.IntN(len(specs))
		output := u.runCommand(dir, "install", specs[current])
		if actual := u.readTree(filepath.Join(dir, ".claude")); !maps.Equal(actual, expected[current]) {
			maps.DeleteFunc(actual, func(path, text string) bool { other, ok := expected[current][path]; return ok && other == text })
			t.Fatalf("after kill %d, an install of %s left %q, and printed:\n%s", attempt, specs[current], actual, output)
		}
	}
}
