package resolve

import (
	"slices"

	"github.com/promptspm/prompts/schema"
)

// explainConflict converts a proof of unsatisfiability to one counterexample. It
// selects the best versions along the edges that the proof uses, until a package has no candidate.
func explainConflict(root []dependency, proof *clause) *ConflictError {
	seen, proofEdges := map[*clause]bool{}, map[*edge]bool{}
	for queue := []*clause{proof}; len(queue) > 0; queue = queue[1:] {
		if c := queue[0]; !seen[c] {
			seen[c], proofEdges[c.edge], queue = true, true, append(queue, c.causes...)
		}
	}
	var circular *ConflictError
	for untried := (map[*packageState]bitset{}); ; {
		p, candidate, visits := findConflict(root, proofEdges, untried)
		conflict := &ConflictError{Name: p.name, Chains: visits[p].chains, Versions: slices.Clone(p.versions)}
		schema.SortVersions(conflict.Versions)
		switch {
		case visits[p].domain.findFirst() < 0:
			return conflict
		case candidate < 0:
			return circular
		case circular == nil:
			circular, conflict.IsCircular = conflict, true
		}
		// Another version satisfies these requirements, so retry without this one.
		if untried[p] == nil {
			untried[p] = p.allCandidates
		}
		untried[p] = untried[p].combineWith(p.allCandidates.newSingleton(candidate), subtractBits)
	}
}

// A visit holds the requirements on one package that a traversal has found.
type visit struct {
	chains    []Chain
	domain    bitset
	candidate int // -1 until one is selected
}

// findConflict returns the first package whose requirements exclude its selected
// candidate, or with candidate -1 all of its untried candidates.
func findConflict(root []dependency, proofEdges map[*edge]bool, untried map[*packageState]bitset) (conflicting *packageState, candidate int, visits map[*packageState]*visit) {
	visits = map[*packageState]*visit{}
	var queue []*packageState
	for dependencies, fromCandidate, base := root, 0, Chain(nil); ; queue = queue[1:] {
		for _, d := range dependencies {
			if !proofEdges[d.edge] {
				continue
			}
			p := d.edge.to
			if visits[p] == nil {
				visits[p], queue = &visit{domain: p.allCandidates, candidate: -1}, append(queue, p)
			}
			v := visits[p]
			v.chains = append(v.chains, append(slices.Clip(base), Link{Requirement: d.Requirement}))
			if v.domain = v.domain.combineWith(d.edge.allowed[fromCandidate], intersectBits); v.domain.findFirst() < 0 || v.candidate >= 0 && !v.domain.hasIntersection(v.domain.newSingleton(v.candidate)) {
				return p, v.candidate, visits
			}
		}
		// The proof guarantees a conflict before the queue is empty.
		p, v := queue[0], visits[queue[0]]
		if v.candidate = v.domain.findFirst(); untried[p] != nil {
			v.candidate = v.domain.combineWith(untried[p], intersectBits).findFirst()
		}
		if dependencies = nil; v.candidate < 0 {
			return p, -1, visits
		} else if v.candidate < len(p.versions) {
			dependencies, fromCandidate, base = p.dependencies[v.candidate], v.candidate, slices.Clone(v.chains[0])
			base[len(base)-1].Version = p.versions[v.candidate]
		}
	}
}
