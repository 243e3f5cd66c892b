package resolve

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/promptspm/prompts/schema"
)

// Changing these values or the generator makes results incomparable with earlier ones.
const (
	benchmarkVersionCount = 50
	benchmarkSeedCount    = 5 // graphs per iteration, so that no single graph dominates
)

// A graphShape sets the difficulty of a graph. A release requires versions at most
// maxLag minor versions below its own. On one edge in 20, the newest cappedCount releases
// instead allow only versions at least 10 below. The oldest versions are always compatible.
type graphShape struct {
	name                string
	maxLag, cappedCount int
}

var graphShapes = []graphShape{
	{"local", 25, 5},                     // an older release avoids each conflict
	{"loose", 25, benchmarkVersionCount}, // conflicts revert earlier decisions
	{"tight", 5, benchmarkVersionCount},  // conflicts propagate to most packages
}

// A benchmarkGraph is a graph whose packages all have the same versions.
type benchmarkGraph struct {
	graph
	versions  []schema.Version
	loadCount int
}

func (g *benchmarkGraph) ListVersions(schema.Name) ([]schema.Version, error) { return g.versions, nil }

func (g *benchmarkGraph) ListRequirements(name schema.Name, v schema.Version) ([]Requirement, error) {
	g.loadCount++
	return g.requirements[name][v], nil
}

// generateGraph returns a binary tree of packages, each of which also requires two random later ones.
func (s graphShape) generateGraph(packageCount, seed int) *benchmarkGraph {
	hash := fnv.New64a()
	fmt.Fprint(hash, "graph/", seed)
	random := rand.New(rand.NewPCG(hash.Sum64(), 0))
	formatName := func(i int) schema.Name { return schema.Name(fmt.Sprintf("graph/p%d", i)) }
	formatVersion := func(minor int) string { return fmt.Sprintf("1.%d.0", max(minor, 0)) }

	g := &benchmarkGraph{root: []Requirement{{formatName(0), schema.AnyRelease}}, requirements: map[schema.Name]map[schema.Version][]Requirement{}}
	var recentRanges, cappedRanges []schema.Range
	for minor := benchmarkVersionCount - 1; minor >= 0; minor-- {
		g.versions = append(g.versions, requireValue(schema.ParseVersion(formatVersion(minor))))
		recentRanges = append(recentRanges, requireValue(schema.ParseRange("^"+formatVersion(minor-s.maxLag))))
		cappedRanges = append(cappedRanges, requireValue(schema.ParseRange("<="+formatVersion(minor-10))))
	}
	copy(cappedRanges[s.cappedCount:], recentRanges[s.cappedCount:])
	for i := range packageCount {
		releases, seen := map[schema.Version][]Requirement{}, map[int]bool{i: true}
		for _, j := range []int{2*i + 1, 2*i + 2, i + random.IntN(packageCount-i), i + random.IntN(packageCount-i)} {
			if j >= packageCount || seen[j] {
				continue
			}
			seen[j] = true
			ranges := recentRanges
			if random.IntN(20) == 0 {
				ranges = cappedRanges
			}
			for k, v := range g.versions {
				releases[v] = append(releases[v], Requirement{formatName(j), ranges[k]})
			}
		}
		g.requirements[formatName(i)] = releases
	}
	return g
}

func (g *benchmarkGraph) assertValidSolution(b *testing.B, actual solution) {
	b.Helper()
	if len(actual) != len(g.requirements) {
		b.Fatalf("resolved %d packages, expected %d", len(actual), len(g.requirements))
	}
	for name, v := range actual {
		for _, r := range g.requirements[name][v] {
			if !r.Range.Allows(actual[r.Name]) {
				b.Fatalf("%s %s requires %s %s, but %s was selected", name, v, r.Name, r.Range, actual[r.Name])
			}
		}
	}
}

// BenchmarkResolve reports means per graph: the time, and the number of versions
// that were loaded but not selected.
func BenchmarkResolve(b *testing.B) {
	for _, shape := range graphShapes {
		for _, packageCount := range []int{1000, 100} {
			b.Run(fmt.Sprintf("shape=%s/packages=%d", shape.name, packageCount), func(b *testing.B) {
				var graphs []*benchmarkGraph
				for seed := range benchmarkSeedCount {
					graphs = append(graphs, shape.generateGraph(packageCount, seed))
				}
				for b.Loop() {
					b.StopTimer()
					runtime.GC()
					for _, g := range graphs {
						b.StartTimer()
						actual, err := Resolve(g, g.root, Preferences{})
						b.StopTimer()
						if err != nil {
							b.Fatal(err)
						}
						g.assertValidSolution(b, actual)
					}
					b.StartTimer()
				}
				loadCount, resolveCount := 0, b.N*benchmarkSeedCount
				for _, g := range graphs {
					loadCount += g.loadCount
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(resolveCount), "ns/op")
				b.ReportMetric(float64(loadCount/resolveCount-packageCount), "discarded-versions/op")
			})
		}
	}
}
