package prompt

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/promptspm/prompts/schema"
)

const loadBatchSize = 256

// A Package is the prompts in one package's files. Set Name and Dependencies
// before anything is checked or rendered; after that it is safe for concurrent use.
type Package struct {
	Prompts     []*Prompt // sorted by name; no partials and no translations
	Partials    []*Prompt // sorted by name
	Diagnostics []*Diagnostic

	Name         schema.Name              // "" for an unnamed project
	Dependencies map[schema.Name]*Package // direct dependencies; may be cyclic

	files  schema.Files
	byName map[string]*Prompt
}

// A NativeFile is a prompt, partial or translation in the native format.
type NativeFile struct{ Name, Path string }

// GetNativeName returns the name of a Markdown file below prompts/. ok is false for
// any other path, for a README, and for hidden files, which editors and archivers create.
func GetNativeName(file string) (name string, ok bool) {
	name, ok = strings.CutPrefix(file, "prompts/")
	extension := path.Ext(name)
	name = strings.TrimSuffix(name, extension)
	return name, ok && strings.EqualFold(extension, ".md") && !strings.Contains(file, "/.") && path.Base(name) != "README"
}

// Load loads the Markdown files below prompts/ as native prompts. To load a
// package that may contain other formats, use schema/format.
func Load(files schema.Files) *Package {
	var nativeFiles []NativeFile
	for file := range files {
		if name, ok := GetNativeName(file); ok {
			nativeFiles = append(nativeFiles, NativeFile{name, file})
		}
	}
	return NewPackage(files, nativeFiles, nil, nil)
}

// NewPackage parses nativeFiles and indexes them together with imports. A native body is
// compiled on first use. An invalid file is skipped, and reported in addition to diagnostics.
func NewPackage(files schema.Files, nativeFiles []NativeFile, imports []*Import, diagnostics []*Diagnostic) *Package {
	p := &Package{Diagnostics: diagnostics, files: files, byName: make(map[string]*Prompt, len(nativeFiles)+len(imports))}
	groups := groupByLocale(nativeFiles)

	// Parsing YAML dominates the load time, so batches run in parallel.
	var wg sync.WaitGroup
	for batch := range slices.Chunk(groups, loadBatchSize) {
		wg.Go(func() {
			for _, group := range batch {
				group.prompt = group.loadPrompt(p)
			}
		})
	}
	wg.Wait()

	for _, group := range groups {
		p.Diagnostics = append(p.Diagnostics, group.diagnostics...)
		if group.prompt != nil {
			p.addPrompt(group.prompt)
		}
	}
	for _, imported := range imports {
		p.addPrompt(newImportedPrompt(p, imported))
	}
	slices.SortFunc(p.Prompts, func(a, b *Prompt) int { return strings.Compare(a.Name, b.Name) })
	sortDiagnostics(p.Diagnostics)
	return p
}

func (p *Package) addPrompt(prompt *Prompt) {
	if p.byName[prompt.Name] = prompt; prompt.isPartial() {
		p.Partials = append(p.Partials, prompt)
	} else {
		p.Prompts = append(p.Prompts, prompt)
	}
}

// GetFile returns the content of one of the package's files, or nil.
func (p *Package) GetFile(file string) []byte { return p.files[file] }
