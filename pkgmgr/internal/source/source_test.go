package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/schema"
)

const projectPin, parentPin schema.Signer = "https://issuer.example#project", "https://issuer.example#parent"

func openClient(t *testing.T, contents map[string]string) *Client {
	home, directory, files := gittest.IsolateEnvironment(t), t.TempDir(), fstest.MapFS{}
	for path, content := range contents {
		files[path] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(directory, files); err != nil {
		t.Fatal(err)
	}
	state, err := (&workspace.Project{Dir: directory, User: &workspace.User{ConfigDirectory: home, Store: store.Store(home)}}).ReadState()
	if err != nil {
		t.Fatal(err)
	}
	client := NewClient(state)
	t.Cleanup(client.Close)
	return client
}

func TestProjectMappingAndPinOverrideParents(t *testing.T) {
	locator := Locator{Client: openClient(t, map[string]string{
		"prompts.yaml": "registries: {acme: 'https://user:secret@git.example/{name}'}\nsigners: {acme: '" + string(projectPin) + "'}",
	})}
	for name, expected := range map[schema.Name]graph.Origin{
		"acme/a":  {Registry: "https://git.example/a", MappingKey: "acme", Pin: projectPin, PinKey: "acme"},
		"other/a": {Registry: "parent-url", Pin: parentPin, PinKey: "other/a", IsPinInherited: true},
	} {
		if actual, err := locator.FindOrigin(graph.Edge{Name: name, Registry: "parent-url", Pin: parentPin}); err != nil || actual != expected {
			t.Errorf("%s has the origin %+v, %v", name, actual, err)
		}
	}
	frozen := locator
	frozen.Frozen, frozen.OwnPinOnly = true, []schema.Name{"acme/a"}
	for name, expected := range map[schema.Name]schema.Code{"acme/a": schema.CodeMissingPin, "other/a": schema.CodeNoMapping} {
		if _, err := frozen.FindOrigin(graph.Edge{Name: name}); schema.FindRemedy(err).Code != expected {
			t.Errorf("%s has the error %v", name, err)
		}
	}
	if _, _, err := locator.OpenEdge(graph.Edge{Name: "acme/a", Unsigned: &schema.Selection{}}); schema.FindRemedy(err).Code != schema.CodeSignatureDowngrade {
		t.Errorf("a pinned package was opened unsigned: %v", err)
	}
}

func TestReadingDestinationDoesNotLiftPolicy(t *testing.T) {
	client := openClient(t, map[string]string{"prompts.yaml": "policy: {registries: [https://git.example]}"})
	destination, err := client.FindDestination("acme/a", filepath.Join(t.TempDir(), "registry.git"))
	if err == nil {
		_, err = client.ReadSnapshot(t.Context(), destination)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.OpenSource("acme/a", destination.Origin); !schema.IsRefusal(err) {
		t.Errorf("opening the destination as a source returned %v", err)
	}
}

func TestLocalPackageExcludesDotfilesAndEscapingSymlinks(t *testing.T) {
	client := openClient(t, map[string]string{"prompts.yaml": "name: acme/a", "README.md": "", "notes.txt": "", "prompts/p.md": "a\r\n", "prompts/.env": "", "prompts/p.md~": ""})
	if err := os.Symlink(os.DevNull, client.State.GetPath("prompts/link.md")); err != nil {
		t.Fatal(err)
	}
	token, root := ComputeChangeToken(client.State.Project), ReadProjectRoot(client.State)
	if paths := root.Files.ListPaths(); !slices.Equal(paths, []string{"README.md", "prompts.yaml", "prompts/p.md"}) || string(root.Files["prompts/p.md"]) != "a\n" {
		t.Errorf("the files are %q", root.Files)
	}
	if len(root.Skipped) != 1 || !strings.Contains(root.Skipped[0].Error(), "outside the package") {
		t.Errorf("skipped %v", root.Skipped)
	}
	if err := os.WriteFile(client.State.GetPath("prompts/p.md"), []byte("longer"), 0o600); err != nil || ComputeChangeToken(client.State.Project) == token {
		t.Errorf("an edit did not change the token: %v", err)
	}
}

func TestLatestVersionExcludesYankedAndPrefersReleases(t *testing.T) {
	tags := map[schema.Version]registry.Hash{}
	for _, text := range []string{"1.1.0", "1.2.0", "2.0.0", "3.0.0-rc.1"} {
		version, _ := schema.ParseVersion(text)
		tags[version] = registry.Hash{}
	}
	versions := sortTags(tags)
	versions[1].Yanked = "a reason"
	actual := []string{
		append(versions[2:4:4], versions[1]).FindHighest(schema.AnyRelease).String(), versions.FindLatest().String(), versions[:2].FindLatest().String(),
		versions[1:2].FindLatest().String(), versions.FindNearest("^1.1.7").String(),
	}
	if expected := []string{"2.0.0", "1.2.0", "3.0.0-rc.1", "", "1.1.0"}; !slices.Equal(actual, expected) {
		t.Errorf("selected %q, expected %q", actual, expected)
	}
}

func TestLocalPackageRunsGitOnlyIfItsFilesNeedIt(t *testing.T) {
	gittest.IsolateEnvironment(t)
	client := openClient(t, map[string]string{"prompts.yaml": "files: [s]", "s/SKILL.md": "a\r\n", "s/a.txt": "a\n"})
	gittest.RunGit(t, client.State.Dir, "init")
	tracePath := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE", tracePath)
	ReadProjectRoot(client.State)
	token := ComputeChangeToken(client.State.Project)
	if err := os.WriteFile(client.State.GetPath("s/.hidden"), []byte("a\r\n"), 0o600); err != nil || ComputeChangeToken(client.State.Project) == token {
		t.Errorf("a hidden file did not change the token: %v", err)
	}
	if trace, err := os.ReadFile(tracePath); err == nil {
		t.Errorf("git ran: %s", trace)
	}
	if actual := string(ReadProjectRoot(client.State).Files["s/.hidden"]); actual != "a\r\n" || !fsutil.HasEntry(tracePath) {
		t.Errorf("actual content %q; expected CRLF, after a run of git", actual)
	}
}
