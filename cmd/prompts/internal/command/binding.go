package command

import (
	"context"
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/schema"
)

// unlimitedOperands is the maxOperands of a variadic command.
const unlimitedOperands = math.MaxInt

// bindAction makes command check its operand count and then call runCommand with opts.
func bindAction[O any](runCommand func(context.Context, O, []string) error, opts O, minOperands, maxOperands int, command *cli.Command) *cli.Command {
	command.HideHelpCommand = true
	command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return wrapUsageError(err) }
	command.Action = func(invocation *cli.Context) error {
		if count := invocation.NArg(); count < minOperands || count > maxOperands {
			return usageError{schema.Errorf("usage: %s", strings.TrimSpace(command.HelpName+" "+command.ArgsUsage)).WithHint("see `%s --help`", command.HelpName)}
		}
		// An operand may be quoted in an error, in part, so a URL that is given for a name loses its credentials first.
		operands := invocation.Args().Slice()
		for i, operand := range operands {
			operands[i] = stripArgumentCredentials(operand)
		}
		return runCommand(invocation.Context, opts, operands)
	}
	return command
}

func newParentCommand(name, usage string, subcommands ...*cli.Command) *cli.Command {
	return &cli.Command{Name: name, Usage: usage, HideHelpCommand: true, Subcommands: subcommands}
}

func newBoolFlag(destination *bool, name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage, Destination: destination, DisableDefaultText: true}
}

func newStringFlag(destination *string, name, usage string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Name: name, Aliases: aliases, Usage: usage, Destination: destination}
}

// newParsedFlag returns a flag with a typed value. An empty value leaves destination unset.
func newParsedFlag[T any](destination *T, parseValue func(string) (T, error), name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Action: func(_ *cli.Context, text string) (err error) {
		if text != "" {
			*destination, err = parseValue(text)
		}
		return wrapUsageError(err)
	}}
}

// newRepeatedFlag returns a flag that collects one unmodified value for each occurrence.
func newRepeatedFlag(destination *[]string, name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true, Action: func(_ *cli.Context, values []string) error {
		*destination = values
		return nil
	}}
}

// A list item ends at a comma outside the braces and brackets of a glob pattern.
var getListItemPattern = schema.CompileLazily(`(?:\[[^\]]*\]|\{(?:[^{}]|\{[^{}]*\})*\}|[^,])+`)

// newListFlag returns a repeatable flag whose value may also be a comma-separated list.
func newListFlag(destination *[]string, name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true, Action: func(_ *cli.Context, values []string) error {
		for _, item := range getListItemPattern().FindAllString(strings.Join(values, ","), -1) {
			*destination = append(*destination, strings.TrimSpace(item))
		}
		return nil
	}}
}

// parseEach parses operands or the values of a repeated flag.
func parseEach[T any](texts []string, parseValue func(string) (T, error)) (values []T, err error) {
	for _, text := range texts {
		value, err := parseValue(text)
		if err != nil {
			return nil, usageError{err}
		}
		values = append(values, value)
	}
	return values, nil
}
