package source

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

var (
	causeIgnoredTarget = omissionCause{reason: "symlink to a path that git ignores"}
	causeDotfile       = omissionCause{reason: "dotfile outside a skill or plugin; to include it, add its path to files"}
)

// ResolvePackagePath returns file without symlinks, relative to directory. It returns file itself
// if the target is missing or outside directory.
func ResolvePackagePath(directory, file string) string {
	root, rootErr := filepath.EvalSymlinks(directory)
	target, err := filepath.EvalSymlinks(filepath.Join(directory, file))
	if relative, isInside := fsutil.MakeRelative(root, target); rootErr == nil && err == nil && isInside {
		return filepath.ToSlash(relative)
	}
	return file
}

// IsCredentialPath reports whether file in directory is a credential file, or resolves to one.
func IsCredentialPath(directory, file string) bool {
	return schema.IsCredentialFile(file) || schema.IsCredentialFile(ResolvePackagePath(directory, file))
}

// isCredentialEntry checks the name, the path on disk and, if fileType is a symlink, the target. It disregards
// a credential directory above entry, which the walk enters only if a pattern names it literally.
func (w *walker) isCredentialEntry(entry diskEntry, fileType fs.FileMode) bool {
	isCredentialRoot := func(file string) bool {
		return schema.IsCredentialFile(file) && (schema.IsCredentialFile(path.Base(file)) || !schema.IsCredentialFile(path.Dir(file)))
	}
	relativePath := w.getRelativePath(entry.diskPath)
	if isCredentialRoot(entry.name) || relativePath != entry.name && isCredentialRoot(relativePath) {
		return true
	}
	return fileType&fs.ModeSymlink != 0 && schema.IsCredentialFile(ResolvePackagePath(w.root, relativePath))
}

func (w *walker) addLiteralPath(entry diskEntry) {
	w.literalPaths[entry.name] = ResolvePackagePath(w.root, w.getRelativePath(entry.diskPath))
}

// removeIgnoredTargets removes the files that a symlink takes from a path that git
// ignores, unless a pattern names that symlink literally.
func (r *localReader) removeIgnoredTargets() {
	targets := map[string]string{}
	for name, file := range r.diskFiles {
		if file.relativePath != name {
			targets[name] = file.relativePath
		}
	}
	if len(targets) == 0 {
		return
	}
	ignored, err := FindIgnoredPaths(r.root, slices.Collect(maps.Values(targets)))
	if err != nil {
		r.addError(err)
	}
	isRequested := registry.IgnoredPaths{}
	for name, target := range r.literalPaths {
		isRequested[name] = ignored.ContainsPath(target)
	}
	for name, target := range targets {
		if ignored.ContainsPath(target) && !isRequested.ContainsPath(name) {
			delete(r.diskFiles, name)
			r.omitted.addPaths(causeIgnoredTarget, name)
		}
	}
}

// reportTrackedDotfiles records the files that git tracks at or below r.hiddenEntries.
func (r *localReader) reportTrackedDotfiles() {
	nameByPath := map[string]string{}
	for _, entry := range r.hiddenEntries {
		if base := path.Base(entry.name); !strings.HasPrefix(entry.name, "prompts/") && base != ".gitkeep" && !getEditorFilePattern().MatchString(base) {
			nameByPath[r.getRelativePath(entry.diskPath)] = entry.name
		}
	}
	index, err := registry.ReadIndex(context.Background(), r.root, slices.Collect(maps.Keys(nameByPath)))
	if err != nil {
		r.warnings = append(r.warnings, err)
	}
	for file := range index {
		entryPath := file
		for entryPath != "." && nameByPath[entryPath] == "" {
			entryPath = path.Dir(entryPath)
		}
		if entryPath == "." {
			continue
		}
		switch name := nameByPath[entryPath] + file[len(entryPath):]; {
		case r.seen[name], schema.IsMetadataFile(name):
		case IsCredentialPath(r.root, file):
			r.omitted.addPaths(causeCredentials, name)
		default:
			r.omitted.addPaths(causeDotfile, name)
		}
	}
}
