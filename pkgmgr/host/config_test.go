package host_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/promptspm/prompts/pkgmgr/host"
)

var (
	serveCommand  = []string{"prompts", "serve"}
	sectionByHost = map[string]string{
		"claude": "mcpServers", "claude-desktop": "mcpServers", "cursor": "mcpServers", "gemini": "mcpServers", "qwen": "mcpServers",
		"vscode": "servers", "opencode": "mcp", "zed": "context_servers",
	}
)

func addServer(hostName, text string, command ...string) (string, error) {
	edited, err := host.FindByName(hostName).Config.AddServer([]byte(text), command, "prompts", "prompts-2")
	return string(edited), err
}

func removeServer(t *testing.T, hostName, text string) (string, bool) {
	t.Helper()
	edited, isEmpty, err := host.FindByName(hostName).Config.RemoveServer([]byte(text), serveCommand)
	if err != nil {
		t.Fatal(err)
	}
	return string(edited), isEmpty
}

func TestAddThenRemoveServerRestoresConfig(t *testing.T) {
	for _, layout := range []string{
		`{}`,
		`{"a":1}`,
		`{"S":{}}`,
		`{ "S": { "x": {"command": "x"} }, "z": [] }`,
		"{\n  \"S\": {},\n  \"z\": 1\n}\n",
		"// top\n{\n\t\"a\": 1, // about a\n\t\"S\": {\n\t\t/* x */ \"x\": {\"url\": \"http://x\"}, // about x\n\n\t},\n}\n// end",
		"{\n    \"a\": 1 // about a\n}\n",
		"{\n  \"S\": {\n    // \"prompts\": {}\n  }\n}",
		"\uFEFF{\r\n  \"a\": 1 // about a\r\n}\r\n",
		"{\r\n  \"a\": 1,\n  \"b\": 2\r\n}\n",
		`{"S": {"prompts": {"command": "mine", "args": ["serve"]}}}`,
		`{"S": {"prompts": {"command": "prompts", "args": ["serve", "--global"]}}}`,
		`{"S": {"prompts": {"command": ["prompts", "serve", "--dir=other"]}, "odd": 7}}`,
	} {
		for name, section := range sectionByHost {
			original := strings.ReplaceAll(layout, `"S"`, `"`+section+`"`)
			edited := requireValue(addServer(name, original, serveCommand...))
			var rootObject map[string]json.RawMessage
			err := json.Unmarshal(requireValue(hujson.Standardize([]byte(strings.TrimPrefix(edited, "\uFEFF")+"\n"))), &rootObject)
			if err != nil || !strings.Contains(string(rootObject[section]), `"serve"]}`) || json.Valid([]byte(original)) && !json.Valid([]byte(edited)) {
				t.Errorf("%s: adding to %q returned %q (%v)", name, original, edited, err)
			}
			if countBareNewlines := func(s string) int { return strings.Count(s, "\n") - strings.Count(s, "\r\n") }; strings.Contains(original, "\r") && countBareNewlines(edited) != countBareNewlines(original) {
				t.Errorf("%s: line endings changed in %q", name, edited)
			}
			if addedTwice := requireValue(addServer(name, edited, serveCommand...)); addedTwice != edited {
				t.Errorf("%s: adding twice changed %q to %q", name, edited, addedTwice)
			}
			for _, text := range []string{edited, original} {
				if actual, isEmpty := removeServer(t, name, text); actual != original || isEmpty {
					t.Errorf("%s: expected %q after removal, actual %q", name, original, actual)
				}
			}
		}
	}
}

func TestAddServerMatchesFileFormatting(t *testing.T) {
	const entry = `"prompts": {"command": "prompts", "args": ["serve"]}`
	for original, expected := range map[string]string{
		"":                         "{\n  \"mcpServers\": {\n    " + entry + "\n  }\n}\n",
		"// mine":                  "// mine\n{\n  \"mcpServers\": {\n    " + entry + "\n  }\n}\n",
		"{\n\t\"a\": 1, // a\n}\n": "{\n\t\"a\": 1, // a\n\t\"mcpServers\": {\n\t\t" + entry + "\n\t},\n}\n",
	} {
		actual := requireValue(addServer("gemini", original, serveCommand...))
		if _, isEmpty := removeServer(t, "gemini", actual); actual != expected || isEmpty != (original == "") {
			t.Errorf("adding to %q returned %q; isEmpty after removal = %v", original, actual, isEmpty)
		}
	}
}

