package command

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
)

type installOptions struct {
	commonOptions
	request   pkgmgr.InstallOptions
	assumeYes bool
}

func newInstallCommand(term *terminal.Terminal) *cli.Command {
	opts := &installOptions{term: term}
	request, selection := &opts.request, &opts.request.Selection
	return bindAction(runInstall, opts, 0, unlimitedOperands, &cli.Command{
		Name:      "install",
		Aliases:   []string{"add"},
		Usage:     "add packages, or install those in the manifest and lock",
		ArgsUsage: "[NAME[@RANGE] | ./DIR]...",
		Description: `Ranges use npm's syntax: 1.2 means 1.2.x, and no range means ^latest. Locked
versions do not change until you run update. Commit prompts.yaml and prompts.lock;
after a merge, install also resolves conflict markers in the lock.

   prompts install acme/incident@1.2 --from git@git.example:acme/prompts.git
   prompts install ../my-package     test a package before it is published
   prompts install --locked          in CI

An unsigned repository contains commands, skills or other prompt files. Its
versions are its v1.2.3 tags; if it has none, its default branch is tracked.

   prompts install octo/commands --allow-unsigned --from URL --path .claude/commands`,
		Flags: opts.appendCommonFlags(
			newStringFlag(&request.From, "from", "install from the registry at this git `URL` or path"),
			newParsedFlag(&request.Signer, schema.ParseSigner, "signer", "require the registry's root signer to be `ID`"),
			newBoolFlag(&request.Locked, "locked", "fail if the lock would change", "frozen"),
			newBoolFlag(&opts.assumeYes, "yes", "install unmapped names from github.com without confirmation", "y"),
			&cli.BoolFlag{
				Name: "allow-shell", DisableDefaultText: true,
				Usage:  "let hosts run the commands and read the files that the package's prompts reference; =false revokes this",
				Action: func(_ *cli.Context, allowed bool) error { request.AllowShell = &allowed; return nil },
			},
			newBoolFlag(&request.AllowUnsigned, "allow-unsigned", "install from an unsigned repository if there are no signed releases"),
			newStringFlag(&selection.Ref, "ref", "unsigned: track the branch, tag or commit `REF`"),
			newStringFlag(&selection.Path, "path", "unsigned: install only this `DIR` or file"),
			newParsedFlag(&selection.Format, schema.ParseFormat, "format", "unsigned: the `FORMAT` of files whose path does not determine it"),
			newListFlag(&selection.Only, "only", "unsigned: include only the prompts whose name or path matches `PATTERN`"),
			newListFlag(&selection.Except, "except", "unsigned: exclude the prompts whose name or path matches `PATTERN`"),
		),
	})
}

func runInstall(ctx context.Context, opts *installOptions, operands []string) (err error) {
	request, selection := &opts.request, &opts.request.Selection
	if request.Add, err = parseEach(operands, pkgmgr.ParsePackageSpec); err != nil {
		return err
	}
	// Path is only validated: cleaning would turn ".", which resets it, into "", which is unset.
	if _, err = schema.ParseSubpath(selection.Path); err != nil {
		return usageError{err}
	}
	if selection.Only, err = parseEach(selection.Only, schema.ParsePattern); err != nil {
		return err
	}
	if selection.Except, err = parseEach(selection.Except, schema.ParsePattern); err != nil {
		return err
	}
	openProject := opts.openOptionalProject
	if len(operands) == 0 {
		if request.From != "" || request.Signer != "" || request.AllowShell != nil || request.AllowUnsigned || selection.Ref != "" || !selection.HasSameFiles(&schema.Selection{}) {
			return usageError{schema.Errorf("these flags require a package name").WithHint("run `prompts install NAME` with them")}
		}
		openProject = opts.openProject
	}
	if opts.assumeYes || opts.term.Interactive {
		request.Confirm = func(name schema.Name, url string, rootSigner schema.Signer) bool {
			return opts.assumeYes || opts.term.AskConfirmation(fmt.Sprintf("No registry is mapped for %s.\nInstall it from %s (root signer: %s)?", name, url, cmp.Or(rootSigner, "none, it is unsigned")))
		}
	}
	project, err := openProject()
	if err != nil {
		return err
	}
	return opts.printInstallResult(project.Install(ctx, *request))
}

func newRemoveCommand(term *terminal.Terminal) *cli.Command {
	opts := &commonOptions{term: term}
	return bindAction(runRemove, opts, 1, unlimitedOperands, &cli.Command{
		Name:        "remove",
		Aliases:     []string{"uninstall"},
		Usage:       "remove packages and their unused dependencies",
		ArgsUsage:   "NAME...",
		Description: "Their registry mappings and pins remain in the manifest.",
		Flags:       opts.appendCommonFlags(),
	})
}

func runRemove(ctx context.Context, opts *commonOptions, operands []string) error {
	names, err := parseEach(operands, schema.NormalizeName)
	if err != nil {
		return err
	}
	project, err := opts.openProject()
	if err != nil {
		return err
	}
	return opts.printInstallResult(project.Remove(ctx, names...))
}

// printInstallResult prints the changes that a command made to the project, or returns err.
func (o *commonOptions) printInstallResult(result *pkgmgr.InstallResult, err error) error {
	if err != nil {
		return err
	}
	printWarnings(o.term, result.Notices)
	for _, pkg := range result.Set.Packages {
		if pkg.YankReason != "" {
			o.term.PrintNotice(terminal.Warning, schema.Notice{
				Message: fmt.Sprintf("%s is yanked: %s", pkg, schema.CollapseWhitespace(pkg.YankReason)),
				Hint:    fmt.Sprintf("run `prompts update %s`", pkg.Name),
			})
		}
	}
	o.printEscapedPrompts(result)
	o.printPreservedFiles(result.Exported...)
	return o.printResult(result, nil, func() {
		for _, pin := range result.Pinned {
			o.term.PrintLine("Pinned %s to %s, the root signer in %s", pin.Key, pin.Signer, pin.Registry)
		}
		if result.Diffs != nil {
			printPackageDiffs(o.term, result.Diffs)
		} else {
			printChanges(o.term, result.Changes...)
		}
		for _, exported := range result.Exported {
			if len(exported.Written)+len(exported.Removed) > 0 {
				o.printExportResult(exported)
			}
		}
		o.term.PrintLine("%s installed, serving %s", schema.FormatCount(len(result.Set.Packages), "package"), schema.FormatCount(len(result.Set.Prompts), "prompt"))
	})
}

func printChanges(term *terminal.Terminal, changes ...pkgmgr.Change) {
	for _, change := range changes {
		switch {
		case change.From == "":
			term.PrintStyled(terminal.Green, "+ %s %s", change.Name, change.To)
		case change.To == "":
			term.PrintStyled(terminal.Red, "- %s %s", change.Name, change.From)
		case change.From != change.To:
			term.PrintStyled(terminal.Yellow, "~ %s %s -> %s", change.Name, change.From, change.To)
		}
		if change.Registry != "" {
			term.PrintStyled(terminal.Yellow, "~ %s now comes from %s", change.Name, change.Registry)
		}
	}
}
