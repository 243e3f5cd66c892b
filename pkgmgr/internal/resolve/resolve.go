// Package resolve selects one version of every package that a project requires.
//
// It is a pure, deterministic search. Each package gets its locked version if
// that satisfies all ranges, and otherwise the highest that does. As in PubGrub, each
// conflict yields a learned clause over sets of versions, so it does not recur for another version.
package resolve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/promptspm/prompts/schema"
)

// A Requirement is a package name and a version range.
type Requirement struct {
	Name  schema.Name  `json:"name"`
	Range schema.Range `json:"range,omitzero"`
}

// A Source provides versions and their requirements. Calls may be repeated.
type Source interface {
	// ListVersions lists a package's versions, highest first. It is not called
	// while a locked version satisfies all ranges.
	ListVersions(schema.Name) ([]schema.Version, error)
	ListRequirements(schema.Name, schema.Version) ([]Requirement, error)
}

// Preferences select among valid solutions.
type Preferences struct {
	// Locked versions are tried first, in order, and their packages are
	// decided before unlocked ones.
	Locked map[schema.Name][]schema.Version
	// Prioritized packages are decided before all others, so their versions take precedence.
	Prioritized []schema.Name
}

// Resolve returns a version for each package that root requires, directly or transitively.
// If there is no solution, the error is a [*ConflictError]. Cycles are allowed.
func Resolve(source Source, root []Requirement, preferences Preferences) (map[schema.Name]schema.Version, error) {
	shared := &sharedState{source: source, preferences: preferences, requiresListing: map[schema.Name]bool{}, versionIDs: map[schema.Version]int{}, rangeMatches: map[string][]rangeMatch{}}
	for {
		s := &search{sharedState: shared, packages: map[schema.Name]*packageState{}, edges: map[[2]*packageState]*edge{}}
		if err := s.findSolution(root); errors.Is(err, errRestart) {
			continue
		} else if err != nil {
			return nil, err
		}
		versions := make(map[schema.Name]schema.Version, len(s.decisions))
		for _, decision := range s.decisions {
			versions[decision.pkg.name] = decision.pkg.versions[decision.candidate]
		}
		return versions, nil
	}
}

// errRestart restarts the search, with all versions of the packages in requiresListing.
var errRestart = errors.New("a locked version does not satisfy the requirements")

type search struct {
	*sharedState
	packages     map[schema.Name]*packageState
	edges        map[[2]*packageState]*edge
	required     [priorityCount][]*packageState // required packages, in decision order
	decidedCount [priorityCount]int             // the length of the decided prefix of each
	decisions    []decision
	trail        []assignment
	queue        []*packageState // packages with changes to propagate
	scratch      bitset
}

// A decision selects one candidate of a package.
type decision struct {
	pkg         *packageState
	candidate   int
	trailLength int // before the decision
}

func (s *search) findSolution(root []Requirement) error {
	// The project is a package with one candidate.
	project := &packageState{versions: make([]schema.Version, 1), dependencies: make([][]dependency, 1), allCandidates: bitset{1}, domain: bitset{1}, lastAssignment: -1, isFullyLoaded: true}
	if err := s.addRequirements(project, 0, root); err != nil {
		return err
	}
	s.addReferences(project.dependencies[0])
	s.enqueuePackage(project)
	for s.stepCount < maxSteps {
		if violated := s.propagateChanges(); violated != nil {
			if proof, isUnsatisfiable := s.learnClause(violated); isUnsatisfiable {
				return explainConflict(project.dependencies[0], proof)
			}
		} else if p := s.findUndecided(); p == nil {
			return nil
		} else if err := s.decidePackage(p); err != nil {
			return err
		}
	}
	return schema.Errorf("version resolution exceeded the limit of %d steps", maxSteps).WithHint("narrow the ranges in %s", schema.ManifestFile)
}

// maxSteps limits the number of candidates and terms that a search examines.
const maxSteps = 1_000_000_000

func (s *search) findUndecided() *packageState {
	for priority, required := range s.required {
		if s.decidedCount[priority] < len(required) {
			return required[s.decidedCount[priority]]
		}
	}
	return nil
}

// decidePackage selects p's best candidate. If its requirements are not loaded,
// it only loads them, because propagating them may exclude the candidate.
func (s *search) decidePackage(p *packageState) error {
	candidate := p.domain.findFirst()
	if candidate == p.getUnlistedIndex() {
		for _, other := range slices.Concat(s.required[:]...) {
			s.requiresListing[other.name] = s.requiresListing[other.name] || other.domain.findFirst() == other.getUnlistedIndex()
		}
		return errRestart
	}
	if p.dependencies[candidate] == nil {
		s.enqueuePackage(p)
		return s.loadRequirements(p, candidate)
	}
	s.decisions = append(s.decisions, decision{p, candidate, len(s.trail)})
	s.decidedCount[p.priority]++
	s.addReferences(p.dependencies[candidate])
	if len(s.required[highPriority])+len(s.required[lockedPriority])+len(s.required[defaultPriority]) > schema.MaxGraphPackages {
		return fmt.Errorf("the project requires more than %d packages, the limit", schema.MaxGraphPackages)
	}
	s.reduceDomain(p, p.domain.newSingleton(candidate), nil)
	return nil
}

func (s *search) addReferences(dependencies []dependency) {
	for _, d := range dependencies {
		p := d.edge.to
		if p.referenceCount++; p.referenceCount == 1 {
			s.required[p.priority] = append(s.required[p.priority], p)
		}
	}
}

// revertDecisions reverts all decisions from index level onward.
func (s *search) revertDecisions(level int) {
	for _, reverted := range slices.Backward(s.decisions[level:]) {
		s.decidedCount[reverted.pkg.priority]--
		for _, d := range slices.Backward(reverted.pkg.dependencies[reverted.candidate]) {
			p := d.edge.to
			if p.referenceCount--; p.referenceCount == 0 {
				s.required[p.priority] = s.required[p.priority][:len(s.required[p.priority])-1]
			}
		}
	}
	trailLength := s.decisions[level].trailLength
	for _, step := range slices.Backward(s.trail[trailLength:]) {
		step.pkg.domain, step.pkg.lastAssignment = step.previousDomain, step.previousIndex
	}
	s.decisions, s.trail = s.decisions[:level], s.trail[:trailLength]
}
