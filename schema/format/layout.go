package format

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const parseBatchSize = 256

// A Layout configures the discovery of prompts in a file tree. The zero Layout
// is that of a package with a manifest.
type Layout struct {
	Format     schema.Format // for files whose path does not identify a format
	Root       string        // the repository directory that paths are relative to
	NoManifest bool          // no file is native unless Format is native

	// Only and Except filter prompts with patterns that match a name, file or directory.
	Only, Except []string

	omitsHiddenFiles bool // a skill's supporting files are those of selection version 1
}

// An entry is a prompt file, classified by its path.
type entry struct {
	file, name     string
	format         schema.Format // "" if the file is not a prompt
	isFallback     bool          // selected only if all entries are fallbacks
	isGeneric      bool          // a command whose host neither its path nor Layout.Format identifies
	companionFiles []string      // a skill's supporting files, or a Fabric pattern's user.md
}

// PromptFiles are the files of one prompt.
type PromptFiles struct {
	File           string
	Name           string // from the path, before collisions are resolved
	Format         schema.Format
	CompanionFiles []string // sorted
}

// FindPrompts returns the prompts that [Layout.LoadPackage] reads, including those of unsupported
// formats, sorted by file. A lock's digest depends on the result, so it must not change between releases.
func (l Layout) FindPrompts(paths []string) (prompts []PromptFiles) {
	for _, candidate := range l.scanTree(paths) {
		slices.Sort(candidate.companionFiles)
		prompts = append(prompts, PromptFiles{candidate.file, candidate.name, candidate.format, candidate.companionFiles})
	}
	slices.SortFunc(prompts, func(a, b PromptFiles) int { return strings.Compare(a.File, b.File) })
	return prompts
}

// SelectPaths returns the sorted paths of [Layout.FindPrompts], without the hidden files
// of skills. It defines selection version 1, so it must not change between releases.
func (l Layout) SelectPaths(paths []string) []string {
	l.omitsHiddenFiles = true
	var selected []string
	for _, candidate := range l.scanTree(paths) {
		selected = append(append(selected, candidate.file), candidate.companionFiles...)
	}
	slices.Sort(selected)
	return selected
}

// LoadPackage loads the prompts in files. An invalid file is skipped and reported in Diagnostics.
func (l Layout) LoadPackage(files schema.Files) *prompt.Package {
	var (
		entries     []*entry
		nativeFiles []prompt.NativeFile
		documents   []*document
		imports     []*prompt.Import
		diagnostics []*prompt.Diagnostic
	)
	for _, candidate := range l.scanTree(slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(file string) bool { return file == schema.ExecutablesFile })) {
		if _, err := schema.ParseFormat(string(candidate.format)); err != nil {
			diagnostics = append(diagnostics, &prompt.Diagnostic{File: candidate.file, Message: err.Error()})
			continue
		}
		if entries = append(entries, candidate); candidate.format == schema.FormatNative {
			nativeFiles = append(nativeFiles, prompt.NativeFile{Name: candidate.name, Path: candidate.file})
		} else {
			documents = append(documents, &document{File: candidate.file, entry: candidate, importer: findImporter(candidate.format)})
		}
	}

	var wg sync.WaitGroup
	for batch := range slices.Chunk(documents, parseBatchSize) {
		wg.Go(func() {
			for _, doc := range batch {
				doc.parseFiles(files)
			}
		})
	}
	wg.Wait()

	resolveNameCollisions(entries) // after parsing, because a header can supply the name
	for _, doc := range documents {
		if diagnostics = append(diagnostics, doc.Diagnostics...); doc.result != nil {
			doc.result.Name = doc.entry.name
			imports = append(imports, doc.result)
		}
	}
	return prompt.NewPackage(files, nativeFiles, imports, diagnostics)
}

// scanTree returns the prompt files, unordered. The result depends only on the paths
// that it contains, so scanning a selection gives the same entries as the whole tree.
func (l Layout) scanTree(paths []string) []*entry {
	l.Root = strings.Trim(path.Clean("/"+l.Root), "/")
	skills := l.findSkills(paths)
	entries := slices.Collect(maps.Values(skills))
	for _, file := range paths {
		if l.attachToSkill(file, skills) {
			continue
		}
		if candidate := l.classifyPath(file); candidate.format != "" {
			entries = append(entries, candidate)
		}
	}
	excludesFallbacks := slices.ContainsFunc(entries, func(candidate *entry) bool { return !candidate.isFallback })
	return slices.DeleteFunc(attachFabricUserFiles(entries, paths), func(candidate *entry) bool {
		return candidate.isFallback && excludesFallbacks || len(l.Only) > 0 && !l.matchEntry(l.Only, candidate) || l.matchEntry(l.Except, candidate)
	})
}

func (l Layout) matchEntry(patterns []string, candidate *entry) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc([]string{candidate.name, candidate.file, path.Join(l.Root, candidate.file)}, func(name string) bool {
			return doublestar.MatchUnvalidated(strings.ToLower(pattern)+"/**", strings.ToLower(name))
		})
	})
}