func TestRemoveServerHandlesReorderedEntry(t *testing.T) {
	const entry = `"mine": {"command": "prompts", "args": ["serve"]}`
	for original, expected := range map[string]string{
		`{"servers": {"a": 1 , ` + entry + `}}`:            `{"servers": {"a": 1 }}`,
		"{\"servers\": { // c\n" + entry + `, "a": 1}}`:    "{\"servers\": { // c\n \"a\": 1}}",
		"{\"servers\": {" + entry + " /* c */, \"a\": 1}}": `{"servers": { /* c */ "a": 1}}`,
	} {
		if actual, _ := removeServer(t, "vscode", original); actual != expected {
			t.Errorf("removing from %q returned %q", original, actual)
		}
	}
}

func TestAddServerUsesOpencodeNestedSection(t *testing.T) {
	const original = `{"mcp": {"servers": {"prompts": {"type": "remote"}}}}`
	edited := requireValue(addServer("opencode", original, serveCommand...))
	var config struct {
		MCP struct {
			Servers map[string]struct{ Type string }
		}
	}
	if err := json.Unmarshal([]byte(edited), &config); err != nil || config.MCP.Servers["prompts-2"].Type != "local" {
		t.Errorf("actual %s (%v)", edited, err)
	}
	if actual, _ := removeServer(t, "opencode", edited); actual != original {
		t.Errorf("actual %s", actual)
	}
}

func TestAddServerReplacesMissingExecutable(t *testing.T) {
	stale := requireValue(addServer("zed", "", filepath.Join(t.TempDir(), "prompts"), "serve"))
	if actual, expected := requireValue(addServer("zed", stale, serveCommand...)), requireValue(addServer("zed", "", serveCommand...)); actual != expected {
		t.Errorf("actual %s", actual)
	}
}

func TestAddServerRejectsInvalidConfig(t *testing.T) {
	for text, expected := range map[string]string{
		`{"a": }`:          "line 1, column 7",
		`[]`:               "not a JSON object",
		`{"servers": []}`:  "servers is not a JSON object",
		"/* never closed ": "line 1",
		`{"servers": {"prompts": {}, "prompts-2": {}}}`: "already named prompts",
	} {
		if _, err := addServer("vscode", text, serveCommand...); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v", text, err)
		}
	}
}

func TestCustomizedServerIsPreserved(t *testing.T) {
	for hostName, template := range map[string]string{
		"claude":   `{"mcpServers": {"prompts": {"command": PROGRAM, "args": ["serve"], "env": {"A": "1"}}}}`,
		"zed":      `{"context_servers": {"prompts": {"command": PROGRAM, "args": ["serve", "--offline"]}}}`,
		"opencode": `{"mcp": {"prompts": {"type": "local", "command": [PROGRAM, "serve"], "enabled": false}}}`,
	} {
		original := strings.Replace(template, "PROGRAM", `"prompts"`, 1)
		if actual, _ := removeServer(t, hostName, original); actual != original {
			t.Errorf("%s: removal returned %s", hostName, actual)
		}
		if actual := host.FindByName(hostName).Config.FindServerName([]byte(original), serveCommand); actual != "prompts" {
			t.Errorf("%s: the server name is %q", hostName, actual)
		}
		stale := strings.Replace(template, "PROGRAM", string(hujson.String(filepath.Join(t.TempDir(), "prompts"))), 1)
		if actual := requireValue(addServer(hostName, stale, serveCommand...)); actual != original {
			t.Errorf("%s: replacing the missing executable returned %s", hostName, actual)
		}
	}
}
