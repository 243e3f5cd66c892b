package command

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
)

type updateOptions struct {
	commonOptions
	request pkgmgr.UpdateOptions
}

func newUpdateCommand(term *terminal.Terminal) *cli.Command {
	opts := &updateOptions{term: term}
	return bindAction(runUpdate, opts, 0, unlimitedOperands, &cli.Command{
		Name:        "update",
		Aliases:     []string{"upgrade"},
		Usage:       "install newer versions, and show the diff of their prompts",
		ArgsUsage:   "[NAME]...",
		Description: "With names, other packages are updated only if the named ones require it.",
		Flags: opts.appendCommonFlags(
			newBoolFlag(&opts.request.DryRun, "dry-run", "show the changes without applying them"),
			newBoolFlag(&opts.request.Major, "major", "allow versions outside the manifest's ranges, and rewrite the ranges"),
		),
	})
}

func runUpdate(ctx context.Context, opts *updateOptions, operands []string) (err error) {
	if opts.request.Names, err = parseEach(operands, schema.NormalizeName); err != nil {
		return err
	}
	project, err := opts.openProject()
	if err != nil {
		return err
	}
	result, err := project.Update(ctx, opts.request)
	switch {
	case err != nil || opts.json || !opts.request.DryRun && len(result.Changes) > 0:
		return opts.printInstallResult(result, err)
	case len(result.Changes) == 0 && opts.request.Major:
		opts.term.PrintLine("Nothing to update")
	case len(result.Changes) == 0:
		opts.term.PrintLine("Nothing to update within the ranges; `prompts outdated` shows the versions outside them")
	default:
		printPackageDiffs(opts.term, result.Diffs)
		opts.term.PrintLine("Would change %s; nothing was written", schema.FormatCount(len(result.Changes), "package"))
	}
	return nil
}

func newOutdatedCommand(term *terminal.Terminal) *cli.Command {
	opts := &commonOptions{term: term}
	return bindAction(runOutdated, opts, 0, 0, &cli.Command{
		Name:  "outdated",
		Usage: "list the packages that have newer versions",
		Description: `WANTED is the version that update would install; LATEST may require update --major.
Both skip refused releases, with a warning; update fails on one unless it is yanked.`,
		Flags: opts.appendCommonFlags(),
	})
}

func runOutdated(ctx context.Context, opts *commonOptions, _ []string) error {
	project, err := opts.openProject()
	if err != nil {
		return err
	}
	packages, err := project.ListOutdated(ctx)
	for _, pkg := range packages {
		for _, info := range pkg.RefusedVersions {
			opts.term.PrintNotice(terminal.Warning, schema.Notice{
				Message: fmt.Sprintf("%s %s is refused: %s", pkg.Name, info.Version, info.Refused),
				Code:    schema.CodeUntrustedRelease, Name: pkg.Name,
			})
		}
	}
	return opts.printResult(packages, err, func() {
		if len(packages) == 0 {
			opts.term.PrintLine("Everything is up to date")
			return
		}
		rows := [][]string{{"PACKAGE", "CURRENT", "WANTED", "LATEST"}}
		for _, pkg := range packages {
			current := pkg.Current
			if pkg.Yanked {
				current += " (yanked)"
			}
			if pkg.Refused {
				current += " (refused)"
			}
			rows = append(rows, []string{string(pkg.Name), current, pkg.Compatible, pkg.Latest.String()})
		}
		opts.term.PrintTable(rows)
	})
}
