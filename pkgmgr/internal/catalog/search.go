package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A SearchResult is the packages that match a query.
type SearchResult struct {
	Hits []SearchHit `json:"results"` // the best first
	// Unlisted are the mappings with a repository for each name, which cannot be enumerated.
	Unlisted []workspace.Mapping `json:"unlisted,omitempty"`
	Notices  []schema.Notice     `json:"-"` // what could not be searched
}

// A SearchHit is the latest version of a package that matches all terms.
type SearchHit struct {
	Name        schema.Name `json:"name"`
	Version     string      `json:"version"`
	Description string      `json:"description"`
	Keywords    []string    `json:"keywords,omitempty"`
	Registry    string      `json:"registry"`
	Mapped      bool        `json:"mapped"`            // the name alone installs it from Registry
	Prompts     []string    `json:"prompts,omitempty"` // those that match a term

	score int
}

// A searchEntry is the searchable part of a release. Entries are stored, so
// that a release is downloaded once; the field names are part of the store's format.
type searchEntry struct {
	Tag                 registry.Hash
	Hit                 SearchHit
	Names, Descriptions []string // of its prompts
	Signer              schema.Signer
	Run                 schema.WorkflowRun
	Statement           schema.Digest
	Refusal             string
	RefusedUnder        schema.Digest // the record at that time; a later one may authorize it
}

// SearchPackages matches words against the mapped registries, or only the one at inputURL.
func SearchPackages(ctx context.Context, client *source.Client, words []string, inputURL string) (*SearchResult, error) {
	urls, unlisted, err := listRegistries(client, inputURL)
	if err != nil {
		return nil, err
	} else if len(urls)+len(unlisted) == 0 {
		return nil, schema.Errorf("there is no registry to search").WithCode(schema.CodeNoSearchRegistry)
	}
	type searchIndex struct {
		entries []searchEntry
		notices []schema.Notice
		err     error
	}
	indexes, err := parallel.Map(parallel.NetworkLimit, urls, func(url string) (index searchIndex, _ error) {
		index.entries, index.notices, index.err = loadSearchEntries(ctx, client, url)
		return index, index.err
	})
	if err != nil && !slices.ContainsFunc(indexes, func(index searchIndex) bool { return index.err == nil }) {
		return nil, err
	}
	result, terms := &SearchResult{Hits: []SearchHit{}, Unlisted: unlisted}, strings.Fields(strings.ToLower(strings.Join(words, " ")))
	for i, index := range indexes {
		if result.Notices = append(result.Notices, index.notices...); index.err != nil {
			result.Notices = append(result.Notices, schema.NewNotice(index.err))
		}
		for _, entry := range index.entries {
			if entry.Refusal != "" {
				result.Notices = append(result.Notices, schema.Notice{Message: entry.Refusal})
			} else if hit, ok := entry.matchTerms(terms); ok {
				hit.Registry, hit.Mapped = urls[i], isMappedTo(client, hit.Name, urls[i])
				result.Hits = append(result.Hits, hit)
			}
		}
	}
	slices.SortStableFunc(result.Hits, func(a, b SearchHit) int { return cmp.Or(b.score-a.score, cmp.Compare(a.Name, b.Name)) })
	return result, nil
}

// loadSearchEntries returns an entry for the latest version of each package; offline, those of the last search.
func loadSearchEntries(ctx context.Context, client *source.Client, url string) (entries []searchEntry, notices []schema.Notice, err error) {
	repository, err := client.OpenRepository("", graph.Origin{Registry: url})
	if err != nil {
		return nil, nil, err
	}
	user := client.State.User
	var stored []searchEntry
	if data, err := user.Store.ReadSearchIndex(client.ResolveURL(url)); err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) == nil && user.Offline {
		return stored, nil, nil
	}
	index, notices, err := readIndex(ctx, client, repository)
	if err != nil {
		return nil, nil, err
	}
	storedByName := make(map[schema.Name]searchEntry, len(stored))
	for _, entry := range stored {
		storedByName[entry.Hit.Name] = entry
	}
	var missing []source.Release
	missingByName := map[schema.Name]indexEntry{}
	for _, listed := range index {
		if latest := listed.versions.FindLatest(); storedByName[listed.name].isCurrent(listed, latest) {
			entries = append(entries, storedByName[listed.name])
		} else if !latest.IsZero() {
			missing, missingByName[listed.name] = append(missing, source.Release{Name: listed.name, Version: latest, Origin: listed.origin}), listed
		}
	}
	for batch := range slices.Chunk(missing, browseBatchSize) {
		fetched, err := repository.BrowseReleases(ctx, batch, func(release source.Release, p *graph.Package, err error) searchEntry {
			return newSearchEntry(missingByName[release.Name], release.Version, p, err)
		})
		if err != nil {
			return entries, notices, err
		}
		entries = append(entries, fetched...)
	}
	if len(missing) > 0 || len(entries) != len(stored) {
		var data bytes.Buffer
		if err := cmp.Or(gob.NewEncoder(&data).Encode(entries), user.Store.WriteSearchIndex(client.ResolveURL(url), data.Bytes())); err != nil {
			notices = append(notices, schema.Notice{Message: fmt.Sprint("the search is not cached: ", err)})
		}
	}
	return entries, notices, nil
}

// isCurrent reports whether verifying the latest version again would give the same entry.
func (e searchEntry) isCurrent(listed indexEntry, latest schema.Version) bool {
	return !latest.IsZero() && e.Tag == listed.versions.FindVersion(latest).Object && e.Hit.Version == latest.String() &&
		(e.RefusedUnder == listed.record.GetDigest() || e.Refusal == "" && listed.record.AuthorizeRelease(e.Signer, e.Run, e.Statement) == nil)
}

func newSearchEntry(listed indexEntry, version schema.Version, p *graph.Package, err error) searchEntry {
	entry := searchEntry{Tag: listed.versions.FindVersion(version).Object, Hit: SearchHit{Name: listed.name, Version: version.String()}}
	if err != nil {
		if entry.Refusal = err.Error(); schema.IsRefusal(err) {
			entry.RefusedUnder = listed.record.GetDigest()
		}
		return entry
	}
	info := describePackage(p)
	entry.Hit.Description, entry.Hit.Keywords, entry.Signer, entry.Run, entry.Statement = info.Description, info.Keywords, p.Signer, p.Run, p.Statement
	for _, prompt := range info.Prompts {
		entry.Names, entry.Descriptions = append(entry.Names, prompt.Name), append(entry.Descriptions, prompt.Description)
	}
	return entry
}
