package resolve

// An edge holds the requirements of all versions of one package on another. If
// every remaining version excludes a candidate, propagation removes it without a decision.
type edge struct {
	from, to *packageState
	allowed  []bitset // by candidate of from; nil if that version has no requirement on to, or is not loaded
}

// A dependency is one requirement of one version.
type dependency struct {
	Requirement
	edge *edge
}

func (s *search) loadRequirements(p *packageState, candidate int) error {
	requirements, err := s.source.ListRequirements(p.name, p.versions[candidate])
	if err != nil {
		return err
	}
	return s.addRequirements(p, candidate, requirements)
}

func (s *search) addRequirements(p *packageState, candidate int, requirements []Requirement) error {
	dependencies := make([]dependency, len(requirements))
	for i, r := range requirements {
		to, err := s.loadPackage(r.Name)
		if err != nil {
			return err
		}
		e := s.edges[[2]*packageState{p, to}]
		if e == nil {
			e = &edge{p, to, make([]bitset, len(p.versions))}
			s.edges[[2]*packageState{p, to}] = e
			p.edges, to.edges = append(p.edges, e), append(to.edges, e)
		}
		dependencies[i] = dependency{r, e}
	}
	for _, d := range dependencies {
		allowed := s.matchRange(d.edge.to, d.Range)
		if other := d.edge.allowed[candidate]; other != nil {
			allowed = allowed.combineWith(other, intersectBits)
		}
		d.edge.allowed[candidate] = allowed
	}
	p.dependencies[candidate], p.loadedCount = dependencies, p.loadedCount+1
	return nil
}

// prefetchRequirements doubles the number of loaded versions of a package involved in
// a conflict. A load error is reported only when that version is the best candidate.
func (s *search) prefetchRequirements(p *packageState) {
	for candidate, remaining := 0, p.loadedCount; candidate < len(p.versions) && remaining > 0 && !p.isFullyLoaded; candidate++ {
		if p.dependencies[candidate] == nil {
			_ = s.loadRequirements(p, candidate)
			remaining--
		}
		p.isFullyLoaded = candidate == len(p.versions)-1
	}
}

// propagateEdge makes the domains at both ends of e consistent with each other.
// It returns a violated clause, or nil.
func (s *search) propagateEdge(e *edge) (violated *clause) {
	// supported is the union of what from's viable candidates allow, and excluded the union for the others.
	s.scratch = append(s.scratch[:0], make(bitset, 2*len(e.to.domain))...)
	supported, excluded := s.scratch[:len(e.to.domain)], s.scratch[len(e.to.domain):]
	isUnconstrained, hasExcluded := false, false
	for candidate := range e.from.domain.iterateIndexes {
		switch s.stepCount++; {
		case candidate >= len(e.allowed) || e.allowed[candidate] == nil:
			isUnconstrained = true
		case e.allowed[candidate].hasIntersection(e.to.domain):
			supported.addAll(e.allowed[candidate])
		default:
			excluded.addAll(e.allowed[candidate])
			hasExcluded = true
		}
	}
	if hasExcluded {
		if c := e.deriveClause(excluded); !s.applyClause(c) {
			return c
		}
	}
	if !isUnconstrained && !e.to.domain.isSubsetOf(supported) {
		if c := e.deriveClause(supported); !s.applyClause(c) {
			return c
		}
	}
	return nil
}

// deriveClause states that to is in candidates, or from has a candidate that allows one outside them.
func (e *edge) deriveClause(candidates bitset) *clause {
	otherCandidates := e.from.allCandidates.combineWith(newBitset(len(e.allowed)+2, func(i int) bool {
		return i < len(e.allowed) && e.allowed[i] != nil && e.allowed[i].isSubsetOf(candidates)
	}), subtractBits)
	c := &clause{terms: []term{{e.from, otherCandidates}}, edge: e}
	c.mergeTerm(term{e.to, candidates.combineWith(candidates, unionBits)}, unionBits)
	return c
}
