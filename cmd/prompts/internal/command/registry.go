package command

import (
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
)

func newRegistryCommand(term *terminal.Terminal) *cli.Command {
	return newParentCommand("registry", "map scopes and names to git repositories",
		newRegistryAddCommand(term), newRegistryListCommand(term), newRegistryRemoveCommand(term))
}

// mappingOptions are the options of registry add and registry remove.
type mappingOptions struct {
	commonOptions
	mapping pkgmgr.Mapping
}

func (o *mappingOptions) newUserFlag() cli.Flag {
	return newBoolFlag(&o.mapping.User, "user", "edit the user config, which applies to all projects; the default outside a project")
}

// selectMapping sets the mapping's key, and returns the project through which
// to edit it. Outside a project it selects the user config.
func (o *mappingOptions) selectMapping(key string) (project *pkgmgr.Project, err error) {
	if o.mapping.Key, err = schema.ParseKey(key); err != nil {
		return nil, usageError{err}
	}
	if project, err = o.openProject(); errors.Is(err, pkgmgr.ErrNoProject) {
		o.mapping.User = true
		return o.openProjectAtDir()
	}
	return project, err
}

func formatMappingLocation(mapping pkgmgr.Mapping) string {
	if mapping.User {
		return "your config"
	}
	return schema.ManifestFile
}

func newRegistryAddCommand(term *terminal.Terminal) *cli.Command {
	opts := &mappingOptions{term: term}
	return bindAction(runRegistryAdd, opts, 2, 2, &cli.Command{
		Name:        "add",
		Usage:       "map a scope or a full name to a git URL or path",
		ArgsUsage:   "SCOPE|NAME URL",
		Description: "The URL may contain {scope} and {name}. Credentials in it are not stored.",
		Flags:       opts.appendCommonFlags(opts.newUserFlag(), newParsedFlag(&opts.mapping.Signer, schema.ParseSigner, "signer", "pin the registry's root signer to `ID`")),
	})
}

func runRegistryAdd(ctx context.Context, opts *mappingOptions, operands []string) error {
	project, err := opts.selectMapping(operands[0])
	if err != nil {
		return err
	}
	opts.mapping.URL = operands[1]
	mapping, err := project.AddMapping(ctx, opts.mapping)
	return opts.printResult(mapping, err, func() {
		opts.term.PrintLine("Mapped %s to %s in %s", mapping.Key, mapping.URL, formatMappingLocation(mapping))
	})
}

func newRegistryListCommand(term *terminal.Terminal) *cli.Command {
	opts := &commonOptions{term: term}
	return bindAction(runRegistryList, opts, 0, 0, &cli.Command{
		Name:  "list",
		Usage: "show the project's mappings, then the user's",
		Flags: opts.appendCommonFlags(),
	})
}

func runRegistryList(ctx context.Context, opts *commonOptions, _ []string) error {
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	mappings, err := project.ListMappings(ctx)
	return opts.printResult(mappings, err, func() {
		var rows [][]string
		for _, mapping := range mappings {
			rows = append(rows, []string{mapping.Key, mapping.URL, "in " + formatMappingLocation(mapping), string(mapping.Signer)})
		}
		if opts.term.PrintTable(rows); len(rows) == 0 {
			opts.term.PrintNotice(terminal.Note, schema.Notice{Message: "no registries are mapped", Hint: "run `prompts registry add SCOPE URL`"})
		}
	})
}

func newRegistryRemoveCommand(term *terminal.Terminal) *cli.Command {
	opts := &mappingOptions{term: term}
	return bindAction(runRegistryRemove, opts, 1, 1, &cli.Command{
		Name:      "remove",
		Usage:     "remove a mapping and its pin",
		ArgsUsage: "SCOPE|NAME",
		Flags:     opts.appendCommonFlags(opts.newUserFlag()),
	})
}

func runRegistryRemove(ctx context.Context, opts *mappingOptions, operands []string) error {
	project, err := opts.selectMapping(operands[0])
	if err != nil {
		return err
	}
	err = project.RemoveMapping(ctx, opts.mapping.Key, opts.mapping.User)
	return opts.printResult(opts.mapping, err, func() {
		opts.term.PrintLine("Removed %s from %s", opts.mapping.Key, formatMappingLocation(opts.mapping))
	})
}
