package site

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/promptspm/prompts/pkgmgr/internal/catalog"
	"github.com/promptspm/prompts/schema"
)

// A browserTab is a page in headless Chromium.
type browserTab struct {
	*testing.T
	ctx context.Context
}

// startBrowser runs $PROMPTS_TEST_CHROMIUM, or chromium from PATH.
func startBrowser(t *testing.T) context.Context {
	configuredPath := os.Getenv("PROMPTS_TEST_CHROMIUM")
	program, err := exec.LookPath(cmp.Or(configuredPath, "chromium"))
	if err != nil && configuredPath == "" {
		t.Skip("chromium is not on PATH: install it, or set PROMPTS_TEST_CHROMIUM")
	}
	assertNoError(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	assertNoError(t, chromedp.Do(ctx))
	return ctx
}

func (b browserTab) openURL(url string) {
	b.Helper()
	assertNoError(b.T, chromedp.Do(b.ctx, chromedp.Navigate(url)))
}

func (b browserTab) pressKeys(keys string) {
	b.Helper()
	assertNoError(b.T, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// typeSearch sends "/" as one keyDown event and then keys. KeyEvent would send a
// separate char event, which the page cannot cancel.
func (b browserTab) typeSearch(keys string) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	assertNoError(b.T, err)
	b.pressKeys(keys)
}

// waitForValue polls until the JavaScript expression evaluates to expected.
func (b browserTab) waitForValue(expression, expected string) {
	b.Helper()
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		actual, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && actual == expected {
			return
		} else if time.Now().After(deadline) {
			b.Fatalf("%s is %q (%v), expected %q", expression, actual, err, expected)
		}
	}
}

func TestSiteWorksInBrowser(t *testing.T) {
	browser := startBrowser(t)
	var externalRequestCount atomic.Int32
	externalServer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { externalRequestCount.Add(1) }))
	defer externalServer.Close()
	r := newRegistry(t)
	r.publishExamples()
	r.publishInjectionPackages(externalServer.URL)
	r.publishRelease("acme/about@1.0.0", "description: Has style")
	directory := r.buildTempSite()
	host := httptest.NewServer(http.StripPrefix("/team/prompts", http.FileServer(http.Dir(directory))))
	defer host.Close()
	root := host.URL + "/team/prompts/"

	const (
		visibleNamesExpression = `[...document.querySelectorAll("#packages h2")].map(h => h.textContent)`
		focusExpression        = `document.activeElement.id || document.activeElement.textContent`
		statusExpression       = `document.getElementById("status").textContent`
	)
	runInTab := func(name string, test func(browserTab)) {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := chromedp.NewContext(browser)
			defer cancel()
			test(browserTab{t, ctx})
		})
	}
	for name, root := range map[string]string{"host": root, "disk": "file://" + path.Join("/", filepath.ToSlash(directory)) + "/"} {
		runInTab("search by keyboard on "+name, func(b browserTab) {
			b.openURL(root + indexFile)
			b.pressKeys(kb.Tab)
			b.waitForValue(focusExpression, "Skip to content")
			b.waitForValue(`getComputedStyle(document.activeElement).outlineStyle`, "solid")
			b.pressKeys(kb.Enter)
			b.waitForValue(focusExpression, "main")
			b.typeSearch("Style")
			b.waitForValue(visibleNamesExpression, "acme/style,acme/about")
			b.waitForValue(statusExpression, "2 of 6 packages")
			b.pressKeys(" zebra")
			b.waitForValue(visibleNamesExpression+` + document.getElementById("no-results").checkVisibility()`, "true")
			b.openURL(root + indexFile + "?q=on-call+triage")
			b.waitForValue(visibleNamesExpression, "acme/incident")
			b.typeSearch(kb.ArrowDown)
			b.waitForValue(focusExpression, "acme/incident")
			b.pressKeys(kb.Tab + kb.Enter)
			b.waitForValue(`document.readyState + " " + document.querySelector(":target h3").textContent`, "complete incident_triage")
			b.typeSearch("sql" + kb.Enter)
			b.waitForValue(visibleNamesExpression, "acme/dev")
		})
	}
	runInTab("copy", func(b browserTab) {
		b.openURL(root + "packages/acme_dev.html")
		assertNoError(b.T, chromedp.Do(b.ctx, chromedp.Focus("#copy")))
		b.pressKeys(kb.Enter)
		b.waitForValue(`document.getElementById("copy").textContent`, "Copied")
		assertNoError(b.T, chromedp.Do(b.ctx, chromedp.Focus("#q"), chromedp.KeyEvent("v", func(key *input.DispatchKeyEventParams) { key.Commands = []string{"paste"} })))
		b.waitForValue(`document.getElementById("q").value.split(" SHA256:")[0]`, "prompts install acme/dev --from "+publicURL+" --signer")
	})
	runInTab("scripts off", func(b browserTab) {
		_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		assertNoError(b.T, err)
		b.openURL(root + "?q=zebra")
		b.waitForValue(visibleNamesExpression+".length", "6")
	})
	runInTab("pages run no package script and fit a mobile viewport", func(b browserTab) {
		// Bypass the Content-Security-Policy, to test the escaping alone.
		_, err := chromedp.Call(b.ctx, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true})
		assertNoError(b.T, cmp.Or(err, chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 740))))
		for name := range readTree(b.T, directory) {
			if path.Ext(name) != ".html" {
				continue
			}
			b.openURL(root + name)
			b.waitForValue(`document.querySelectorAll("details").forEach(d => d.open = true) ?? window.ran`, "undefined")
			b.waitForValue(fmt.Sprintf(`performance.getEntriesByType("resource").map(r => r.name).filter(url => !url.startsWith(%q))`, root+assetDirectory), "")
			b.waitForValue(`document.documentElement.scrollWidth > innerWidth ? location.href : "fits"`, "fits")
		}
		if n := externalRequestCount.Load(); n > 0 {
			b.Errorf("%d requests reached the external server", n)
		}
	})
	runInTab("5,000 packages", func(b browserTab) {
		output, err := openOutputDirectory(b.TempDir())
		assertNoError(b.T, err)
		defer output.releaseResources()
		largeBuilder := builder{output: output}
		for i := range 5000 {
			info := catalog.PackageInfo{Name: schema.Name(fmt.Sprint("acme/p", i)), Version: "1.0.0", Description: "Prompts for a team", Keywords: []string{"one", "two"}}
			info.Prompts = slices.Repeat([]catalog.PromptInfo{{Name: "review", Description: "Review a change for the usual faults"}}, 5)
			largeBuilder.index.addPackage(&catalog.Listing{PackageInfo: &info})
		}
		assertNoError(b.T, largeBuilder.finishSite(publicURL))
		start := time.Now()
		b.openURL("file://" + path.Join("/", filepath.ToSlash(output.resolvePath(indexFile))))
		b.waitForValue(visibleNamesExpression+".length", "120")
		loadedAt := time.Now()
		const query = "review p4999"
		b.typeSearch(query)
		b.waitForValue(visibleNamesExpression, "acme/p4999")
		b.Logf("loaded in %v, then %v per key", loadedAt.Sub(start), time.Since(loadedAt)/time.Duration(len(query)))
		b.pressKeys(strings.Repeat(kb.Backspace, len("p4999")))
		assertNoError(b.T, chromedp.Do(b.ctx, chromedp.Click("#show-more")))
		b.waitForValue(visibleNamesExpression+".length + ' ' + ("+focusExpression+")", "240 acme/p120")
	})
}
