package graph

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

var (
	getProjectDocumentPattern = schema.CompileLazily(`(?i)^(readme|licen[cs]e|copying|notice|changelog|changes|release[-_]notes|contributing|code[-_]of[-_]conduct|security)(([._-][\w-]+)?\.(md|txt|rst))?$`)
	getPathPattern            = schema.CompileLazily(`[\w.@-]*(?:/[\w.@-]+)+`)
)

// hasAuxiliaryPath takes a path that is relative to the file's plugin.
func hasAuxiliaryPath(file string) bool {
	elements := strings.Split(strings.ToLower(file), "/")
	return getProjectDocumentPattern().MatchString(file) || !slices.Contains(format.PluginComponents, elements[0]) &&
		slices.ContainsFunc(elements[:len(elements)-1], func(name string) bool { return slices.Contains(format.AuxiliaryDirectories, name) })
}

// findAuxiliaryFiles returns the tests and documentation of the plugins in files. A file is not
// auxiliary if one that is not auxiliary names it, because a host or a model may then load it.
func findAuxiliaryFiles(files schema.Files, isPromptFile func(file string) bool) map[string]bool {
	paths := files.ListPaths()
	plugins, isAuxiliary := format.FindPlugins(paths), map[string]bool{}
	var queue []string
	for _, file := range paths {
		if root, isInPlugin := plugins.FindRoot(file); isInPlugin && hasAuxiliaryPath(file[len(root):]) && !isPromptFile(file) {
			isAuxiliary[file] = true
		} else if file != schema.ExecutablesFile && file != schema.ManifestFile {
			queue = append(queue, file)
		}
	}
	isExpanded := map[string]bool{}
	markUsed := func(usedFiles ...string) {
		for _, file := range usedFiles {
			if isAuxiliary[file] {
				delete(isAuxiliary, file)
				queue = append(queue, file)
			}
		}
	}
	markTreeUsed := func(target string) {
		if markUsed(target); !isExpanded[target] {
			isExpanded[target] = true
			markUsed(schema.ListPathsBelow(paths, target)...)
		}
	}
	for ; len(queue) > 0 && len(isAuxiliary) > 0; queue = queue[1:] {
		file := queue[0]
		root, _ := plugins.FindRoot(file)
		if bytes.IndexByte(files[file], 0) >= 0 {
			continue
		}
		for _, reference := range format.FindReferences(file, files[file], root) {
			if !strings.HasPrefix(file, reference.Target+"/") {
				markTreeUsed(reference.Target)
			}
		}
		for _, match := range getPathPattern().FindAll(files[file], -1) {
			text := strings.TrimRight(string(match), ".")
			if file == root+format.PluginManifest {
				markTreeUsed(path.Join(root, text))
			}
			// A script prefixes the path with a variable for its own directory or the plugin's.
			_, suffix, _ := strings.Cut(text, "/")
			markUsed(path.Join(root, text), path.Join(root, suffix), path.Join(path.Dir(file), text), path.Join(path.Dir(file), suffix))
		}
	}
	return isAuxiliary
}
