// Package publish signs and tags releases, and changes signer records.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/check"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// Options configure [Publish].
type Options struct {
	SigningOptions
	DryRun     bool
	AllowDirty bool // publish files that are not committed
	Bump       bool // choose the version, and write it to the manifest
}

// A Result describes a release.
type Result struct {
	Name          schema.Name          `json:"name"`
	Version       schema.Version       `json:"version"`
	Registry      string               `json:"registry"`
	Tag           string               `json:"tag"`
	Digest        schema.Digest        `json:"digest"`
	Signer        schema.Signer        `json:"signer,omitempty"`
	Binding       schema.Binding       `json:"binding,omitzero"` // of Signer, if it is a workflow
	Files         []string             `json:"files"`
	Ignored       []string             `json:"ignored,omitempty"` // excluded, since git ignores them
	Bumped        bool                 `json:"bumped,omitempty"`  // the version was written to the manifest
	Yanked        string               `json:"yanked,omitempty"`  // the reason, if it existed and is yanked
	Existed       bool                 `json:"existed"`           // the registry already had this content under this version
	RecordCreated bool                 `json:"founded"`           // the scope's signer record is new
	NewKey        string               `json:"newKey,omitempty"`  // the path of a key that was generated
	Pinned        []install.Pin        `json:"pinned,omitempty"`  // dependencies' signers that the manifest did not pin
	Changes       *ChangeSummary       `json:"step,omitempty"`    // nil for a first release
	Warnings      []*prompt.Diagnostic `json:"warnings,omitempty"`
}

// A candidate is a validated package that is not yet signed.
type candidate struct {
	client     *source.Client
	opts       Options
	root       *graph.Node
	metadata   registry.ReleaseMetadata
	dirtyFiles []string // uncommitted; they prevent only a new release
}

// Publish validates and signs the project's package, and creates its tag unless
// that exists. In a dry run, members substitute for their unpublished releases.
func Publish(ctx context.Context, client *source.Client, opts Options, members workspace.Members) (*Result, error) {
	state, manifest := client.State, client.State.GetManifest()
	if err := checkPublishable(manifest); err != nil {
		return nil, err
	}
	destination, err := client.FindDestination(manifest.Name, opts.To)
	if err != nil {
		return nil, err
	}
	c := &candidate{client: client, opts: opts, metadata: registry.ReleaseMetadata{Name: manifest.Name, Format: manifest.Format}}
	result := &Result{Name: manifest.Name, Registry: destination.DisplayURL}
	if err := c.prepareRelease(ctx, install.Resolver{Client: client, DefaultRegistry: destination.Registry, Members: members}, result); err != nil {
		return nil, err
	}
	err = client.UpdateDestination(ctx, destination, func(snapshot *source.Snapshot) error { return c.createRelease(ctx, snapshot, result) })
	if err != nil || opts.DryRun || result.Version == manifest.Version {
		return result, err
	}
	result.Bumped = true
	if err := state.Document.SetEntry(result.Version.String(), "version"); err != nil {
		return result, err
	}
	return result, state.CommitChanges(nil)
}

func checkPublishable(manifest *schema.Manifest) error {
	var missingKeys []string
	for key, isMissing := range map[string]bool{"name": manifest.Name == "", "version": manifest.Version.IsZero(), "description": manifest.Description == ""} {
		if isMissing {
			missingKeys = append(missingKeys, key)
		}
	}
	if slices.Sort(missingKeys); len(missingKeys) > 0 {
		return schema.Errorf("%s needs a %s to be published", schema.ManifestFile, strings.Join(missingKeys, " and a ")).WithCode(schema.CodeIncompleteManifest)
	}
	for _, edge := range graph.ListEdges(manifest, "") {
		if edge.Path != "" {
			return schema.Errorf("%s is a path dependency, which others cannot install", edge.Name).WithRemedy(schema.Remedy{Code: schema.CodePathDependency, Name: edge.Name})
		}
		if edge.Unsigned != nil {
			return schema.Errorf("%s is unsigned, and a published package cannot depend on that", edge.Name).WithHint("publish its prompts as a signed package, or remove it")
		}
	}
	for key, url := range manifest.Registries {
		if registry.StripCredentials(url) != url {
			return schema.Errorf("the registry of %s in %s holds credentials, which would be published", key, schema.ManifestFile).
				WithHint("remove them, and give them to a git credential helper")
		}
	}
	return nil
}

