package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

const (
	maxReferencedDirectoryFiles = 200
	maxReferenceDepth           = 16 // each level may need a request
	maxOuterLookups             = 32 // each may need a request for every path element
)

var (
	causeLargeDirectory = omissionCause{reason: fmt.Sprintf("referenced directory with more than %d files", maxReferencedDirectoryFiles)}
	causeDeepReference  = omissionCause{reason: fmt.Sprintf("referenced through more than %d files", maxReferenceDepth)}
)

type referenceState struct {
	scanned          map[string]bool // files whose references were followed
	targets          map[string]bool // relative to the selected path; those outside it start with "../"
	outerLookupCount int
}

// addReferencedFiles adds the files that paths reference, transitively.
func (s *selector) addReferencedFiles(paths []string) error {
	for depth := 0; len(paths) > 0; depth++ {
		var referenced []string
		for _, file := range paths {
			if !s.references.scanned[file] {
				s.references.scanned[file], referenced = true, append(referenced, s.listReferencedFiles(file, depth)...)
			}
		}
		if depth == maxReferenceDepth {
			s.omitted.addPaths(causeDeepReference, slices.DeleteFunc(referenced, func(file string) bool { return s.visited[file] })...)
			break
		}
		if err := s.addOptionalFiles(referenced); err != nil {
			return err
		}
		paths = referenced
	}
	return nil
}

func (s *selector) listReferencedFiles(file string, depth int) (referenced []string) {
	root := s.layout.Root
	if root == "." {
		root = ""
	}
	plugin, isInPlugin := s.plugins.FindRoot(file)
	// Paths are relative to the repository, so that a reference that leaves the selected path is found.
	for _, reference := range format.FindReferences(path.Join(root, file), s.files[file], path.Join(root, plugin)) {
		target, isInside := strings.CutPrefix(reference.Target, root+"/")
		if !reference.IsFollowed(path.Join(root, file), depth) {
			continue
		} else if !isInside && root != "" || root != s.selection.Path && s.selection.Path != "" && target != file {
			s.reportOuterReference(reference.Target)
			continue
		}
		if s.references.targets[target] {
			continue
		}
		s.references.targets[target] = true
		files := s.expandTarget(target)
		if directory := format.ExpandScript(target, file); slices.Equal(files, []string{target}) && !s.references.targets[directory] {
			s.references.targets[directory], files = true, append(files, s.expandTarget(directory)...)
		}
		if referenced = append(referenced, files...); len(files) == 0 && reference.IsRooted && !isInPlugin {
			for ancestor := root; ancestor != "" && ancestor != "."; { // the plugin may be above the selected path
				ancestor = path.Dir(ancestor)
				s.reportOuterReference(path.Join(ancestor, target))
			}
		}
	}
	return referenced
}

// expandTarget returns the file at target, or the files of the directory.
func (s *selector) expandTarget(target string) []string {
	if _, isFile := s.snapshot.Files[target]; isFile {
		if s.deselected[target] {
			s.omitted.addPaths(causeDeselected, target)
			return nil
		}
		return slices.DeleteFunc([]string{target}, s.isUnselectedPluginManifest)
	}
	paths := schema.ListPathsBelow(s.paths, target)
	files := slices.DeleteFunc(slices.Clone(paths), func(file string) bool {
		_, isDeselected := s.deselected[file]
		return isDeselected || s.visited[file] || isInNodeModules(file) || s.isUnselectedPluginManifest(file)
	})
	if len(files) > maxReferencedDirectoryFiles {
		if plugin, ok := s.plugins.FindRoot(target); !ok || !s.selectedPlugins[plugin] {
			s.omitted.addPaths(causeLargeDirectory, target+"/")
		}
		return nil
	}
	for _, file := range paths {
		if s.deselected[file] {
			s.omitted.addPaths(causeDeselected, file)
		}
	}
	return files
}

// isUnselectedPluginManifest reports whether file would turn a few referenced files into a plugin.
func (s *selector) isUnselectedPluginManifest(file string) bool {
	directory, ok := strings.CutSuffix(file, format.PluginManifest)
	return ok && !s.selectedPlugins[directory]
}

// reportOuterReference records a path outside the selected one, if the repository has it. A package cannot contain it.
func (s *selector) reportOuterReference(repositoryPath string) {
	key := "../" + repositoryPath
	if s.references.targets[key] {
		return
	}
	s.references.targets[key] = true
	if s.references.outerLookupCount++; s.references.outerLookupCount > maxOuterLookups || s.snapshot.HasPath(s.ctx, repositoryPath) {
		s.omitted.addPaths(causeOutsidePath, repositoryPath)
	}
}
