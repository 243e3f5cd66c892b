package command

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
)

type diffOptions struct {
	commonOptions
	request pkgmgr.DiffOptions
}

func newDiffCommand(term *terminal.Terminal) *cli.Command {
	opts := &diffOptions{term: term}
	return bindAction(runDiff, opts, 0, 3, &cli.Command{
		Name:      "diff",
		Usage:     "show the differences between two versions of a package",
		ArgsUsage: "[NAME [[OLD] NEW]]",
		Description: `A version may be a range, and may be appended to the name with @.

   prompts diff                             what update would change
   prompts diff acme/incident               the locked version against the latest
   prompts diff acme/incident@2             the locked version against 2.x
   prompts diff acme/incident 1.1.0 1.2.0   any two versions`,
		Flags: opts.appendCommonFlags(newStringFlag(&opts.request.Registry, "from", "read the registry at this git `URL` or path")),
	})
}

func runDiff(ctx context.Context, opts *diffOptions, operands []string) error {
	if len(operands) == 0 {
		return runUpdate(ctx, &updateOptions{opts.commonOptions, pkgmgr.UpdateOptions{DryRun: true}}, nil)
	}
	if err := parseDiffOperands(operands, &opts.request); err != nil {
		return usageError{err}
	}
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	result, err := project.Diff(ctx, opts.request)
	if err != nil {
		return err
	}
	printWarnings(opts.term, result.Notices)
	return opts.printResult(result.Diffs, nil, func() {
		if printPackageDiffs(opts.term, result.Diffs); len(result.Diffs) == 0 {
			opts.term.PrintLine("No differences")
		}
	})
}

func parseDiffOperands(operands []string, request *pkgmgr.DiffOptions) error {
	var ranges []schema.Range
	for i, operand := range operands {
		if i > 0 && !strings.Contains(operand, "/") {
			operand = string(request.Name) + "@" + operand
		}
		spec, err := pkgmgr.ParsePackageSpec(operand)
		if err != nil {
			return err
		}
		if request.Name = cmp.Or(request.Name, spec.Name); spec.Name != request.Name || spec.Name == "" {
			return schema.Errorf("diff compares versions of one package, and %s is not one of them", operand).
				WithHint("for a branch, run `prompts diff NAME` while the project tracks it")
		}
		if spec.Latest {
			spec.Range = schema.AnyRelease
		}
		if !spec.Range.IsZero() {
			ranges = append(ranges, spec.Range)
		}
	}
	switch len(ranges) {
	case 0:
	case 1:
		request.New = ranges[0]
	case 2:
		request.Old, request.New = ranges[0], ranges[1]
	default:
		return fmt.Errorf("diff compares two versions, not %d", len(ranges))
	}
	return nil
}

func printPackageDiffs(term *terminal.Terminal, diffs []pkgmgr.PackageDiff) {
	for _, diff := range diffs {
		if printChanges(term, diff.Change); diff.SelectionVersion > 0 {
			term.PrintStyled(terminal.Yellow, "~ %s %s now has selection %d, which includes hidden, plugin and referenced files, and file modes", diff.Name, diff.To, diff.SelectionVersion)
		} else if diff.From == diff.To {
			term.PrintStyled(terminal.Yellow, "~ %s %s, through its includes", diff.Name, diff.To)
		}
		if diff.NewSigner != "" {
			term.PrintStyled(terminal.Yellow, "  signer: %s -> %s", diff.OldSigner, diff.NewSigner)
		}
		if diff.OldMissing {
			term.PrintStyled(terminal.Yellow, "  %s is no longer available, so all of %s is shown as added", diff.From, diff.To)
		}
		for _, line := range diff.Dependencies {
			term.PrintLine("  dependency %s", line)
		}
		for _, promptDiff := range diff.Prompts {
			term.PrintStyled(terminal.Bold, "  prompt %s %s", promptDiff.Name, promptDiff.Status)
			for _, line := range promptDiff.Arguments {
				term.PrintLine("    argument %s", schema.CollapseWhitespace(line))
			}
			printPatches(term, "    ", promptDiff.Files)
		}
		printOtherFiles(term, diff.Files)
		term.PrintLine("")
	}
}

// printOtherFiles prints the files that belong to no prompt, and only names those that would obscure the changes in wording.
func printOtherFiles(term *terminal.Terminal, files []pkgmgr.FileDiff) {
	const maxListedFiles = 10
	var patches []pkgmgr.FileDiff
	var auxiliaryPaths []string
	selectedByDirectory := map[string][]string{}
	for _, file := range files {
		switch directory, base := path.Split(file.Path); {
		case file.Auxiliary:
			auxiliaryPaths = append(auxiliaryPaths, file.Path)
		case file.NewlySelected:
			selectedByDirectory[directory] = append(selectedByDirectory[directory], base)
		default:
			patches = append(patches, file)
		}
	}
	printPatches(term, "  ", patches)
	for _, directory := range slices.Sorted(maps.Keys(selectedByDirectory)) {
		term.PrintLine("  newly selected in %s: %s", cmp.Or(directory, "./"), schema.FormatTruncatedList(selectedByDirectory[directory], maxListedFiles))
	}
	if len(auxiliaryPaths) > 0 {
		term.PrintLine("  %s of tests and documentation, shown by --json: %s", schema.FormatCount(len(auxiliaryPaths), "file"), schema.FormatTruncatedList(auxiliaryPaths, maxListedFiles))
	}
}

func printPatches(term *terminal.Terminal, indent string, files []pkgmgr.FileDiff) {
	styles := map[byte]terminal.Style{'+': terminal.Green, '-': terminal.Red, '@': terminal.Cyan}
	for _, file := range files {
		term.PrintStyled(terminal.Faint, "%s%s: %s", indent, file.Package, file.Path)
		for line := range strings.Lines(file.Patch) {
			term.PrintStyled(styles[line[0]], "%s%s", indent, strings.TrimSuffix(line, "\n"))
		}
	}
}
