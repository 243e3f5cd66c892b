package source

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/schema"
)

const (
	submoduleContent = "<submodule>"
	lfsPointer       = "version https://git-lfs.github.com/spec/v1\noid sha256:01\nsize 9\n"
)

// commitTree commits files to the repository "r" of server. Content that starts with "-> " makes a symlink.
func commitTree(t *testing.T, server *gittest.Server, files map[string]string) (url string, commit registry.Hash) {
	t.Helper()
	url, err := server.CreateRepository("r")
	workTree := t.TempDir()
	runGit := func(args ...string) string {
		return gittest.RunGit(t, workTree, append([]string{"--git-dir=" + server.GetRepositoryPath("r"), "--work-tree=.", "-c", "core.looseCompression=1"}, args...)...)
	}
	for name, content := range files {
		diskPath := filepath.Join(workTree, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(diskPath), 0o700))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			err = errors.Join(err, os.Symlink(target, diskPath))
		} else if content == submoduleContent {
			runGit("update-index", "--add", "--cacheinfo", fmt.Sprint("160000,", registry.Hash{1}, ",", name))
		} else {
			err = errors.Join(err, os.WriteFile(diskPath, []byte(content), 0o600))
		}
	}
	runGit("add", "--force", "--ignore-removal", ".")
	runGit("commit", "-m", "change")
	commit, parseErr := registry.ParseHash(runGit("rev-parse", "HEAD"))
	if err = errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	return url, commit
}

func selectFiles(t *testing.T, url string, commit registry.Hash, selection schema.Selection, version int) (files schema.Files, notices string) {
	t.Helper()
	remote := registry.Open(&registry.Client{}, url)
	defer func() { _ = remote.Close() }()
	snapshot, err := remote.OpenSnapshot(t.Context(), commit, selection.Path)
	if err != nil {
		t.Fatal(err)
	}
	files, skipped, err := fetchSelection(t.Context(), snapshot, &selection, version)
	if err != nil {
		t.Fatal(err)
	}
	return files, fmt.Sprint(JoinErrors(skipped))
}

// buildTree gives each of the space-separated paths a short text, and adds contents.
func buildTree(paths string, contents map[string]string) map[string]string {
	files := map[string]string{}
	for file := range strings.FieldsSeq(paths) {
		files[file] = "Text."
	}
	maps.Copy(files, contents)
	return files
}

