package site

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/net/html"

	"github.com/promptspm/prompts/pkgmgr/internal/publish"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/schema"
)

const publicURL = "https://git.example/acme/prompts.git"

// A testRegistry is a repository on disk, with one user who publishes to it.
type testRegistry struct {
	*testing.T
	user *workspace.User
	url  string
}

func newRegistry(t *testing.T) testRegistry {
	home := gittest.IsolateEnvironment(t)
	t.Setenv("CI", "") // so that publishing generates a key
	return testRegistry{t, &workspace.User{ConfigDirectory: home, Store: store.Store(filepath.Join(home, "store"))}, filepath.Join(home, "registry.git")}
}

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r testRegistry) openClient(files fs.FS) *source.Client {
	directory := r.TempDir()
	assertNoError(r.T, os.CopyFS(directory, files))
	p, err := r.user.OpenProject(directory)
	assertNoError(r.T, err)
	state, err := p.ReadState()
	if err != nil {
		r.Fatal(err)
	}
	client := source.NewClient(state)
	r.Cleanup(client.Close)
	return client
}

func (r testRegistry) publishFS(files fs.FS) *publish.Result {
	r.Helper()
	published, err := publish.Publish(r.Context(), r.openClient(files), publish.Options{SigningOptions: publish.SigningOptions{To: r.url}}, nil)
	assertNoError(r.T, err)
	return published
}

// publishRelease takes NAME@VERSION, the rest of the manifest, and then alternating paths and contents.
func (r testRegistry) publishRelease(release, manifest string, pathsAndContents ...string) *publish.Result {
	r.Helper()
	name, version, _ := strings.Cut(release, "@")
	if !strings.Contains(manifest, "description:") {
		manifest += "\ndescription: For tests"
	}
	files := fstest.MapFS{
		"prompts.yaml":     {Data: fmt.Appendf(nil, "name: %s\nversion: %s\n%s\n", name, version, manifest)},
		"prompts/hello.md": {Data: []byte("Hello from " + release + "\n")},
	}
	for i := 0; i < len(pathsAndContents); i += 2 {
		files[pathsAndContents[i]] = &fstest.MapFile{Data: []byte(pathsAndContents[i+1])}
	}
	return r.publishFS(files)
}

func (r testRegistry) yankRelease(release *publish.Result, reason string) {
	r.Helper()
	_, err := publish.SetYank(r.Context(), r.openClient(fstest.MapFS{}), registry.Yank{Name: release.Name, Version: release.Version, Reason: reason}, false, publish.SigningOptions{To: r.url})
	assertNoError(r.T, err)
}

func (r testRegistry) buildSite(directory string) (*Result, error) {
	return Build(r.Context(), r.openClient(fstest.MapFS{}), directory, Options{From: r.url, URL: publicURL})
}

// buildTempSite builds the site in a new temporary directory.
func (r testRegistry) buildTempSite() string {
	r.Helper()
	directory := r.TempDir()
	result, err := r.buildSite(directory)
	assertNoError(r.T, err)
	if len(result.Notices) > 0 {
		r.Fatal(result.Notices)
	}
	return directory
}

// injectionPayload tries to escape from text, attributes, scripts and comments.
const injectionPayload = `"'></script></pre></title>--><script>window.ran=1</script><img src=x onerror=window.ran=1>`

// publishInjectionPackages puts injectionPayload in every field that a package controls.
// The README's links and images point to externalURL.
func (r testRegistry) publishInjectionPackages(externalURL string) {
	longWord := strings.Repeat("W", 200)
	quoted := schema.QuoteYAML(injectionPayload + longWord)
	prompt := fmt.Sprintf("---\ndescription: %[1]s\narguments:\n  - {name: a, description: %[1]s, enum: [%[1]s], default: %[1]s}\n---\n{{a}} %s\n", quoted, injectionPayload+longWord)
	readme := strings.NewReplacer("OUTSIDE", externalURL, "ATTACK", injectionPayload, "LONG", longWord).Replace(`# ATTACK

<script>window.ran=1</script>

<link rel=stylesheet href=OUTSIDE/a.css><meta http-equiv=refresh content="0;OUTSIDE">

Inline <img src=OUTSIDE/a.png onerror=window.ran=1> ![picture](OUTSIDE/b.png) ![own](prompts/own.svg) LONG
[a](javascript:window.ran=1) [b](JaVa&#83;cript:window.ran=1) <javascript:window.ran=1> [c](data:text/html,x) ![d](data:image/png;base64,AA)

## q

| LONG | b |
|--:|---|
| ATTACK | ` + "`LONG`" + ` |

~~~"><script>window.ran=1</script>
ATTACK LONG
~~~
`)
	manifest := fmt.Sprintf("description: %[1]s\nlicense: %[1]s\nkeywords: [%[1]s]", quoted)
	r.yankRelease(r.publishRelease("evil/pack@1.0.0", manifest), injectionPayload)
	r.publishRelease("evil/pack@1.1.0", manifest, "README.md", readme, "prompts/attack.md", prompt, "prompts/it's; odd.md", "Odd\n",
		"prompts/own.html", injectionPayload, "prompts/own.js", "window.ran=1", "prompts/own.svg", `<svg onload="window.ran=1"/>`)
	r.publishRelease("evil/"+strings.Repeat("w", 100)+"@1.0.0-"+longWord[:40], "")
}

func readTree(t *testing.T, directory string) map[string]string {
	t.Helper()
	files := map[string]string{}
	assertNoError(t, fs.WalkDir(os.DirFS(directory), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(directory, name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

func parseHTML(t *testing.T, page string) *html.Node {
	t.Helper()
	document, err := html.Parse(strings.NewReader(page))
	assertNoError(t, err)
	return document
}

// extractText returns the text content of page.
func extractText(t *testing.T, page string) string {
	var text strings.Builder
	for n := range parseHTML(t, page).Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

func assertContainsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
