package resolve

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema"
)

// A graph is a Source parsed from lines such as "a 1.0.0: b ^1, c 2.x". The
// line of "root" has no version.
type graph struct {
	root         []Requirement
	requirements map[schema.Name]map[schema.Version][]Requirement
	listedNames  []schema.Name
}

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parseGraph(text string) *graph {
	g := &graph{requirements: map[schema.Name]map[schema.Version][]Requirement{}}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		head, tail, _ := strings.Cut(strings.TrimSpace(line), ":")
		var requirements []Requirement
		for r := range strings.SplitSeq(tail, ",") {
			if name, versionRange, ok := strings.Cut(strings.TrimSpace(r), " "); ok {
				requirements = append(requirements, Requirement{schema.Name(name), requireValue(schema.ParseRange(versionRange))})
			}
		}
		name, version, ok := strings.Cut(head, " ")
		if !ok {
			g.root = requirements
			continue
		}
		if g.requirements[schema.Name(name)] == nil {
			g.requirements[schema.Name(name)] = map[schema.Version][]Requirement{}
		}
		g.requirements[schema.Name(name)][requireValue(schema.ParseVersion(version))] = requirements
	}
	return g
}

func (g *graph) ListVersions(name schema.Name) ([]schema.Version, error) {
	g.listedNames = append(g.listedNames, name)
	versions := slices.Collect(maps.Keys(g.requirements[name]))
	schema.SortVersions(versions)
	return versions, nil
}

func (g *graph) ListRequirements(name schema.Name, v schema.Version) ([]Requirement, error) {
	return g.requirements[name][v], nil
}

func buildLock(pairs ...string) map[schema.Name][]schema.Version {
	lock := map[schema.Name][]schema.Version{}
	for pair := range slices.Chunk(pairs, 2) {
		lock[schema.Name(pair[0])] = append(lock[schema.Name(pair[0])], requireValue(schema.ParseVersion(pair[1])))
	}
	return lock
}

func TestResolveSelectsVersionsOrExplainsConflict(t *testing.T) {
	const updatableGraph = `
		root: a *, b *
		a 1.0.0: c ^1
		a 2.0.0: c ^1.1
		b 1.0.0
		b 2.0.0
		c 1.0.0
		c 1.1.0`
	for _, test := range []struct {
		name, graph string
		preferences Preferences
		expected    string
	}{
		{name: "both ranges are satisfied", graph: `
			root: a ^1.0.0, b *
			a 1.2.5
			a 1.3.0
			b 1.0.0: a ~1.2.0`, expected: "map[a:1.2.5 b:1.0.0]"},
		{name: "an older version drops its dependencies", graph: `
			root: a *, c 1
			a 1.0.0
			a 2.0.0: b *
			b 1.0.0: c 2
			c 1.0.0
			c 2.0.0`, expected: "map[a:1.0.0 c:1.0.0]"},
		{name: "a cycle resolves", graph: `
			root: a *
			a 1.0.0: b *
			b 1.0.0: a 1`, expected: "map[a:1.0.0 b:1.0.0]"},
		{name: "locked versions are kept", graph: updatableGraph,
			preferences: Preferences{Locked: buildLock("a", "1.0.0", "b", "1.0.0", "c", "1.0.0")},
			expected:    "map[a:1.0.0 b:1.0.0 c:1.0.0]"},
		{name: "an update changes only the required versions", graph: updatableGraph,
			preferences: Preferences{Locked: buildLock("b", "1.0.0", "c", "1.0.0"), Prioritized: []schema.Name{"a"}},
			expected:    "map[a:2.0.0 b:1.0.0 c:1.1.0]"},
		{name: "a conflict shows each chain", graph: `
			root: a ^1, b ^1
			a 1.0.0: s ^1
			b 1.0.0: c ^1
			b 1.1.0: c ^1
			c 1.0.0: s ^2
			s 1.0.0
			s 2.0.0`, expected: `no version of s satisfies every requirement
  the project requires a ^1, and a 1.0.0 requires s ^1
  the project requires b ^1, and b 1.1.0 requires c ^1, and c 1.0.0 requires s ^2
  versions of s: 2.0.0, 1.0.0`},
		{name: "no version in range", graph: `
			root: a 1.2
			a 1.3.0
			a 1.2.1-rc.1`, expected: `no version of a matches 1.2
  the project requires a 1.2
  versions of a: 1.3.0, 1.2.1-rc.1`},
		{name: "an unsatisfiable cycle", graph: `
			root: a *
			a 1.0.0: b 1
			a 2.0.0: b 2
			b 1.0.0: a 2
			b 2.0.0: a 1`, expected: `every version of a transitively requires a different version of itself
  the project requires a *
  the project requires a *, and a 2.0.0 requires b 2, and b 2.0.0 requires a 1
  versions of a: 2.0.0, 1.0.0`},
	} {
		t.Run(test.name, func(t *testing.T) {
			g := parseGraph(test.graph)
			versions, err := Resolve(g, g.root, test.preferences)
			actual := fmt.Sprint(versions)
			if err != nil {
				actual = err.Error()
			}
			if actual != test.expected {
				t.Errorf("actual\n%s\nexpected\n%s", actual, test.expected)
			}
		})
	}
}

func TestSatisfiedLockSkipsVersionListing(t *testing.T) {
	g := parseGraph("root: a ^1\na 1.0.0: b ^1\na 1.1.0\nb 1.0.0")
	requireValue(Resolve(g, g.root, Preferences{Locked: buildLock("a", "1.0.0", "b", "1.0.0")}))
	if len(g.listedNames) > 0 {
		t.Errorf("listed %v", g.listedNames)
	}
}

