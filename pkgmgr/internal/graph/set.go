package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Set is a graph whose prompts have their served names. It is safe for concurrent use.
type Set struct {
	*Graph
	Prompts []*Prompt // sorted by served name
	Aliases map[schema.Name]string
	Notices []schema.Notice // files that were skipped, each with its cause

	// PackageCollision reports the first served name that two packages share.
	// RootCollision reports one that a package shares with the root. That is also
	// a notice, because saving a file must not disable the installed prompts.
	PackageCollision, RootCollision error
}

// A Prompt is a prompt under its served name.
type Prompt struct {
	Name    string
	Package *Node
	*prompt.Summary

	index  int // among its package's prompts
	opened atomic.Pointer[prompt.Prompt]
}

// Open returns the prompt itself. The first call reads its package's files,
// checks them against the lock, and restores them if the store has lost them.
func (p *Prompt) Open() (*prompt.Prompt, error) {
	if p.opened.Load() == nil {
		prompts, err := p.Package.LoadPrompts()
		if err != nil {
			return nil, err
		}
		p.opened.Store(prompts.Prompts[p.index])
	}
	return p.opened.Load(), nil
}

// NewSet assigns served names. aliases replace the default prefixes of packages.
func NewSet(g *Graph, aliases map[schema.Name]string) *Set {
	set, nodes := &Set{Graph: g, Aliases: aliases}, g.listNodes()
	outlines, _ := parallel.Map(parallel.CPULimit, nodes, func(node *Node) (*prompt.Outline, error) { return node.GetOutline(), nil })
	byServedName := map[string]*Prompt{}
	for i, node := range nodes {
		for _, err := range node.Skipped {
			set.addNotice(node, err)
		}
		if node != g.Root { // the project's own are reported when it is validated
			for _, err := range node.Warnings {
				set.addNotice(node, err)
			}
		}
		if !node.Served {
			continue
		}
		for _, diagnostic := range outlines[i].Diagnostics {
			set.addNotice(node, diagnostic)
		}
		prefix := cmp.Or(aliases[node.Name], node.Name.Base())
		if node == g.Root {
			prefix = ""
		}
		for index, name := range ListServedNames(prefix, outlines[i].Prompts) {
			next := &Prompt{Name: name, Package: node, Summary: outlines[i].Prompts[index], index: index}
			if first := byServedName[name]; first != nil {
				set.addCollision(first, next)
			} else {
				byServedName[name] = next
			}
		}
	}
	set.Prompts = slices.SortedFunc(maps.Values(byServedName), func(a, b *Prompt) int { return strings.Compare(a.Name, b.Name) })
	return set
}

func (s *Set) addNotice(node *Node, err error) {
	if node != s.Root {
		err = fmt.Errorf("%s: %w", node, err)
	}
	s.Notices = append(s.Notices, schema.NewNotice(err))
}

func (s *Set) addCollision(first, next *Prompt) {
	aliased := next.Package.Name
	if next.Package == s.Root {
		aliased = first.Package.Name
	}
	err := schema.Errorf("%s of %s and %s of %s would both be served as %s",
		first.File, cmp.Or(first.Package.Name, "the project"), next.File, cmp.Or(next.Package.Name, "the project"), next.Name).
		WithHint("add to %s: aliases: {%s: %s-%s}", schema.ManifestFile, aliased, aliased.Scope(), aliased.Base())
	if next.Package == s.Root {
		s.Notices, s.RootCollision = append(s.Notices, schema.NewNotice(err)), err
	} else if s.PackageCollision == nil {
		s.PackageCollision = err
	}
}

// FindPrompt returns the prompt with a served name.
func (s *Set) FindPrompt(name string) (*Prompt, error) {
	i, found := slices.BinarySearchFunc(s.Prompts, strings.ToLower(name), func(p *Prompt, name string) int { return strings.Compare(p.Name, name) })
	if found {
		return s.Prompts[i], nil
	}
	var names []string
	for _, p := range s.Prompts {
		if names = append(names, p.Name); p.Summary.Name == name || string(p.Package.Name)+"/"+p.Summary.Name == name {
			return nil, schema.Errorf("no prompt is named %q (did you mean %q?)", name, p.Name).WithCode(schema.CodeUnknownPrompt)
		}
	}
	return nil, schema.Errorf("no prompt is named %q%s", name, schema.FormatSuggestion(name, names)).WithCode(schema.CodeUnknownPrompt)
}

// ComputeFingerprint returns a digest that changes when anything that the set serves does.
func (s *Set) ComputeFingerprint() schema.Digest {
	var text []byte
	for _, node := range s.listNodes() {
		digest := node.Digest
		if node.IsLocal() {
			files := maps.Clone(node.Files)
			maps.DeleteFunc(files, func(path string, _ []byte) bool { return path == schema.ManifestFile || IsReadmeOrLicense(path) })
			digest = files.ComputeDigest()
		}
		text = fmt.Appendln(text, node, digest, node.Shell, node.Selection)
	}
	for _, p := range s.Prompts {
		text = append(append(text, p.Name...), '\n')
	}
	return schema.ComputeDigest(text)
}
