package graph

import (
	"encoding/json/v2"
	"slices"
	"sync"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Node is a package in one graph. Graphs may share a package, but not its
// parsed prompts, whose includes depend on the versions of its dependencies.
type Node struct {
	*Package
	Direct       bool
	Served       bool
	Shell        bool // hosts may run the commands in its text
	Dependencies []Requirement

	graph      *Graph
	parseMutex sync.Mutex
	prompts    *prompt.Package
	isLinked   bool // guarded by graph.linkMutex
}

// A Requirement is a version range, and the package that satisfies it.
type Requirement struct {
	Name    schema.Name  `json:"name"`
	Range   schema.Range `json:"range,omitzero"`
	Package *Node        `json:"-"`
}

// ListReachable returns n and its transitive dependencies, breadth first.
func (n *Node) ListReachable() []*Node {
	reachable, seen := []*Node{n}, map[*Node]bool{n: true}
	for i := 0; i < len(reachable); i++ {
		for _, dependency := range reachable[i].Dependencies {
			if !seen[dependency.Package] {
				seen[dependency.Package], reachable = true, append(reachable, dependency.Package)
			}
		}
	}
	return reachable
}

// parsePrompts does not cache a failure, since the store or the network may recover.
func (n *Node) parsePrompts() (*prompt.Package, error) {
	n.parseMutex.Lock()
	defer n.parseMutex.Unlock()
	if n.prompts == nil {
		prompts, err := n.Parse()
		if err != nil {
			return nil, err
		}
		prompts.Name, n.prompts = n.Name, prompts
	}
	return n.prompts, nil
}

// GetOutline returns the summaries of the package's prompts. It reads no file.
func (n *Node) GetOutline() *prompt.Outline {
	if n.Outline != nil {
		return n.Outline
	}
	prompts, _ := n.parsePrompts() // without a cached outline, the files are in memory
	return prompts.BuildOutline()
}

// LoadPrompts returns the package's prompts, ready to render. It can fail only
// if it must read files on demand, its own or a dependency's.
func (n *Node) LoadPrompts() (*prompt.Package, error) {
	n.graph.linkMutex.Lock()
	defer n.graph.linkMutex.Unlock()
	if n.isLinked {
		return n.prompts, nil
	}
	unlinked := slices.DeleteFunc(n.ListReachable(), func(node *Node) bool { return node.isLinked })
	if _, err := parallel.Map(parallel.CPULimit, unlinked, (*Node).parsePrompts); err != nil {
		return nil, err
	}
	for _, node := range unlinked {
		node.isLinked, node.prompts.Dependencies = true, map[schema.Name]*prompt.Package{}
		for _, dependency := range node.Dependencies {
			node.prompts.Dependencies[dependency.Name] = dependency.Package.prompts
		}
	}
	return n.prompts, nil
}

// MarshalJSON implements [json.Marshaler].
func (n *Node) MarshalJSON() ([]byte, error) {
	var commit string
	if n.IsUnsigned() {
		commit = n.Object
	}
	return json.Marshal(struct {
		Name         schema.Name    `json:"name"`
		Version      schema.Version `json:"version,omitzero"`
		Registry     string         `json:"registry,omitempty"`
		Digest       schema.Digest  `json:"digest,omitempty"`
		Signer       schema.Signer  `json:"signer,omitempty"`
		Unsigned     bool           `json:"unsigned,omitzero"`
		Commit       string         `json:"commit,omitempty"`
		Local        bool           `json:"local,omitzero"`
		Direct       bool           `json:"direct"`
		Served       bool           `json:"served"`
		Shell        bool           `json:"shell,omitzero"`
		Yanked       string         `json:"yanked,omitempty"`
		Dependencies []Requirement  `json:"dependencies"`
	}{n.Name, n.Version, n.Registry, n.Digest, n.Signer, n.IsUnsigned(), commit, n.IsLocal(), n.Direct, n.Served, n.Shell, n.YankReason, n.Dependencies})
}
