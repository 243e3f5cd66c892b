package site

import (
	"strings"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/internal/catalog"
	"github.com/promptspm/prompts/schema"
)

func newReadmeListing(name, text string) *catalog.Listing {
	return &catalog.Listing{PackageInfo: &catalog.PackageInfo{Name: "acme/app"}, Readme: name, Files: schema.Files{name: []byte(text), "prompts/a b.md": []byte("Hi")}}
}

func TestReadmeRendersOnlySafeLinks(t *testing.T) {
	const link = `<a href="https://x.example/" rel="nofollow noreferrer">`
	for markdown, expected := range map[string]string{
		"[a](https://x.example/)":                        "<p>" + link + "a</a></p>",
		"https://x.example/":                             "<p>" + link + "https://x.example/</a></p>",
		"<a@x.example>":                                  `<p><a href="mailto:a@x.example" rel="nofollow noreferrer">a@x.example</a></p>`,
		"![a](https://x.example/)":                       `<p><span class="image">` + link + "a</a></span></p>",
		"![](https://x.example/)":                        `<p><span class="image">` + link + "image</a></span></p>",
		"[![a](https://y.example/)](https://x.example/)": "<p>" + link + `<span class="image">a</span></a></p>`,
		"[a](<./prompts/a b.md>)":                        `<p><a href="#file-prompts/a%20b.md">a</a></p>`,
		"# Use\n[a](#use)":                               `<h2 id="readme-use">Use</h2>` + "\n" + `<p><a href="#readme-use">a</a></p>`,
		"# acme/app\na":                                  "<p>a</p>",
		"[a](../../CNAME)":                               "<p>a</p>",
		"[a](//x.example/)":                              "<p>a</p>",
		"[a](file:///tmp/a)":                             "<p>a</p>",
		"[a](javascript:go())":                           "<p>a</p>",
		"[a](java&#115;cript:go())":                      "<p>a</p>",
		"[a](<java\tscript:go()>)":                       "<p>a</p>",
		"[a](data:text/html,b)":                          "<p>a</p>",
		"<javascript:go()>":                              "<p>javascript:go()</p>",
		"a <b>c</b>":                                     "<p>a &lt;b&gt;c&lt;/b&gt;</p>",
		"<script>\ngo()\n</script>":                      "<pre><code>&lt;script&gt;\ngo()\n&lt;/script&gt;</code></pre>",
	} {
		if actual, _ := renderReadme(newReadmeListing("README.md", markdown)); strings.TrimSpace(string(actual)) != expected {
			t.Errorf("%s\nactual   %s\nexpected %s", markdown, actual, expected)
		}
	}
}

func TestOversizedOrNonMarkdownReadmeIsShownAsSource(t *testing.T) {
	for name, l := range map[string]*catalog.Listing{
		"plain text":    newReadmeListing("README.txt", "a"),
		"long":          newReadmeListing("README.md", strings.Repeat("a\n", maxReadmeBytes)),
		"deep":          newReadmeListing("README.md", strings.Repeat(">", 50_000)),
		"unpaired":      newReadmeListing("README.md", strings.Repeat("*a_\n", 50_000)),
		"padded table":  newReadmeListing("README.md", strings.Repeat("|a", 150)+"\n"+strings.Repeat("|-", 150)+strings.Repeat("\na", 50_000)),
		"repeated link": newReadmeListing("README.md", "[a]: https://x.example/"+strings.Repeat("b", 50_000)+"\n"+strings.Repeat("\n[a]", 20_000)),
	} {
		if o := newOverviewPage(l, publicURL); o.Readme != "" || o.Files[0].Path != l.Readme {
			t.Errorf("%s: it was rendered as %d bytes", name, len(o.Readme))
		}
	}
}
