package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// PackageFiles are the files of a local package, and what was excluded from them.
type PackageFiles struct {
	Files    schema.Files
	Skipped  []error  // files that a release may not contain
	Warnings []error  // optional files that were excluded
	Ignored  []string // optional files and directories that git ignores
}

// ReadPackageFiles reads the files of the package in directory. Prompts, the manifest, README and
// license become UTF-8 with LF line endings; other files keep their bytes. If isRelease is
// set, it always consults git's index, so that every checkout of a commit has the same digest.
func ReadPackageFiles(directory string, manifest *schema.Manifest, isRelease bool) PackageFiles {
	r := &localReader{walker: &walker{usesGit: true}, diskFiles: map[string]localFile{}, layout: format.Layout{Format: manifest.Format}}
	r.walkPackage(directory, manifest, func(name, diskPath string, info fs.FileInfo) error {
		data, err := os.ReadFile(diskPath)
		if err == nil {
			r.diskFiles[name] = localFile{data, r.getRelativePath(diskPath), info.Mode()&0o100 != 0, r.isOptional}
		}
		return err
	})
	// An exported file is recognized by its bytes on disk.
	ownFiles := schema.Files{}
	for name, file := range r.diskFiles {
		ownFiles[name] = file.data
	}
	exportstate.DeleteExportedFiles(directory, ownFiles)
	maps.DeleteFunc(r.diskFiles, func(name string, _ localFile) bool { _, isOwn := ownFiles[name]; return !isOwn })
	r.removeIgnoredTargets()
	r.reportTrackedDotfiles()
	files, executables := r.convertFiles(isRelease)
	files.SetExecutables(func(file string) bool { return executables[file] })
	ignored := r.omitted.removePaths(causeIgnored)
	return PackageFiles{files, r.errs, append(r.warnings, r.omitted.listErrors()...), ignored}
}

// A visitFunc receives a file's path in the package, and its path on disk without symlinks.
type visitFunc func(name, diskPath string, info fs.FileInfo) error

// walkPackage visits the manifest, README and license, and the prompts directory
// or the files that match manifest.Files. A credential file matches only a pattern that names it literally,
// and so does a dotfile, unless it belongs to a skill or a plugin.
func (w *walker) walkPackage(directory string, manifest *schema.Manifest, visit visitFunc) {
	root, err := fsutil.ResolvePath(directory)
	if err != nil {
		w.addError(err)
		return
	}
	w.root, w.visit, w.seen, w.emptyDirectories, w.omitted = root, visit, map[string]bool{}, map[string]string{}, omissions{}
	w.literalPaths = map[string]string{}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		switch diskPath := filepath.Join(root, entry.Name()); {
		case graph.IsReadmeOrLicense(entry.Name()) && !entry.IsDir() || entry.Name() == schema.ManifestFile:
			if w.isCredentialEntry(diskEntry{entry.Name(), diskPath}, entry.Type()) {
				w.omitted.addPaths(causeCredentials, entry.Name())
			} else {
				w.addError(w.walkPath(entry.Name(), diskPath, "**", nil))
			}
		case len(manifest.Files) == 0 && strings.EqualFold(entry.Name(), "prompts") && !entry.Type().IsRegular():
			w.addLiteralPath(diskEntry{"prompts", diskPath})
			w.addError(w.walkPath("prompts", diskPath, "**", nil))
		}
	}
	for _, pattern := range manifest.Files {
		base := pattern
		if strings.ContainsAny(pattern, "*?[{") {
			base, _ = doublestar.SplitPattern(pattern)
		}
		if pattern == "." {
			pattern = "**"
		}
		w.hasMatch = false
		diskPath, err := w.resolveSymlinks(base, filepath.Join(root, base))
		if err == nil {
			w.addLiteralPath(diskEntry{path.Clean(base), diskPath})
			w.addError(w.walkPath(base, diskPath, pattern, nil))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			w.addError(err)
		} else if !w.hasMatch && !w.isOverLimit {
			w.addError(fmt.Errorf("%s: files: %q matches no file", schema.ManifestFile, pattern))
		}
	}
	optionalEntries := w.listOptionalEntries()
	if w.usesGit && len(optionalEntries) > 0 {
		var paths []string
		for _, entry := range optionalEntries {
			paths = append(paths, w.getRelativePath(entry.diskPath))
		}
		if w.ignored, err = FindIgnoredPaths(root, paths); err != nil {
			w.warnings = append(w.warnings, err)
		}
	}
	w.walkOptionalEntries(optionalEntries)
	// One pattern may name literally what another has omitted.
	maps.DeleteFunc(w.omitted, func(name string, _ omissionCause) bool { _, isLiteral := w.literalPaths[name]; return isLiteral })
}

