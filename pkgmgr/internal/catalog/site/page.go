package site

import (
	"html/template"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/shellquote"
	"github.com/promptspm/prompts/pkgmgr/internal/catalog"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// A pageLayout is the template data common to all pages.
type pageLayout struct {
	Title    string
	Root     string // the relative URL of the site root
	Registry string
}

// An indexPage is the template data for index.html. site.js searches the entries
// in the DOM, so there is no separate search index.
type indexPage struct {
	pageLayout
	Packages    []indexEntry
	PromptCount int
}

type indexEntry struct {
	Name                 schema.Name
	Version, Description string
	Keywords             []string
	IsYanked             bool
	PromptCount          int
	Prompts              string // one "name\tdescription" line per prompt
}

func (page *indexPage) addPackage(l *catalog.Listing) {
	lines := make([]string, len(l.Prompts))
	for i, p := range l.Prompts {
		lines[i] = p.Name + "\t" + schema.CollapseWhitespace(p.Description)
	}
	page.Packages = append(page.Packages, indexEntry{l.Name, l.Version, l.Description, l.Keywords, l.Yanked != "", len(lines), strings.Join(lines, "\n")})
	page.PromptCount += len(lines)
}

// A packageHeader is the template data common to a package's two pages.
type packageHeader struct {
	pageLayout
	Name                         schema.Name
	Version, Description, Yanked string
	Keywords                     []string
	ReleaseCount                 int
	IsVersionsPage               bool
}

func newPackageHeader(l *catalog.Listing, registry string) packageHeader {
	return packageHeader{pageLayout{string(l.Name), "../", registry}, l.Name, l.Version, l.Description, l.Yanked, l.Keywords, len(l.Releases), false}
}

// An overviewPage is the template data for a package's latest version.
type overviewPage struct {
	packageHeader
	InstallCommand     []string // the command, split at the allowed line breaks
	License            string
	Signer, RootSigner schema.Signer
	Digest             schema.Digest
	Dependencies       []dependencyView
	RecentVersions     []source.VersionInfo
	Readme             template.HTML
	Prompts            []promptView
	Files              []sourceView // excluding prompts and the README
}

type dependencyView struct {
	graph.Requirement
	IsExternal, IsLinked bool
}

type promptView struct {
	catalog.PromptInfo
	Source     sourceView
	IsExpanded bool
}

const (
	recentVersionCount = 6
	maxExpandedPrompts = 8 // with more prompts, all are initially collapsed
)

func newOverviewPage(l *catalog.Listing, registry string) *overviewPage {
	page := &overviewPage{packageHeader: newPackageHeader(l, registry), License: l.License, Signer: l.Signer, RootSigner: l.RootSigner, Digest: l.Digest}
	page.InstallCommand = formatInstallCommand(l, registry)
	for _, d := range l.Dependencies {
		page.Dependencies = append(page.Dependencies, dependencyView{Requirement: d, IsExternal: slices.Contains(l.ExternalDependencies, d.Name)})
	}
	for _, r := range l.Releases[:min(len(l.Releases), recentVersionCount)] {
		page.RecentVersions = append(page.RecentVersions, r.VersionInfo)
	}
	isRendered := map[string]bool{}
	if html, ok := renderReadme(l); ok {
		page.Readme, isRendered[l.Readme] = html, true
	}
	for _, p := range l.Prompts {
		page.Prompts = append(page.Prompts, promptView{p, newSourceView(p.File, l.Files[p.File]), len(l.Prompts) <= maxExpandedPrompts})
		isRendered[p.File] = true
	}
	for _, file := range l.Files.ListPaths() {
		if !isRendered[file] {
			page.Files = append(page.Files, newSourceView(file, l.Files[file]))
		}
	}
	return page
}

// linkDependencies links the dependencies that have a page, and reports whether all non-external ones do.
func (page *overviewPage) linkDependencies(hasPage map[schema.Name]bool) bool {
	for i, d := range page.Dependencies {
		page.Dependencies[i].IsLinked = !d.IsExternal && hasPage[d.Name]
	}
	return !slices.ContainsFunc(page.Dependencies, func(d dependencyView) bool { return !d.IsExternal && !d.IsLinked })
}

func formatInstallCommand(l *catalog.Listing, registry string) []string {
	packageRef := string(l.Name)
	if strings.Contains(l.Version, "-") { // a prerelease requires an explicit version
		packageRef += "@" + l.Version
	}
	return []string{"prompts install " + packageRef, "--from " + shellquote.Quote(registry), "--signer " + shellquote.Quote(string(l.RootSigner))}
}
