// Package check validates a package, runs its snapshot tests, and initializes a new one.
package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// casesDirectory contains a package's snapshot tests, which are not published.
const casesDirectory = "cases"

// A Result lists the faults of a package.
type Result struct {
	Errors       []error
	Warnings     []*prompt.Diagnostic
	Placeholders []prompt.Placeholder // of the imported prompts
	PromptCount  int
	CaseCount    int
	Updated      []string // case files that were rewritten
}

// Options configure [ValidateProject].
type Options struct {
	Update bool   // write each case's actual result as its expected result
	From   string // the registry of dependencies that have no mapping
}

// ValidateProject validates the project's own prompts and runs its cases. Without
// opts.From, a dependency that has no mapping is looked up in the sibling directories.
func ValidateProject(ctx context.Context, client *source.Client, opts Options) (_ *Result, err error) {
	state, resolver := client.State, install.Resolver{Client: client}
	root := source.ReadLocalPackage(state.Dir, state.GetManifest())
	if opts.From != "" {
		if resolver.DefaultRegistry, err = client.RegisterInputURL(opts.From, root.Name); err != nil {
			return nil, err
		}
	} else if slices.ContainsFunc(root.Edges, func(edge graph.Edge) bool { _, err := resolver.FindOrigin(edge); return err != nil }) {
		resolver.Members = state.FindSiblingMembers()
		maps.DeleteFunc(resolver.Members, func(name schema.Name, _ workspace.Member) bool {
			_, url := state.FindMapping(name, "")
			return url != ""
		})
	}
	g, err := resolver.ResolveGraph(ctx, root)
	if err != nil {
		return nil, err
	}
	return ValidateRoot(state, g.Root, opts.Update)
}

// ValidateRoot checks the root of a graph, which is the project's own package.
func ValidateRoot(state *workspace.State, root *graph.Node, updateCases bool) (*Result, error) {
	prompts, err := root.LoadPrompts()
	if err != nil {
		return nil, err
	}
	result := &Result{Warnings: append(prompts.ListWarnings(), listFileWarnings(root.Package)...), PromptCount: len(prompts.Prompts)}
	result.Errors = slices.Concat(root.Files.CheckSecrets(state.GetManifest().NotSecrets), []error{root.Files.CheckHiddenCharacters(), root.Files.Validate()}, root.Skipped)
	for _, p := range prompts.Prompts {
		result.Placeholders = append(result.Placeholders, p.ListPlaceholders()...)
	}
	for _, diagnostic := range prompts.Validate() {
		result.Errors = append(result.Errors, diagnostic)
	}
	if len(prompts.Prompts)+len(prompts.Partials)+len(prompts.Diagnostics)+len(root.Edges) == 0 {
		result.Errors = append(result.Errors, schema.Errorf("%s has no prompts", cmp.Or(string(root.Name), "the project")).
			WithHint("put them in prompts/*.md, or name their directory under files in %s", schema.ManifestFile))
	}
	_ = fs.WalkDir(os.DirFS(state.Dir), casesDirectory, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.EqualFold(path.Ext(file), ".case") {
			var isUpdated bool
			if isUpdated, err = runCase(state.Project, prompts, file, updateCases); isUpdated {
				result.Updated = append(result.Updated, file)
			}
			result.CaseCount++
		}
		if !errors.Is(err, fs.ErrNotExist) {
			result.Errors = append(result.Errors, err)
		}
		return nil
	})
	result.Errors = slices.DeleteFunc(result.Errors, func(err error) bool { return err == nil })
	return result, nil
}

// ValidateLowestVersions checks the root of g against the lowest allowed version of
// each dependency whose partials it includes. Semantic versioning covers the higher ones.
func ValidateLowestVersions(ctx context.Context, resolver install.Resolver, g *graph.Graph) error {
	prompts, err := g.Root.LoadPrompts()
	if err != nil {
		return err
	}
	isIncluded := map[schema.Name]bool{}
	for _, p := range slices.Concat(prompts.Prompts, prompts.Partials) {
		for _, partial := range p.ListIncludes() {
			isIncluded[partial.GetPackage().Name] = true
		}
	}
	for i, edge := range g.Root.Edges {
		if !isIncluded[edge.Name] {
			continue
		}
		lowestResolver, resolved := resolver, g.FindPackage(edge.Name).Version
		lowestResolver.Members = maps.Clone(resolver.Members)
		delete(lowestResolver.Members, edge.Name)
		versions, _ := lowestResolver.ListVersions(ctx, edge) // a workspace member may have no release yet
		versions = slices.DeleteFunc(versions.ExcludeYanked(), func(info source.VersionInfo) bool { return !edge.Range.Allows(info.Version) })
		if len(versions) == 0 || versions[len(versions)-1].Version == resolved {
			continue
		}
		lowest, root := versions[len(versions)-1].Version, *g.Root.Package
		root.Edges = slices.Clone(root.Edges)
		root.Edges[i].Range, _ = schema.ParseRange(lowest.String())
		lowestGraph, err := lowestResolver.ResolveGraph(ctx, &root)
		if err != nil {
			continue // no one can install that combination
		}
		if prompts, err = lowestGraph.Root.LoadPrompts(); err == nil {
			err = source.JoinErrors(prompts.Validate())
		}
		if err != nil {
			return schema.Errorf("%s %s allows %s, with which: %w", edge.Name, edge.Range, lowest, err).
				WithHint("raise the range in %s to %s", schema.ManifestFile, schema.NewCaretRange(resolved))
		}
	}
	return nil
}