// FindIgnoredPaths returns what git ignores at or below paths. If it ignores the
// manifest, directory is not part of the repository, and the result is empty.
func FindIgnoredPaths(directory string, paths []string) (registry.IgnoredPaths, error) {
	ignored, err := registry.FindIgnoredPaths(context.Background(), directory, append(paths, schema.ManifestFile))
	if ignored.ContainsPath(schema.ManifestFile) {
		return nil, err
	}
	return ignored, err
}

type walker struct {
	root                  string
	visit                 visitFunc
	seen                  map[string]bool
	hasMatch, isOverLimit bool
	sizeBudget            schema.SizeBudget
	errs, warnings        []error

	usesGit          bool // to exclude the optional entries that git ignores
	isOptional       bool // the walk has reached the optional entries
	ignored          registry.IgnoredPaths
	omitted          omissions
	hiddenEntries    []diskEntry       // that a pattern matches only through a wildcard or a parent directory
	literalPaths     map[string]string // that a pattern names literally; from the name to the path without symlinks
	emptyDirectories map[string]string // from the name to the path without symlinks
}

func (w *walker) getRelativePath(diskPath string) string {
	return filepath.ToSlash(strings.TrimPrefix(diskPath[min(len(w.root), len(diskPath)):], string(filepath.Separator)))
}

func (w *walker) addError(err error) {
	if err != nil {
		w.errs = append(w.errs, err)
	}
}

// walkPath calls w.visit for each regular file at or below name that matches pattern.
func (w *walker) walkPath(name, diskPath, pattern string, ancestors []string) error {
	isMatch := doublestar.MatchUnvalidated(pattern, name)
	info, err := os.Lstat(diskPath)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		linkPath := diskPath
		if diskPath, err = w.resolveSymlinks(name, linkPath); err == nil {
			info, err = os.Stat(diskPath)
		} else if !isMatch {
			if target, statErr := os.Stat(linkPath); statErr == nil && target.IsDir() && mayMatchBelow(pattern, name) {
				w.warnings = append(w.warnings, err)
			}
			return nil
		}
	}
	switch {
	case err != nil:
		return err
	case info.IsDir():
		if isMatch {
			pattern = "**"
		}
		return w.walkDirectory(name, diskPath, pattern, ancestors)
	case !isMatch:
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", name)
	}
	if w.hasMatch = true; w.seen[name] {
		return nil
	}
	w.seen[name] = true
	if err := schema.CheckPath(name); err != nil {
		return err
	}
	if err := w.sizeBudget.AddFile(info.Size()); err != nil {
		w.isOverLimit = true
		return err
	}
	return w.visit(name, diskPath, info)
}

func (w *walker) walkDirectory(name, diskPath, pattern string, ancestors []string) error {
	if slices.Contains(ancestors, diskPath) {
		return fmt.Errorf("%s is a symlink to one of its parent directories", name)
	}
	if !mayMatchBelow(pattern, name) {
		return nil
	}
	entries, err := os.ReadDir(diskPath)
	if err == nil && len(entries) == 0 {
		w.emptyDirectories[name] = w.getRelativePath(diskPath)
	}
	for _, entry := range entries {
		base := entry.Name()
		switch child := (diskEntry{path.Join(name, base), filepath.Join(diskPath, base)}); {
		case w.isOverLimit, strings.HasSuffix(base, "~"), schema.IsMetadataFile(base):
		case w.isOptional && !w.acceptOptionalEntry(child, entry.Type()):
		case slices.Contains(strings.Split(pattern, "/"), base):
			if doublestar.MatchUnvalidated(pattern, child.name) {
				w.addLiteralPath(child)
			}
			w.addError(w.walkPath(child.name, child.diskPath, pattern, append(ancestors, diskPath)))
		case !w.isOptional && base[0] == '.':
			if doublestar.MatchUnvalidated(pattern, child.name) {
				w.hiddenEntries = append(w.hiddenEntries, child)
			}
		case w.isCredentialEntry(child, entry.Type()):
			if doublestar.MatchUnvalidated(pattern, child.name) {
				w.omitted.addPaths(causeCredentials, child.name)
			}
		default:
			w.addError(w.walkPath(child.name, child.diskPath, pattern, append(ancestors, diskPath)))
		}
	}
	return err
}

// mayMatchBelow reports whether pattern has enough elements for a path below directory.
func mayMatchBelow(pattern, directory string) bool {
	return strings.Contains(pattern, "**") || directory == "." || strings.Count(directory, "/") < strings.Count(pattern, "/")
}

// resolveSymlinks rejects a target outside the package.
func (w *walker) resolveSymlinks(name, diskPath string) (string, error) {
	target, err := filepath.EvalSymlinks(diskPath)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if relative, isInside := fsutil.MakeRelative(w.root, target); !isInside || fsutil.IsInGitDirectory(relative) {
		return "", schema.Errorf("%s is a symlink to %s, outside the package", name, target).WithHint("copy the file into the package instead")
	}
	return target, nil
}
