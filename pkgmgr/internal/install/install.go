package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/export"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// Options say what [SyncProject] adds, and how.
type Options struct {
	Add    []PackageSpec
	From   string        // the registry of what is added
	Signer schema.Signer // its root signer, if known in advance
	// Confirm is called before a name without a mapping is installed from the
	// public default. If it is nil, such a name needs Signer.
	Confirm func(name schema.Name, url string, rootSigner schema.Signer) bool

	// AllowUnsigned adds from an ordinary repository if that has no signed
	// releases. A Selection implies such a repository.
	AllowUnsigned bool
	Selection     schema.Selection
	// AllowShell, unless nil, says whether hosts may run the commands in what is added.
	AllowShell *bool

	Locked bool // fail if the lock would change
}

// A Result reports what a command changed.
type Result struct {
	Changes  []graph.Change      `json:"changes"`
	Pinned   []Pin               `json:"pinned,omitempty"`
	Fetched  int                 `json:"fetched"`         // the count of downloaded packages
	Diffs    []graph.PackageDiff `json:"diffs,omitempty"` // of an update
	Exported []*export.Result    `json:"exported,omitempty"`
	Escaped  []EscapedPrompts    `json:"disarmed,omitempty"` // of added or changed packages
	Set      *graph.Set          `json:"-"`
	Notices  []schema.Notice     `json:"-"`
}

// A Pin is a root signer that was trusted on first use.
type Pin struct {
	Key      string        `json:"key"` // a scope or a full name
	Signer   schema.Signer `json:"signer"`
	Registry string        `json:"registry"`
}

// EscapedPrompts are a package's prompts that have directives, which hosts will not run.
type EscapedPrompts struct {
	Name    schema.Name   `json:"name"`
	Prompts []string      `json:"prompts"`
	Notes   []export.Note `json:"notes"`
}

// SyncProject adds packages to the manifest, and updates the lock and the store to
// match it. Locked versions stay wherever they still satisfy it.
func SyncProject(ctx context.Context, client *source.Client, opts Options) (*Result, error) {
	resolver, err := addPackages(ctx, Resolver{Client: client, Frozen: opts.Locked}, opts)
	switch {
	case err != nil:
		return nil, err
	case opts.Locked:
		return restoreFromLock(ctx, resolver)
	}
	return resolveAndCommit(ctx, resolver)
}

// RemovePackages deletes dependencies, and the packages that only they required.
func RemovePackages(ctx context.Context, client *source.Client, names []schema.Name) (*Result, error) {
	dependencies := client.State.GetManifest().Dependencies
	for _, name := range names {
		if _, isDirect := dependencies[name]; !isDirect && client.State.IsLocked(name) {
			return nil, schema.Errorf("%s is installed only because another package needs it", name).WithRemedy(schema.Remedy{Code: schema.CodeIndirectDependency, Name: name})
		} else if !isDirect {
			return nil, graph.NewNotInstalledError(name, slices.Collect(maps.Keys(dependencies)))
		}
		if err := client.State.Document.SetEntry("", "dependencies", string(name)); err != nil {
			return nil, err
		}
	}
	return resolveAndCommit(ctx, Resolver{Client: client})
}

func resolveAndCommit(ctx context.Context, resolver Resolver) (*Result, error) {
	g, err := resolver.ResolveProject(ctx)
	if err != nil {
		return nil, err
	}
	return commitGraph(resolver.State, g)
}

// commitGraph fills the store first, so a kill leaves the old project or the new one, complete.
func commitGraph(state *workspace.State, g *graph.Graph) (*Result, error) {
	result, err := planCommit(state, g)
	if err == nil {
		result.Fetched, err = g.SaveToStore()
	}
	if err == nil {
		err = state.User.Store.RegisterProject(state.Dir)
	}
	if err == nil {
		err = state.CommitChanges(g.BuildLock())
	}
	if err != nil {
		return nil, err
	}
	result.synchronizeExports(state.Project)
	return result, nil
}

func newResult(state *workspace.State, g *graph.Graph) *Result {
	set := graph.NewSet(g, state.GetManifest().Aliases)
	return &Result{Changes: []graph.Change{}, Set: set, Notices: slices.Clip(set.Notices)}
}

func (r *Result) synchronizeExports(project *workspace.Project) {
	exported, notices := export.SynchronizeTargets(project, r.Set)
	r.Exported, r.Notices = exported, append(r.Notices, notices...)
}

