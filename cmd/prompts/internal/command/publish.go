package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

type publishOptions struct {
	signingOptions
	request     pkgmgr.PublishOptions
	allPackages bool
}

func newPublishCommand(term *terminal.Terminal) *cli.Command {
	opts := &publishOptions{term: term}
	return bindAction(runPublish, opts, 0, 0, &cli.Command{
		Name:  "publish",
		Usage: "sign this package and tag it in a registry",
		Description: `Any git repository can be a registry, and one is created at a path that starts with
/, ./ or ../. A published version is immutable. The first publish to a scope
creates its signer record, and generates a signing key if you have none.
It runs check, and rejects a version increment that is too small for the changes.

   prompts publish --to git@git.example:acme/prompts.git
   prompts publish --all --bump      every changed package in this repository`,
		Flags: opts.addSigningFlags(
			newBoolFlag(&opts.request.DryRun, "dry-run", "show what would be published"),
			newBoolFlag(&opts.request.AllowDirty, "allow-dirty", "publish files that are not committed"),
			newBoolFlag(&opts.request.Bump, "bump", "compute the version from the changes, and write it to prompts.yaml"),
			newBoolFlag(&opts.allPackages, "all", "publish the packages in and below this directory, dependencies first"),
		),
	})
}

func runPublish(ctx context.Context, opts *publishOptions, _ []string) error {
	openProject := opts.openProject
	if opts.allPackages {
		openProject = opts.openProjectAtDir
	}
	project, err := openProject()
	if err != nil {
		return err
	}
	if opts.request.SigningOptions, err = opts.resolveSigner(ctx); err != nil {
		return err
	}
	if !opts.allPackages {
		result, err := project.Publish(ctx, opts.request)
		if result != nil {
			printPublishNotices(opts.term, result)
		}
		return opts.printResult(result, err, func() { printPublishResult(opts.term, result, opts.request.DryRun) })
	}
	// The results are printed even if a later package failed.
	results, err := project.PublishAll(ctx, opts.request)
	for _, result := range results {
		printPublishNotices(opts.term, result)
	}
	return cmp.Or(err, opts.printResult(append([]*pkgmgr.PublishResult{}, results...), nil, func() {
		for _, result := range results {
			printPublishResult(opts.term, result, opts.request.DryRun)
		}
	}))
}

func printPublishNotices(term *terminal.Terminal, result *pkgmgr.PublishResult) {
	for _, warning := range result.Warnings {
		term.PrintNotice(terminal.Warning, schema.NewNotice(warning))
	}
	if len(result.Ignored) > 0 {
		term.PrintNotice(terminal.Note, schema.Notice{Message: fmt.Sprintf("excluded from %s, because git ignores them: %s", result.Name, strings.Join(result.Ignored, ", "))})
	}
	if result.Yanked != "" {
		term.PrintNotice(terminal.Warning, schema.Notice{Message: fmt.Sprintf("%s %s is yanked: %s", result.Name, result.Version, schema.CollapseWhitespace(result.Yanked))})
	}
	printNewKeyNotice(term, result.NewKey, result.Name.Scope())
}

func printPublishResult(term *terminal.Terminal, result *pkgmgr.PublishResult, dryRun bool) {
	for _, pin := range result.Pinned {
		term.PrintLine("Trusting %s as the root signer of %s in %s", pin.Signer, pin.Key, pin.Registry)
	}
	switch {
	case result.Existed:
		term.PrintLine("%s %s is already published with this content", result.Name, result.Version)
	case dryRun:
		term.PrintStyled(terminal.Bold, "Would publish %s %s to %s", result.Name, result.Version, result.Registry)
		for _, file := range result.Files {
			term.PrintLine("  %s", file)
		}
	default:
		if result.RecordCreated {
			term.PrintLine("Created the signer record of %s", result.Name.Scope())
		}
		term.PrintStyled(terminal.Bold, "Published %s %s to %s", result.Name, result.Version, result.Registry)
		term.PrintTable([][]string{{"  tag", result.Tag}, {"  digest", string(result.Digest)}, {"  signer", string(result.Signer)}})
		if result.RecordCreated && result.Binding.Ref != "" {
			printBinding(term, result.Binding)
		}
	}
	if changes := result.Changes; changes != nil && !result.Existed {
		term.PrintLine("A %s change since %s", changes.Level, changes.Previous)
		for _, difference := range changes.Differences {
			term.PrintLine("  %s  %s", difference.Level, difference.Reason)
		}
	}
	if result.Bumped {
		term.PrintLine("Set the version in %s to %s", schema.ManifestFile, result.Version)
	}
}

type yankOptions struct {
	signingOptions
	reason string
	undo   bool
}

func newYankCommand(term *terminal.Terminal) *cli.Command {
	opts := &yankOptions{term: term}
	return bindAction(runYank, opts, 1, 1, &cli.Command{
		Name:      "yank",
		Usage:     "exclude a release from new installs",
		ArgsUsage: "NAME@VERSION",
		Description: `Projects that have locked it continue to work, and print the reason as a warning.

   prompts yank acme/incident@1.2.5 --reason "Pages the wrong team"`,
		Flags: opts.addSigningFlags(
			newStringFlag(&opts.reason, "reason", "the `TEXT` that is shown to the release's users, at most 1024 bytes"),
			newBoolFlag(&opts.undo, "undo", "revert the yank"),
		),
	})
}

func runYank(ctx context.Context, opts *yankOptions, operands []string) (err error) {
	name, version, ok := strings.Cut(operands[0], "@")
	if !ok {
		return usageError{schema.Errorf("%q has no version", name).WithHint("use NAME@VERSION, such as acme/incident@1.2.5")}
	}
	yank := registry.Yank{Reason: schema.CollapseWhitespace(opts.reason)}
	if yank.Name, err = schema.ParseName(name); err != nil {
		return usageError{err}
	}
	if yank.Version, err = schema.ParseVersion(version); err != nil {
		return usageError{err}
	}
	if yank.Reason == "" && !opts.undo {
		return usageError{schema.Errorf("a yank needs a reason").WithHint("add --reason TEXT, which is shown to the release's users")}
	}
	record, err := opts.updateSignerRecord(ctx, func(project *pkgmgr.Project, signing pkgmgr.SigningOptions) (*pkgmgr.SignerRecord, error) {
		return project.Yank(ctx, yank, opts.undo, signing)
	})
	return opts.printResult(record, err, func() {
		switch {
		case opts.undo:
			opts.term.PrintLine("%s %s is not yanked in %s", yank.Name, yank.Version, record.Registry)
		case record.Changed:
			opts.term.PrintLine("Yanked %s %s in %s", yank.Name, yank.Version, record.Registry)
		default:
			opts.term.PrintLine("%s %s is already yanked", yank.Name, yank.Version)
		}
	})
}
