package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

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

// loadSearchEntries returns an entry for the latest version of each package that is not refused, and one for each
// refused version before it; offline, those of the last search.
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
	loader := searchEntryLoader{repository: repository, entries: make(map[searchEntryKey]searchEntry, len(stored))}
	for _, entry := range stored {
		loader.entries[searchEntryKey{entry.Hit.Name, entry.Hit.Version}] = entry
	}
	if entries, err = loader.loadEntries(ctx, index); err != nil {
		return nil, notices, err
	}
	if loader.hasFetched || len(entries) != len(stored) {
		var data bytes.Buffer
		if err := cmp.Or(gob.NewEncoder(&data).Encode(entries), user.Store.WriteSearchIndex(client.ResolveURL(url), data.Bytes())); err != nil {
			notices = append(notices, schema.Notice{Message: fmt.Sprint("the search is not cached: ", err)})
		}
	}
	return entries, notices, nil
}

type searchEntryKey struct {
	name    schema.Name
	version string
}

// A searchEntryLoader fetches the entries that are not stored, or are out of date.
type searchEntryLoader struct {
	repository *source.Repository
	entries    map[searchEntryKey]searchEntry
	hasFetched bool
}

// loadEntries fetches the latest versions, and then the other versions of the packages whose latest is refused.
func (l *searchEntryLoader) loadEntries(ctx context.Context, index []indexEntry) (entries []searchEntry, err error) {
	var latest, fallbacks []searchCandidate
	candidates := make([][]searchCandidate, len(index))
	for i := range index {
		candidates[i] = listSearchCandidates(&index[i])
		latest = append(latest, candidates[i][:min(1, len(candidates[i]))]...)
	}
	if err := l.fetchEntries(ctx, slices.DeleteFunc(latest, l.hasCurrentEntry)); err != nil {
		return nil, err
	}
	for _, versions := range candidates {
		if len(versions) == 0 || l.entries[versions[0].getKey()].Refusal == "" {
			continue
		}
		for _, candidate := range versions[1:] {
			if !l.hasCurrentEntry(candidate) {
				fallbacks = append(fallbacks, candidate)
			} else if l.entries[candidate.getKey()].Refusal == "" {
				break
			}
		}
	}
	if err := l.fetchEntries(ctx, fallbacks); err != nil {
		return nil, err
	}
	for _, versions := range candidates {
		for _, candidate := range versions {
			if entries = append(entries, l.entries[candidate.getKey()]); entries[len(entries)-1].Refusal == "" {
				break
			}
		}
	}
	return entries, nil
}

func (l *searchEntryLoader) fetchEntries(ctx context.Context, candidates []searchCandidate) error {
	for batch := range slices.Chunk(candidates, browseBatchSize) {
		releases, byRelease := make([]source.Release, len(batch)), map[source.Release]searchCandidate{}
		for i, candidate := range batch {
			releases[i] = source.Release{Name: candidate.name, Version: candidate.Version, Origin: candidate.origin}
			byRelease[releases[i]] = candidate
		}
		fetched, err := l.repository.BrowseReleases(ctx, releases, func(release source.Release, p *graph.Package, err error) searchEntry {
			return newSearchEntry(byRelease[release], p, err)
		})
		if err != nil {
			return err
		}
		for i, entry := range fetched {
			l.entries[batch[i].getKey()], l.hasFetched = entry, true
		}
	}
	return nil
}

// A searchCandidate is a version that may represent its package.
type searchCandidate struct {
	*indexEntry
	source.VersionInfo
}

func (c searchCandidate) getKey() searchEntryKey { return searchEntryKey{c.name, c.Version.String()} }

// listSearchCandidates returns the versions that are not yanked: the releases, highest first, and then the prereleases.
func listSearchCandidates(listed *indexEntry) []searchCandidate {
	var releases, prereleases []searchCandidate
	for _, info := range listed.versions.ExcludeYanked() {
		if info.Version.IsPrerelease() {
			prereleases = append(prereleases, searchCandidate{listed, info})
		} else {
			releases = append(releases, searchCandidate{listed, info})
		}
	}
	return append(releases, prereleases...)
}

// hasCurrentEntry reports whether verifying listed again would give the entry that l has.
func (l *searchEntryLoader) hasCurrentEntry(listed searchCandidate) bool {
	e := l.entries[listed.getKey()]
	return e.Tag == listed.Object &&
		(e.RefusedUnder == listed.record.GetDigest() || e.Refusal == "" && listed.record.AuthorizeRelease(e.Signer, e.Run, e.Statement) == nil)
}

func newSearchEntry(listed searchCandidate, p *graph.Package, err error) searchEntry {
	entry := searchEntry{Tag: listed.Object, Hit: SearchHit{Name: listed.name, Version: listed.Version.String()}}
	if err != nil {
		if entry.Refusal = newSkippedNotice(listed.name, listed.Version, err).Message; schema.IsRefusal(err) {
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
