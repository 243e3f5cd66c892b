package export

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// A linker makes the references in one package's exported files resolve.
type linker struct {
	*planner
	origin  *origin
	paths   []string // of the package, sorted
	plugins format.Plugins
	// locations has the exported path of each package file that is copied, and of the directories of those in skills.
	// sources is the inverse, for every copy.
	locations, sources map[string]string
	addedTargets       map[string]bool
	queue              []linkedFile
}

// A linkedFile is an exported file whose references are yet to be resolved.
type linkedFile struct {
	file, source string
	depth        int // the number of references that lead to it
}

// resolveReferences adds the package files that artifacts reference to the plan, and
// rewrites each reference that would not resolve from where its file is exported.
func (p *planner) resolveReferences(artifacts []*artifact) {
	var linkers []*linker
	byOrigin := map[*origin]*linker{}
	for _, a := range artifacts {
		l := byOrigin[a.origin]
		if l == nil {
			l = &linker{planner: p, origin: a.origin, paths: a.origin.files.ListPaths(), locations: map[string]string{}, sources: map[string]string{}, addedTargets: map[string]bool{}}
			l.plugins, byOrigin[a.origin], linkers = format.FindPlugins(l.paths), l, append(linkers, l)
		}
		for _, file := range slices.Sorted(maps.Keys(a.Sources)) {
			source := a.Sources[file]
			l.queue = append(l.queue, linkedFile{file: a.getPath(file), source: source})
			for ; a.IsCopy && len(file) >= len(a.name) && file != "."; file, source = path.Dir(file), path.Dir(source) {
				l.locations[source], l.sources[a.getPath(file)] = cmp.Or(l.locations[source], a.getPath(file)), source
			}
		}
	}
	for _, l := range linkers {
		for ; len(l.queue) > 0; l.queue = l.queue[1:] {
			l.rewriteFile(l.queue[0])
		}
	}
}

func (l *linker) rewriteFile(linked linkedFile) {
	output := l.plan.files[linked.file]
	pluginRoot, _ := l.plugins.FindRoot(linked.source)
	replacements := map[string]string{}
	var rewrittenLines, unresolvedLines, unsafeLines []int
	// The lines are those of the source, since a generated file has others.
	data, line, offset := l.origin.files[linked.source], 1, 0
	for _, reference := range format.FindReferences(linked.source, data, pluginRoot) {
		line, offset = line+bytes.Count(data[offset:reference.Start], []byte("\n")), reference.Start
		text := string(data[reference.Start:reference.End])
		if reference.IsRooted && output.owner.IsPlugin {
			continue
		}
		switch replacement := l.resolveReference(linked, text, reference); {
		case replacement == "" && reference.IsRooted && output.isMainFile(linked.file): // Claude Code sets it in no other file
			unresolvedLines = append(unresolvedLines, line)
		case replacement == "" || replacement == text:
		case getSyntaxPattern().MatchString(strings.TrimPrefix(text, format.PluginRootVariable)):
			unsafeLines = append(unsafeLines, line)
		default:
			replacements[text], rewrittenLines = replacement, append(rewrittenLines, line)
		}
	}
	addNote := func(lines []int, message string) {
		if lines != nil {
			output.owner.Notes = append(output.owner.Notes, host.Note{File: linked.source, Lines: slices.Compact(lines), Message: message})
		}
	}
	addNote(rewrittenLines, "changed paths to those of the exported files")
	addNote(unsafeLines, "a path does not resolve, and has characters that make it unsafe to change")
	addNote(unresolvedLines, format.PluginRootVariable+" stays as written, and is set only in a Claude Code plugin")
	if len(replacements) == 0 {
		return
	}
	var rewritten []byte
	offset = 0
	for _, reference := range format.FindReferences(linked.source, output.data, pluginRoot) {
		if replacement, ok := replacements[string(output.data[reference.Start:reference.End])]; ok {
			rewritten, offset = append(append(rewritten, output.data[offset:reference.Start]...), replacement...), reference.End
		}
	}
	output.data = append(rewritten, output.data[offset:]...)
}

