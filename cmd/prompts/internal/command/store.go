package command

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/schema"
)

func newStoreCommand(term *terminal.Terminal) *cli.Command {
	return newParentCommand("store", "manage the package cache", newStorePathCommand(term), newStoreGCCommand(term))
}

func newStorePathCommand(term *terminal.Terminal) *cli.Command {
	opts := &commonOptions{term: term}
	return bindAction(runStorePath, opts, 0, 0, &cli.Command{
		Name:  "path",
		Usage: "print the store's directory, for a CI cache",
		Flags: []cli.Flag{opts.newJSONFlag()},
	})
}

func runStorePath(_ context.Context, opts *commonOptions, _ []string) error {
	manager, err := opts.newManager()
	if err != nil {
		return err
	}
	path := string(manager.Store)
	return opts.printResult(map[string]string{"path": path}, nil, func() { opts.term.PrintLine("%s", path) })
}

func newStoreGCCommand(term *terminal.Terminal) *cli.Command {
	opts := &commonOptions{term: term}
	return bindAction(runStoreGC, opts, 0, 0, &cli.Command{
		Name:        "gc",
		Usage:       "remove the packages that no registered project locks",
		Description: "A project is registered when it is installed or served with this store.",
		Flags:       []cli.Flag{opts.newJSONFlag()},
	})
}

func runStoreGC(ctx context.Context, opts *commonOptions, _ []string) error {
	manager, err := opts.newManager()
	if err != nil {
		return err
	}
	result, err := manager.CollectGarbage(ctx)
	return opts.printResult(result, err, func() {
		opts.term.PrintLine("Removed %s (%s); kept those of %s", schema.FormatCount(result.Removed, "package"), terminal.FormatSize(result.Bytes), schema.FormatCount(result.Projects, "project"))
	})
}
