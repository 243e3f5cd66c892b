package host

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/cases"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

const pluginHooksFile = "hooks/hooks.json"

// pluginComponents are the files through which a plugin starts a process. Patterns are in [foldPath] form.
var pluginComponents = []struct {
	pattern, effect string
	needsShell      bool // otherwise no consent covers it
}{
	{pluginHooksFile, "runs hooks", false},
	{"monitors/*.json", "runs background commands", false},
	{"settings.json", "changes the host's settings", false},
	{".mcp.json", "starts MCP servers", false},
	{".lsp.json", "starts language servers", false},
	{"bin/*", "is added to the PATH", true},
	{"workflows/*.*js", "is a script that the host runs", true},
	{"workflows/*.*ts", "is a script that the host runs", true},
}

var getPluginNamePattern = schema.CompileLazily(`^\w[\w.-]*$`)

// foldPath returns the form in which a case-insensitive file system compares a path.
func foldPath(file string) string { return cases.Fold().String(file) }

func isInPluginMetadata(innerPath string) bool {
	return strings.HasPrefix(foldPath(innerPath), path.Dir(format.PluginManifest)+"/")
}

// isInNestedPlugin reports whether file makes a plugin of a directory in a nested .claude/skills.
func isInNestedPlugin(file string) bool {
	_, innerPath, isNested := strings.CutLast(foldPath("/"+file), "/.claude/skills/")
	_, innerPath, _ = strings.Cut(innerPath, "/")
	return isNested && isInPluginMetadata(innerPath)
}

// A Plugin is a directory of a package that the host loads as a whole.
type Plugin struct {
	Artifact
	host      *Host
	root      string   // as in [format.Plugins]
	paths     []string // of its files in the package
	files     schema.Files
	scope     Scope
	prompts   map[string]*prompt.Prompt // of the package, by file
	locations map[string][]string       // as in [pluginManifest]
}

// ListPlugins returns the plugins in a package's files, if the host loads plugins. prefix is that
// of the package's served names. A note names each manifest that is invalid.
func (h *Host) ListPlugins(files schema.Files, prompts []*prompt.Prompt, prefix string, scope Scope) (plugins []*Plugin, notes []Note) {
	if !h.loadsPlugins {
		return nil, nil
	}
	paths := files.ListPaths()
	roots, pathsByRoot := format.FindPlugins(paths), map[string][]string{}
	for _, file := range paths {
		if root, ok := roots.FindRoot(file); ok && file != schema.ExecutablesFile {
			pathsByRoot[root] = append(pathsByRoot[root], file)
		}
	}
	byFile := map[string]*prompt.Prompt{}
	for _, p := range prompts {
		byFile[p.File] = p
	}
	for _, root := range slices.Backward(roots) {
		manifest := parsePluginManifest("", files[root+format.PluginManifest], "")
		name, p := manifest.name, &Plugin{host: h, root: root, paths: pathsByRoot[root], files: files, scope: scope, prompts: byFile, locations: manifest.locations}
		if !getPluginNamePattern().MatchString(name) || schema.CheckPath(name) != nil {
			notes = append(notes, Note{File: root + format.PluginManifest, Message: "its prompts are exported separately, because it is not a JSON object with a valid name"})
			continue
		}
		p.Artifact = Artifact{Directory: h.skillDirectory, Source: root + format.PluginManifest, SourceName: name, PrefixedName: FormatSkillName(prefix + "-" + name), IsPlugin: true, Build: p.copyFiles}
		plugins = append(plugins, p)
	}
	return plugins, notes
}

// LoadsFile reports whether the host loads a prompt file of the package as part of the plugin.
func (p *Plugin) LoadsFile(file string) bool {
	if _, isMember := slices.BinarySearch(p.paths, file); !isMember {
		return false
	}
	innerPath := foldPath(file[len(p.root):])
	if directory := path.Dir(innerPath); path.Base(file) == SkillFile {
		return slices.Contains(p.locations["skills"], directory) || slices.Contains(p.locations["skills"], path.Dir(directory))
	}
	return path.Ext(file) == ".md" && isBelowAny(innerPath, p.locations["commands"])
}

func isBelowAny(file string, locations []string) bool {
	return slices.ContainsFunc(locations, func(location string) bool { return location == "." || strings.HasPrefix(file+"/", location+"/") })
}

func (p *Plugin) copyFiles(name string) (Export, error) {
	e := newExport(name+"/"+format.PluginManifest, true, p.scope)
	promptLocations := slices.Concat(p.locations["commands"], p.locations["agents"], []string{"commands", "agents"})
	for _, file := range p.paths {
		innerPath, data := file[len(p.root):], p.files[file]
		var notes []Note
		switch note, isWithheld := p.findWithheldComponent(file); {
		case isWithheld:
			e.Notes = append(e.Notes, note)
			continue
		case innerPath == format.PluginManifest:
			manifest := parsePluginManifest(file, data, name)
			data, notes = manifest.data, manifest.notes
		case foldPath(path.Base(file)) == "skill.md": // opencode reads it too
			data, notes = p.host.copySupportingFile(file, data, p.scope)
		case foldPath(path.Ext(file)) == ".md" && isBelowAny(foldPath(innerPath), promptLocations), slices.Contains(promptLocations, foldPath(innerPath)):
			data, notes = p.host.commandFormat.copyFile(file, data, p.scope)
		default:
			data, notes = p.host.copySupportingFile(file, data, p.scope)
		}
		if loaded := p.prompts[file]; loaded != nil && p.LoadsFile(file) {
			var literalNotes []Note
			data, literalNotes = p.host.escapeLiteralPlaceholders(loaded, data)
			notes = append(notes, literalNotes...)
		}
		e.addFile(name+"/"+innerPath, file, data, notes)
	}
	return e, nil
}

func (p *Plugin) findWithheldComponent(file string) (_ Note, isWithheld bool) {
	innerPath := foldPath(file[len(p.root):])
	for _, component := range pluginComponents {
		if isMatch, _ := path.Match(component.pattern, innerPath); isMatch && (!component.needsShell || !p.scope.AllowShell) {
			return Note{File: file, Message: "withheld, because it " + component.effect, NeedsShell: component.needsShell}, true
		}
	}
	return Note{}, false
}
