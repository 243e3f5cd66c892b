package format_test

import (
	"slices"
	"testing"

	"github.com/promptspm/prompts/schema/format"
)

func TestFindReferencesResolvesPaths(t *testing.T) {
	for text, expected := range map[string][]string{
		"See [a](a.md#top) and ![b](./img/b.png \"B\").":    {"a.md=p/skills/s/a.md", "./img/b.png=p/skills/s/img/b.png"},
		"[a](<x y.md>) [b](x%20y.md)\r\n[c]: ../t/c.md\r\n": {"x y.md=p/skills/s/x y.md", "x%20y.md=p/skills/s/x y.md", "../t/c.md=p/skills/t/c.md"},
		"Read `../../lib/a.md`, then ../t/b.md.":            {"../../lib/a.md=p/lib/a.md", "../t/b.md=p/skills/t/b.md"},
		`sh "${CLAUDE_PLUGIN_ROOT}/bin/x.sh" $1`:            {"${CLAUDE_PLUGIN_ROOT}/bin/x.sh=p/bin/x.sh"},
		"cd ${CLAUDE_PLUGIN_ROOT} && make":                  {"${CLAUDE_PLUGIN_ROOT}=p"},
		"[a](https://a.example/../b) [b](#top) [c](/c.md)":  nil,
		"[a](../../../../outside.md) and so on.../x":        nil,
	} {
		var actual []string
		for _, reference := range format.FindReferences("p/skills/s/SKILL.md", []byte(text), "p/") {
			actual = append(actual, text[reference.Start:reference.End]+"="+reference.Target)
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("%q: actual %q, expected %q", text, actual, expected)
		}
	}
}

func TestFindPluginsExcludesSkills(t *testing.T) {
	plugins := format.FindPlugins([]string{
		".claude-plugin/plugin.json", "plugins/a/.claude-plugin/plugin.json", "x.claude-plugin/plugin.json",
		"skills/s/SKILL.md", "skills/s/.claude-plugin/plugin.json", "skills/s/sample/.claude-plugin/plugin.json",
	})
	if !slices.Equal(plugins, format.Plugins{"plugins/a/", ""}) {
		t.Fatalf("actual %q", plugins)
	}
	if root, ok := plugins.FindRoot("plugins/a/commands/x.md"); root != "plugins/a/" || !ok {
		t.Errorf("actual root %q, %v", root, ok)
	}
}
