package export

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

func newTarget(t *testing.T) Target {
	project, err := (&workspace.User{ConfigDirectory: t.TempDir()}).OpenProject(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Target{project, host.FindByName("claude")}
}

func newSet(promptNames ...string) *graph.Set {
	files := schema.Files{}
	for _, name := range promptNames {
		files["prompts/"+name+".md"] = []byte("Text of " + name)
	}
	return graph.NewSet(graph.New(graph.NewRoot(graph.Edge{Name: "acme/kit"}), []*graph.Package{{Name: "acme/kit", Content: graph.NewContent(files, format.Layout{})}}), nil)
}

func exportPrompts(t *testing.T, target Target, names ...string) *Result {
	t.Helper()
	result, err := target.ExportSet(func() (*graph.Set, error) { return newSet(names...), nil }, ModeAll)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestPlanChangesNothingAndExportIsIdempotent(t *testing.T) {
	target := newTarget(t)
	if plan, err := target.planChanges(exportstate.New(), map[string]Mode{"claude": ModeAll}, newSet("a")); err != nil || len(plan.Written) != 1 || fsutil.HasEntry(target.Project.GetPath(".claude")) {
		t.Fatalf("the plan is %+v, %v", plan, err)
	}
	exportPrompts(t, target, "a")
	if result := exportPrompts(t, target, "a"); len(result.Written) != 0 || len(ListTargets(target.Project)) != 1 {
		t.Errorf("the second export wrote %v", result.Written)
	}
	if _, err := target.ExportSet(func() (*graph.Set, error) { return nil, os.ErrInvalid }, ModeNone); err != nil || fsutil.HasEntry(target.Project.GetPath(".claude")) {
		t.Errorf("removal left files: %v", err)
	}
}

func TestEditedAndUserFilesArePreserved(t *testing.T) {
	target := newTarget(t)
	exportPrompts(t, target, "edited", "unedited")
	data, _ := os.ReadFile(target.Project.GetPath(".claude/commands/kit_edited.md"))
	for name, content := range map[string]string{"kit_edited.md": string(data) + "More", "kit_new.md": "The user's"} {
		if err := os.WriteFile(target.Project.GetPath(".claude/commands/"+name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	result := exportPrompts(t, target, "new")
	expected := []PreservedFile{{".claude/commands/kit_edited.md", true, true}, {".claude/commands/kit_new.md", false, false}}
	if !slices.Equal(result.Preserved, expected) || len(result.Written) != 0 || !slices.Equal(result.Removed, []string{".claude/commands/kit_unedited.md"}) {
		t.Errorf("the result is %+v", result)
	}
}

func TestSymlinkOutsideProjectIsRejected(t *testing.T) {
	target := newTarget(t)
	if err := os.Symlink(t.TempDir(), target.Project.GetPath(".claude")); err != nil {
		t.Fatal(err)
	}
	if plan, err := target.PlanExport(newSet("a")); err == nil {
		t.Errorf("the plan is %+v", plan)
	}
}

// newSkillSet returns a set of one package with a skill for each first path element in files.
func newSkillSet(supportingFiles map[string]string) *graph.Set {
	files := schema.Files{}
	for file, text := range supportingFiles {
		skill, _, _ := strings.Cut(file, "/")
		files["skills/"+file], files["skills/"+skill+"/SKILL.md"] = []byte(text), []byte("Text of "+skill)
	}
	return graph.NewSet(graph.New(graph.NewRoot(graph.Edge{Name: "acme/kit"}), []*graph.Package{{Name: "acme/kit", Content: graph.NewContent(files, format.Layout{})}}), nil)
}

func TestAnySequenceOfVersionsEndsWithTheLast(t *testing.T) {
	paths := rapid.SampledFrom([]string{"a/x", "a/x/y", "a/x/y/z", "a/X", "a/w", "b/x"})
	versions := rapid.MapOf(paths, rapid.SampledFrom([]string{"", "1\n", "1\r\n", "#!\n"})).Filter(func(files map[string]string) bool {
		return newSkillSet(files).Packages[0].Files.Validate() == nil
	})
	rapid.Check(t, func(rt *rapid.T) {
		target := newTarget(t)
		for _, files := range rapid.SliceOfN(versions, 1, 4).Draw(rt, "versions") {
			result, err := target.ExportSet(func() (*graph.Set, error) { return newSkillSet(files), nil }, ModeAll)
			if err != nil || len(result.Preserved) > 0 {
				rt.Fatalf("the result is %+v, %v", result, err)
			}
			actual := map[string]string{}
			directory := os.DirFS(target.Project.GetPath(".claude/skills"))
			_ = fs.WalkDir(directory, ".", func(file string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && entry.Name() != host.SkillFile {
					data, _ := fs.ReadFile(directory, file)
					if info, _ := entry.Info(); runtime.GOOS == "windows" || isExecutable(info) == (string(data) == "#!\n") {
						actual[file] = string(data)
					}
				}
				return nil
			})
			if !maps.Equal(actual, files) {
				rt.Fatalf("actual %q, expected %q", actual, files)
			}
		}
	})
}

func TestStateFileCannotNameOtherFiles(t *testing.T) {
	target := newTarget(t)
	exportPrompts(t, target, "a")
	state, _ := os.ReadFile(target.Project.GetPath(".claude/" + exportstate.FileName))
	for _, file := range []string{"../mine.txt", "skills/../../mine.txt", "other/mine.txt", "commands"} {
		state = fmt.Appendf(state, "%s\t%s\tacme/kit\n", file, schema.ComputeDigest([]byte("Mine")))
	}
	files := map[string][]byte{".claude/" + exportstate.FileName: append(state, "export: unknown\n"...), "mine.txt": []byte("Mine"), ".claude/other/mine.txt": []byte("Mine")}
	for file, data := range files {
		if err := fsutil.WriteAtomic(target.Project.GetPath(file), data, fsutil.WriteOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	if result := exportPrompts(t, target, "a"); len(result.Removed) > 0 || !fsutil.HasEntry(target.Project.GetPath("mine.txt")) || !fsutil.HasEntry(target.Project.GetPath(".claude/other/mine.txt")) {
		t.Errorf("the result is %+v", result)
	}
}

// The seed makes the property tests deterministic, unless -rapid.seed is given.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestUserFileBlocksOnlyThePathsBelowIt(t *testing.T) {
	target := newTarget(t)
	exportFiles := func(files map[string]string) *Result {
		result, err := target.ExportSet(func() (*graph.Set, error) { return newSkillSet(files), nil }, ModeAll)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	exportFiles(map[string]string{"a/edited": "1", "a/directory/x": "1"})
	err := errors.Join(os.WriteFile(target.Project.GetPath(".claude/skills/a/edited"), []byte("Mine"), 0o600), os.Mkdir(target.Project.GetPath(".claude/skills/a/directory/empty"), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	result := exportFiles(map[string]string{"a/edited/x": "2", "a/directory": "2"})
	if len(result.Preserved) != 2 || !slices.Equal(result.Written, []string{".claude/skills/a/directory"}) {
		t.Errorf("the result is %+v", result)
	}
}
