// Package command implements the command line. Each command is an options
// struct, a constructor that binds flags to it, and a run function.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/schema"
)

const (
	exitFailed  = 1
	exitUsage   = 2
	exitRefused = 3
)

// Run executes the command in args, and returns the exit code. If version is
// empty, it is read from the build information.
func Run(ctx context.Context, term *terminal.Terminal, version string, args []string) int {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = fmt.Sprintf("%s (%s)", strings.Trim(info.Main.Version, "()"), info.GoVersion)
	}
	app := newApp(term, version)
	var err error
	if len(args) > 0 && args[0] == completeCommandName {
		printCompletions(ctx, term, app.Commands, args[1:])
	} else {
		var normalized []string
		if normalized, err = normalizeArgs(app.Commands, args); err == nil {
			err = app.RunContext(ctx, append([]string{app.Name}, normalized...))
		}
	}
	if err = cmp.Or(err, term.Flush()); err == nil {
		return 0
	}
	term.PrintError(redactedError{err, args})
	switch _, isUsageError := errors.AsType[usageError](err); {
	case isUsageError:
		return exitUsage
	case schema.IsRefusal(err):
		return exitRefused
	}
	return exitFailed
}

func newApp(term *terminal.Terminal, version string) *cli.App {
	app := &cli.App{
		Name:                      "prompts",
		Usage:                     "publish, install and serve signed prompt packages with git",
		UsageText:                 "prompts COMMAND [ARGUMENTS] [FLAGS]\n\nTo get started, run `prompts quickstart`.",
		Version:                   version,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true, // a pattern or a path may contain commas
		Writer:                    term.Stdout,
		ErrWriter:                 term.Stderr,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	addGroup := func(name string, commands ...*cli.Command) {
		for _, command := range commands {
			command.Category = name
		}
		app.Commands = append(app.Commands, commands...)
	}
	addGroup("1. Starting", newQuickstartCommand(term, version))
	addGroup("2. Using", newInstallCommand(term), newRemoveCommand(term), newUpdateCommand(term), newOutdatedCommand(term),
		newDiffCommand(term), newListCommand(term), newWhyCommand(term), newVerifyCommand(term), newRenderCommand(term))
	addGroup("3. Hosts", newServeCommand(term, version), newConnectCommand(term), newExportCommand(term))
	addGroup("4. Discovery", newSearchCommand(term), newInfoCommand(term), newSiteCommand(term))
	addGroup("5. Authoring", newInitCommand(term), newCheckCommand(term), newPublishCommand(term), newYankCommand(term))
	addGroup("6. Administration", newRegistryCommand(term), newSignerCommand(term), newKeyCommand(term), newStoreCommand(term), newCompletionCommand(term))
	return app
}

// A usageError is an invalid command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// wrapUsageError returns nil if err is nil.
func wrapUsageError(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}