// resolveReference returns the text that makes a reference resolve, or "" if it is not to a file that is exported.
func (l *linker) resolveReference(linked linkedFile, text string, reference format.Reference) string {
	// A file may have several copies, as in a plugin and in a skill of its own. The nearest needs no change.
	relativeTarget, _ := filepath.Rel(path.Dir(linked.source), reference.Target)
	nearest := path.Join(path.Dir(linked.file), filepath.ToSlash(relativeTarget))
	if !reference.IsRooted && l.sources[nearest] == reference.Target {
		return text
	}
	if !reference.IsFollowed(linked.source, linked.depth) || len(schema.ListPathsBelow(l.paths, reference.Target)) == 0 {
		return ""
	}
	location := l.locations[reference.Target]
	if location == "" {
		l.addTarget(linked, reference.Target)
		location = l.getReferencedPath(reference.Target)
	}
	if location == nearest && !reference.IsRooted {
		return text
	}
	return l.formatReference(linked.file, location, text, reference.IsRooted)
}

// addTarget exports a referenced file or directory. A script comes with the files that it may load:
// those next to it, and the other code of its plugin.
func (l *linker) addTarget(linked linkedFile, target string) {
	_, isFile := l.origin.files[target]
	if root, isInPlugin := l.plugins.FindRoot(target); isFile && isInPlugin && format.IsScript(target) && !l.addedTargets[root] {
		l.addedTargets[root] = true
		for _, file := range l.paths {
			if fileRoot, ok := l.plugins.FindRoot(file); ok && fileRoot == root && l.locations[file] == "" && isPluginCode(file[len(root):]) {
				l.addFile(linked, file)
			}
		}
	}
	if isFile {
		target = format.ExpandScript(target, linked.source)
	}
	if !l.addedTargets[target] {
		l.addedTargets[target] = true
		for _, file := range schema.ListPathsBelow(l.paths, target) {
			l.addFile(linked, file)
		}
	}
}

func isPluginCode(innerPath string) bool {
	directory, _, _ := strings.Cut(innerPath, "/")
	isData := slices.Contains([]string{".json", ".toml", ".yaml", ".yml"}, path.Ext(innerPath))
	return (format.IsScript(innerPath) || isData) && directory[0] != '.' && !slices.Contains(format.AuxiliaryDirectories, directory)
}

func (l *linker) getReferencedPath(source string) string {
	return path.Join(referencedDirectory, string(l.origin.name), source)
}

func (l *linker) addFile(referrer linkedFile, source string) {
	file, owner := l.getReferencedPath(source), l.plan.files[referrer.file].owner
	if l.plan.files[file] != nil || schema.CheckPath(file) != nil {
		return
	}
	data, notes, isWithheld := owner.host.CopyReferencedFile(source, l.origin.scope)
	if owner.Notes = append(owner.Notes, notes...); !isWithheld {
		l.plan.files[file] = &outputFile{data: data, isExecutable: l.origin.executables[source], owner: owner}
		l.queue = append(l.queue, linkedFile{file, source, referrer.depth + 1})
		l.addDirectory(file)
	}
}

// The text is escaped before it is rewritten, so a rewrite may neither add nor remove anything that has
// a meaning in a directive, a placeholder, front matter or a TOML string.
var getSyntaxPattern = schema.CompileLazily(`[^\pL\pN_./%+ -]|---`)

// formatReference returns location in the style of text. A rooted reference is used in commands,
// so it is relative to the working directory, and any other to the file that contains it.
func (l *linker) formatReference(file, location, text string, isRooted bool) string {
	location = getSyntaxPattern().ReplaceAllStringFunc(location, func(match string) string { return "%" + strings.ReplaceAll(fmt.Sprintf("% X", match), " ", "%") })
	if !strings.Contains(text, " ") {
		location = strings.ReplaceAll(location, " ", "%20")
	}
	formatted := l.formatFile(location)
	if !isRooted {
		formatted, _ = filepath.Rel(filepath.Dir(l.tree.directories.resolvePath(file)), l.tree.directories.resolvePath(location))
	}
	if formatted = filepath.ToSlash(formatted); strings.HasSuffix(text, "/") {
		formatted += "/"
	}
	return formatted
}
