package install

import (
	"cmp"
	"context"
	"fmt"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// An addition is the state of entering packages in the manifest.
type addition struct {
	Resolver
	opts        Options
	unversioned []graph.Edge // need their latest version looked up
	unconfirmed []graph.Edge // come from the public default
}

// addPackages edits the manifest, and returns the resolver for the result.
func addPackages(ctx context.Context, resolver Resolver, opts Options) (Resolver, error) {
	a := &addition{Resolver: resolver, opts: opts}
	for _, spec := range opts.Add {
		if err := a.addSpec(ctx, spec); err != nil {
			return resolver, err
		}
	}
	if len(a.unversioned) > 0 {
		a.prefetchEdges(ctx, append(a.unversioned, graph.ListEdges(a.State.GetManifest(), a.State.Dir)...), map[schema.Name]bool{})
	}
	for _, edge := range a.unversioned {
		if err := a.addLatestRelease(ctx, edge); err != nil {
			return resolver, err
		}
	}
	for _, edge := range a.unconfirmed {
		if err := a.confirmRootSigner(ctx, edge); err != nil {
			return resolver, err
		}
	}
	return a.Resolver, nil
}

func (a *addition) addSpec(ctx context.Context, spec PackageSpec) error {
	if spec.Path != "" {
		return a.addDirectory(spec.Path)
	}
	edge := graph.Edge{Name: spec.Name, Dependency: a.State.GetManifest().Dependencies[spec.Name]}
	edge.Shell = *cmp.Or(a.opts.AllowShell, &edge.Shell)
	isUnsigned, isPublic, err := a.mapSpec(ctx, spec)
	if err != nil {
		return err
	} else if isUnsigned {
		return a.addUnsigned(ctx, spec, edge)
	}
	if !spec.Range.IsZero() || edge.Path != "" || spec.Latest {
		edge.Range, edge.Path = spec.Range, ""
	}
	if isPublic && a.opts.Signer == "" {
		a.unconfirmed = append(a.unconfirmed, edge)
	}
	if !edge.Range.IsZero() {
		return a.State.Document.SetDependency(edge.Name, edge.Dependency)
	}
	edge.Range = schema.AnyRelease
	a.Unlocked, a.unversioned = append(a.Unlocked, edge.Name), append(a.unversioned, edge)
	return nil
}

func (a *addition) addDirectory(path string) error {
	document, err := workspace.ReadDocument(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	manifest := document.GetManifest()
	if manifest.Name == "" {
		return schema.Errorf("%s has no %s with a name", path, schema.ManifestFile).WithRemedy(schema.Remedy{Code: schema.CodeNotPackageDirectory, URL: path})
	}
	if path, err = a.State.RebasePath(path); err != nil {
		return err
	}
	for _, edge := range graph.ListEdges(manifest, "") {
		if _, url := a.State.FindMapping(edge.Name, ""); url == "" && edge.Path == "" && a.opts.From != "" {
			if a.Resolver, err = a.WithRegistry(edge.Name, a.opts.From); err != nil {
				return err
			}
		}
	}
	previous := a.State.GetManifest().Dependencies[manifest.Name]
	return a.State.Document.SetDependency(manifest.Name, schema.Dependency{Path: path, Serve: previous.Serve, Shell: *cmp.Or(a.opts.AllowShell, &previous.Shell)})
}

// addLatestRelease requires the highest release that is neither yanked nor a prerelease.
func (a *addition) addLatestRelease(ctx context.Context, edge graph.Edge) error {
	versions, err := a.ListVersions(ctx, edge)
	switch latest := versions.FindLatest(); {
	case err != nil:
		return err
	case latest.IsZero():
		return schema.Errorf("every version of %s is yanked", edge.Name).WithHint("ask its owners what replaces it")
	case latest.IsPrerelease():
		return schema.Errorf("%s has only prereleases", edge.Name).WithRemedy(schema.Remedy{Code: schema.CodeOnlyPrereleases, Name: edge.Name, Version: latest})
	default:
		edge.Range = schema.NewCaretRange(latest)
	}
	return a.State.Document.SetDependency(edge.Name, edge.Dependency)
}

func (a *addition) addUnsigned(ctx context.Context, spec PackageSpec, edge graph.Edge) (err error) {
	selection, requested, isNew := *cmp.Or(edge.Unsigned, &schema.Selection{}), a.opts.Selection, edge.Unsigned == nil
	if selection.Path, err = schema.ParseSubpath(cmp.Or(requested.Path, selection.Path)); err != nil {
		return err
	}
	selection.Format = cmp.Or(requested.Format, selection.Format)
	if requested.Only != nil || requested.Except != nil {
		selection.Only, selection.Except = requested.Only, requested.Except
	}
	edge.Unsigned, edge.Path = &selection, ""
	switch {
	case requested.Ref != "" && !spec.Range.IsZero():
		return fmt.Errorf("give %s a version or a ref, not both", spec.Name)
	case requested.Ref != "" || !spec.Range.IsZero():
		selection.Ref, edge.Range = requested.Ref, spec.Range
	case isNew || spec.Latest:
		versions, err := a.ListVersions(ctx, edge)
		if err != nil {
			return err
		}
		selection.Ref, edge.Range, a.Unlocked = "HEAD", schema.Range{}, append(a.Unlocked, spec.Name)
		if latest := versions.FindHighest(schema.AnyRelease); !latest.IsZero() {
			selection.Ref, edge.Range = "", schema.NewCaretRange(latest)
		}
	}
	return a.State.Document.SetDependency(spec.Name, edge.Dependency)
}
