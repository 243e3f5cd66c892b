package format_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

var noManifestLayout = format.Layout{NoManifest: true}

// buildFiles gives each path valid content for its extension.
func buildFiles(paths []string) schema.Files {
	files := schema.Files{}
	for _, file := range paths {
		switch strings.ToLower(path.Ext(file)) {
		case ".toml":
			files[file] = []byte(`prompt = "Go"`)
		case ".yml", ".yaml":
			files[file] = []byte("messages: [{role: user, content: Go}]")
		default:
			files[file] = []byte("Go")
		}
	}
	return files
}

// formatInventory lists each prompt as name=format[attachments], then each invalid file as !path.
func formatInventory(pkg *prompt.Package) string {
	var all []string
	for _, p := range pkg.Prompts {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s=%s%v", p.Name, p.Format, p.Attachments), "[]"))
	}
	for _, diagnostic := range pkg.Diagnostics {
		all = append(all, "!"+diagnostic.File)
	}
	return strings.Join(all, " ")
}

func TestPathsDetermineFormatAndName(t *testing.T) {
	newRootLayout := func(root string) format.Layout { return format.Layout{NoManifest: true, Root: root} }
	newFormatLayout := func(name schema.Format) format.Layout { return format.Layout{Format: name} }
	for _, tt := range []struct {
		name            string
		layout          format.Layout
		paths, expected string
	}{
		{"host directories", noManifestLayout,
			".claude/commands/git/a.md .cursor/commands/b.md .gemini/commands/x/c.toml .opencode/command/d.md .codex/prompts/e.md .github/prompts/f.md opencode/commands/g.MD",
			"b=cursor d=opencode e=codex f=copilot g=opencode git/a=claude x/c=gemini"},
		{"file names", noManifestLayout,
			"prompts/a.prompt.md ci/b.prompt.yml C.PROMPT.YAML samples/d_prompt.yml data/patterns/e/system.md data/patterns/e/user.md data/patterns/notes.md",
			"C=github-models a=copilot ci/b=github-models e=fabric samples/d_prompt=github-models"},
		{"plugins", noManifestLayout,
			"plugins/x/commands/a.md plugins/cursor/commands/b.md plugins/x/agents/c.md src/app/commands/d.md commands/e.toml commands/Cargo.toml docs/commands/f.md",
			"cursor/b=claude d=claude e=gemini x/a=claude"},
		{"skill attachments", noManifestLayout,
			"s/a/SKILL.md s/a/run.py s/a/commands/x.md s/a/README.md s/a/_netrc s/a/node_modules/m.js s/a/b/skill.md s/a/b/n.md s/.hidden/c/SKILL.md",
			"a=skill[s/a/README.md s/a/_netrc s/a/commands/x.md s/a/run.py] b=skill[s/a/b/n.md] c=skill"},
		{"a repository that is one skill", noManifestLayout, "SKILL.md README.md LICENSE ref/a.md .claude/commands/b.md", "b=claude skill=skill[ref/a.md]"},
		{"commands with reserved names", noManifestLayout,
			"commands/skill.md commands/changelog.md commands/security.md commands/README.md commands/CLAUDE.md commands/_a.md commands/b.md commands/b.es.md commands/._b.md",
			"_a=claude b=claude b.es=claude changelog=claude security=claude skill=claude"},
		{"fallback files", noManifestLayout,
			"a.md tools/security.md readme.md README_fr.md LICENSE.md Changelog.md AGENTS.md docs/b.md .github/ISSUE_TEMPLATE/c.md node_modules/m/SKILL.md d.agent.md e.toml f.yml",
			"a=claude tools/security=claude"},
		{"fallback files with classified files", noManifestLayout, "notes.md prompts/a.md skills/b/SKILL.md tests/fixtures/c/SKILL.md", "a=claude b=skill"},
		{"fallback Fabric patterns", noManifestLayout, "a/system.md a/user.md", "a=fabric"},
		{"unsupported", noManifestLayout, "a.prompt b.prompty guide.md", "!a.prompt !b.prompty"},
		{"root is a host directory", newRootLayout(".cursor/commands/"), "changelog.md git/a.md README.md", "changelog=cursor git/a=cursor"},
		{"root is below a host directory", newRootLayout(".opencode/command/git"), "a.md", "a=opencode"},
		{"root is a skill", newRootLayout("skills/pdf"), "SKILL.md LICENSE.txt", "pdf=skill[LICENSE.txt]"},
		{"root is a pattern", newRootLayout("patterns/sum"), "system.md user.md", "sum=fabric"},
		{"root is an excluded directory", newRootLayout("docs/fixtures"), "a.md", "a=claude"},
		{"a manifest", format.Layout{},
			"prompts/a.md prompts/skill.md prompts/README.md prompts/commands/b.md prompts/c.prompt.md prompts/d/SKILL.md prompts/d/e.md .claude/commands/f.md notes.md",
			"a=native c=copilot commands/b=native d=skill[prompts/d/e.md] f=claude skill=native"},
		{"explicit format", newFormatLayout(schema.FormatCodex),
			"prompts/a.md b.md commands/c.md .claude/commands/d.md README.md e/SKILL.md e/f.md", "a=codex b=codex c=codex d=claude e=skill[e/f.md]"},
		{"format of TOML", newFormatLayout(schema.FormatGemini), "a.toml pyproject.toml b.md", "a=gemini"},
		{"format of YAML", newFormatLayout(schema.FormatGitHubModels), "a.yml prompts.yaml .github/workflows/ci.yml", "a=github-models"},
		{"directory format", newFormatLayout(schema.FormatFabric), "a/system.md a/notes.md", "a=fabric"},
		{"native with no manifest", format.Layout{NoManifest: true, Format: schema.FormatNative}, "a.md a.es.md _b.md", "a=native"},
		{"collision across formats", noManifestLayout, "skills/a/SKILL.md .claude/commands/a.md .cursor/commands/a.md commands/a-skill.md",
			"a=claude a-cursor=cursor a-skill=claude a-skill-2=skill"},
		{"collision across directories", noManifestLayout, "plugins/x/skills/a/SKILL.md plugins/y/skills/a/SKILL.md skills/b/SKILL.md .agents/skills/b/SKILL.md",
			"agents/b=skill b=skill x/a=skill y/a=skill"},
		{"collision with native", format.Layout{}, "prompts/a.md commands/a.md", "a=native a-claude=claude"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			paths := strings.Fields(tt.paths)
			prompttest.AssertEqual(t, formatInventory(tt.layout.LoadPackage(buildFiles(paths))), tt.expected)
			prompttest.AssertEqual(t, formatInventory(tt.layout.LoadPackage(buildFiles(tt.layout.SelectPaths(paths)))), tt.expected)
		})
	}
}

