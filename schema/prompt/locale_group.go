package prompt

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/promptspm/prompts/schema"
)

// A localeGroup is a native prompt's original and translations, and the result of loading them.
type localeGroup struct {
	name        string
	files       map[string]string // by locale; "" is the original
	prompt      *Prompt
	diagnostics []*Diagnostic
}

// groupByLocale sorts files, and returns their groups in order of name.
func groupByLocale(files []NativeFile) (groups []*localeGroup) {
	// This order puts an original before its translations, and .md before .MD.
	slices.SortFunc(files, func(a, b NativeFile) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(b.Path, a.Path))
	})

	byName := make(map[string]*localeGroup, len(files))
	for _, file := range files {
		name, locale := cutLocale(file.Name)
		if byName[name] == nil {
			name, locale = file.Name, ""
		}
		if byName[name] == nil {
			byName[name] = &localeGroup{name: name, files: map[string]string{}}
			groups = append(groups, byName[name])
		}
		byName[name].addFile(locale, file.Path)
	}
	return groups
}

func (g *localeGroup) addFile(locale, file string) {
	if other, ok := g.files[locale]; ok {
		g.diagnostics = append(g.diagnostics, &Diagnostic{File: file, Message: "the same prompt as " + other + "; remove one of them"})
		return
	}
	g.files[locale] = file
}

// loadPrompt returns nil if the original is invalid.
func (g *localeGroup) loadPrompt(pkg *Package) *Prompt {
	original := g.parseDocument(pkg, "", nil)
	if original == nil {
		return nil
	}
	p := &Prompt{
		Name: g.name, File: original.file, Format: schema.FormatNative,
		Title: original.title, Description: original.description, Arguments: original.arguments,
		argumentPositions: original.argumentPositions, pkg: pkg,
	}
	for _, locale := range slices.Sorted(maps.Keys(g.files)) {
		doc := original
		if locale != "" {
			doc = g.parseDocument(pkg, locale, original)
		}
		if doc != nil {
			getProgram := sync.OnceValue(func() *program { return compileProgram(p, doc) })
			p.variants = append(p.variants, &variant{doc.file, doc.text, locale, getProgram})
		}
	}
	g.diagnostics = append(g.diagnostics, p.addLocaleArgument()...)
	return p
}

// parseDocument returns nil if the file for locale is invalid. original is nil
// unless that file is a translation.
func (g *localeGroup) parseDocument(pkg *Package, locale string, original *document) *document {
	report := &Report{File: g.files[locale]}
	doc := &document{file: report.File, text: report.DecodeFile(pkg.files[report.File])}
	if len(report.Diagnostics) == 0 {
		doc.parseFrontMatter(original, report)
	}
	if g.diagnostics = append(g.diagnostics, report.Diagnostics...); len(report.Diagnostics) > 0 {
		return nil
	}
	return doc
}