func TestResolveEnforcesPackageLimit(t *testing.T) {
	for _, size := range []int{schema.MaxGraphPackages, schema.MaxGraphPackages + 1} {
		var text strings.Builder
		text.WriteString("root: p1 *\n")
		for i := 1; i < size; i++ {
			fmt.Fprintf(&text, "p%d 1.0.0: p%d *\n", i, i+1)
		}
		g := parseGraph(text.String() + fmt.Sprintf("p%d 1.0.0", size))
		if _, err := Resolve(g, g.root, Preferences{}); (err != nil) != (size > schema.MaxGraphPackages) {
			t.Errorf("%d packages: %v", size, err)
		}
	}
}

// Each release requires recent versions of the next two packages, but the last package
// has an upper bound. A search over single versions would have 30^40 combinations.
func TestTransitiveConflictIsLearnedByRange(t *testing.T) {
	const packageCount, versionCount = 40, 30
	var text strings.Builder
	text.WriteString("root: p0 *\n")
	for p := range packageCount {
		for v := range versionCount {
			fmt.Fprintf(&text, "p%d %d.0.0:", p, v)
			for next := p + 1; next <= p+2 && next < packageCount; next++ {
				fmt.Fprintf(&text, " p%d >=%d,", next, v)
			}
			if p == packageCount/2 {
				fmt.Fprintf(&text, " p%d <=%d", packageCount-1, min(v, 3))
			}
			text.WriteString("\n")
		}
	}
	g := parseGraph(text.String())
	if actual, err := Resolve(g, g.root, Preferences{}); err != nil || actual["p0"].String() != "3.0.0" || len(actual) != packageCount {
		t.Errorf("actual %v, %v", actual, err)
	}
}

func generateGraph(r *rand.Rand) string {
	packageCount, versionCount := 5+r.IntN(3), 3+r.IntN(3)
	drawRequirements := func(packageIndex, percent int) string {
		var list []string
		for p := range packageCount {
			if p != packageIndex && r.IntN(100) < percent {
				list = append(list, fmt.Sprintf("p%d %s%d", p, []string{"", ">=", "<="}[r.IntN(3)], 1+r.IntN(versionCount)))
			}
		}
		return strings.Join(list, ", ")
	}
	text := "root: " + drawRequirements(-1, 40) + "\n"
	for p := range packageCount {
		for v := 1; v <= versionCount; v++ {
			if r.IntN(10) > 0 {
				text += fmt.Sprintf("p%d %d.0.0: %s\n", p, v, drawRequirements(p, 25))
			}
		}
	}
	return text
}

type solution = map[schema.Name]schema.Version

// enumerateSolutions calls yield with every valid solution, by exhaustive search.
func (g *graph) enumerateSolutions(selected solution, pending []Requirement, yield func(solution)) {
	if len(pending) == 0 {
		yield(maps.Clone(selected))
		return
	}
	r := pending[0]
	if v, ok := selected[r.Name]; ok {
		if r.Range.Allows(v) {
			g.enumerateSolutions(selected, pending[1:], yield)
		}
		return
	}
	for v, requirements := range g.requirements[r.Name] {
		if r.Range.Allows(v) {
			selected[r.Name] = v
			g.enumerateSolutions(selected, slices.Concat(pending[1:], requirements), yield)
			delete(selected, r.Name)
		}
	}
}

func TestResolveMatchesExhaustiveSearch(t *testing.T) {
	solvableCount := 0
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 1))
		text := generateGraph(r)
		g := parseGraph(text)
		var solutions []solution
		g.enumerateSolutions(solution{}, g.root, func(a solution) { solutions = append(solutions, a) })
		actual, err := Resolve(g, g.root, Preferences{})
		if len(solutions) == 0 {
			if c, ok := errors.AsType[*ConflictError](err); !ok || len(c.Chains) == 0 {
				t.Fatalf("seed %d: actual %v, %v; expected a conflict\n%s", seed, actual, err, text)
			}
			continue
		}
		solvableCount++
		if !slices.ContainsFunc(solutions, func(a solution) bool { return maps.Equal(a, actual) }) {
			t.Fatalf("seed %d: actual %v, %v; expected one of %v\n%s", seed, actual, err, solutions, text)
		}
		// No valid solution has higher versions of the direct dependencies, compared in order.
		slices.SortFunc(solutions, func(a, b solution) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, a := range solutions {
			if slices.CompareFunc(g.root, g.root, func(x, _ Requirement) int { return a[x.Name].Compare(actual[x.Name]) }) > 0 {
				t.Fatalf("seed %d: actual %v, but %v is higher\n%s", seed, actual, a, text)
			}
		}
		// A valid lock is returned unchanged.
		expected, lock := solutions[r.IntN(len(solutions))], map[schema.Name][]schema.Version{}
		for name, v := range expected {
			lock[name] = []schema.Version{v}
		}
		if actual, err := Resolve(g, g.root, Preferences{Locked: lock}); !maps.Equal(actual, expected) {
			t.Fatalf("seed %d: actual %v, %v; expected the lock %v\n%s", seed, actual, err, expected, text)
		}
		// Any other lock results in a valid solution.
		for name := range lock {
			lock[name] = requireValue(g.ListVersions(name))[:1]
		}
		if actual, err := Resolve(g, g.root, Preferences{Locked: lock}); !slices.ContainsFunc(solutions, func(a solution) bool { return maps.Equal(a, actual) }) {
			t.Fatalf("seed %d: actual %v, %v from the lock %v\n%s", seed, actual, err, lock, text)
		}
	}
	if solvableCount < 500 || solvableCount > 2500 {
		t.Errorf("%d of 3000 graphs are solvable: expected 500 to 2500", solvableCount)
	}
}
