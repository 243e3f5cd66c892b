// Package site writes a registry's catalog as static web pages:
//
//	index.html                          every package, and the search
//	packages/SCOPE_NAME.html            the latest version
//	packages/SCOPE_NAME.versions.html   every version, with its diff
//	assets/                             one style sheet, script and icon
//
// Package content appears in these pages only as escaped text.
package site

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"html/template"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/promptspm/prompts/pkgmgr/internal/catalog"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

//go:embed assets templates
var embeddedFiles embed.FS

var loadTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"formatCount": schema.FormatCount, "formatOverviewFileName": formatOverviewFileName, "formatVersionsFileName": formatVersionsFileName, "formatAnchor": formatAnchor,
	}).ParseFS(embeddedFiles, "templates/*.html"))
})

const (
	indexFile        = "index.html"
	packageDirectory = "packages"
	assetDirectory   = "assets"
)

// The separator is "_", which occurs in neither package names nor Windows device names.
func formatOverviewFileName(n schema.Name) string { return n.Scope() + "_" + n.Base() + ".html" }
func formatVersionsFileName(n schema.Name) string {
	return n.Scope() + "_" + n.Base() + ".versions.html"
}

// Options select the registry for a site.
type Options struct {
	From string // the registry to read; may be "" if only one is mapped
	URL  string // the public URL of the registry, if it differs
}

// Result describes a site.
type Result struct {
	Index    string `json:"index"`    // the path of index.html
	Registry string `json:"registry"` // the URL in install commands
	Packages int    `json:"packages"`
	Releases int    `json:"releases"`
	Changes
	Notices []schema.Notice `json:"-"`
}

// Build writes or updates the site in directory. No file changes until every page
// is staged. If the build fails after that, the next one completes it.
func Build(ctx context.Context, client *source.Client, directory string, opts Options) (*Result, error) {
	if opts.URL != "" {
		if err := registry.CheckURL(opts.URL); err != nil {
			return nil, err
		}
	}
	output, err := openOutputDirectory(directory)
	if err != nil {
		return nil, err
	}
	defer output.releaseResources()
	formatPublicURL := func(url string) string { return registry.StripCredentials(cmp.Or(opts.URL, client.ResolveURL(url))) }
	b := &builder{output: output, hasPage: map[schema.Name]bool{}}
	url, notices, err := catalog.WalkListings(ctx, client, opts.From, func(l *catalog.Listing) error { return b.addPackage(l, formatPublicURL(l.Registry)) })
	if err == nil {
		err = b.finishSite(formatPublicURL(url))
	}
	if err != nil {
		return nil, err
	}
	if opts.URL == "" && registry.IsLocal(url) {
		notices = append(notices, schema.Notice{Message: "install commands use the local registry path " + formatPublicURL(url), Code: schema.CodeLocalSiteURL})
	}
	return &Result{filepath.Join(directory, indexFile), formatPublicURL(url), len(b.index.Packages), b.releaseCount, output.Changes, append(notices, output.notices...)}, nil
}

// A builder stages each package's pages immediately, and retains only its index entry.
type builder struct {
	output           *outputDirectory
	index            indexPage
	releaseCount     int
	hasPage          map[schema.Name]bool
	pendingOverviews []*overviewPage // deferred until it is known which dependencies have a page
}

func (b *builder) addPackage(l *catalog.Listing, registry string) error {
	b.index.addPackage(l)
	b.hasPage[l.Name] = true
	b.releaseCount += len(l.Releases)
	if err := stagePage(b.output, packageDirectory+"/"+formatVersionsFileName(l.Name), "versions.html", newVersionsPage(l, registry)); err != nil {
		return err
	}
	overview := newOverviewPage(l, registry)
	if overview.linkDependencies(b.hasPage) {
		return b.stageOverview(overview)
	}
	b.pendingOverviews = append(b.pendingOverviews, overview)
	return nil
}

func (b *builder) stageOverview(overview *overviewPage) error {
	return stagePage(b.output, packageDirectory+"/"+formatOverviewFileName(overview.Name), "overview.html", overview)
}

func (b *builder) finishSite(registry string) error {
	for _, overview := range b.pendingOverviews {
		overview.linkDependencies(b.hasPage)
		if err := b.stageOverview(overview); err != nil {
			return err
		}
	}
	assets, _ := fs.Glob(embeddedFiles, assetDirectory+"/*") // the pattern is valid
	for _, name := range assets {
		data, err := embeddedFiles.ReadFile(name)
		if err == nil {
			err = b.output.stageFile(name, data)
		}
		if err != nil {
			return err
		}
	}
	b.index.pageLayout = pageLayout{Title: "Prompt packages", Registry: registry}
	if err := stagePage(b.output, indexFile, "index.html", b.index); err != nil {
		return err
	}
	return b.output.commitFiles()
}

func stagePage[T indexPage | *overviewPage | versionsPage](output *outputDirectory, name, templateName string, page T) error {
	var html bytes.Buffer
	if err := loadTemplates().ExecuteTemplate(&html, templateName, page); err != nil {
		return err
	}
	return output.stageFile(name, html.Bytes())
}
