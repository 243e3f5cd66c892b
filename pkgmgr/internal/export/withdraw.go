package export

import (
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/schema"
)

// PlanWithdrawal returns the plan that removes the unedited files that have text of a withdrawn package.
func (t Target) PlanWithdrawal(isWithdrawn func(schema.Name) bool) (*Plan, error) {
	state, err := t.readState()
	if err != nil {
		return nil, err
	}
	p, err := t.newPlanner(state, state.Hosts, new(graph.Set))
	if err != nil {
		return nil, err
	}
	defer p.tree.closeRoots()
	for _, file := range p.stateFiles {
		entries := state.Files[file]
		if slices.ContainsFunc(entries, func(entry exportstate.Entry) bool { return slices.ContainsFunc(entry.Packages, isWithdrawn) }) {
			if status := p.tree.inspectFile(file, nil); status != statusEdited {
				p.addRemoval(file, status)
				continue
			}
			p.plan.Preserved = append(p.plan.Preserved, PreservedFile{File: p.formatFile(file), Edited: true})
		}
		p.plan.next.Files[file] = entries
	}
	return p.plan, nil
}
