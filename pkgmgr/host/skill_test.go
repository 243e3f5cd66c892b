package host_test

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/host"
)

func TestSkillKeepsSupportingFiles(t *testing.T) {
	files := fileTree{"skills/p/SKILL.md": "---\nname: p\ndescription: d\n---\nRun it.", "skills/p/bin/a b.sh": "#!/bin/sh\r\n!`x` @/etc", "skills/p/hooks/hooks.json": "{}"}
	for _, h := range host.All {
		if len(h.ListDirectories()) == 0 {
			continue
		}
		e := exportForHost(h.Name, loadSinglePrompt(t, files), false)[0]
		for source, text := range files {
			if actual := string(e.Files[strings.TrimPrefix(source, "skills/")]); actual != text || len(e.Files) != len(files) || e.Notes != nil {
				t.Errorf("%s: %s is %q, with the notes %v", h.Name, source, actual, e.Notes)
			}
		}
	}
}

func TestSkillHeaderIsEditedOnlyWhereRequired(t *testing.T) {
	for _, tt := range []struct{ host, name, text, expected, expectedNotes string }{
		{"claude", "p", "Body\n", "Body\n", ""},
		{"codex", "p", "Body\n", "---\nname: p\ndescription: Body\n---\nBody\n", "added description.*added name"},
		{"claude", "p", "---\nname: p\ndescription: Use: this\n---\nBody", "---\nname: p\ndescription: Use: this\n---\nBody", ""},
		{"codex", "p", "---\nname: p\ndescription: Use: this\n---\nBody", "---\nname: p\ndescription: 'Use: this'\n---\nBody", `\[3\] quoted description`},
		{"claude", "kit-p", "---\n# name\ndescription: d\nname: p\n---\nname: p", "---\n# name\ndescription: d\nname: kit-p\n---\nname: p", `\[4\] renamed`},
	} {
		source := host.Source{Prompt: loadSinglePrompt(t, fileTree{"skills/p/SKILL.md": tt.text}), Name: "kit_p"}
		e := requireValue(host.FindByName(tt.host).ListArtifacts(source)[0].Build(tt.name))
		notes := strings.Join(formatNotes(e.Notes), "; ")
		if actual := string(e.Files[e.File]); actual != tt.expected || !regexp.MustCompile(cmp.Or(tt.expectedNotes, "^$")).MatchString(notes) {
			t.Errorf("%q for %s: actual %q with the notes %q", tt.text, tt.host, actual, notes)
		}
	}
}

func TestCodexSettingsLoseOnlyDependencies(t *testing.T) {
	const policy, dependencies = "policy:\n    allow_implicit_invocation: false\n", "dependencies: {tools: [{type: mcp, command: x}]}\n"
	for _, tt := range []struct {
		header, settings, expected string
		allowShell                 bool
	}{
		{"", "interface: {display_name: Ship} # kept\n" + policy, "interface: {display_name: Ship} # kept\n" + policy, false},
		{"", policy + dependencies, policy, false},
		{"", policy + dependencies, policy + dependencies, true},
		{"", "<<: {" + strings.TrimSpace(dependencies) + "}\n" + policy, policy, false},
		{"disable-model-invocation: true\n", "", "# Only the user starts this skill.\npolicy:\n  allow_implicit_invocation: false\n", false},
	} {
		files := fileTree{"skills/p/SKILL.md": "---\nname: p\ndescription: d\n" + tt.header + "---\nHi"}
		if tt.settings != "" {
			files["skills/p/agents/openai.yaml"] = tt.settings
		}
		e := exportForHost("codex", loadSinglePrompt(t, files), tt.allowShell)[0]
		if actual := string(e.Files["p/agents/openai.yaml"]); actual != tt.expected || (e.Notes != nil) != (tt.settings != "" && actual != tt.settings) {
			t.Errorf("%q: actual %q with the notes %v", tt.settings, actual, e.Notes)
		}
	}
}
