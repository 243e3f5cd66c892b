package publish

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
)

// A MemberFunc runs [Publish] on the project in directory.
type MemberFunc func(directory string, opts Options, members workspace.Members) (*Result, error)

// ReleaseMembers publishes each changed package in and below the project's
// directory, dependencies first. It does a dry run of all before it publishes
// any, and on an error returns those that it has published.
func ReleaseMembers(project *workspace.Project, opts Options, publishMember MemberFunc) (published []*Result, err error) {
	members, err := project.FindDescendantMembers()
	if err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return nil, schema.Errorf("there is no package in or below %s", project.Dir).WithCode(schema.CodeNoPackages)
	}
	order, err := sortTopologically(members)
	if err != nil {
		return nil, err
	}
	dryRun := opts
	dryRun.DryRun = true
	var planned []*Result
	for _, name := range order {
		member := members[name]
		result, err := publishMember(member.Directory, dryRun, members)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		member.Version = result.Version
		members[name], planned = member, append(planned, result)
	}
	if opts.DryRun {
		return planned, nil
	}
	for _, result := range planned {
		if name := result.Name; !result.Existed || opts.Bump {
			if result, err = publishMember(members[name].Directory, opts, nil); err != nil {
				return published, fmt.Errorf("%s: %w", name, err)
			}
		}
		published = append(published, result)
	}
	return published, nil
}

func sortTopologically(members workspace.Members) (order []schema.Name, err error) {
	isSorted := map[schema.Name]bool{}
	var visitMember func(name schema.Name, ancestors []string)
	visitMember = func(name schema.Name, ancestors []string) {
		member, exists := members[name]
		if !exists || isSorted[name] || err != nil {
			return
		}
		if i := slices.Index(ancestors, string(name)); i >= 0 {
			err = schema.Errorf("the packages have a dependency cycle: %s -> %s", strings.Join(ancestors[i:], " -> "), name).WithHint("publish them one at a time, or break the cycle")
			return
		}
		for _, edge := range graph.ListEdges(member.Manifest, member.Directory) {
			visitMember(edge.Name, append(ancestors, string(name)))
		}
		isSorted[name], order = true, append(order, name)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		visitMember(name, nil)
	}
	return order, err
}
