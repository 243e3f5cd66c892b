package command

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr/host"
)

// hostOptions are the options of connect and export.
type hostOptions struct {
	commonOptions
	remove bool
}

func newExportCommand(term *terminal.Terminal) *cli.Command {
	opts := &hostOptions{term: term}
	return bindAction(runExport, opts, 1, 1, &cli.Command{
		Name:      "export",
		Usage:     "write the prompts as a host's native commands or skills",
		ArgsUsage: "HOST",
		Description: `Afterwards install, update and remove keep the files synchronized. A file that you
wrote or edited is never replaced or deleted.`,
		Flags: opts.appendCommonFlags(newBoolFlag(&opts.remove, "remove", "delete the exported files")),
	})
}

func runExport(ctx context.Context, opts *hostOptions, operands []string) error {
	target, err := host.ParseName(operands[0])
	if err != nil {
		return usageError{err}
	}
	project, err := opts.openProject()
	if err != nil {
		return err
	}
	result, err := project.Export(ctx, target, opts.remove)
	if err == nil {
		opts.printPreservedFiles(result)
	}
	return opts.printResult(result, err, func() { opts.printExportResult(result) })
}
