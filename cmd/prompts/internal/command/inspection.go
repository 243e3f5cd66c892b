package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

type listOptions struct {
	commonOptions
	showTree bool
}

type listResult struct {
	Packages []*pkgmgr.Package `json:"packages"`
	Prompts  []promptEntry     `json:"prompts"`
}

type promptEntry struct {
	Name        string            `json:"name"`
	Package     schema.Name       `json:"package,omitempty"`
	Version     schema.Version    `json:"version,omitzero"`
	Local       bool              `json:"local,omitempty"`
	Format      schema.Format     `json:"format"`
	Description string            `json:"description,omitempty"`
	Arguments   []prompt.Argument `json:"arguments"`
}

func newListCommand(term *terminal.Terminal) *cli.Command {
	opts := &listOptions{term: term}
	return bindAction(runList, opts, 0, 0, &cli.Command{
		Name:    "list",
		Aliases: []string{"ls"},
		Usage:   "show the installed packages and the served prompts",
		Flags:   opts.appendCommonFlags(newBoolFlag(&opts.showTree, "tree", "show the dependency tree")),
	})
}

func runList(ctx context.Context, opts *listOptions, _ []string) error {
	set, err := opts.loadSet(ctx)
	if err != nil {
		return err
	}
	result := listResult{append([]*pkgmgr.Package{}, set.Packages...), make([]promptEntry, len(set.Prompts))}
	for i, p := range set.Prompts {
		result.Prompts[i] = promptEntry{p.Name, p.Package.Name, p.Package.Version, p.Package.IsLocal(), p.Format, p.Description, append([]prompt.Argument{}, p.Arguments...)}
	}
	return opts.printResult(result, nil, func() {
		if opts.showTree {
			opts.term.PrintStyled(terminal.Bold, "%s", cmp.Or(set.Root.String(), "this project"))
			printDependencyTree(opts.term, set.Root, "", map[*pkgmgr.Package]string{})
		} else {
			printPackages(opts.term, set)
		}
	})
}

func printPackages(term *terminal.Terminal, set *pkgmgr.Set) {
	rows := map[*pkgmgr.Package][][]string{}
	for _, p := range set.Prompts {
		rows[p.Package] = append(rows[p.Package], []string{"  " + p.Name, schema.CollapseWhitespace(p.Description)})
	}
	packages := set.Packages
	if len(rows[set.Root]) > 0 {
		packages = append([]*pkgmgr.Package{set.Root}, packages...)
	}
	for _, pkg := range packages {
		term.PrintStyled(terminal.Bold, "%s  (%s)", cmp.Or(pkg.String(), "this project"), formatPackageStatus(pkg))
		term.PrintTable(rows[pkg])
	}
	if len(packages) == 0 {
		term.PrintNotice(terminal.Note, schema.Notice{Message: "no packages are installed", Hint: "run `prompts install NAME --from URL`"})
	}
}

func formatPackageStatus(pkg *pkgmgr.Package) string {
	status := "signed by " + string(pkg.Signer)
	if pkg.IsLocal() {
		status = "local"
	} else if pkg.IsUnsigned() {
		status = "unsigned, from " + pkg.Registry
	}
	if pkg.Shell && pkg.Direct {
		status += "; may run commands"
	}
	if !pkg.Served {
		status += "; not served"
	}
	if pkg.YankReason != "" {
		status += "; yanked: " + schema.CollapseWhitespace(pkg.YankReason)
	}
	return status
}

// printDependencyTree expands each package once. suffixes maps each visited
// package to the text that replaces its subtree at later occurrences.
func printDependencyTree(term *terminal.Terminal, pkg *pkgmgr.Package, indent string, suffixes map[*pkgmgr.Package]string) {
	suffixes[pkg] = " (cycle)"
	for i, dependency := range pkg.Dependencies {
		connector, childIndent := "├── ", "│   "
		if i == len(pkg.Dependencies)-1 {
			connector, childIndent = "└── ", "    "
		}
		constraint := cmp.Or(dependency.Range.String(), "local")
		if dependency.Package.IsUnsigned() {
			constraint = strings.TrimPrefix(dependency.Range.String()+", unsigned", ", ")
		}
		suffix, isVisited := suffixes[dependency.Package]
		term.PrintLine("%s%s%s (%s)%s", indent, connector, dependency.Package, constraint, suffix)
		if !isVisited {
			printDependencyTree(term, dependency.Package, indent+childIndent, suffixes)
		}
	}
	if suffixes[pkg] = " (see above)"; len(pkg.Dependencies) == 0 {
		suffixes[pkg] = ""
	}
}

func newWhyCommand(term *terminal.Terminal) *cli.Command {
	opts := &commonOptions{term: term}
	return bindAction(runWhy, opts, 1, 1, &cli.Command{
		Name:      "why",
		Usage:     "show the dependency chains that require a package",
		ArgsUsage: "NAME",
		Flags:     opts.appendCommonFlags(),
	})
}

func runWhy(ctx context.Context, opts *commonOptions, operands []string) error {
	name, err := schema.NormalizeName(operands[0])
	if err != nil {
		return usageError{err}
	}
	set, err := opts.loadSet(ctx)
	if err != nil {
		return err
	}
	chains, err := set.ListDependencyChains(name)
	return opts.printResult(chains, err, func() {
		opts.term.PrintStyled(terminal.Bold, "%s", strings.TrimSpace(fmt.Sprint(name, " ", chains[0][len(chains[0])-1].Version)))
		for _, chain := range chains {
			opts.term.PrintLine("  %s", chain)
		}
	})
}

type verifyOptions struct {
	commonOptions
	strict bool
}

func newVerifyCommand(term *terminal.Terminal) *cli.Command {
	opts := &verifyOptions{term: term}
	return bindAction(runVerify, opts, 0, 0, &cli.Command{
		Name:  "verify",
		Usage: "check digests, signatures and exported files",
		Description: `Also queries each registry for moved tags, yanks and revocations, unless --offline.
It modifies nothing. The exit code is 3 if anything is refused, and 1 if anything
could not be checked.`,
		Flags: opts.appendCommonFlags(newBoolFlag(&opts.strict, "strict", "fail if a locked version is yanked, or a workflow signer is not bound to a ref")),
	})
}

func runVerify(ctx context.Context, opts *verifyOptions, _ []string) error {
	project, err := opts.openProject()
	if err != nil {
		return err
	}
	result, err := project.Verify(ctx)
	if err != nil {
		return err
	}
	err = result.Err()
	var rows [][]string
	for _, finding := range slices.Concat(result.Packages, result.Files) {
		if finding.Status == pkgmgr.StatusYanked && opts.strict && result.OK {
			result.OK, err = false, schema.Errorf("%s %s is yanked", finding.Name, finding.Version).WithHint("run `prompts update %s`", finding.Name)
		}
		rows = append(rows, []string{string(finding.Status), finding.Name + " " + finding.Version, cmp.Or(schema.CollapseWhitespace(finding.Message), string(finding.Signer))})
	}
	for _, signer := range result.UnboundSigners {
		opts.term.PrintNotice(terminal.Warning, signer.NewNotice())
	}
	if count := len(result.UnboundSigners); count > 0 && opts.strict && result.OK {
		result.OK, err = false, schema.Errorf("found %s", schema.FormatCount(count, "unbound workflow signer"))
	}
	return cmp.Or(err, opts.printResult(result, nil, func() { opts.term.PrintTable(rows) }))
}