func TestSelectPathsReturnsPromptAndCompanionFiles(t *testing.T) {
	paths := strings.Fields("README.md LICENSE main.go s/SKILL.md s/a.png patterns/p/user.md patterns/p/system.md x.prompty notes.md")
	prompttest.AssertEqual(t, strings.Join(noManifestLayout.SelectPaths(paths), " "), "patterns/p/system.md patterns/p/user.md s/SKILL.md s/a.png x.prompty")
}

func TestSkillIncludesAttachments(t *testing.T) {
	pkg := noManifestLayout.LoadPackage(schema.Files{"SKILL.md": []byte("---\nname: Fill forms\n---\nGo"), "a/b.bin": {0, 1}})
	prompttest.AssertEqual(t, formatInventory(pkg), "Fill-forms=skill[a/b.bin]")
	prompttest.AssertEqual(t, strings.Join(pkg.Prompts[0].ListSourceFiles(), " "), "SKILL.md a/b.bin")
	prompttest.AssertEqual(t, string(pkg.GetFile("a/b.bin")), "\x00\x01")
}

func TestSkillIncludesHiddenFiles(t *testing.T) {
	paths := strings.Fields("SKILL.md .editorconfig .env .gitignore .github/ci.yml .claude/commands/b.md .claude-plugin/plugin.json t/.gitignore node_modules/.bin/x " + schema.ExecutablesFile)
	for root, expected := range map[string]string{
		"":  "b=claude skill=skill[.claude-plugin/plugin.json .editorconfig .env t/.gitignore]",
		"s": "b=claude s=skill[.claude-plugin/plugin.json .editorconfig .env .github/ci.yml .gitignore t/.gitignore]",
	} {
		layout := format.Layout{NoManifest: true, Root: root}
		prompttest.AssertEqual(t, formatInventory(layout.LoadPackage(buildFiles(paths))), expected)
		prompttest.AssertEqual(t, strings.Join(layout.SelectPaths(paths), " "), ".claude/commands/b.md SKILL.md "+schema.ExecutablesFile)
	}
}

