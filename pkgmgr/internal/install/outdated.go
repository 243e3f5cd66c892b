package install

import (
	"context"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// An OutdatedPackage is not at its latest release, or is yanked, or has a refused release.
type OutdatedPackage struct {
	Name       schema.Name    `json:"name"`
	Current    string         `json:"current"`
	Compatible string         `json:"wanted"`          // the highest within the ranges that is not refused
	Latest     schema.Version `json:"latest,omitzero"` // regardless of the ranges; zero for a branch
	Direct     bool           `json:"direct"`
	Yanked     bool           `json:"yanked,omitempty"`
	Refused    bool           `json:"refused,omitempty"`
	// RefusedVersions has Current if it is refused, and the versions that Compatible and Latest skip.
	RefusedVersions source.Versions `json:"refusedVersions,omitempty"`
}

// ListOutdated compares the lock with the registries.
func ListOutdated(ctx context.Context, client *source.Client) ([]OutdatedPackage, error) {
	g, refusals, err := Resolver{Client: client, UnlockAll: true}.ResolveSkippingRefused(ctx, source.ReadProjectRoot(client.State))
	if err != nil {
		return nil, err
	}
	packages := slices.DeleteFunc(slices.Clone(g.Packages), func(p *graph.Node) bool { return p.IsLocal() || len(client.State.FindLockEntries(p.Name)) == 0 })
	var candidates []source.Candidate
	for _, p := range packages {
		if p.IsSigned() {
			packageSource, _ := client.OpenSource(p.Name, p.Origin) // as the resolver did
			candidates = append(candidates, source.Candidate{Source: packageSource, Range: schema.AnyRelease},
				source.Candidate{Source: packageSource, Version: client.State.FindLockEntries(p.Name)[0].Version})
		}
	}
	source.PrefetchCandidates(ctx, candidates)
	outdated := []OutdatedPackage{}
	for _, p := range packages {
		locked := client.State.FindLockEntries(p.Name)[0]
		row, err := newOutdatedPackage(ctx, client, p, locked, refusals)
		if err != nil {
			return nil, err
		}
		if row.Yanked || len(row.RefusedVersions) > 0 || row.Compatible != row.Current || row.Latest.Compare(locked.Version) > 0 {
			outdated = append(outdated, row)
		}
	}
	return outdated, nil
}

// newOutdatedPackage compares locked with the resolved package p, and adds the refusals that it finds to refusals.
func newOutdatedPackage(ctx context.Context, client *source.Client, p *graph.Node, locked schema.LockEntry, refusals Refusals) (OutdatedPackage, error) {
	row := OutdatedPackage{Name: p.Name, Current: locked.FormatVersion(), Compatible: p.FormatVersion(), Direct: p.Direct}
	if p.Version.IsZero() {
		return row, nil
	}
	packageSource, _ := client.OpenSource(p.Name, p.Origin)
	versions, err := packageSource.ListVersions(ctx)
	if err != nil {
		return row, err
	}
	isRefused := func(version schema.Version) bool {
		if p.IsSigned() && !version.IsZero() {
			_, err := packageSource.FetchPackage(ctx, source.Ref{Version: version})
			refusals.addRefusal(err)
		}
		return refusals[p.Name][version] != ""
	}
	for _, info := range versions.ExcludeYanked() {
		if schema.AnyRelease.Allows(info.Version) && !isRefused(info.Version) {
			row.Latest = info.Version
			break
		}
	}
	if p.IsSigned() { // the record has the yank even if the tag was deleted
		record, err := client.LoadRecord(ctx, p.Name, p.Origin)
		if err != nil {
			return row, err
		}
		row.Yanked = record.GetYankReason(p.Name, locked.Version) != ""
	}
	row.Refused = isRefused(locked.Version)
	row.RefusedVersions = refusals.ListVersions(p.Name)
	return row, nil
}
