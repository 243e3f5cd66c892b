package trust

import (
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// Options configure a [Verifier].
type Options struct {
	SkipCache bool // verify every signature again
	// Repinned records are accepted as the registry has them now, regardless of
	// the lock and the store.
	Repinned map[RecordKey]bool
}

// A Verifier checks records and releases against one project's lock. It is safe for concurrent use.
type Verifier struct {
	Signatures *sign.Verifier
	Cache      *Cache

	state       *workspace.State
	repinned    map[RecordKey]bool
	checkpoints map[RecordKey][]schema.Checkpoint // the revisions that each record must contain
}

// NewVerifier returns the verifier for a project.
func NewVerifier(state *workspace.State, opts Options) *Verifier {
	user, trustedRoot := state.User, state.Config.Sigstore.TrustedRoot
	v := &Verifier{
		Signatures: &sign.Verifier{TrustedRoot: trustedRoot, CacheDirectory: user.Store.GetSigstoreDirectory(), Offline: user.Offline},
		state:      state, repinned: opts.Repinned, checkpoints: map[RecordKey][]schema.Checkpoint{},
	}
	if !opts.SkipCache {
		v.Cache = openCache(user, identifyBuild(trustedRoot))
	}
	for _, lock := range state.Locks {
		for _, checkpoint := range lock.Records {
			if key := (RecordKey{checkpoint.Registry, checkpoint.Scope}); !opts.Repinned[key] {
				v.checkpoints[key] = append(v.checkpoints[key], checkpoint)
			}
		}
	}
	return v
}

// ListCheckpoints returns the lock's checkpoints for a record. Those of another
// root signer are ignored, because the manifest no longer trusts it.
func (v *Verifier) ListCheckpoints(key RecordKey, pin schema.Signer) []schema.Checkpoint {
	return slices.DeleteFunc(slices.Clone(v.checkpoints[key]), func(c schema.Checkpoint) bool {
		return !c.RootSigner.IsShortFormOf(pin) && !pin.IsShortFormOf(c.RootSigner)
	})
}

// ListLockedScopes returns the scopes whose records the lock has from a registry.
func (v *Verifier) ListLockedScopes(url string) (scopes []string) {
	for key := range v.checkpoints {
		if key.Registry == url {
			scopes = append(scopes, key.Scope)
		}
	}
	return scopes
}

// FindLockedRootSigner returns the root signer under which a package was locked, or "".
func (v *Verifier) FindLockedRootSigner(name schema.Name) (rootSigner schema.Signer) {
	for _, entry := range v.state.FindLockEntries(name) {
		for _, checkpoint := range v.checkpoints[RecordKey{entry.Registry, name.Scope()}] {
			rootSigner = checkpoint.RootSigner
		}
	}
	return rootSigner
}

// VerifyRelease checks a tag against the signer record, and against the content
// that its name and version had when they were locked.
func (v *Verifier) VerifyRelease(name schema.Name, version schema.Version, origin graph.Origin, record *Record, tagged *registry.TaggedFiles) (*registry.Release, error) {
	release, err := record.VerifyRelease(v.Signatures, name, version, tagged)
	if err != nil {
		return nil, AddUntrustedRemedy(err, name)
	}
	for _, entry := range v.state.FindLockEntries(name) {
		switch {
		case entry.Version != version || entry.Unsigned != nil:
		case entry.Digest != release.Digest:
			return nil, NewDigestMismatchError(name, release.Digest, entry.Digest)
		case entry.Registry == origin.Registry && entry.Object != release.Tag.ID.String() && len(v.ListCheckpoints(RecordKey{origin.Registry, name.Scope()}, origin.Pin)) > 0:
			// The same files under a new statement could have other dependencies.
			return nil, schema.Refusef("its tag was moved from %s to %s", entry.Object, release.Tag.ID).
				WithRemedy(schema.Remedy{Code: schema.CodeMovedReleaseTag, Key: origin.PinKey, Signer: origin.Pin})
		}
	}
	if tagged.VerifiedClaim != nil { // a release is cached only after the check below
		return release, nil
	}
	return release, release.Files.CheckHiddenCharacters()
}

// AddUntrustedRemedy gives a default remedy to the refusal of a release.
func AddUntrustedRemedy(err error, name schema.Name) error {
	if !schema.IsRefusal(err) || !schema.FindRemedy(err).IsZero() {
		return err
	}
	return schema.Errorf("%w", err).WithRemedy(schema.Remedy{Code: schema.CodeUntrustedRelease, Name: name})
}

// NewDigestMismatchError returns the refusal of content that differs from the lock.
func NewDigestMismatchError(name schema.Name, actual, locked schema.Digest) error {
	return schema.Refusef("its content has digest %s, but the lock has %s", actual, locked).
		WithHint("its tag was moved or the lock was edited: see `git log -p %s`, and ask the owners of %s", schema.LockFile, name)
}
