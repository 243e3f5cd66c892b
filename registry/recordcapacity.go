package registry

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/promptspm/prompts/registry/internal/git"
	"github.com/promptspm/prompts/schema"
)

// maxTagHeaderBytes allows for the lines before a tag's message, which an unpublished tag does not have yet.
const maxTagHeaderBytes = 4 << 10

// getRecordsLimit returns the total size of a registry's revisions up to which r may be written. The difference
// from maxRecordsBytes is reserved for more urgent changes: one revision of the maximum size for each level.
func (r *Revision) getRecordsLimit() int {
	switch {
	case r.base == nil:
	case !slices.EqualFunc(r.Revoked, r.base.Revoked, func(a, b Revocation) bool { return a.ID == b.ID && slices.Equal(a.Retained, b.Retained) }):
		return maxRecordsBytes
	case len(r.Yanks) < len(r.base.Yanks) || !slices.Equal(r.Signers, r.base.Signers): // revoking the last admin requires adding one
		return maxRecordsBytes - maxRevisionBytes
	}
	return maxRecordsBytes - 2*maxRevisionBytes
}

// CheckRecordCapacity fails if tag is a revision that would take the registry's signer records, in all scopes,
// past the limit for its change. readStoredChain returns the revisions of a scope that need not be downloaded.
func (r *Registry) CheckRecordCapacity(ctx context.Context, tag *SignedTag, readStoredChain func(scope string) []*TaggedFiles) error {
	if tag.revision == nil {
		return nil
	}
	limit, addedBytes := tag.revision.getRecordsLimit(), tag.computeSize()
	usedBytes, err := r.measureRecords(ctx, QueryScope(""), readStoredChain)
	if limit == maxRecordsBytes && (usedBytes > maxRecordsBytes || errors.Is(err, git.ErrTooLarge)) {
		// Other scopes must not prevent a revocation once the total is unreadable: an install reads only its own scopes.
		usedBytes, err = r.measureRecords(ctx, QueryRecord(tag.revision.Scope), readStoredChain)
	}
	if err != nil || usedBytes+addedBytes <= limit {
		return err
	}
	return schema.Errorf("revision %d of the signer record of %s would take the registry's signer records past %d MiB, the limit for this change",
		tag.revision.Number, tag.revision.Scope, limit>>20).
		WithHint("clients read at most %d MiB, and the last %d MiB are reserved for revoking, undoing yanks and adding signers; move a scope to another registry",
			maxRecordsBytes>>20, 2*maxRevisionBytes>>20)
}

// measureRecords returns what a client with an empty store is charged for the revisions that match query. A result
// above maxRecordsBytes is a lower bound.
func (r *Registry) measureRecords(ctx context.Context, query Query, readStoredChain func(scope string) []*TaggedFiles) (int, error) {
	reader := &Registry{r.remote, recordBudget{chargedBytes: map[git.Hash]int{}}}
	index, err := reader.ListTags(ctx, query)
	if err != nil {
		return 0, err
	}
	missing := maps.Clone(reader.records.chargedBytes)
	for scope := range index.Revisions {
		for _, stored := range readStoredChain(scope) {
			delete(missing, stored.Tag.ID)
			if _, err := reader.records.chargeDownload(stored.Tag.ID, Download{TaggedFiles: stored}); err != nil {
				return reader.records.usedBytes, nil //nolint:nilerr // the result reports the excess
			}
		}
	}
	if _, err := reader.FetchTags(ctx, slices.Collect(maps.Keys(missing))); err != nil && reader.records.usedBytes <= maxRecordsBytes {
		return 0, err
	}
	return reader.records.usedBytes, nil
}
