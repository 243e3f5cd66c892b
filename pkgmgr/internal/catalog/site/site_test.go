package site

import (
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/promptspm/prompts/examples"
)

func (r testRegistry) publishExamples() {
	for _, name := range []string{"style", "incident", "dev"} {
		files, err := fs.Sub(examples.FS, name)
		assertNoError(r.T, err)
		r.publishFS(files)
	}
}

func TestOverviewShowsLatestVersionDetails(t *testing.T) {
	r := newRegistry(t)
	r.publishExamples()
	release := r.publishRelease("acme/app@1.0.0", "license: MIT", "README.md", "# acme/app\n\nRead *me*.\n", "prompts/_part.md", "A partial\n", "prompts/logo.png", "\x89PNG\x00",
		"prompts/ask.md", "---\ndescription: Asks\narguments:\n  - {name: tone, description: How it sounds, enum: [dry, warm], default: dry}\n  - {name: topic, required: true}\n---\nOn {{topic}}, be {{tone}}.\n")
	r.publishRelease("acme/app@2.0.0-rc.1", "")
	site := readTree(t, r.buildTempSite())
	assertContainsAll(t, extractText(t, site["packages/acme_app.html"]),
		"prompts install acme/app --from "+publicURL+" --signer "+string(release.Signer), string(release.Digest), "MIT", "2.0.0-rc.1",
		"Read me.", "app_ask", "Asks", "How it sounds", "One of dry warm", "Default dry", "topic string required", "On {{topic}}, be {{tone}}.",
		"A partial", "Binary content, 5 bytes.")
	assertContainsAll(t, extractText(t, site[indexFile]), "4 signed packages", "acme/incident", "Incident response prompts", "on-call")
}

func TestDependenciesAreLinkedRegardlessOfSortOrder(t *testing.T) {
	r := newRegistry(t)
	for _, name := range []string{"acme/a", "acme/z"} {
		r.publishRelease(name+"@1.0.0", "")
	}
	r.publishRelease("acme/m@1.0.0", "dependencies: {acme/a: ^1, acme/z: ^1}")
	assertContainsAll(t, readTree(t, r.buildTempSite())["packages/acme_m.html"], `<a href="acme_a.html">`, `<a href="acme_z.html">`)
}

func TestVersionsPageShowsDiffs(t *testing.T) {
	r := newRegistry(t)
	const include = "---\ndescription: Includes\n---\n{{include \"_tone\"}}\n"
	buildFiles := func(tone string) []string {
		return []string{"prompts/a.md", include, "prompts/b.md", include, "prompts/_tone.md", tone}
	}
	r.publishRelease("acme/app@1.0.0", "", buildFiles("Be very brief today.\n")...)
	r.yankRelease(r.publishRelease("acme/app@1.1.0", "", buildFiles("Be quite brief today.\n")...), "Too wordy")
	site := readTree(t, r.buildTempSite())
	page := site["packages/acme_app.versions.html"]
	assertContainsAll(t, page, "<del>Be <mark>very </mark>brief today.</del><ins>Be <mark>quite </mark>brief today.</ins>", "Too wordy", "2 files changed since 1.0.0", `id="v1.0.0" class="latest"`)
	assertContainsAll(t, site["packages/acme_app.html"], "Hello from acme/app@1.0.0")
}

