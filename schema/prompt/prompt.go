package prompt

import (
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// A Summary is the metadata that a list shows for a prompt.
type Summary struct {
	Name        string // the path below its format's directory, without extension: "ops/handover"
	File        string // "prompts/ops/handover.md"
	Format      schema.Format
	Title       string
	Description string
	Arguments   []Argument // in source order, then an implicit "locale" or "input"
	Attachments []string   // a skill's supporting files, sorted
}

// A Prompt is one prompt or partial, with its translations.
type Prompt struct {
	Summary

	imported          *Import // nil if the format is native
	argumentPositions map[string]Position
	pkg               *Package
	variants          []*variant // the original, then the translations
}

// A variant is a prompt in one language.
type variant struct {
	file, text string
	locale     string          // "" for the original
	getProgram func() *program // compiles on first use
}

// A program is a compiled prompt of any format.
type program struct {
	writeBody, writeDescription step
	includes                    []includeSite
	embeddedFiles               []string
	usedArguments               []int         // the indexes of the arguments that it reads
	diagnostics                 []*Diagnostic // the program must not run if there are any
}

// GetPackage returns the package that contains p.
func (p *Prompt) GetPackage() *Package { return p.pkg }

// ListSourceFiles returns p's own file, its translations and attachments, and the
// files of its package that they embed, sorted.
func (p *Prompt) ListSourceFiles() []string {
	var sources []string
	for _, variant := range p.variants {
		sources = append(sources, variant.file)
		sources = append(sources, variant.getProgram().embeddedFiles...)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// ListIncludes returns the partials that p and its translations include transitively, from
// any package, in depth-first order.
func (p *Prompt) ListIncludes() []*Prompt {
	w := newIncludeWalker(p.pkg)
	w.visitPrompt(p)
	return w.visited[1:]
}

// ListTemplates returns the text of p's files and of the partials that they include transitively.
func (p *Prompt) ListTemplates() (texts []string) {
	appendTexts := func(p *Prompt) {
		for _, variant := range p.variants {
			texts = append(texts, variant.text)
		}
	}
	// Skip compilation if no file can contain an include.
	if appendTexts(p); slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "include") }) {
		for _, partial := range p.ListIncludes() {
			appendTexts(partial)
		}
	}
	return texts
}

// ListLocales returns the languages that p is translated into.
func (p *Prompt) ListLocales() (locales []string) {
	for _, variant := range p.variants[1:] {
		locales = append(locales, variant.locale)
	}
	return locales
}

func (p *Prompt) isPartial() bool {
	return p.imported == nil && strings.HasPrefix(path.Base(p.Name), "_")
}