func TestSelectionVersion2(t *testing.T) {
	largeDirectory := map[string]string{"s/SKILL.md": "[a](../many) [b](../few/) [c](..)", "few/a.txt": "", "few/b/c.txt": "", "other.txt": ""}
	for i := range maxReferencedDirectoryFiles + 1 {
		largeDirectory[fmt.Sprint("many/", i)] = ""
	}
	for _, tt := range []struct {
		name            string
		files           map[string]string
		selection       schema.Selection
		expectedPaths   string
		expectedNotices []string // one for each line
	}{
		{
			name:            "hidden files of a skill",
			files:           buildTree(".gitignore s/SKILL.md s/.env s/.env.example s/.ssh/id s/.DS_Store s/Thumbs.db s/t/.github/ci.yml s/.claude-plugin/plugin.json", nil),
			expectedPaths:   "s/.claude-plugin/plugin.json s/.env.example s/SKILL.md s/t/.github/ci.yml",
			expectedNotices: []string{"s/.env, s/.ssh/id (credential file)"},
		},
		{
			name:            "skill at the repository root",
			files:           buildTree("SKILL.md .gitignore .editorconfig .github/ci.yml .claude/settings.json .claude/commands/a.md t/.gitignore Prompts.executables", nil),
			expectedPaths:   ".claude/commands/a.md .editorconfig SKILL.md t/.gitignore",
			expectedNotices: []string{".claude/settings.json (configuration of the repository", "Prompts.executables (the name is reserved"},
		},
		{
			name: "plugins",
			files: buildTree("x.txt p/.claude-plugin/plugin.json p/hooks/hooks.json p/agents/a.md p/node_modules/m.js p/skills/a/SKILL.md p/skills/b/SKILL.md p/skills/b/b.txt "+
				"p/nested/.claude-plugin/plugin.json p/nested/hooks/hooks.json p/aux.txt p/.npmrc q/.claude-plugin/plugin.json", map[string]string{
				"p/README.md": "[x](../x.txt)", "p/tests/bidi.txt": "a\u202eb",
			}),
			selection:       schema.Selection{Except: []string{"b"}},
			expectedPaths:   "p/.claude-plugin/plugin.json p/README.md p/agents/a.md p/hooks/hooks.json p/skills/a/SKILL.md",
			expectedNotices: []string{"p/.npmrc (credential", "p/aux.txt (the path is not valid", "p/tests/bidi.txt (it has characters"},
		},
		{
			name: "references",
			files: buildTree(".env scripts/run.sh unused.txt skills/b/SKILL.md skills/b/form.txt skills/b/unused.txt docs/two.txt", map[string]string{
				"skills/a/SKILL.md": "[1](../../docs/one.md) ${CLAUDE_PLUGIN_ROOT}/scripts/run.sh ../../.env ../b/SKILL.md ../b/form.txt ../none",
				"docs/one.md":       "[2](two.txt) [cycle](../skills/a/SKILL.md)",
			}),
			selection:       schema.Selection{Only: []string{"a"}},
			expectedPaths:   "docs/one.md docs/two.txt scripts/run.sh skills/a/SKILL.md skills/b/form.txt",
			expectedNotices: []string{".env (credential", "skills/b/SKILL.md (referenced, but a prompt that is not selected"},
		},
		{
			name:            "referenced directories",
			files:           largeDirectory,
			expectedPaths:   "few/a.txt few/b/c.txt s/SKILL.md",
			expectedNotices: []string{"many/ (referenced directory with more than 200 files"},
		},
		{
			name:            "referenced file that would be a prompt",
			files:           buildTree("b/SKILL.md b/commands/x.md", map[string]string{"a/SKILL.md": "../b/commands/x.md"}),
			selection:       schema.Selection{Except: []string{"b/SKILL.md"}},
			expectedPaths:   "a/SKILL.md",
			expectedNotices: []string{"b/commands/x.md (it would be loaded as an additional prompt"},
		},
		{
			name: "references and symlinks that leave the path",
			files: buildTree("common/lib/x.txt shared/rules.txt scripts/run.sh", map[string]string{
				"skills/s/SKILL.md": "../../shared/rules.txt ../../none ${CLAUDE_PLUGIN_ROOT}/scripts/run.sh", "skills/s/lib": "-> ../../common/lib", "skills/s/out": "-> /etc",
			}),
			selection:       schema.Selection{Path: "skills/s"},
			expectedPaths:   "SKILL.md lib/x.txt",
			expectedNotices: []string{"out (symlink", "scripts/run.sh, shared/rules.txt (referenced, but outside the selected path"},
		},
		{
			name:            "single file",
			files:           buildTree("commands/b.txt", map[string]string{"commands/a.md": "#!x [b](b.txt)"}),
			selection:       schema.Selection{Path: "commands/a.md"},
			expectedPaths:   "a.md prompts.executables",
			expectedNotices: []string{"commands/b.txt (referenced, but outside"},
		},
		{
			name: "submodules and LFS pointers",
			files: buildTree("s/SKILL.md", map[string]string{
				"s/deck.pptx": lfsPointer, "s/vendor": submoduleContent, "team": submoduleContent, "testdata/m": submoduleContent, "other.bin": lfsPointer, "broken": "-> none",
			}),
			expectedPaths:   "s/SKILL.md",
			expectedNotices: []string{"s/deck.pptx (Git LFS pointer", "s/vendor, team (submodule"},
		},
		{
			name:            "binary supporting file with the bytes of a bidi override",
			files:           buildTree("s/SKILL.md", map[string]string{"s/video.ts": "\x00\xff\u202e", "s/image.png": "\x00\xff\u202e"}),
			expectedPaths:   "s/SKILL.md s/image.png",
			expectedNotices: []string{"s/video.ts (it has characters"},
		},
		{
			name:          "symlinked duplicates",
			files:         buildTree("skills/a/SKILL.md skills/a/x.txt commands/b.md", map[string]string{".claude/skills": "-> ../skills", "commands/alias.md": "-> b.md"}),
			expectedPaths: "commands/alias.md commands/b.md skills/a/SKILL.md skills/a/x.txt",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			gittest.IsolateEnvironment(t)
			url, commit := commitTree(t, gittest.NewHTTP(t), tt.files)
			files, notices := selectFiles(t, url, commit, tt.selection, schema.LatestSelectionVersion)
			if actual := strings.Join(files.ListPaths(), " "); actual != tt.expectedPaths {
				t.Errorf("actual paths %q, expected %q", actual, tt.expectedPaths)
			}
			lines := slices.DeleteFunc(strings.Split(notices, "\n"), func(line string) bool { return line == "<nil>" })
			if !slices.EqualFunc(lines, tt.expectedNotices, func(line, expected string) bool { return strings.Contains(line, "skipped "+expected) }) {
				t.Errorf("actual notices %q, expected %q", lines, tt.expectedNotices)
			}
			if tt.name == "symlinked duplicates" {
				return
			}
			previous, _ := selectFiles(t, url, commit, tt.selection, 0)
			if actual, expected := listPromptNames(&tt.selection, files), listPromptNames(&tt.selection, previous); !slices.Equal(actual, expected) {
				t.Errorf("actual prompts %q, expected those of version 1, %q", actual, expected)
			}
		})
	}
}

