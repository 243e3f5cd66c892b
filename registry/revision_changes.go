package registry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/promptspm/prompts/schema"
)

// revisionChanges is the difference between a revision and the previous one, and the document of format 2.
// An entry of Signers, Revoked or Yanks is added, or replaces the entry that has its key.
type revisionChanges struct {
	Revision
	RemovedSigners []schema.Signer `json:"removedSigners,omitempty"`
	RemovedYanks   []yankKey       `json:"removedYanks,omitempty"`
}

type yankKey struct {
	Name    schema.Name    `json:"name"`
	Version schema.Version `json:"version"`
}

// A recordState is a record's entries by key, so that applying a revision takes time in proportion to its changes.
type recordState struct {
	signers orderedTable[schema.Signer, Member]
	revoked orderedTable[schema.Signer, Revocation]
	yanks   orderedTable[yankKey, Yank]
}

func newRecordState() *recordState {
	return &recordState{
		newOrderedTable(func(m Member) schema.Signer { return m.ID }),
		newOrderedTable(func(v Revocation) schema.Signer { return v.ID }),
		newOrderedTable(func(y Yank) yankKey { return yankKey{y.Name, y.Version} }),
	}
}

// computeChanges returns the changes that turn s into next. It refuses a next that lacks a revocation of s.
func (s *recordState) computeChanges(next Revision) (revisionChanges, error) {
	changes := revisionChanges{Scope: next.Scope, Number: next.Number, Previous: next.Previous}
	var removedRevocations []schema.Signer
	changes.Signers, changes.RemovedSigners = s.signers.compareEntries(next.Signers, func(a, b Member) bool { return a == b })
	changes.Yanks, changes.RemovedYanks = s.yanks.compareEntries(next.Yanks, func(a, b Yank) bool { return a == b })
	changes.Revoked, removedRevocations = s.revoked.compareEntries(next.Revoked, func(a, b Revocation) bool { return slices.Equal(a.Retained, b.Retained) })
	if len(removedRevocations) > 0 {
		return changes, schema.Refusef("it removes the revocation of %s, and revocation is permanent", removedRevocations[0])
	}
	return changes, nil
}

func (s *recordState) applyChanges(changes revisionChanges) {
	s.signers.updateEntries(changes.Signers, changes.RemovedSigners)
	s.revoked.updateEntries(changes.Revoked, nil)
	s.yanks.updateEntries(changes.Yanks, changes.RemovedYanks)
}

// selectSigner returns a Revision that has only the entries of id, which are all that its authorization depends on.
func (s *recordState) selectSigner(scope string, id schema.Signer) *Revision {
	return &Revision{Scope: scope, Signers: s.signers.selectEntries(id), Revoked: s.revoked.selectEntries(id)}
}

// An orderedTable is a map that lists its entries in order of insertion.
type orderedTable[K comparable, V any] struct {
	getKey         func(V) K
	rows           map[K]tableRow[V]
	insertionCount int
}

type tableRow[V any] struct {
	index int
	entry V
}

func newOrderedTable[K comparable, V any](getKey func(V) K) orderedTable[K, V] {
	return orderedTable[K, V]{getKey: getKey, rows: map[K]tableRow[V]{}}
}

// updateEntries deletes removedKeys, and then adds or replaces entries. Of several entries with one key, the first counts.
func (t *orderedTable[K, V]) updateEntries(entries []V, removedKeys []K) {
	for _, key := range removedKeys {
		delete(t.rows, key)
	}
	isUpdated := map[K]bool{}
	for _, entry := range entries {
		key := t.getKey(entry)
		if isUpdated[key] {
			continue
		}
		row, exists := t.rows[key]
		if !exists {
			row.index = t.insertionCount
			t.insertionCount++
		}
		t.rows[key], isUpdated[key] = tableRow[V]{row.index, entry}, true
	}
}

// compareEntries returns the arguments with which updateEntries makes the table hold exactly next.
func (t *orderedTable[K, V]) compareEntries(next []V, isEqual func(a, b V) bool) (entries []V, removedKeys []K) {
	isInNext := make(map[K]bool, len(next))
	for _, entry := range next {
		key := t.getKey(entry)
		if row, exists := t.rows[key]; !isInNext[key] && (!exists || !isEqual(row.entry, entry)) {
			entries = append(entries, entry)
		}
		isInNext[key] = true
	}
	for key := range t.rows {
		if !isInNext[key] {
			removedKeys = append(removedKeys, key)
		}
	}
	t.sortKeys(removedKeys)
	return entries, removedKeys
}

func (t *orderedTable[K, V]) sortKeys(keys []K) {
	slices.SortFunc(keys, func(a, b K) int { return cmp.Compare(t.rows[a].index, t.rows[b].index) })
}

// selectEntries returns the entries of those keys that the table has.
func (t *orderedTable[K, V]) selectEntries(keys ...K) (entries []V) {
	for _, key := range keys {
		if row, exists := t.rows[key]; exists {
			entries = append(entries, row.entry)
		}
	}
	return entries
}

func (t *orderedTable[K, V]) listEntries() []V {
	keys := slices.Collect(maps.Keys(t.rows))
	t.sortKeys(keys)
	return t.selectEntries(keys...)
}
