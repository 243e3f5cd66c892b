package host_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/pkgmgr/host"
)

func hideSkills(hostName, text string, names, previousNames []string) (string, error) {
	edited, _, err := host.FindByName(hostName).Config.HideSkills([]byte(text), names, previousNames)
	return string(edited), err
}

func TestHideSkillsWritesHostSetting(t *testing.T) {
	for _, test := range []struct{ hostName, original, expected string }{
		{"gemini", "", `{"skills":{"disabled":["a","b"]}}`},
		{"qwen", `{"skills": {"disabled": ["mine", "b", "old"]}}`, `{"skills":{"disabled":["mine","b","a"]}}`},
		{"opencode", `{"permission": {"skill": "ask"}}`, `{"permission":{"skill":"ask","skill*":{"a":"deny","b":"deny"}}}`},
		{"opencode", `{"permission": "ask"}`, `{"permission":{"*":"ask","skill*":{"a":"deny","b":"deny"}}}`},
		{"opencode", `{"permission": {"skill*": {"a": "allow"}}}`, `{"permission":{"skill*":{"a":"allow","b":"deny"}}}`},
		{"opencode", `{"permission": {"skill*": {"old": "ask"}}}`, `{"permission":{"skill*":{"old":"ask","a":"deny","b":"deny"}}}`},
		{"opencode", `{"permission": {"skill*": {"old": {}}}}`, `{"permission":{"skill*":{"old":{},"a":"deny","b":"deny"}}}`},
		{"opencode", `{"permission": {"skill*": {"old": "deny"}}}`, `{"permission":{"skill*":{"a":"deny","b":"deny"}}}`},
	} {
		edited := requireValue(hideSkills(test.hostName, test.original, []string{"a", "b"}, []string{"b", "old"}))
		if actual := strings.Join(strings.Fields(edited), ""); actual != test.expected {
			t.Errorf("%s: editing %s: expected %s, actual %s", test.hostName, test.original, test.expected, actual)
		}
	}
}

func TestUnhidingSkillsRestoresConfig(t *testing.T) {
	layouts := []string{
		`{}`,
		`{"permission":"ask"}`,
		`{"permission": {"*": "ask"}}`,
		"{\r\n\t\"permission\": \"ask\", // why\r\n}\r\n",
		"{\n  \"permission\": {\n    \"*\": \"ask\"\n  }\n}\n",
		`{"skills":{},"permission":{}}`,
		`{"skills": {"disabled": []}, "permission": {"skill*": {}}}`,
		`{"skills": {"disabled": [ "mine" ]}, "permission": {"skill*": { "mine": "ask" }}}`,
		"\uFEFF{\r\n\t\"skills\": {\r\n\t\t\"disabled\": [\r\n\t\t\t\"mine\", // why\r\n\t\t],\r\n\t},\r\n}\r\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		hostName := rapid.SampledFrom([]string{"gemini", "opencode"}).Draw(t, "host")
		original := rapid.SampledFrom(layouts).Draw(t, "layout")
		text, previousNames := original, []string(nil)
		for _, names := range append(rapid.SliceOfN(rapid.SliceOf(rapid.StringMatching(`kit-[a-d]`)), 1, 4).Draw(t, "steps"), nil) {
			text, previousNames = requireValue(hideSkills(hostName, text, names, previousNames)), names
			for _, name := range []string{"kit-a", "kit-b", "kit-c", "kit-d"} {
				if actual, expected := strings.Count(text, name), min(strings.Count(strings.Join(names, " "), name), 1); actual != expected {
					t.Fatalf("expected %s %d times in %q", name, expected, text)
				}
			}
			if json.Valid([]byte(original)) && !json.Valid([]byte(text)) {
				t.Fatalf("%q is not valid JSON", text)
			}
		}
		if text != original {
			t.Fatalf("expected %q, actual %q", original, text)
		}
	})
}

func TestHideSkillsRejectsInvalidSetting(t *testing.T) {
	for text, expected := range map[string]string{
		`{"skills": true}`:               "skills is not a JSON object",
		`{"skills": {"disabled": "a"}}`:  "skills.disabled is not a list of names",
		`{"skills": {"disabled": [{}]}}`: "skills.disabled is not a list of names",
	} {
		if _, err := hideSkills("gemini", text, []string{"a"}, nil); err == nil || err.Error() != expected {
			t.Errorf("%s: actual %v", text, err)
		}
	}
}
