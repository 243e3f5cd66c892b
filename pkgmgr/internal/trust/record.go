package trust

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/store"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A RecordKey identifies a scope's signer record in one registry.
type RecordKey struct{ Registry, Scope string }

// A Record is a signer record that is verified against a pin and the lock.
type Record struct {
	*registry.Record
	// Checkpoint is for the lock: the registry's newest revision if the record
	// was fetched, and otherwise the revision that the lock has now.
	Checkpoint schema.Checkpoint
	// Save writes the record to the store, once, if the store lacks it.
	Save func() error
	// CacheClaims adds its revisions to the verification cache, once.
	CacheClaims func()

	yankReasons map[releaseKey]string
}

type releaseKey struct {
	name    schema.Name
	version schema.Version
}

// GetYankReason returns why a release is yanked, or "" if it is not.
func (r *Record) GetYankReason(name schema.Name, version schema.Version) string {
	return r.yankReasons[releaseKey{name, version}]
}

// A historyError reports a record that lacks a revision which was seen before.
type historyError struct {
	checkpoint    schema.Checkpoint
	observer      string
	revisionCount int
}

func (e *historyError) Error() string {
	if e.checkpoint.Revision > e.revisionCount {
		return fmt.Sprintf("the signer record of %s was rolled back: it ends at revision %d, and %s has seen %d", e.checkpoint.Scope, e.revisionCount, e.observer, e.checkpoint.Revision)
	}
	return fmt.Sprintf("the signer record of %s was forked: its revision %d is not the one that %s has seen", e.checkpoint.Scope, e.checkpoint.Revision, e.observer)
}

func checkHistory(chain []*registry.TaggedFiles, observer string, checkpoints ...schema.Checkpoint) error {
	for _, checkpoint := range checkpoints {
		if checkpoint.Revision > len(chain) || chain[checkpoint.Revision-1].Digest != checkpoint.Digest {
			return &historyError{checkpoint, observer, len(chain)}
		}
	}
	return nil
}

func newCheckpoint(key RecordKey, rootSigner schema.Signer, chain []*registry.TaggedFiles) schema.Checkpoint {
	return schema.Checkpoint{Scope: key.Scope, Registry: key.Registry, RootSigner: rootSigner, Revision: len(chain), Digest: chain[len(chain)-1].Digest}
}

// ReadStoredChain returns the revisions that this machine last saw of a record.
func (v *Verifier) ReadStoredChain(key RecordKey) ([]*registry.TaggedFiles, error) {
	chain, err := v.state.User.Store.ReadRecord(workspace.ResolveURL(v.state.Dir, key.Registry), key.Scope)
	for _, revision := range chain {
		revision.VerifiedClaim = v.Cache.GetEntry(revision.Tag.ID.String()).Claim
	}
	return chain, err
}

// VerifyStoredRecord returns the store's copy of a record. The error is
// [store.ErrMissing] unless that copy contains the lock's checkpoints.
func (v *Verifier) VerifyStoredRecord(key RecordKey, pin schema.Signer) (*Record, error) {
	chain, err := v.ReadStoredChain(key)
	if err != nil {
		return nil, err
	}
	verified, err := registry.VerifyRecord(v.Signatures, key.Scope, pin, chain)
	if err != nil {
		return nil, err
	}
	checkpoints := v.ListCheckpoints(key, pin)
	if len(checkpoints) == 0 || checkHistory(chain, "the lock", checkpoints...) != nil {
		return nil, store.ErrMissing
	}
	return v.newRecord(verified, slices.MaxFunc(checkpoints, func(a, b schema.Checkpoint) int { return a.Revision - b.Revision }), true), nil
}

// VerifyFetchedRecord verifies a registry's chain. storedChain is what the
// store had before the registry was listed.
func (v *Verifier) VerifyFetchedRecord(key RecordKey, pin schema.Signer, chain, storedChain []*registry.TaggedFiles) (*Record, error) {
	verified, err := registry.VerifyRecord(v.Signatures, key.Scope, pin, chain)
	if err != nil {
		return nil, err
	}
	checkpoints := v.ListCheckpoints(key, verified.RootSigner)
	if err := checkHistory(chain, "the lock", checkpoints...); err != nil {
		return nil, err
	}
	// This machine may have seen more revisions than the lock, such as a revocation.
	isStored := false
	if len(storedChain) > 0 && !v.repinned[key] {
		if err := checkHistory(chain, "this machine", newCheckpoint(key, verified.RootSigner, storedChain)); err != nil {
			// A stored chain of another root signer is no evidence.
			if _, rootErr := registry.VerifyRecord(v.Signatures, key.Scope, verified.RootSigner, storedChain[:1]); rootErr == nil {
				return nil, err
			}
		}
		isStored = storedChain[len(storedChain)-1].Tag.ID == chain[len(chain)-1].Tag.ID
	}
	record := v.newRecord(verified, newCheckpoint(key, verified.RootSigner, chain), isStored)
	// A record that the project already trusts is saved even if the command
	// then fails, since a revocation in it may be the cause.
	if len(checkpoints) > 0 {
		return record, record.Save()
	}
	return record, nil
}

func (v *Verifier) newRecord(verified *registry.Record, checkpoint schema.Checkpoint, isStored bool) *Record {
	save := sync.OnceValue(func() error {
		if isStored {
			return nil
		}
		return v.state.User.Store.WriteRecord(workspace.ResolveURL(v.state.Dir, checkpoint.Registry), checkpoint.Scope, verified.Chain)
	})
	yankReasons := make(map[releaseKey]string, len(verified.Yanks))
	for _, yank := range verified.Yanks {
		yankReasons[releaseKey{yank.Name, yank.Version}] = cmp.Or(yank.Reason, "no reason given")
	}
	return &Record{verified, checkpoint, save, sync.OnceFunc(func() {
		for i, revision := range verified.Chain {
			if revision.VerifiedClaim == nil {
				v.Cache.PutEntry(revision.Tag.ID.String(), CacheEntry{Claim: verified.Claims[i]})
			}
		}
	}), yankReasons}
}

// CheckMirror requires a record to contain what the lock has seen in a package's previous registry.
func (v *Verifier) CheckMirror(name schema.Name, record *Record) error {
	for _, entry := range v.state.FindLockEntries(name) {
		if entry.Registry == record.Checkpoint.Registry {
			continue
		}
		checkpoints := v.ListCheckpoints(RecordKey{entry.Registry, name.Scope()}, record.RootSigner)
		if err := checkHistory(record.Chain[:record.Checkpoint.Revision], "the lock", checkpoints...); err != nil {
			return err
		}
	}
	return nil
}

// AddRepinRemedy adds a remedy to those errors of a package's record that repinning resolves.
func (v *Verifier) AddRepinRemedy(err error, name schema.Name, origin graph.Origin) error {
	remedy := schema.Remedy{Code: schema.CodeRootSignerChanged, Key: cmp.Or(origin.PinKey, string(name))}
	if !v.state.IsLocked(name) {
		remedy.URL = origin.Registry
	}
	if history, ok := errors.AsType[*historyError](err); ok {
		remedy.Code, remedy.Signer = schema.CodeRecordRewritten, history.checkpoint.RootSigner
	} else if !errors.Is(err, registry.ErrRootSignerMismatch) {
		return err
	}
	return schema.Refusef("%w", err).WithRemedy(remedy)
}
