package install

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// A fixture is a project, and a registry on disk for the scope acme.
type fixture struct {
	*testing.T
	project *workspace.Project
	url     string
	key     *sign.Key
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t *testing.T) fixture {
	home := gittest.IsolateEnvironment(t)
	user := &workspace.User{ConfigDirectory: home, Store: store.Store(home)}
	key, _, err := sign.EnsureKey(user.GetKeyPath())
	f := fixture{t, requireValue(user.OpenProject(t.TempDir())), filepath.Join(home, "registry.git"), requireValue(key, err)}
	if err := registry.InitBare(f.url); err != nil {
		t.Fatal(err)
	}
	f.createTag(registry.SignRevision(t.Context(), key, registry.NewRootRevision("acme", key.ID()), "created"))
	return f
}

func (f fixture) createTag(tag *registry.SignedTag, err error) {
	if err := registry.Open(new(registry.Client), f.url).CreateTags(f.Context(), requireValue(tag, err)); err != nil {
		f.Fatal(err)
	}
}

// publishRelease takes NAME@VERSION, and NAME@RANGE for each dependency.
func (f fixture) publishRelease(release string, dependencies ...string) {
	name, version, _ := strings.Cut(release, "@")
	metadata := registry.ReleaseMetadata{Name: schema.Name(name), Version: requireValue(schema.ParseVersion(version))}
	for _, dependency := range dependencies {
		spec := requireValue(ParsePackageSpec(dependency))
		metadata.Dependencies = append(metadata.Dependencies, registry.Dependency{Name: spec.Name, Range: spec.Range, Signer: f.key.ID()})
	}
	f.createTag(registry.SignRelease(f.Context(), f.key, metadata, "For tests", schema.Files{"prompts/p.md": []byte(release + "\n")}))
}

func (f fixture) openClient() *source.Client {
	client := source.NewClient(requireValue(f.project.ReadState()))
	f.Cleanup(client.Close)
	return client
}

func (f fixture) addPackage(spec string) (*Result, error) {
	return SyncProject(f.Context(), f.openClient(), Options{Add: []PackageSpec{requireValue(ParsePackageSpec(spec))}, From: f.url})
}

func (f fixture) assertChanges(result *Result, expected ...string) {
	f.Helper()
	var actual []string
	for _, change := range result.Changes {
		actual = append(actual, fmt.Sprintf("%s %s>%s", change.Name, change.From, change.To))
	}
	if !slices.Equal(actual, expected) {
		f.Errorf("the changes are %q, expected %q", actual, expected)
	}
}

func TestLockedVersionsChangeOnlyWhenUnlocked(t *testing.T) {
	f := newFixture(t)
	f.publishRelease("acme/b@1.0.0")
	f.publishRelease("acme/a@1.0.0", "acme/b@^1")
	result := requireValue(f.addPackage("acme/a"))
	if f.assertChanges(result, "acme/a >1.0.0", "acme/b >1.0.0"); !slices.Equal(result.Pinned, []Pin{{"acme", f.key.ID(), f.url}}) || result.Fetched != 2 {
		t.Errorf("the result is %+v", result)
	}
	f.publishRelease("acme/b@1.1.0")
	f.publishRelease("acme/a@1.1.0", "acme/b@^1")
	f.publishRelease("acme/a@2.0.0")
	f.assertChanges(requireValue(SyncProject(t.Context(), f.openClient(), Options{})))
	f.assertChanges(requireValue(UpdatePackages(t.Context(), f.openClient(), UpdateOptions{Names: []schema.Name{"acme/a"}})), "acme/a 1.0.0>1.1.0")
	f.assertChanges(requireValue(UpdatePackages(t.Context(), f.openClient(), UpdateOptions{Major: true})), "acme/a 1.1.0>2.0.0", "acme/b 1.0.0>")
	if actual := f.openClient().State.GetManifest().Dependencies["acme/a"].Range.String(); actual != "^2.0.0" {
		t.Errorf("the manifest has the range %s", actual)
	}
}

func TestConflictCarriesItsRemedy(t *testing.T) {
	f := newFixture(t)
	f.publishRelease("acme/b@1.0.0")
	f.publishRelease("acme/b@2.0.0")
	f.publishRelease("acme/a@1.0.0", "acme/b@^1")
	_, err := f.addPackage("acme/b@1.7")
	if remedy := schema.FindRemedy(err); remedy.Code != schema.CodeNoMatchingVersion || remedy.Version.String() != "1.0.0" {
		t.Errorf("the error is %v with %+v", err, remedy)
	}
	requireValue(f.addPackage("acme/b@2"))
	_, err = f.addPackage("acme/a")
	if remedy := schema.FindRemedy(err); remedy.Code != schema.CodeVersionConflict || len(remedy.Choices) != 2 {
		t.Errorf("the error is %v with %+v", err, remedy)
	}
}

func TestFrozenResolverRejectsEditedManifest(t *testing.T) {
	f := newFixture(t)
	f.publishRelease("acme/a@1.0.0")
	f.publishRelease("acme/a@2.0.0")
	requireValue(f.addPackage("acme/a@1"))
	f.project.User.Offline = true
	client := f.openClient()
	if result, err := VerifyProject(t.Context(), client); err != nil || !result.OK {
		t.Fatalf("offline verification returned %+v, %v", result, err)
	}
	if err := client.State.Document.SetEntry("^2", "dependencies", "acme/a"); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadSet(t.Context(), client); schema.FindRemedy(err).Code != schema.CodeStaleLock {
		t.Errorf("loading returned %v", err)
	}
}

func TestOutdatedReportsYankOfDeletedTag(t *testing.T) {
	f := newFixture(t)
	f.publishRelease("acme/a@1.0.0")
	f.publishRelease("acme/a@1.1.0")
	installed := requireValue(f.addPackage("acme/a@1")).Set.Packages[0]
	revision := requireValue(f.openClient().LoadRecord(t.Context(), installed.Name, graph.Origin{Registry: f.url, Pin: f.key.ID()})).NewRevision()
	revision.AddYank(registry.Yank{Name: installed.Name, Version: installed.Version})
	f.createTag(registry.SignRevision(t.Context(), f.key, revision, "yank"))
	gittest.RunGit(t, f.url, "tag", "--delete", "acme/a/v1.1.0")
	if rows := requireValue(ListOutdated(t.Context(), f.openClient())); len(rows) != 1 || !rows[0].Yanked || rows[0].Compatible != "1.0.0" {
		t.Errorf("the rows are %+v", rows)
	}
}

func TestRemoveAcceptsRepeatedNameAndRejectsIndirectDependency(t *testing.T) {
	f := newFixture(t)
	f.publishRelease("acme/b@1.0.0")
	f.publishRelease("acme/a@1.0.0", "acme/b@^1")
	requireValue(f.addPackage("acme/a"))
	if _, err := RemovePackages(t.Context(), f.openClient(), []schema.Name{"acme/b"}); schema.FindRemedy(err).Code != schema.CodeIndirectDependency {
		t.Errorf("removing acme/b returned %v", err)
	}
	f.assertChanges(requireValue(RemovePackages(t.Context(), f.openClient(), []schema.Name{"acme/a", "acme/a"})), "acme/a 1.0.0>", "acme/b 1.0.0>")
}
