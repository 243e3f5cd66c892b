package resolve

import "slices"

// A clause is a disjunction of terms, such as "a < 2 or b >= 3". It is derived
// from an edge or from other clauses.
type clause struct {
	terms  []term
	edge   *edge
	causes []*clause
}

// A term states that a package is assigned one of candidates.
type term struct {
	pkg        *packageState
	candidates bitset
}

// mergeTerm adds t, or combines it by op with the existing term on the same package.
func (c *clause) mergeTerm(t term, op func(a, b uint64) uint64) {
	if i := slices.IndexFunc(c.terms, func(existing term) bool { return existing.pkg == t.pkg }); i >= 0 {
		c.terms[i].candidates = c.terms[i].candidates.combineWith(t.candidates, op)
	} else {
		c.terms = append(c.terms, t)
	}
}

// An assignment is a trail entry: a clause or a decision reduced a package's domain.
type assignment struct {
	pkg                   *packageState
	previousDomain        bitset
	reason                *clause // nil for a decision
	level                 int     // the number of decisions made
	dependsOnLastDecision bool    // false if it follows from earlier decisions alone
	previousIndex         int     // the trail index of the package's previous assignment, or -1
}

func (s *search) reduceDomain(p *packageState, domain bitset, reason *clause) {
	dependsOnLastDecision := reason == nil || slices.ContainsFunc(reason.terms, func(t term) bool {
		trailIndex := s.findFalsifyingIndex(t)
		return t.pkg != p && trailIndex >= 0 && s.trail[trailIndex].dependsOnLastDecision && s.trail[trailIndex].level == len(s.decisions)
	})
	s.trail = append(s.trail, assignment{p, p.domain, reason, len(s.decisions), dependsOnLastDecision, p.lastAssignment})
	p.domain, p.lastAssignment = domain, len(s.trail)-1
	s.enqueuePackage(p)
}

func (s *search) enqueuePackage(p *packageState) {
	if !p.isQueued {
		p.isQueued, s.queue = true, append(s.queue, p)
	}
}

// propagateChanges empties the queue, unless it finds a violated clause to return.
func (s *search) propagateChanges() (violated *clause) {
	for len(s.queue) > 0 {
		p := s.queue[0]
		p.isQueued, s.queue = false, s.queue[1:]
		for _, e := range p.edges {
			if violated = s.propagateEdge(e); violated != nil {
				s.enqueuePackage(p)
				return violated
			}
		}
		for _, c := range p.clauses {
			if s.stepCount += len(c.terms); !s.applyClause(c) {
				s.enqueuePackage(p)
				return c
			}
		}
	}
	return nil
}

// applyClause enforces c's only satisfiable term, if it is a unit clause, and reports whether c is satisfiable.
func (s *search) applyClause(c *clause) bool {
	var last *term
	for i := range c.terms {
		if t := &c.terms[i]; t.pkg.domain.hasIntersection(t.candidates) {
			if last != nil || t.pkg.domain.isSubsetOf(t.candidates) {
				return true
			}
			last = t
		}
	}
	if last != nil {
		s.reduceDomain(last.pkg, last.pkg.domain.combineWith(last.candidates, intersectBits), c)
	}
	return last != nil
}

// learnClause resolves violated with its causes until only one term depends on
// the latest decision involved, then reverts that decision and enforces the term.
// If no decision is involved, the problem is unsatisfiable.
func (s *search) learnClause(violated *clause) (learned *clause, isUnsatisfiable bool) {
	learned = &clause{terms: slices.Clone(violated.terms), causes: []*clause{violated}}
	for {
		termIndex, trailIndex, secondTrailIndex := -1, -1, -1
		for i, t := range learned.terms {
			if index := s.findFalsifyingIndex(t); index > trailIndex {
				termIndex, trailIndex, secondTrailIndex = i, index, trailIndex
			} else {
				secondTrailIndex = max(secondTrailIndex, index)
			}
		}
		if s.stepCount += len(learned.terms); trailIndex < 0 {
			return learned, true
		}
		step := s.trail[trailIndex]
		if step.dependsOnLastDecision && (secondTrailIndex < 0 || s.trail[secondTrailIndex].level < step.level) {
			s.revertDecisions(step.level - 1)
			break
		}
		learned.resolveWith(step.reason, learned.terms[termIndex].pkg)
	}
	s.applyClause(learned)
	if len(learned.causes) > 1 {
		for _, t := range learned.terms {
			t.pkg.clauses = append(t.pkg.clauses, learned)
		}
	}
	for _, c := range learned.causes {
		if c.edge != nil && !c.edge.from.isFullyLoaded {
			s.prefetchRequirements(c.edge.from)
			s.enqueuePackage(c.edge.from)
		}
	}
	return learned, false
}

// findFalsifyingIndex returns the trail index at which t became unsatisfiable, or -1 if it always was.
func (s *search) findFalsifyingIndex(t term) int {
	trailIndex := t.pkg.lastAssignment
	for trailIndex >= 0 && !s.trail[trailIndex].previousDomain.hasIntersection(t.candidates) {
		trailIndex = s.trail[trailIndex].previousIndex
	}
	return trailIndex
}

// resolveWith replaces c with its resolvent with other on p: p has a candidate
// that both allow, or one of their other terms holds.
func (c *clause) resolveWith(other *clause, p *packageState) {
	c.causes = append(c.causes, other)
	for _, t := range other.terms {
		if t.pkg == p {
			c.mergeTerm(t, intersectBits)
		} else {
			c.mergeTerm(t, unionBits)
		}
	}
	c.terms = slices.DeleteFunc(c.terms, func(t term) bool { return t.candidates.findFirst() < 0 })
}
