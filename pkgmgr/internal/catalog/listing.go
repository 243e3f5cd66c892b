package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

// A Listing is all that the site shows of a package.
type Listing struct {
	*PackageInfo                         // of its latest version
	Files                schema.Files    // of that version
	Readme               string          // the path of its README, or ""
	Yanked               string          // the reason, if all versions are
	ExternalDependencies []schema.Name   // those from other registries
	Releases             []ListedRelease // highest first
}

// A ListedRelease is one release in a [Listing].
type ListedRelease struct {
	source.VersionInfo
	Signer schema.Signer
	Digest schema.Digest
	Diff   *graph.PackageDiff // from the release below it; nil for the first
}

// WalkListings verifies every release of a registry, and calls visit with each
// package in order of name. inputURL is "" if only one registry is mapped. It
// returns the registry's URL, and a notice for each release or scope that it skipped.
func WalkListings(ctx context.Context, client *source.Client, inputURL string, visit func(*Listing) error) (url string, notices []schema.Notice, err error) {
	urls, _, err := listRegistries(client, inputURL)
	if err != nil {
		return "", nil, err
	} else if len(urls) != 1 {
		return "", nil, schema.Errorf("a catalog needs exactly one registry").WithCode(schema.CodeAmbiguousRegistry)
	}
	repository, err := client.OpenRepository("", graph.Origin{Registry: urls[0]})
	if err != nil {
		return "", nil, err
	}
	index, notices, err := readIndex(ctx, client, repository)
	for err == nil && len(index) > 0 {
		var batch []source.Release
		for ; len(index) > 0 && len(batch) < browseBatchSize; index = index[1:] {
			for _, info := range index[0].versions {
				batch = append(batch, source.Release{Name: index[0].name, Version: info.Version, Origin: index[0].origin})
			}
		}
		var skipped []schema.Notice
		skipped, err = visitBatch(ctx, repository, batch, visit)
		notices = append(notices, skipped...)
	}
	return repository.URL, notices, err
}

func visitBatch(ctx context.Context, repository *source.Repository, batch []source.Release, visit func(*Listing) error) (skipped []schema.Notice, err error) {
	type fetchResult struct {
		*graph.Package
		release source.Release
		err     error
	}
	results, err := repository.BrowseReleases(ctx, batch, func(release source.Release, p *graph.Package, err error) fetchResult {
		return fetchResult{p, release, err}
	})
	var groups [][]*graph.Package
	for _, result := range results {
		switch last := len(groups) - 1; {
		case result.err != nil:
			skipped = append(skipped, newSkippedNotice(result.release.Name, result.release.Version, result.err))
		case last >= 0 && groups[last][0].Name == result.Name:
			groups[last] = append(groups[last], result.Package)
		default:
			groups = append(groups, []*graph.Package{result.Package})
		}
	}
	listings, _ := parallel.Map(parallel.CPULimit, groups, func(releases []*graph.Package) (*Listing, error) { return newListing(releases), nil })
	for i := 0; err == nil && i < len(listings); i++ {
		err = visit(listings[i])
	}
	return skipped, err
}

// newListing takes a package's releases, highest first.
func newListing(releases []*graph.Package) *Listing {
	listing := &Listing{Releases: make([]ListedRelease, len(releases))}
	versions := make(source.Versions, len(releases))
	var previous []*graph.Node
	for i, p := range slices.Backward(releases) {
		versions[i] = source.VersionInfo{Version: p.Version, Yanked: p.YankReason}
		listing.Releases[i] = ListedRelease{versions[i], p.Signer, p.Digest, nil}
		current := graph.New(graph.NewRoot(), releases[i:i+1]).Packages
		if previous != nil {
			listing.Releases[i].Diff = &graph.ComparePackages(previous, current)[0]
		}
		previous = current
	}
	latestVersion := cmp.Or(versions.FindLatest(), versions[0].Version)
	latest := releases[slices.IndexFunc(releases, func(p *graph.Package) bool { return p.Version == latestVersion })]
	listing.PackageInfo, listing.Files, listing.Yanked = describePackage(latest), latest.Files, latest.YankReason
	for _, edge := range latest.Edges {
		if edge.Registry != latest.Registry {
			listing.ExternalDependencies = append(listing.ExternalDependencies, edge.Name)
		}
	}
	for _, file := range latest.Files.ListPaths() {
		if graph.IsReadmeOrLicense(file) && strings.HasPrefix(strings.ToLower(file), "readme") && listing.Readme == "" {
			listing.Readme = file
		}
	}
	return listing
}