func TestInstallCommandHandlesPrereleasesYanksAndQuoting(t *testing.T) {
	r := newRegistry(t)
	r.publishRelease("acme/early@1.0.0-rc.1", "")
	r.yankRelease(r.publishRelease("acme/early@1.0.0", ""), "Too soon")
	r.yankRelease(r.publishRelease("acme/gone@1.0.0", ""), "Replaced")
	site := readTree(t, r.buildTempSite())
	assertContainsAll(t, site["packages/acme_early.html"], "prompts install acme/early@1.0.0-rc.1")
	if yankedText := extractText(t, site["packages/acme_gone.html"]); strings.Contains(yankedText, "prompts install") || !strings.Contains(yankedText, "Every version is yanked. Replaced") {
		t.Error(yankedText)
	}
	for registryURL, expected := range map[string]string{"git@host:a/b.git": "git@host:a/b.git", "https://issuer#a$(b)": "'https://issuer#a$(b)'", "/it's here": `'/it'\''s here'`} {
		if actual := formatInstallCommand(newReadmeListing("README.md", ""), registryURL)[1]; actual != "--from "+expected {
			t.Errorf("the flag for %q is %s, expected --from %s", registryURL, actual, expected)
		}
	}
}

func TestPackageContentIsEscaped(t *testing.T) {
	r := newRegistry(t)
	r.publishInjectionPackages("https://outside.example")
	site := readTree(t, r.buildTempSite())
	for name, page := range site {
		if directory := path.Dir(name); directory == assetDirectory {
			if asset, err := embeddedFiles.ReadFile(name); err != nil || !strings.HasPrefix(page, string(asset)) {
				t.Errorf("%s is not one of the site's assets", name)
			}
			continue
		}
		assertContainsAll(t, page, `content="default-src 'none'; script-src 'self';`)
		for n := range parseHTML(t, page).Descendants() {
			if n.Type == html.ElementNode {
				assertNoActiveContent(t, name, n)
			}
		}
	}
	// Description, license, keyword; a prompt's description and text, and an argument's description, enum and default; a file.
	if n := strings.Count(extractText(t, site["packages/evil_pack.html"]), injectionPayload); n < 9 {
		t.Errorf("the overview shows the text only %d times", n)
	}
	assertContainsAll(t, extractText(t, site["packages/evil_pack.versions.html"]), "Yanked. "+injectionPayload, "{{a}} "+injectionPayload)
	assertContainsAll(t, extractText(t, site[indexFile]), injectionPayload)
}

func assertNoActiveContent(t *testing.T, page string, n *html.Node) {
	t.Helper()
	if n.Data == "script" && n.FirstChild != nil || slices.Contains([]string{"style", "iframe", "object", "embed", "base"}, n.Data) {
		t.Errorf("%s has a <%s>", page, n.Data)
	}
	for _, a := range n.Attr {
		isURL := a.Key == "src" || a.Key == "href"
		switch {
		case strings.HasPrefix(a.Key, "on"), a.Key == "style", a.Val == "refresh",
			isURL && n.Data != "a" && !strings.HasPrefix(strings.TrimPrefix(a.Val, "../"), assetDirectory+"/"),
			isURL && strings.Contains(a.Val, ":") && !strings.HasPrefix(a.Val, "https://"):
			t.Errorf("%s has <%s %s=%q>", page, n.Data, a.Key, a.Val)
		}
	}
}

func TestLinksAreRelativeAndResolve(t *testing.T) {
	r := newRegistry(t)
	r.publishExamples()
	r.publishInjectionPackages("https://outside.example")
	site := readTree(t, r.buildTempSite())
	targets, links := map[string]bool{}, map[string]bool{}
	for name, page := range site {
		targets[name+"#"] = true
		for n := range parseHTML(t, page).Descendants() {
			for _, a := range n.Attr {
				if a.Key == "id" {
					targets[name+"#"+a.Val] = true
				} else if (a.Key == "href" || a.Key == "src") && !strings.HasPrefix(a.Val, "https://outside.example") {
					u, err := url.Parse(a.Val)
					assertNoError(t, err)
					file := name
					if u.Path != "" {
						file = path.Dir(name) + "/" + u.Path
					}
					links[path.Clean(file)+"#"+u.EscapedFragment()] = true
				}
			}
		}
	}
	maps.DeleteFunc(links, func(link string, _ bool) bool { return targets[link] })
	if len(links) > 0 {
		t.Errorf("broken links: %v", links)
	}
}