// prepareRelease does the work that does not depend on the destination's tags.
func (c *candidate) prepareRelease(ctx context.Context, resolver install.Resolver, result *Result) error {
	state := resolver.State
	content := source.ReadPackageFiles(state.Dir, state.GetManifest(), true)
	g, err := resolver.ResolveGraph(ctx, source.NewLocalPackage(state.Dir, state.GetManifest(), content))
	if err != nil {
		return fmt.Errorf("the dependencies must be installable: %w", err)
	}
	files, executables := maps.Clone(content.Files), content.Files.FindExecutables()
	delete(files, schema.ExecutablesFile) // it is generated, so git does not know it
	workTree, err := registry.InspectWorkTree(ctx, state.Dir, files.ListPaths())
	if err != nil && !c.opts.AllowDirty {
		return err
	}
	if slices.Contains(workTree.Ignored, schema.ManifestFile) {
		return schema.Errorf("git ignores %s, but not the package's other files", schema.ManifestFile).WithHint("commit it with `git add -f %s`", schema.ManifestFile)
	}
	for _, file := range workTree.Ignored {
		delete(files, file)
	}
	files.SetExecutables(func(file string) bool { return executables[file] })
	content.Files = files
	g = g.WithRoot(source.NewLocalPackage(state.Dir, state.GetManifest(), content))
	checked, err := check.ValidateRoot(state, g.Root, false)
	if err == nil {
		err = source.JoinErrors(checked.Errors)
	}
	if err == nil {
		err = check.ValidateLowestVersions(ctx, resolver, g)
	}
	if err == nil {
		c.metadata.Dependencies, err = bindDependencies(resolver, g.Root)
	}
	if err != nil {
		return err
	}
	if c.root = g.Root; len(workTree.Dirty) == 0 {
		c.metadata.SourceCommit = workTree.Commit
	} else if !c.opts.AllowDirty {
		c.dirtyFiles = workTree.Dirty
	}
	result.Files, result.Ignored, result.Warnings = files.ListPaths(), slices.Concat(workTree.Ignored, content.Ignored), checked.Warnings
	result.Pinned = slices.DeleteFunc(install.ListNewPins(state, g), func(pin install.Pin) bool { return pin.Registry == resolver.DefaultRegistry })
	return nil
}

// bindDependencies returns each dependency with its registry and pin, for the signature.
func bindDependencies(resolver install.Resolver, root *graph.Node) (dependencies []registry.Dependency, err error) {
	for i, edge := range root.Edges {
		p := root.Dependencies[i].Package
		if p.IsLocal() {
			continue // a workspace member, in a dry run
		}
		dependency := registry.Dependency{Name: edge.Name, Range: edge.Range, Signer: p.Checkpoint.RootSigner, Serve: edge.Serve}
		if !resolver.IsSameRepository(p.Registry, resolver.DefaultRegistry) {
			if dependency.Registry = p.Registry; registry.IsLocal(p.Registry) {
				return nil, schema.Errorf("%s comes from the local path %s, which others cannot reach", edge.Name, p.Registry).
					WithHint("publish it to %s too and map it there, or map it to a URL", resolver.DefaultRegistry)
			}
		}
		dependencies = append(dependencies, dependency)
	}
	return dependencies, nil
}

// createRelease fails with [registry.ErrTagExists] if the snapshot is out of date.
func (c *candidate) createRelease(ctx context.Context, snapshot *source.Snapshot, result *Result) (err error) {
	history := &releaseHistory{ctx, c, snapshot, snapshot.Repository.GetVersions(c.root.Name, snapshot.Record)}
	metadata := c.metadata
	if metadata.Version = c.root.Version; c.opts.Bump {
		if metadata.Version, err = history.chooseVersion(); err != nil {
			return err
		}
	}
	files, err := setManifestVersion(c.root.Files, metadata.Version)
	if err != nil {
		return err
	}
	result.Version, result.Tag, result.Digest = metadata.Version, registry.FormatReleaseTag(metadata.Name, metadata.Version), files.ComputeDigest()
	if history.hasVersion(metadata.Version) {
		return history.verifyExistingRelease(result)
	}
	if len(c.dirtyFiles) > 0 {
		return schema.Errorf("there are uncommitted changes in %s", schema.FormatTruncatedList(c.dirtyFiles, 3)).WithCode(schema.CodeUncommittedChanges)
	}
	if result.Changes, err = history.checkVersion(metadata.Version); err != nil {
		return err
	}
	signer, newKeyPath, err := selectSigner(c.client, snapshot, c.opts.Signer, c.opts.DryRun)
	if err != nil {
		return err
	}
	if result.RecordCreated, result.NewKey = snapshot.Record == nil, cmp.Or(newKeyPath, result.NewKey); signer != nil {
		result.Signer, result.Binding = signer.ID(), getBinding(signer)
	}
	if c.opts.DryRun {
		return nil
	}
	var tags []*registry.SignedTag
	if result.RecordCreated {
		revision, err := registry.SignRevision(ctx, signer, newRootRevision(metadata.Name.Scope(), signer), "created")
		if err != nil {
			return err
		}
		tags = append(tags, revision)
	}
	release, err := registry.SignRelease(ctx, signer, metadata, c.client.State.GetManifest().Description, files)
	if err != nil {
		return err
	}
	return snapshot.CreateTags(ctx, append(tags, release)...)
}

func (h *releaseHistory) verifyExistingRelease(result *Result) error {
	tagged, err := h.loadTag(result.Version)
	if err == nil && tagged.Digest != result.Digest {
		return schema.Errorf("%s %s is already published with different content", result.Name, result.Version).WithCode(schema.CodeVersionExists)
	}
	if err == nil && h.snapshot.Record == nil {
		err = errors.New("its scope has no signer record")
	}
	var release *registry.Release
	if err == nil {
		release, err = h.verifyRelease(result.Version)
	}
	if err != nil {
		return schema.Errorf("%s %s exists, but %w", result.Name, result.Version, err).WithHint("publish under a higher version")
	}
	result.Existed, result.RecordCreated, result.Signer, result.Yanked = true, false, release.Claim.Signer, h.versions.FindVersion(result.Version).Yanked
	return nil
}
