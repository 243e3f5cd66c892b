package install

import (
	"context"
	"fmt"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// FetchUnsigned returns the package for an unsigned dependency. It has no
// dependencies, so it takes no part in the search for versions.
func (r Resolver) FetchUnsigned(ctx context.Context, edge graph.Edge) (*graph.Package, error) {
	packageSource, origin, err := r.OpenEdge(edge)
	if err != nil {
		return nil, err
	}
	var ref source.Ref
	locked := r.findUnsignedEntry(edge)
	switch {
	case r.Frozen && (locked == nil || locked.Registry != origin.Registry || !locked.Unsigned.HasSameFiles(edge.Unsigned)):
		return nil, r.explainUnsatisfiedEdge(edge.Name)
	case locked != nil && !r.isUnlocked(edge.Name):
		ref = source.Ref{Version: locked.Version, Commit: locked.Object}
	case edge.Unsigned.Ref == "":
		if ref.Version, err = selectVersionTag(ctx, packageSource, edge, origin.Registry); err != nil {
			return nil, fmt.Errorf("%s: %w", edge.Name, err)
		}
	}
	p, err := packageSource.FetchPackage(ctx, ref)
	if err != nil && ref.Commit != "" && schema.FindRemedy(err).IsZero() {
		err = schema.Errorf("%w", err).WithRemedy(schema.Remedy{Code: schema.CodeMissingCommit, Name: edge.Name})
	}
	return p, err
}

// findUnsignedEntry returns the lock entry whose commit still satisfies edge, or nil.
func (r Resolver) findUnsignedEntry(edge graph.Edge) *schema.LockEntry {
	for _, entry := range r.State.FindLockEntries(edge.Name) {
		if entry.Unsigned != nil && entry.Unsigned.Ref == edge.Unsigned.Ref && (edge.Unsigned.Ref != "" || edge.Range.Allows(entry.Version)) {
			return &entry
		}
	}
	return nil
}

func selectVersionTag(ctx context.Context, packageSource source.Source, edge graph.Edge, url string) (schema.Version, error) {
	versions, err := packageSource.ListVersions(ctx)
	version := versions.FindHighest(edge.Range)
	switch {
	case err != nil || !version.IsZero():
		return version, err
	case len(versions) == 0:
		return version, schema.Errorf("%s has no version tags, such as v1.2.3", url).WithRemedy(schema.Remedy{Code: schema.CodeNoVersionTags, Name: edge.Name})
	}
	return version, schema.Errorf("no tag of %s is in the range %s", url, edge.Range).
		WithRemedy(schema.Remedy{Code: schema.CodeNoMatchingVersion, Name: edge.Name, Version: versions.FindNearest(edge.Range.String())})
}
