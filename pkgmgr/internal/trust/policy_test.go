package trust

import (
	"testing"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

func newState(t *testing.T, manifest string, userPolicy schema.Policy) *workspace.State {
	document, err := schema.ParseDocument([]byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	user := &workspace.User{ConfigDirectory: t.TempDir(), Store: store.Store(t.TempDir())}
	return &workspace.State{Project: &workspace.Project{Dir: "/project", User: user}, Document: document, Config: &schema.Config{Policy: userPolicy}}
}

func TestPolicyAllowsOnlyItsRegistries(t *testing.T) {
	state := newState(t, `policy: {registries: [https://git.example/acme, "git@git.example:", "https://*.corp.example/", /srv/prompts.git, ./local]}`, schema.Policy{})
	for url, expected := range map[string]bool{
		"https://git.example/acme/prompts.git":   true,
		"https://git.example/acme.git":           true,
		"git@git.example:team/prompts.git":       true,
		"https://git.corp.example/a/b":           true,
		"/srv/prompts.git":                       true,
		"/project/local/a.git":                   true,
		"./local/../other":                       false,
		"https://git.example/acme-evil/prompts":  false,
		"https://git.example/acme/../evil/p":     false,
		"https://git.example/acme/%2e%2e/evil/p": false,
		"http://git.example/acme/prompts":        false,
		"https://evil.example/x.corp.example/p":  false,
		"https://evil.example#.corp.example/p":   false,
		"git@git.example.evil:team/prompts":      false,
	} {
		if err := CheckPolicy(state, "", graph.Origin{Registry: url}); (err == nil) != expected {
			t.Errorf("%s: the error is %v", url, err)
		}
	}
	if CheckPolicy(newState(t, "policy: {registries: []}", schema.Policy{}), "", graph.Origin{Registry: "/srv/prompts.git"}) == nil {
		t.Error("an empty list allows a registry")
	}
}

func TestProjectPolicyCannotWeakenUserPolicy(t *testing.T) {
	state := newState(t, "policy: {require-signed: false, require-pins: false}", schema.Policy{RequireSigned: true, RequirePins: true})
	for _, test := range []struct {
		name     schema.Name
		origin   graph.Origin
		expected schema.Code
	}{
		{"acme/a", graph.Origin{Registry: "url", Selection: &schema.Selection{}}, schema.CodePolicyRequiresSigned},
		{"acme/a", graph.Origin{Registry: "url"}, schema.CodePolicyRequiresPin},
		{"acme/a", graph.Origin{Registry: "url", Pin: "ID"}, 0},
		{"", graph.Origin{Registry: "url"}, 0},
	} {
		if err := CheckPolicy(state, test.name, test.origin); schema.FindRemedy(err).Code != test.expected || schema.IsRefusal(err) != (test.expected != 0) {
			t.Errorf("%+v: the error is %v", test, err)
		}
	}
}
