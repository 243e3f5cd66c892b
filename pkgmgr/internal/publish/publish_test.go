package publish

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/schema"
)

func TestVersionMustCoverTheChanges(t *testing.T) {
	home := gittest.IsolateEnvironment(t)
	t.Setenv("CI", "") // so that publishing generates a key
	user := &workspace.User{ConfigDirectory: home, Store: store.Store(home)}
	const optional, required = "---\narguments: [{name: a}]\n---\n{{a}}", "---\narguments: [{name: a, required: true}]\n---\n{{a}}"
	for _, step := range []struct {
		version, text string
		bump          bool
		expected      string // the published version, or the one that the error suggests
		expectedCode  schema.Code
	}{
		{"1.0.0", "One", false, "1.0.0", 0},
		{"1.0.0", "One", true, "1.0.0", 0},
		{"1.0.0", "Two", false, "", schema.CodeVersionExists},
		{"1.0.0", "Two", true, "1.0.1", 0},
		{"1.0.2", optional, false, "1.1.0", schema.CodeVersionTooLow},
		{"1.0.2", optional, true, "1.1.0", 0},
		{"1.1.0", required, true, "2.0.0", 0},
		{"1.0.1", "A backport", true, "1.0.2", 0},
	} {
		project := &workspace.Project{Dir: t.TempDir(), User: user}
		if err := os.CopyFS(project.Dir, fstest.MapFS{
			"prompts.yaml": {Data: fmt.Appendf(nil, "name: acme/a\nversion: %s\ndescription: For tests\n", step.version)}, "prompts/p.md": {Data: []byte(step.text)},
		}); err != nil {
			t.Fatal(err)
		}
		state, err := project.ReadState()
		if err != nil {
			t.Fatal(err)
		}
		result, err := Publish(t.Context(), source.NewClient(state), Options{To: filepath.Join(home, "registry.git"), Bump: step.bump}, nil)
		remedy := schema.FindRemedy(err)
		if err == nil {
			remedy.Version = result.Version
		}
		if remedy.Code != step.expectedCode || remedy.Version.String() != step.expected {
			t.Fatalf("%+v: the version is %s, and the error %v", step, remedy.Version, err)
		}
	}
}

func TestMembersAreSortedDependenciesFirst(t *testing.T) {
	newMember := func(dependency schema.Name) workspace.Member {
		return workspace.Member{Manifest: &schema.Manifest{Dependencies: map[schema.Name]schema.Dependency{dependency: {}}}}
	}
	members := workspace.Members{"acme/a": newMember("acme/c"), "acme/b": newMember("other/x"), "acme/c": newMember("acme/b")}
	if order, err := sortTopologically(members); err != nil || !slices.Equal(order, []schema.Name{"acme/b", "acme/c", "acme/a"}) {
		t.Errorf("the order is %v, %v", order, err)
	}
	members["acme/b"] = newMember("acme/c")
	if _, err := sortTopologically(members); err == nil || !strings.Contains(err.Error(), "acme/c -> acme/b -> acme/c") {
		t.Errorf("a cycle returned %v", err)
	}
}

func TestRetentionNeedsAnExplicitChoice(t *testing.T) {
	for _, test := range []struct {
		retention     Retention
		expectedCount int
		expectedCode  schema.Code
	}{
		{Retention{}, 0, schema.CodeRetentionRequired},
		{Retention{None: true}, 0, 0},
		{Retention{Releases: []install.PackageSpec{{Name: "acme/a"}}}, 1, 0},
		{Retention{Releases: []install.PackageSpec{{Name: "acme/typo"}}}, 0, schema.CodeUnknownRetainedRelease},
	} {
		retained, err := test.retention.selectReleases("ID", []registry.RetainedRelease{{Name: "acme/a"}, {Name: "acme/b"}})
		if len(retained) != test.expectedCount || schema.FindRemedy(err).Code != test.expectedCode {
			t.Errorf("%+v: retained %v, %v", test, retained, err)
		}
	}
}
