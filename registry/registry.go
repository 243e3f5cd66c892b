// Package registry uses any git repository as a registry of signed packages.
//
// A release is the annotated tag <scope>/<name>/v<version> on a parentless commit that contains only the package.
// The tag's message contains the signature. The scope's signer record lists the authorized signers. It is a chain
// of revisions, tagged <scope>/_signers/<n> and stored like releases.
package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/promptspm/prompts/registry/internal/git"
	"github.com/promptspm/prompts/schema"
)

const tagRefPrefix = "refs/tags/"

// A Registry is one repository.
type Registry struct {
	remote  *git.Remote
	records recordBudget
}

// Open returns the registry at url, without any I/O.
func Open(client *Client, url string) *Registry {
	return &Registry{client.Open(url), recordBudget{chargedBytes: map[git.Hash]int{}}}
}

// Close ends the connection, if one is open.
func (r *Registry) Close() error { return r.remote.Close() }

// An Index maps releases and record revisions to their tag ids. It is unverified.
type Index struct {
	Releases  map[schema.Name]map[schema.Version]git.Hash
	Revisions map[string]map[int]git.Hash // by scope and number
}

// ListVersions returns a package's versions, highest first.
func (x *Index) ListVersions(name schema.Name) []schema.Version {
	versions := slices.Collect(maps.Keys(x.Releases[name]))
	schema.SortVersions(versions)
	return versions
}

// QueryReleases returns the query for a package's releases.
func QueryReleases(name schema.Name) Query { return Query(name + "/") }

// QueryRecord returns the query for a scope's signer record.
func QueryRecord(scope string) Query { return Query(scope + "/_signers/") }

// QueryScope returns the query for everything in a scope, or with "" in all scopes.
func QueryScope(scope string) Query { return Query(strings.TrimPrefix(scope+"/", "/")) }

// A Query selects tags, so that a large registry costs no more than a small one.
type Query string

// ListTags lists the tags that match any of queries, in one request.
func (r *Registry) ListTags(ctx context.Context, queries ...Query) (*Index, error) {
	prefixes := make([]string, len(queries))
	for i, q := range queries {
		prefixes[i] = tagRefPrefix + string(q)
	}
	refs, err := r.remote.ListRefs(ctx, prefixes...)
	if err != nil {
		return nil, err
	}
	index := &Index{map[schema.Name]map[schema.Version]git.Hash{}, map[string]map[int]git.Hash{}}
	for _, ref := range refs {
		index.addTag(strings.TrimPrefix(ref.Name, tagRefPrefix), ref.Hash)
	}
	r.records.registerRevisions(index)
	return index, nil
}

// addTag skips a tag that is not a canonical release or revision tag, because the repository may have other uses.
func (x *Index) addTag(tag string, id git.Hash) {
	prefix, suffix, _ := strings.CutLast(tag, "/")
	if scope, ok := strings.CutSuffix(prefix, "/_signers"); ok {
		if n, err := strconv.Atoi(suffix); err == nil && n > 0 && formatRevisionTag(scope, n) == tag {
			putNested(x.Revisions, scope, n, id)
		}
	} else if name, err := schema.ParseName(prefix); err == nil {
		if v, err := schema.ParseVersion(suffix); err == nil && FormatReleaseTag(name, v) == tag {
			putNested(x.Releases, name, v, id)
		}
	}
}

func putNested[K, L comparable](m map[K]map[L]git.Hash, outerKey K, innerKey L, id git.Hash) {
	if m[outerKey] == nil {
		m[outerKey] = map[L]git.Hash{}
	}
	m[outerKey][innerKey] = id
}

// FormatReleaseTag returns the name of a release's tag.
func FormatReleaseTag(name schema.Name, v schema.Version) string {
	return fmt.Sprintf("%s/v%s", name, v)
}

func formatRevisionTag(scope string, n int) string { return fmt.Sprintf("%s/_signers/%d", scope, n) }

// A Download is the result of fetching one tag. An invalid tag does not fail the others in its request.
type Download struct {
	TaggedFiles *TaggedFiles
	Err         error
}

// FetchTags downloads the tags ids in one request, and bisects the request if the response is too large.
func (r *Registry) FetchTags(ctx context.Context, ids []git.Hash) (map[git.Hash]Download, error) {
	downloads := make(map[git.Hash]Download, len(ids))
	objects, err := r.remote.FetchObjects(ctx, git.FetchRequest{IDs: ids})
	switch {
	case errors.Is(err, git.ErrTooLarge) && len(ids) == 1:
		if downloads[ids[0]], err = r.records.chargeDownload(ids[0], Download{Err: schema.ErrPackageTooLarge}); err != nil {
			return nil, err
		}
	case errors.Is(err, git.ErrTooLarge):
		for batch := range slices.Chunk(ids, (len(ids)+1)/2) {
			batchDownloads, err := r.FetchTags(ctx, batch)
			if err != nil {
				return nil, err
			}
			maps.Copy(downloads, batchDownloads)
		}
	case err != nil:
		return nil, err
	default:
		for _, id := range ids {
			tagged, err := readTaggedFiles(objects, id)
			if downloads[id], err = r.records.chargeDownload(id, Download{tagged, err}); err != nil {
				return nil, err
			}
		}
	}
	return downloads, nil
}

// CreateTags publishes tags. The error wraps [ErrTagExists] if one of them exists.
func (r *Registry) CreateTags(ctx context.Context, tags ...*SignedTag) error {
	objects := git.NewObjects()
	objects.Tagger = r.remote.LoadIdentity(ctx)
	refs := make([]git.Ref, len(tags))
	for i, signed := range tags {
		id, err := objects.AddRelease(signed.Tag.Name, signed.Tag.Message, signed.Files, signed.signedAt)
		if err != nil {
			return err
		}
		refs[i] = git.Ref{Name: tagRefPrefix + signed.Tag.Name, Hash: id}
	}
	return r.remote.CreateRefs(ctx, refs, objects)
}