func checkSelection(t interface{ Fatalf(string, ...any) }, layout format.Layout, files schema.Files) {
	pkg, selected := layout.LoadPackage(files), schema.Files{}
	for _, p := range layout.FindPrompts(files.ListPaths()) {
		for _, file := range append(p.CompanionFiles, p.File) {
			selected[file] = files[file]
		}
	}
	for _, file := range layout.SelectPaths(files.ListPaths()) {
		if _, ok := selected[file]; !ok {
			t.Fatalf("SelectPaths returns %s, but FindPrompts does not", file)
		}
	}
	if treeInventory, selectionInventory := formatInventory(pkg), formatInventory(layout.LoadPackage(selected)); treeInventory != selectionInventory {
		t.Fatalf("the tree has %q, but its selection %q", treeInventory, selectionInventory)
	}
	previous := ""
	for _, p := range pkg.Prompts {
		if p.Name <= previous {
			t.Fatalf("names are empty, repeated or out of order: %q", prompttest.FormatNames(pkg.Prompts))
		}
		previous = p.Name
	}
}

func TestSelectionLoadsSamePromptsAsFullTree(t *testing.T) {
	directories := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields("a b .claude commands prompts patterns plugins docs fixtures")), 0, 3),
		func(parts []string) string { return path.Join(parts...) })
	bases := rapid.SampledFrom(strings.Fields("a.md a.es.md a-skill.md SKILL.md skill.md system.md user.md README.md a.prompt.md a.toml a.yml a.prompty a.py"))
	paths := rapid.Custom(func(t *rapid.T) string { return path.Join(directories.Draw(t, "directory"), bases.Draw(t, "base")) })
	rapid.Check(t, func(t *rapid.T) {
		layout := format.Layout{
			Format:     rapid.SampledFrom(append([]schema.Format{"", ""}, schema.Formats...)).Draw(t, "format"),
			Root:       directories.Draw(t, "root"),
			NoManifest: rapid.Bool().Draw(t, "noManifest"),
		}
		checkSelection(t, layout, buildFiles(rapid.SliceOfN(paths, 1, 30).Draw(t, "paths")))
	})
}

func FuzzLayoutPaths(f *testing.F) {
	f.Add("SKILL.md a/b.md .claude/commands/x.md", "", uint8(0), true)
	f.Add("system.md user.md a.prompt.yml", "patterns/p", uint8(9), true)
	f.Add("prompts/a.md prompts/a.es.md commands/a.toml plugins/x/commands/a.md", ".", uint8(1), false)
	f.Fuzz(func(t *testing.T, list, root string, formatIndex uint8, noManifest bool) {
		formats := append([]schema.Format{""}, schema.Formats...)
		paths := slices.DeleteFunc(strings.Fields(list), func(file string) bool { return schema.CheckPath(file) != nil })
		checkSelection(t, format.Layout{Format: formats[int(formatIndex)%len(formats)], Root: root, NoManifest: noManifest}, buildFiles(paths))
	})
}

func BenchmarkSelect200000(b *testing.B) {
	var paths []string
	for i := range 50_000 {
		for _, form := range []string{"src/m%d/a/b.go", "docs/p%d.md", "skills/s%d/SKILL.md", "skills/s%d/run.py"} {
			paths = append(paths, fmt.Sprintf(form, i))
		}
	}
	for b.Loop() {
		if actual := len(noManifestLayout.SelectPaths(paths)); actual != len(paths)/2 {
			b.Fatal(actual)
		}
	}
}
