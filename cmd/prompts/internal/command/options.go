package command

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
)

// commonOptions are the streams and the shared flags. Every options struct embeds them.
type commonOptions struct {
	term                  *terminal.Terminal
	dir                   string
	global, offline, json bool
}

func (o *commonOptions) newJSONFlag() cli.Flag {
	return newBoolFlag(&o.json, "json", "print the result as JSON")
}

func (o *commonOptions) newDirFlag() cli.Flag {
	return newStringFlag(&o.dir, "dir", "search for the project from `DIR` instead of the working directory")
}

// appendProjectFlags appends the flags of every command that operates on a project.
func (o *commonOptions) appendProjectFlags(flags ...cli.Flag) []cli.Flag {
	return append(flags, o.newDirFlag(),
		newBoolFlag(&o.global, "global", "use the user-level project", "g"),
		newBoolFlag(&o.offline, "offline", "make no network requests"),
	)
}

// appendCommonFlags appends the project flags and --json.
func (o *commonOptions) appendCommonFlags(flags ...cli.Flag) []cli.Flag {
	return append(o.appendProjectFlags(flags...), o.newJSONFlag())
}

func (o *commonOptions) newManager() (*pkgmgr.Manager, error) {
	manager, err := pkgmgr.NewManager()
	if err == nil {
		manager.Offline, manager.Interactive, manager.Progress = o.offline, o.term.Interactive, o.term.ReportProgress
	}
	return manager, err
}

// openProject returns the existing project that --dir or --global selects.
func (o *commonOptions) openProject() (*pkgmgr.Project, error) {
	manager, err := o.newManager()
	switch {
	case err != nil:
		return nil, err
	case o.global && o.dir != "":
		return nil, usageError{errors.New("--global and --dir are mutually exclusive")}
	case o.global:
		return manager.OpenGlobal()
	}
	if info, err := os.Stat(cmp.Or(o.dir, ".")); err != nil || !info.IsDir() {
		return nil, schema.Errorf("%s is not a directory", cmp.Or(o.dir, "the working directory")).WithHint("check --dir")
	}
	return manager.Open(o.dir)
}

// openOptionalProject returns an empty project in --dir if no project exists.
func (o *commonOptions) openOptionalProject() (*pkgmgr.Project, error) {
	project, err := o.openProject()
	if errors.Is(err, pkgmgr.ErrNoProject) {
		return o.openProjectAtDir()
	}
	return project, err
}

// openProjectAtDir returns the project in --dir, and does not search its parents.
func (o *commonOptions) openProjectAtDir() (*pkgmgr.Project, error) {
	manager, err := o.newManager()
	if err != nil {
		return nil, err
	}
	return manager.OpenAt(o.dir)
}

// loadSet returns the project's installed set, and prints its warnings.
func (o *commonOptions) loadSet(ctx context.Context) (*pkgmgr.Set, error) {
	project, err := o.openProject()
	if err != nil {
		return nil, err
	}
	set, err := project.Load(ctx)
	if err == nil {
		printWarnings(o.term, set.Notices)
	}
	return set, err
}

// printResult prints result as JSON under --json, and otherwise calls printText.
// If the operation that produced result failed with err, it only returns err.
func (o *commonOptions) printResult[T any](result T, err error, printText func()) error {
	if err == nil && o.json {
		return o.term.PrintJSON(result)
	} else if err == nil {
		printText()
	}
	return err
}

func printWarnings(term *terminal.Terminal, warnings []schema.Notice) {
	for _, warning := range warnings {
		term.PrintNotice(terminal.Warning, warning)
	}
}