// planCommit reports what committing g would change, and edits the manifest in memory.
func planCommit(state *workspace.State, g *graph.Graph) (*Result, error) {
	result := newResult(state, g)
	result.Changes, result.Pinned = listChanges(state, g), ListNewPins(state, g)
	if err := result.addAliases(state); err != nil {
		return nil, err
	}
	result.Escaped = listEscapedPrompts(state.Project, result.Set, result.Changes)
	collision := result.Set.PackageCollision
	if len(result.Changes) > 0 {
		collision = cmp.Or(collision, result.Set.RootCollision)
	}
	return result, cmp.Or(collision, recordOrigins(state, g, result.Pinned))
}

// addAliases gives a prefix to each new package whose commands or skills have the names of
// another's. It is the default prefix, so no served name changes.
func (r *Result) addAliases(state *workspace.State) error {
	var added []schema.Name
	for _, p := range r.Set.Packages {
		if !state.IsLocked(p.Name) && (!p.IsLocal() || state.Document.IsModified()) {
			added = append(added, p.Name)
		}
	}
	for _, collision := range export.ListNameCollisions(r.Set, added) {
		name := collision[0].Package.Name
		if err := state.Document.SetEntry(schema.QuoteYAML(name.Base()), "aliases", string(name)); err != nil {
			return err
		}
		r.Notices = append(r.Notices, schema.Notice{Code: schema.CodeNameCollision, Name: name, Message: fmt.Sprintf("%s and %s both have %s, so the exported names of %[1]s get the prefix %[4]s",
			name, cmp.Or(collision[1].Package.Name, "the project"), host.GetSourceName(collision[0].Summary), name.Base())})
	}
	r.Set.Aliases = state.GetManifest().Aliases
	return nil
}

// ListNewPins returns the root signers in g that the manifest does not pin, and no parent does.
func ListNewPins(state *workspace.State, g *graph.Graph) (pins []Pin) {
	signers := maps.Clone(state.GetManifest().Signers)
	for _, p := range g.Packages {
		if p.IsSigned() && signers[p.PinKey] == "" && !p.IsPinInherited {
			signers[p.PinKey], pins = p.Checkpoint.RootSigner, append(pins, Pin{p.PinKey, p.Checkpoint.RootSigner, p.Registry})
		}
	}
	return pins
}

// recordOrigins adds to the manifest the new pins and the mappings from the user
// config, so that teammates resolve the same packages.
func recordOrigins(state *workspace.State, g *graph.Graph, pins []Pin) error {
	for _, p := range g.Packages {
		if key, _ := state.GetManifest().Registries.FindEntry(p.Name); key == "" && p.MappingKey != "" {
			if err := state.Document.SetRegistry(p.MappingKey, registry.StripCredentials(state.Config.Registries[p.MappingKey])); err != nil {
				return err
			}
		}
	}
	for _, pin := range pins {
		if err := state.Document.SetSigner(pin.Key, pin.Signer); err != nil {
			return err
		}
	}
	return nil
}

func listChanges(state *workspace.State, g *graph.Graph) []graph.Change {
	current, previous := g.BuildLock().Packages, map[schema.Name]schema.LockEntry{}
	for _, name := range state.ListPackageNames() {
		if entries := state.FindLockEntries(name); len(entries) > 0 {
			previous[name] = entries[len(entries)-1]
		}
	}
	changes := []graph.Change{}
	for _, name := range graph.MergeKeys(previous, current) {
		change := graph.Change{Name: name, From: previous[name].FormatVersion(), To: current[name].FormatVersion()}
		if change.From != "" && previous[name].Registry != current[name].Registry {
			change.Registry = current[name].Registry
		}
		if change.From != change.To || change.Registry != "" {
			changes = append(changes, change)
		}
	}
	return changes
}

func listEscapedPrompts(project *workspace.Project, set *graph.Set, changes []graph.Change) (escaped []EscapedPrompts) {
	byPackage := map[*graph.Node][]*graph.Prompt{}
	for _, p := range set.Prompts {
		byPackage[p.Package] = append(byPackage[p.Package], p)
	}
	for _, change := range changes {
		entry := EscapedPrompts{Name: change.Name}
		for _, p := range byPackage[set.FindPackage(change.Name)] {
			if opened, err := p.Open(); err == nil {
				scope := host.Scope{AllowShell: p.Package.Shell, ProjectDirectory: project.GetWorkspaceDirectory()}.WithPackage(p.Package.Files)
				for _, note := range host.ListWithheld(opened, scope) {
					entry.Prompts, entry.Notes = append(entry.Prompts, p.Name), append(entry.Notes, export.Note{Package: change.Name, Prompt: p.Name, Note: note})
				}
			}
		}
		if entry.Prompts = slices.Compact(entry.Prompts); entry.Prompts != nil {
			escaped = append(escaped, entry)
		}
	}
	return escaped
}
