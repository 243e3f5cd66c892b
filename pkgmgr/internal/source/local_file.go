package source

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// A localFile is a file as it is on disk.
type localFile struct {
	data         []byte
	relativePath string // to the package's directory, without symlinks
	isExecutable bool
	isOptional   bool // no pattern names it
}

// A localReader converts the files on disk to those of a package, which are the same in every checkout.
type localReader struct {
	*walker
	diskFiles map[string]localFile
	layout    format.Layout
}

// convertFiles returns the package's files and the executable ones. Unless alwaysReadsIndex
// is set, it runs git only if the files show a sign of a difference from git's index.
func (r *localReader) convertFiles(alwaysReadsIndex bool) (files schema.Files, executables map[string]bool) {
	r.removeInvalidFiles()
	isPromptText, hasModes := r.findPromptText(), registry.HasFileModes(r.root)
	needsIndex, paths := alwaysReadsIndex || !hasModes || len(r.emptyDirectories) > 0, slices.Collect(maps.Values(r.emptyDirectories))
	for name, file := range r.diskFiles {
		paths = append(paths, file.relativePath)
		needsIndex = needsIndex || !isPromptText[name] && bytes.Contains(file.data, []byte("\r\n")) && bytes.IndexByte(file.data, 0) < 0
	}
	var index map[string]registry.IndexEntry
	if needsIndex {
		var err error
		if index, err = registry.ReadIndex(context.Background(), r.root, paths); err != nil {
			r.warnings = append(r.warnings, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.emptyDirectories)) {
		if index[r.emptyDirectories[name]].IsSubmodule() {
			r.addError(schema.Errorf("%s is a submodule that is not initialized", name).WithHint("run `git submodule update --init --recursive`"))
		}
	}

	files, executables = schema.Files{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(r.diskFiles)) {
		file := r.diskFiles[name]
		entry, isTracked := index[file.relativePath]
		if entry.IsSymlink() && !strings.Contains(string(file.data), "\n") {
			r.addError(schema.Errorf("%s is a symlink that git checked out as a text file", name).WithHint("enable git's core.symlinks, and check it out again"))
			continue
		}
		files[name] = entry.RestoreLineEndings(file.data)
		if isPromptText[name] {
			if text, err := schema.DecodeText(file.data); err == nil {
				files[name] = text
			}
		}
		switch {
		case hasModes:
			executables[name] = file.isExecutable
		case isTracked:
			executables[name] = entry.IsExecutable()
		default:
			executables[name] = bytes.HasPrefix(files[name], []byte("#!"))
		}
	}
	return files, executables
}

// removeInvalidFiles removes and reports the files that would misrepresent the package.
func (r *localReader) removeInvalidFiles() {
	var expectedPaths []string
	paths := slices.Sorted(maps.Keys(r.diskFiles))
	for _, name := range paths {
		file := r.diskFiles[name]
		topLevel, _, _ := strings.Cut(name, "/")
		if !file.isOptional || slices.Contains(promptComponents, topLevel) {
			expectedPaths = append(expectedPaths, name)
		}
		if isReservedName(name) {
			delete(r.diskFiles, name)
			r.omitted.addPaths(causeReservedName, name)
		} else if schema.IsLFSPointer(file.data) {
			delete(r.diskFiles, name)
			r.addError(schema.Errorf("%s is a Git LFS pointer instead of the content", name).WithHint("run `git lfs pull`"))
		}
	}
	for _, name := range listExtraPrompts(r.layout, expectedPaths, paths) {
		delete(r.diskFiles, name)
		r.omitted.addPaths(causeExtraPrompt, name)
	}
}

// findPromptText returns the files that are stored as UTF-8 with LF line endings. All others keep their bytes.
func (r *localReader) findPromptText() map[string]bool {
	isPromptText := map[string]bool{}
	for name := range r.diskFiles {
		if !strings.Contains(name, "/") && (name == schema.ManifestFile || graph.IsReadmeOrLicense(name)) {
			isPromptText[name] = true
		}
	}
	for _, p := range r.layout.FindPrompts(slices.Collect(maps.Keys(r.diskFiles))) {
		if isPromptText[p.File] = true; p.Format != schema.FormatSkill {
			for _, file := range p.CompanionFiles {
				isPromptText[file] = true
			}
		}
	}
	return isPromptText
}
