package check

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

// A diskReference is a reference to a path that exists on the author's disk.
type diskReference struct {
	file, target string
	line         int
	isMissing    bool // the package does not have target
}

// findDiskReferences returns the first reference to each such path. It skips the
// README, whose links are for readers of the repository.
func findDiskReferences(directory string, files schema.Files) (references []diskReference) {
	paths, seen := files.ListPaths(), map[string]bool{".": true}
	plugins := format.FindPlugins(paths)
	// Targets are resolved from the file system's root, so that one outside the package is found too.
	root := strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(directory, filepath.VolumeName(directory))), "/")
	for _, file := range paths {
		plugin, isInPlugin := plugins.FindRoot(file)
		isPluginConfig := isInPlugin && path.Ext(file) == ".json"
		if graph.IsReadmeOrLicense(file) {
			continue
		}
		scannedPath := path.Join(root, file)
		if isPluginConfig {
			scannedPath += ".md" // hooks and servers name their programs by the plugin root
		}
		line, offset := 1, 0
		for _, reference := range format.FindReferences(scannedPath, files[file], path.Join(root, plugin)) {
			target, err := filepath.Rel("/"+root, "/"+reference.Target)
			if target = filepath.ToSlash(target); err != nil || seen[target] || isPluginConfig && !reference.IsRooted || path.Base(target) == ".." {
				continue
			}
			seen[target] = true
			line, offset = line+bytes.Count(files[file][offset:reference.Start], []byte("\n")), reference.Start
			if _, err := os.Stat(filepath.Join(directory, target)); err == nil {
				references = append(references, diskReference{file, target, line, !containsPath(paths, target)})
			}
		}
	}
	return references
}

// containsPath reports whether sortedPaths has target, as a file or as a directory.
func containsPath(sortedPaths []string, target string) bool {
	_, isFile := slices.BinarySearch(sortedPaths, target)
	i, _ := slices.BinarySearch(sortedPaths, target+"/")
	return isFile || i < len(sortedPaths) && strings.HasPrefix(sortedPaths[i], target+"/")
}

func (r diskReference) isOutside() bool { return strings.HasPrefix(r.target, "../") }

// findIgnoredTargets maps each of paths that git ignores to itself, and each symlink to an ignored path to that path.
func findIgnoredTargets(directory string, paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	resolvedPaths, targets := make([]string, len(paths)), map[string]string{}
	for i, file := range paths {
		resolvedPaths[i] = source.ResolvePackagePath(directory, file)
	}
	ignored, _ := source.FindIgnoredPaths(directory, slices.Concat(paths, resolvedPaths)) // publishing reports a failure of git
	for i, file := range paths {
		if ignored.ContainsPath(file) {
			targets[file] = file
		} else if ignored.ContainsPath(resolvedPaths[i]) {
			targets[file] = resolvedPaths[i]
		}
	}
	return targets
}

func isEmptyDirectory(diskPath string) bool {
	entries, err := os.ReadDir(diskPath)
	return err == nil && len(entries) == 0
}

// listFileWarnings names the files that root omits although its author may expect them.
func listFileWarnings(root *graph.Package) (warnings []*prompt.Diagnostic) {
	for _, err := range root.Warnings {
		warnings = append(warnings, &prompt.Diagnostic{File: schema.ManifestFile, Message: err.Error()})
	}
	references := findDiskReferences(root.Directory, root.Files)
	var paths []string
	for _, reference := range references {
		if paths = append(paths, reference.file); !reference.isOutside() {
			paths = append(paths, reference.target)
		}
	}
	ignored := findIgnoredTargets(root.Directory, paths)
	for _, reference := range references {
		cause := "is not in the package; add it to files in " + schema.ManifestFile
		switch ignoredPath := ignored[reference.target]; {
		case ignored[reference.file] == reference.file, reference.isMissing && source.IsCredentialPath(root.Directory, reference.target):
			continue
		case reference.isOutside():
			cause = "is outside the package's directory; copy it into the package"
		case ignoredPath == reference.target, ignoredPath != "" && reference.isMissing:
			cause = fmt.Sprintf("is not published, because git ignores %s; commit it with `git add -f`", ignoredPath)
		case !reference.isMissing:
			continue
		case isEmptyDirectory(filepath.Join(root.Directory, reference.target)):
			cause = "is an empty directory, which a package cannot contain"
		}
		warnings = append(warnings, &prompt.Diagnostic{File: reference.file, Line: reference.line, Column: 1, Message: fmt.Sprintf("the referenced path %s %s", reference.target, cause)})
	}
	return warnings
}
