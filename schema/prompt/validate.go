package prompt

import (
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// Validate returns all errors that can be found without rendering, sorted: p.Diagnostics,
// and the errors in p's templates and the partials that they include.
func (p *Package) Validate() []*Diagnostic {
	w := newIncludeWalker(p)
	for _, prompt := range slices.Concat(p.Prompts, p.Partials) {
		w.visitPrompt(prompt)
	}
	diagnostics := slices.Concat(p.Diagnostics, w.diagnostics)
	sortDiagnostics(diagnostics)
	// A translation inherits result_description, which duplicates its diagnostics.
	return slices.CompactFunc(diagnostics, func(a, b *Diagnostic) bool { return *a == *b })
}

// An includeWalker traverses the include graph depth-first, and compiles each prompt.
type includeWalker struct {
	root        *Package
	visited     []*Prompt
	diagnostics []*Diagnostic
	stack       []*Prompt
	depths      map[*Prompt]int // the maximum include depth below each prompt
}

// depthInProgress is the depth of a prompt that is on the stack.
const depthInProgress = -1

func newIncludeWalker(root *Package) *includeWalker {
	return &includeWalker{root: root, depths: map[*Prompt]int{}}
}

func (w *includeWalker) visitPrompt(p *Prompt) (depth int) {
	if depth, ok := w.depths[p]; ok {
		return depth
	}
	w.depths[p], w.visited, w.stack = depthInProgress, append(w.visited, p), append(w.stack, p)
	for _, variant := range p.variants {
		diagnostics := slices.Clip(variant.getProgram().diagnostics)
		for _, site := range variant.getProgram().includes {
			partialDepth := w.visitPrompt(site.partial)
			switch {
			case len(diagnostics) >= maxDiagnostics:
			case partialDepth == depthInProgress:
				diagnostics = append(diagnostics, site.newDiagnostic("the includes form a cycle: %s", w.formatCycle(site.partial)))
			case partialDepth == schema.MaxIncludeDepth:
				diagnostics = append(diagnostics, site.newDepthDiagnostic())
			}
			depth = max(depth, partialDepth+1)
		}
		for _, diagnostic := range diagnostics {
			w.diagnostics = append(w.diagnostics, w.root.qualifyDiagnostic(p.pkg, diagnostic))
		}
	}
	w.depths[p], w.stack = depth, w.stack[:len(w.stack)-1]
	return depth
}

// formatCycle returns the include chain from start back to start.
func (w *includeWalker) formatCycle(start *Prompt) string {
	var names []string
	for _, p := range w.stack[slices.Index(w.stack, start):] {
		if len(names) == schema.MaxIncludeDepth {
			names = append(names, "…")
			break
		}
		names = append(names, w.root.qualifyPath(p.pkg, p.Name))
	}
	return strings.Join(append(names, names[0]), " → ")
}

// qualifyPath prefixes name with the name of owner, unless owner is p.
func (p *Package) qualifyPath(owner *Package, name string) string {
	if owner == p {
		return name
	}
	return path.Join(string(owner.Name), name)
}

// qualifyDiagnostic returns a copy of diagnostic with its file qualified by [Package.qualifyPath].
func (p *Package) qualifyDiagnostic(owner *Package, diagnostic *Diagnostic) *Diagnostic {
	return &Diagnostic{p.qualifyPath(owner, diagnostic.File), diagnostic.Line, diagnostic.Column, diagnostic.Message}
}
