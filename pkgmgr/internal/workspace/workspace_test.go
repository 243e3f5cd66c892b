package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/schema"
)

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// createProject returns the project "project", with the user's config in "home".
func createProject(t *testing.T, contents map[string]string) *Project {
	directory, files := t.TempDir(), fstest.MapFS{"project/.keep": {}}
	for path, content := range contents {
		files[path] = &fstest.MapFile{Data: []byte(content)}
	}
	assertNoError(t, os.CopyFS(directory, files))
	user := &User{ConfigDirectory: filepath.Join(directory, "home"), Store: store.Store(filepath.Join(directory, "store"))}
	project, err := user.OpenProject(filepath.Join(directory, "project"))
	assertNoError(t, err)
	return project
}

func encodeLock(registry string) string {
	version, _ := schema.ParseVersion("1.0.0")
	entry := schema.LockEntry{Version: version, Registry: registry, Object: strings.Repeat("a", 40), Digest: schema.ComputeDigest(nil), Unsigned: &schema.Selection{}}
	return string((&schema.Lock{Packages: map[schema.Name]schema.LockEntry{"acme/a": entry}}).Encode())
}

const pendingManifest, pendingLock = ".prompts.yaml.new", ".prompts.lock.new"

func TestInterruptedCommitIsAtomic(t *testing.T) {
	for expected, pendingManifestPath := range map[string]string{"old": "project/" + pendingManifest, "new": "elsewhere"} {
		project := createProject(t, map[string]string{"project/prompts.lock": encodeLock("old"), "project/" + pendingLock: encodeLock("new"), pendingManifestPath: ""})
		assertRegistry := func() {
			state, err := project.ReadState()
			assertNoError(t, err)
			if actual := state.FindLockEntries("acme/a")[0].Registry; actual != expected {
				t.Errorf("read the %s lock, expected the %s one", actual, expected)
			}
		}
		assertRegistry()
		release, err := project.AcquireLock(t.Context())
		assertNoError(t, errors.Join(err, release()))
		if assertRegistry(); fsutil.HasEntry(project.GetPath(pendingLock)) || fsutil.HasEntry(project.GetPath(pendingManifest)) {
			t.Error("a pending file remains after recovery")
		}
	}
}

func TestUserMappingDoesNotOverrideLockedRegistry(t *testing.T) {
	state, err := createProject(t, map[string]string{
		"project/prompts.yaml": "registries: {team: project-url}", "project/prompts.lock": encodeLock("locked-url"),
		"home/config.yaml": "registries: {acme: user-url, team: user-url}",
	}).ReadState()
	assertNoError(t, err)
	for _, test := range []struct {
		name                     schema.Name
		parentRegistry, expected string
	}{{"team/a", "", "project-url"}, {"acme/b", "locked-url", "user-url"}, {"acme/a", "locked-url", ""}, {"acme/a", "", "user-url"}} {
		if _, actual := state.FindMapping(test.name, test.parentRegistry); actual != test.expected {
			t.Errorf("%+v: mapped to %q", test, actual)
		}
	}
}

func TestMappingInUseIsNotRemoved(t *testing.T) {
	const manifest = "dependencies: {acme/a: ^1}\nregistries: {acme: url}\n"
	project := createProject(t, map[string]string{"project/prompts.yaml": manifest})
	err := project.RemoveMapping(t.Context(), "acme", false)
	if data, _ := os.ReadFile(project.GetPath(schema.ManifestFile)); schema.FindRemedy(err).Code != schema.CodeMappingInUse || string(data) != manifest {
		t.Errorf("the error is %v, and the manifest %q", err, data)
	}
}

func TestFileArgumentsAreConfined(t *testing.T) {
	project := createProject(t, map[string]string{"project/notes.txt": "text", "project/.git/config": "", "home/keys/signing-key": "", "outside.txt": ""})
	assertNoError(t, os.Symlink("../outside.txt", project.GetPath("link")))
	if _, data, err := project.ReadFile("notes.txt"); err != nil || string(data) != "text" {
		t.Errorf("read %q, %v", data, err)
	}
	assertRejected := func(name, expected string) {
		if _, _, err := project.ReadFile(name); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: the error is %v, expected %q", name, err, expected)
		}
	}
	assertRejected("../outside.txt", "outside the project")
	assertRejected("link", "outside the project")
	assertRejected(".git/config", ".git directory")
	project.Workspace = filepath.Dir(project.Dir)
	assertRejected("home/keys/signing-key", "signing keys")
}

func TestDescendantMembersExcludeVendoredPackages(t *testing.T) {
	members, err := createProject(t, map[string]string{
		"project/a/prompts.yaml": "name: acme/a", "project/unnamed/prompts.yaml": "", "project/node_modules/b/prompts.yaml": "name: acme/b",
	}).FindDescendantMembers()
	if err != nil || len(members) != 1 || filepath.Base(members["acme/a"].Directory) != "a" {
		t.Errorf("found %v, %v", members, err)
	}
}
