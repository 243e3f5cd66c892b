package examples_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/promptspm/prompts/examples"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

func loadPackage(t *testing.T, directory string) *prompt.Package {
	t.Helper()
	files := schema.Files{}
	err := fs.WalkDir(examples.FS, directory, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(name, directory+"/")], err = examples.FS.ReadFile(name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	manifest, err := schema.ParseManifest(files["prompts.yaml"])
	if err != nil {
		t.Fatal(err)
	}
	pkg := prompt.Load(files)
	pkg.Name, pkg.Dependencies = manifest.Name, map[schema.Name]*prompt.Package{}
	for name := range manifest.Dependencies {
		pkg.Dependencies[name] = loadPackage(t, name.Base())
	}
	return pkg
}

func readMockFile(path string) (string, []byte, error) {
	if path == "unreadable" {
		return "", nil, prompt.ErrUnreadable
	}
	return "file:///" + path, []byte("content of " + path), nil
}

// renderPrompt uses a fake clock, so that machine load cannot cause a render timeout.
func renderPrompt(t *testing.T, p *prompt.Prompt, args argumentValues) (result *prompt.Result) {
	synctest.Test(t, func(t *testing.T) {
		var err error
		if result, err = p.Render(args, prompt.Options{ReadFile: readMockFile}); err != nil {
			t.Fatal(err)
		}
	})
	return result
}

type argumentValues = map[string]string

const toneText = "Write plainly and calmly. Lead with what matters most, keep what is known apart from what is guessed, and blame no one."

// In expected, … matches any text.
var renderCases = []struct {
	prompt   string
	args     argumentValues
	expected string
}{
	{"style/rewrite", argumentValues{"text": "Mistakes were made."}, "…[user text] Rewrite …\n" + toneText + "\n\nMistakes were made."},
	{"incident/triage", argumentValues{"service": "api"},
		"Triage an incident\n[user text] Triage this sev2 on api. Reply within the hour.\n…\n" + toneText + "\n[assistant text] ## Impact"},
	{"incident/triage", argumentValues{"service": "api", "severity": "SEV1", "log": "api.log"},
		"…\n[user resource] content of api.log\n[user text] Triage this sev1 on api. Page the owner now.…"},
	{"incident/triage", argumentValues{"service": "api", "log": "unreadable"}, "…\n[user text] The log could not be read.\n[user text] Triage…"},
	{"incident/create", argumentValues{"service": "api", "summary": "502s", "severity": "sev1"}, "…sev1 incident on api.…\n\n502s\n\n…every 15 minutes.\n" + toneText},
	{"incident/escalate", argumentValues{"incident": "INC-7", "reason": "stuck"}, "…INC-7 to the engineering manager on call. The reason: stuck\n\nThey may…" + toneText},
	{"incident/escalate", argumentValues{"incident": "INC-7", "reason": "stuck", "tried": "restart, rollback"}, "…stuck\n\nAlready tried:\n- restart\n- rollback\n\nThey may…"},
	{"incident/weekly-report", argumentValues{"incidents": "a\nb", "audience": "leadership"}, "…last week, for leadership. Give the cost…" + toneText + "\n\na\nb"},
	{"dev/summarize-pr", argumentValues{"title": "Add cache", "author": "ana", "changes": "an LRU"},
		"Summary of \"Add cache\" by ana (an LRU)\n[user text] …\"Add cache\" by ana…changes: an LRU\n…"},
	{"dev/code-review", argumentValues{"code": "x := 1"}, "…for correctness. Look for unhandled errors…\n\nx := 1"},
	{"dev/code-review", argumentValues{"code": "x := 1", "focus": "security"}, "…for security. Follow untrusted input…"},
	{"dev/refactor-plan", argumentValues{"file": "a.go"}, "…refactor a.go.…\n[user resource] content of a.go\n[user text] Plan…\n[assistant text] Step 1:"},
	{"dev/generate-docs", argumentValues{"file": "unreadable"}, "…[user text] Document unreadable.\n[user text] The file could not be read.…\n[user text] Describe each…"},
	{"dev/api-endpoint", argumentValues{"resource": "invoices", "operations": "list, CRUD"}, "…invoices, with these operations:\n\n- list\n- create\n- read\n- update\n- delete\n\nFor each…"},
	{"dev/commit-message", argumentValues{"diff": "-a\n+b\n"}, "…says why.\n\n-a\n+b\n"},
	{"dev/commit-message", argumentValues{"diff": "+b", "scope": "ui", "locale": "en"}, "…why.\nStart the subject with \"ui: \".\n\n+b"},
	{"dev/commit-message", argumentValues{"diff": "+b", "type": "fix", "scope": "ui", "locale": "es"}, "Redacta…motivo.\nEmpieza el asunto con \"fix(ui): \".\n\n+b"},
	{"dev/sql-query", argumentValues{"question": "Who paid?"}, "…PostgreSQL query that answers: Who paid?\nState…\nThen explain…"},
	{"dev/sql-query", argumentValues{"question": "Who paid?", "dialect": "sqlite", "explain": "False"}, "…SQLite query…tables.\nReply with the query alone."},
	{"dev/explain-error", argumentValues{"error": "EOF"}, "…from my program. Give the likeliest cause…\n\nEOF"},
	{"dev/generate-tests", argumentValues{"code": "f()", "language": "Python"}, "…Python code with pytest.…"},
	{"dev/generate-tests", argumentValues{"code": "f()", "language": "Zig"}, "…Zig code with its usual framework.…"},
	{"dev/generate-tests", argumentValues{"code": "f()", "framework": "testify"}, "…Go code with testify.…"},
	{"dev/pair-program", argumentValues{"task": "a parser"}, "…a parser\nYou are the navigator. I write the code. Watch…"},
	{"dev/bug-report", argumentValues{"notes": "it broke"},
		"…[user text] …safari…\n[assistant text] Title: Export…\n[user text] …twice…\n[assistant text] Title: A double…\n[user text] …it broke\n[assistant text] Title:"},
}

func TestExamplePackagesValidateAndRender(t *testing.T) {
	prompts := map[string]*prompt.Prompt{}
	for _, directory := range []string{"style", "incident", "dev"} {
		pkg := loadPackage(t, directory)
		for _, diagnostic := range pkg.Validate() {
			t.Errorf("%s: %v", directory, diagnostic)
		}
		for _, p := range pkg.Prompts {
			prompts[directory+"/"+p.Name] = p
		}
	}
	var rendered []string
	for _, tt := range renderCases {
		rendered = append(rendered, tt.prompt)
		t.Run(tt.prompt, func(t *testing.T) {
			result := renderPrompt(t, prompts[tt.prompt], tt.args)
			actual := result.Description
			for _, message := range result.Messages {
				actual += fmt.Sprintf("\n[%s %s] %s", message.Role, message.Kind, message.Text)
			}
			pattern := `(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(tt.expected), "…", ".*") + `$`
			if !regexp.MustCompile(pattern).MatchString(actual) {
				t.Errorf("actual:\n%s\n\nexpected:\n%s", actual, tt.expected)
			}
		})
	}
	for name := range prompts {
		if !slices.Contains(rendered, name) {
			t.Errorf("no case renders %s", name)
		}
	}
}
