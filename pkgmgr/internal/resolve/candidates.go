package resolve

import (
	"slices"

	"github.com/promptspm/prompts/schema"
)

// A packageState is the search state of one package. Its candidates are indexed in
// order of preference: its versions; then, if it is locked and not yet listed, one
// candidate that represents all unlisted versions; and last, exclusion from the solution.
type packageState struct {
	name          schema.Name
	priority      int
	versions      []schema.Version
	versionIDs    []int // by version; values of sharedState.versionIDs
	isListed      bool
	allCandidates bitset
	dependencies  [][]dependency // by version; nil until loaded
	loadedCount   int
	isFullyLoaded bool      // loading was attempted for every version
	edges         []*edge   // incoming and outgoing
	clauses       []*clause // learned clauses with a term on this package

	domain         bitset // the remaining candidates
	lastAssignment int    // the trail index of its last assignment, or -1
	isQueued       bool
	referenceCount int // the number of requirements on it from decided versions
}

// Packages are decided in this order.
const (
	highPriority = iota
	lockedPriority
	defaultPriority
	priorityCount
)

func (p *packageState) getUnlistedIndex() int { return len(p.versions) }

// A sharedState persists across restarts of the search.
type sharedState struct {
	source          Source
	preferences     Preferences
	requiresListing map[schema.Name]bool // locked packages whose other versions are required
	stepCount       int

	// Packages share most of their versions and ranges, so each pair is compared once.
	versionIDs   map[schema.Version]int
	rangeMatches map[string][]rangeMatch // by range and version ID
}

type rangeMatch int8

const (
	notCompared rangeMatch = iota
	inRange
	outOfRange
)

func (s *search) loadPackage(name schema.Name) (*packageState, error) {
	if p := s.packages[name]; p != nil {
		return p, nil
	}
	locked := s.preferences.Locked[name]
	p := &packageState{name: name, priority: defaultPriority, versions: locked, isListed: len(locked) == 0 || s.requiresListing[name], lastAssignment: -1}
	if slices.Contains(s.preferences.Prioritized, name) {
		p.priority = highPriority
	} else if len(locked) > 0 {
		p.priority = lockedPriority
	}
	if p.isListed {
		versions, err := s.source.ListVersions(name)
		if err != nil {
			return nil, err
		}
		if p.versions = versions; len(locked) > 0 {
			p.versions = slices.Concat(locked, slices.DeleteFunc(slices.Clone(versions), func(v schema.Version) bool { return slices.Contains(locked, v) }))
		}
	}
	p.versionIDs, p.dependencies = make([]int, len(p.versions)), make([][]dependency, len(p.versions))
	for i, v := range p.versions {
		id, ok := s.versionIDs[v]
		if !ok {
			id, s.versionIDs[v] = len(s.versionIDs), len(s.versionIDs)
		}
		p.versionIDs[i] = id
	}
	p.allCandidates = newBitset(len(p.versions)+2, func(i int) bool { return i != p.getUnlistedIndex() || !p.isListed })
	p.domain, s.packages[name] = p.allCandidates, p
	return p, nil
}

// matchRange returns p's candidates in versionRange. The unlisted candidate matches every range.
func (s *sharedState) matchRange(p *packageState, versionRange schema.Range) bitset {
	rangeMatches := s.rangeMatches[versionRange.String()]
	if len(rangeMatches) < len(s.versionIDs) {
		rangeMatches = append(rangeMatches, make([]rangeMatch, len(s.versionIDs)-len(rangeMatches))...)
		s.rangeMatches[versionRange.String()] = rangeMatches
	}
	return newBitset(len(p.versions)+2, func(i int) bool {
		if i >= len(p.versions) {
			return i == p.getUnlistedIndex() && !p.isListed
		}
		v := &rangeMatches[p.versionIDs[i]]
		if *v == notCompared {
			if *v = outOfRange; versionRange.Allows(p.versions[i]) {
				*v = inRange
			}
		}
		return *v == inRange
	})
}
