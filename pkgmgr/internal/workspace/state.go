package workspace

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/promptspm/prompts/schema"
)

// A State is a project's files as one command read them. Only Document is
// edited, and [State.CommitChanges] commits the edits.
type State struct {
	*Project
	Document *schema.Document
	Locks    []*schema.Lock // none, one, or the two sides of a merge conflict
	Config   *schema.Config // the user's
}

// ReadState reads the manifest, the lock and the user config.
func (p *Project) ReadState() (*State, error) {
	var (
		state                           = &State{Project: p}
		manifestErr, lockErr, configErr error
		wg                              sync.WaitGroup
	)
	wg.Go(func() { state.Locks, lockErr = p.ReadLocks() })
	state.Document, manifestErr = ReadDocument(p.Dir)
	state.Config, configErr = p.User.ReadConfig()
	wg.Wait()
	return state, cmp.Or(manifestErr, lockErr, configErr)
}

// ReadPolicies returns a state in which a manifest or a user config that cannot be read is empty.
func (p *Project) ReadPolicies() *State {
	state, _ := p.ReadState()
	empty, _ := schema.ParseDocument(nil)
	state.Document, state.Config = cmp.Or(state.Document, empty), cmp.Or(state.Config, new(schema.Config))
	return state
}

// GetManifest returns the manifest with the edits made so far.
func (s *State) GetManifest() *schema.Manifest { return s.Document.GetManifest() }

// FindLockEntries returns a package's lock entries: two in a merge conflict,
// the higher version first.
func (s *State) FindLockEntries(name schema.Name) (entries []schema.LockEntry) {
	for _, lock := range s.Locks {
		if entry, ok := lock.Packages[name]; ok {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b schema.LockEntry) int { return b.Version.Compare(a.Version) })
	return entries
}

// IsLocked reports whether the lock has an entry for a package.
func (s *State) IsLocked(name schema.Name) bool { return len(s.FindLockEntries(name)) > 0 }

// ListPackageNames returns the names in the manifest's dependencies or in the lock, sorted.
func (s *State) ListPackageNames() []schema.Name {
	names := slices.Collect(maps.Keys(s.GetManifest().Dependencies))
	for _, lock := range s.Locks {
		names = slices.AppendSeq(names, maps.Keys(lock.Packages))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
