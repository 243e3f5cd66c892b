package export

import (
	"cmp"
	"slices"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// An artifact is a command, a skill or a plugin of one package, under the name that was chosen for it.
type artifact struct {
	host.Artifact
	host.Export
	host     *host.Host
	origin   *origin
	label    string        // the served name, or a plugin's name
	packages []schema.Name // as in [exportstate.Entry]
	name     string
	err      error // why it is not exported
}

// An origin is a package that artifacts come from.
type origin struct {
	node        *graph.Node
	name        schema.Name // "" for the project
	files       schema.Files
	executables map[string]bool
	scope       host.Scope
	prompts     []*graph.Prompt
}

// getPath returns the path in the state file of a path in the artifact's directory.
func (a *artifact) getPath(file string) string { return getDirectoryKey(a.Directory) + "/" + file }

func (a *artifact) buildFiles(name string) {
	a.name = name
	if a.Export, a.err = a.Build(name); a.err == nil {
		a.err = a.Files.Validate()
	}
}

// listOrigins returns the packages that have served prompts.
func (t Target) listOrigins(set *graph.Set) (origins []*origin, err error) {
	if len(set.Prompts) > 0 {
		// Loading from the root parses all packages concurrently.
		if _, err := set.Root.LoadPrompts(); err != nil {
			return nil, err
		}
	}
	byNode := map[*graph.Node]*origin{}
	for _, served := range set.Prompts {
		node := served.Package
		if byNode[node] == nil {
			o := &origin{node: node, name: node.Name, files: node.Files, executables: node.Files.FindExecutables()}
			if o.scope = (host.Scope{AllowShell: node.Shell, ProjectDirectory: t.getBaseDirectory()}).WithPackage(node.Files); node == set.Root {
				o.name = ""
			}
			byNode[node], origins = o, append(origins, o)
		}
		byNode[node].prompts = append(byNode[node].prompts, served)
	}
	return origins, nil
}

// listArtifacts returns what h gets of a package, not yet built. The notes are about its plugins.
// If sharesSkills, the shared directory has its skills, where a plugin cannot be.
func (o *origin) listArtifacts(h *host.Host, mode Mode, alias string, sharesSkills bool) (artifacts []*artifact, notes []host.Note, err error) {
	loaded, err := o.node.LoadPrompts()
	if err != nil {
		return nil, nil, err
	}
	plugins, notes := h.ListPlugins(o.files, loaded.Prompts, cmp.Or(alias, o.name.Base()), o.scope)
	if sharesSkills {
		for _, p := range plugins {
			notes = append(notes, host.Note{File: p.Source, Message: "only its skills and commands are exported, because a symlink makes the skill directory a shared one"})
		}
		plugins = nil
	}
	isUsed := map[*host.Plugin]bool{}
	for _, served := range o.prompts {
		isInHostDirectory := func(l host.Location) bool {
			_, isInside := fsutil.MakeRelative(l.Project, served.File)
			return isInside
		}
		if !isExported(h, mode, served.Summary) || sharesSkills && served.Format == schema.FormatSkill || o.name == "" && slices.ContainsFunc(h.ListDirectories(), isInHostDirectory) {
			continue
		}
		if i := slices.IndexFunc(plugins, func(p *host.Plugin) bool { return p.LoadsFile(served.File) }); i >= 0 {
			if p := plugins[i]; !isUsed[p] {
				isUsed[p], artifacts = true, append(artifacts, &artifact{Artifact: p.Artifact, host: h, origin: o, label: p.SourceName, packages: []schema.Name{o.name}})
			}
			continue
		}
		opened, err := served.Open()
		if err != nil {
			return nil, nil, err
		}
		if mode == ModePreferred && h.RequiresMCP(opened) {
			continue
		}
		for _, a := range h.ListArtifacts(host.Source{Prompt: opened, Name: served.Name, Scope: o.scope}) {
			artifacts = append(artifacts, &artifact{Artifact: a, host: h, origin: o, label: served.Name, packages: o.listIncludedPackages(opened)})
		}
	}
	return artifacts, notes, nil
}

func (o *origin) listIncludedPackages(p *prompt.Prompt) []schema.Name {
	names := []schema.Name{o.name}
	for _, partial := range p.ListIncludes() {
		if name := partial.GetPackage().Name; name != o.node.Name && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// buildArtifacts returns the artifacts of all hosts, each under a name that is free or with the reason that it has none.
func (p *planner) buildArtifacts(hosts map[string]Mode, set *graph.Set) ([]*artifact, error) {
	origins, err := p.listOrigins(set)
	if err != nil {
		return nil, err
	}
	var artifacts []*artifact
	seen := map[[3]string]bool{} // hosts that share a directory get the same artifact
	for _, h := range host.All {
		mode := hosts[h.Name]
		if mode == ModeNone {
			continue
		} else if !slices.Contains(p.listHosts(), h) {
			h, mode = p.Host, modeSkills
		}
		sharesSkills := Target{p.Project, h}.sharesSkills()
		for _, o := range origins {
			listed, notes, err := o.listArtifacts(h, mode, p.aliases[o.name], sharesSkills)
			if err != nil {
				return nil, err
			}
			for _, note := range notes {
				p.plan.Notes = append(p.plan.Notes, Note{Package: o.name, Note: note, IsNew: true})
			}
			for _, a := range listed {
				if key := [3]string{a.Directory.Project, string(o.name), a.Source}; !seen[key] {
					seen[key], artifacts = true, append(artifacts, a)
				}
			}
		}
	}
	// A plugin is a namespace already, and its text refers to it by name, so an alias does not rename it.
	_ = parallel.ForEach(parallel.CPULimit, artifacts, func(a *artifact) error {
		if a.SourceName == "" || p.aliases[a.origin.name] != "" && !a.IsPlugin || p.hasEdits(a.getPath(a.PrefixedName), a.origin.name) {
			a.buildFiles(a.PrefixedName)
		} else {
			a.buildFiles(a.SourceName)
		}
		return nil
	})
	p.resolveNameCollisions(artifacts)
	return artifacts, nil
}