func listPromptNames(selection *schema.Selection, files schema.Files) (names []string) {
	for _, p := range GetUnsignedLayout(selection, files).LoadPackage(files).Prompts {
		names = append(names, fmt.Sprint(p.Name, "=", p.Format))
	}
	return names
}

func TestPluginNeedsOneBlobRequest(t *testing.T) {
	gittest.IsolateEnvironment(t)
	server := gittest.NewHTTP(t)
	url, commit := commitTree(t, server, map[string]string{
		".claude-plugin/plugin.json": "{}", "skills/a/SKILL.md": "../../docs/a.md", "skills/a/.hidden": "1", "docs/a.md": "../lib/b.txt", "lib/b.txt": "2",
	})
	var requestCounts []int
	for _, version := range []int{0, schema.LatestSelectionVersion} {
		server.ResetCounters()
		selectFiles(t, url, commit, schema.Selection{}, version)
		requestCounts = append(requestCounts, server.CountRequests())
	}
	if requestCounts[0] != requestCounts[1] {
		t.Errorf("versions 1 and 2 took %v requests, expected the same count", requestCounts)
	}
}

func TestOversizedPluginOmitsWhatNoHostLoads(t *testing.T) {
	gittest.IsolateEnvironment(t)
	// Identical files are one blob, so they exceed the package limit and not the download limit.
	for name, fillBytes := range map[string]string{"package limit": "aaa", "download limit": "abc"} {
		tree := buildTree(".claude-plugin/plugin.json hooks/hooks.json lib/a.js docs/needed.txt docs/other.txt", map[string]string{"commands/a.md": "../docs/needed.txt"})
		for i, fillByte := range fillBytes {
			tree[fmt.Sprint("tests/", i)] = strings.Repeat(string(fillByte), schema.MaxPackageBytes/2)
		}
		url, commit := commitTree(t, gittest.NewDaemon(t), tree)
		files, notices := selectFiles(t, url, commit, schema.Selection{}, schema.LatestSelectionVersion)
		const expected = ".claude-plugin/plugin.json commands/a.md docs/needed.txt hooks/hooks.json lib/a.js"
		if actual := strings.Join(files.ListPaths(), " "); actual != expected || !strings.HasPrefix(notices, "skipped docs/, tests/ (the package would exceed") {
			t.Errorf("%s: actual paths %q and notices %q", name, actual, notices)
		}
	}
}
