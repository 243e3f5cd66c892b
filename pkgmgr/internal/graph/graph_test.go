package graph

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

// newPackage takes alternating paths and contents.
func newPackage(name schema.Name, edges []Edge, pathsAndContents ...string) *Package {
	files := schema.Files{}
	for pair := range slices.Chunk(pathsAndContents, 2) {
		files["prompts/"+pair[0]] = []byte(pair[1])
	}
	version, _ := schema.ParseVersion("1.0.0")
	return &Package{Name: name, Version: version, Registry: "url", Digest: files.ComputeDigest(), Edges: edges, Content: NewContent(files, format.Layout{})}
}

func renderPrompt(t *testing.T, set *Set, name string) string {
	t.Helper()
	served, err := set.FindPrompt(name)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := served.Open()
	if err != nil {
		t.Fatal(err)
	}
	result, err := opened.Render(nil, prompt.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Messages[0].Text
}

func TestServingFollowsServeEdgesAndShellDoesNot(t *testing.T) {
	g := New(NewRoot(Edge{Name: "acme/a", Shell: true}), []*Package{
		newPackage("acme/a", []Edge{{Name: "acme/b", Serve: true, Shell: true}, {Name: "acme/c"}}),
		newPackage("acme/b", []Edge{{Name: "acme/a", Serve: true}}), newPackage("acme/c", nil),
	})
	var actual []string
	for _, node := range g.Packages {
		actual = append(actual, fmt.Sprint(node.Direct, node.Served, node.Shell))
	}
	if expected := []string{"true true true", "false true false", "false false false"}; !slices.Equal(actual, expected) {
		t.Errorf("direct, served and shell are %q, expected %q", actual, expected)
	}
	if chains, err := g.ListDependencyChains("acme/a"); err != nil || len(chains) != 2 || len(chains[1]) != 3 {
		t.Errorf("the chains are %v, %v", chains, err)
	}
}

func TestGraphsShareAPackageButNotItsIncludes(t *testing.T) {
	shared := newPackage("acme/a", []Edge{{Name: "acme/b"}}, "p.md", "---\ndescription: A\n---\n"+`{{include "acme/b/_tone"}}`)
	var graphs []*Graph
	for _, expected := range []string{"calm", "urgent"} {
		g := New(NewRoot(Edge{Name: "acme/a"}), []*Package{shared, newPackage("acme/b", nil, "_tone.md", expected)})
		if graphs = append(graphs, g); renderPrompt(t, NewSet(g, nil), "a_p") != expected {
			t.Errorf("the prompt does not include %q", expected)
		}
	}
	diffs := ComparePackages(graphs[0].Packages, graphs[1].Packages)
	if len(diffs) != 1 || diffs[0].Name != "acme/a" || !strings.Contains(diffs[0].Prompts[0].Files[0].Patch, "+urgent") {
		t.Errorf("the changed partial is not reported under its prompt: %+v", diffs)
	}
}

func TestCachedOutlineDefersParsingAndFailureIsRetried(t *testing.T) {
	p := newPackage("acme/a", nil, "p.md", "Hello")
	parseFiles, callCount := p.Parse, 0
	p.Outline = New(p, nil).Root.GetOutline()
	p.Parse = func() (*prompt.Package, error) {
		if callCount++; callCount == 1 {
			return nil, errors.New("the store is unavailable")
		}
		return parseFiles()
	}
	set := NewSet(New(NewRoot(Edge{Name: "acme/a"}), []*Package{p}), nil)
	if callCount != 0 {
		t.Fatal("listing parsed the package")
	}
	if _, err := set.Prompts[0].Open(); err == nil || renderPrompt(t, set, "a_p") != "Hello" {
		t.Errorf("the first open returned %v", err)
	}
}

func TestNodeJSONOmitsUnsetFlags(t *testing.T) {
	p := newPackage("acme/a", nil)
	actual, err := New(NewRoot(), []*Package{p}).Packages[0].MarshalJSON()
	if expected := `{"name":"acme/a","version":"1.0.0","registry":"url","digest":"` + string(p.Digest) + `","direct":false,"served":false,"dependencies":[]}`; err != nil || string(actual) != expected {
		t.Errorf("the JSON is %s, %v", actual, err)
	}
}

func TestAliasResolvesNameCollision(t *testing.T) {
	g := New(NewRoot(Edge{Name: "acme/a"}, Edge{Name: "other/a"}), []*Package{newPackage("acme/a", nil, "p.md", "one"), newPackage("other/a", nil, "p.md", "two")})
	if NewSet(g, nil).PackageCollision == nil {
		t.Error("no collision is reported")
	}
	if set := NewSet(g, map[schema.Name]string{"other/a": "b"}); set.PackageCollision != nil || renderPrompt(t, set, "B_P") != "two" {
		t.Errorf("with an alias, the collision is %v", set.PackageCollision)
	}
}

func TestServedNamesAreValidAndDistinct(t *testing.T) {
	validNamePattern := regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)
	rapid.Check(t, func(t *rapid.T) {
		var summaries []*prompt.Summary
		for _, name := range rapid.SliceOfDistinct(rapid.StringMatching(`(a{60})?[aAé ./_-]{1,4}`), rapid.ID).Draw(t, "names") {
			summaries = append(summaries, &prompt.Summary{Name: name})
		}
		names := ListServedNames("kit", summaries)
		for i, name := range names {
			if !validNamePattern.MatchString(name) || slices.Index(names, name) != i {
				t.Fatalf("%q is served as %q, among %q", summaries[i].Name, name, names)
			}
		}
	})
}
