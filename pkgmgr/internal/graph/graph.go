package graph

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/resolve"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// A Graph is one version of every package that a root requires. It is immutable
// and safe for concurrent use.
type Graph struct {
	Root     *Node   // the project
	Packages []*Node // sorted by name

	byName    map[schema.Name]*Node
	linkMutex sync.Mutex
}

// NewRoot returns a root package that has dependencies and no files.
func NewRoot(edges ...Edge) *Package {
	return &Package{Edges: edges, Content: NewContent(nil, format.Layout{})}
}

// New links root and packages by their edges. An edge to a missing package is omitted.
func New(root *Package, packages []*Package) *Graph {
	g := &Graph{byName: make(map[schema.Name]*Node, len(packages))}
	g.Root = &Node{Package: root, Shell: true, graph: g}
	for _, p := range packages {
		g.byName[p.Name] = &Node{Package: p, graph: g}
	}
	g.Packages = slices.SortedFunc(maps.Values(g.byName), func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, node := range g.listNodes() {
		node.Dependencies = []Requirement{}
		for _, edge := range node.Edges {
			if dependency := g.byName[edge.Name]; dependency != nil {
				node.Dependencies = append(node.Dependencies, Requirement{edge.Name, edge.Range, dependency})
				if node == g.Root {
					dependency.Direct, dependency.Shell = true, edge.Shell
				}
			}
		}
	}
	g.markServed(g.Root)
	return g
}

func (g *Graph) markServed(node *Node) {
	node.Served = true
	for _, edge := range node.Edges {
		if dependency := g.byName[edge.Name]; dependency != nil && !dependency.Served && (edge.Serve || node == g.Root) {
			g.markServed(dependency)
		}
	}
}

// WithRoot returns a graph of the same packages under another root.
func (g *Graph) WithRoot(root *Package) *Graph {
	packages := make([]*Package, len(g.Packages))
	for i, node := range g.Packages {
		packages[i] = node.Package
	}
	return New(root, packages)
}

func (g *Graph) listNodes() []*Node { return append(slices.Clip(g.Packages), g.Root) }

// FindPackage returns the package with a name, or nil.
func (g *Graph) FindPackage(name schema.Name) *Node { return g.byName[name] }

// BuildLock returns the lock that pins the graph.
func (g *Graph) BuildLock() *schema.Lock {
	lock := &schema.Lock{Packages: map[schema.Name]schema.LockEntry{}}
	checkpoints := map[schema.Checkpoint]bool{}
	for _, p := range g.Packages {
		if p.IsLocal() {
			continue
		}
		entry := schema.LockEntry{Version: p.Version, Registry: p.Registry, Object: p.Object, Digest: p.Digest, Signer: p.Signer, Unsigned: p.Selection, SelectionVersion: p.SelectionVersion}
		for _, edge := range p.Edges {
			entry.Dependencies = append(entry.Dependencies, edge.Name)
		}
		if lock.Packages[p.Name] = entry; p.IsSigned() {
			checkpoints[p.Checkpoint] = true
		}
	}
	lock.Records = slices.Collect(maps.Keys(checkpoints))
	return lock
}

// SaveToStore writes what the store lacks, and returns the count of downloaded packages.
func (g *Graph) SaveToStore() (downloadCount int, err error) {
	for _, p := range g.Packages {
		if p.IsDownloaded {
			downloadCount++
		}
	}
	return downloadCount, parallel.ForEach(parallel.CPULimit, g.Packages, func(p *Node) error {
		if p.Save == nil {
			return nil
		}
		return p.Save(p.GetOutline())
	})
}

// ListDependencyChains returns a chain for each package that requires name: the
// shortest from the root, ending in the installed version.
func (g *Graph) ListDependencyChains(name schema.Name) (chains []resolve.Chain, err error) {
	shortest := map[*Node]resolve.Chain{}
	for _, node := range g.Root.ListReachable() {
		for _, dependency := range node.Dependencies {
			chain := append(slices.Clip(shortest[node]), resolve.Link{Name: dependency.Name, Range: dependency.Range, Version: dependency.Package.Version})
			if dependency.Name == name {
				chains = append(chains, chain)
			}
			if shortest[dependency.Package] == nil {
				shortest[dependency.Package] = chain
			}
		}
	}
	if len(chains) == 0 {
		return nil, NewNotInstalledError(name, slices.Collect(maps.Keys(g.byName)))
	}
	return chains, nil
}

// NewNotInstalledError returns the error for a name that is not among installed.
func NewNotInstalledError(name schema.Name, installed []schema.Name) *schema.Error {
	return schema.Errorf("%s is not in this project%s", name, SuggestName(name, installed)).WithCode(schema.CodeNotInstalled)
}

// SuggestName is [schema.FormatSuggestion] for package names.
func SuggestName(name schema.Name, candidates []schema.Name) string {
	texts := make([]string, len(candidates))
	for i, candidate := range candidates {
		texts[i] = string(candidate)
	}
	return schema.FormatSuggestion(string(name), texts)
}
