package command

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
)

func newTestApp() *cli.App { return newApp(new(terminal.Terminal), "") }

// walkCommands calls visitCommand with each command and the arguments that select it.
func walkCommands(commands []*cli.Command, parentPath []string, visitCommand func(path []string, command *cli.Command)) {
	for _, command := range commands {
		path := slices.Concat(parentPath, []string{command.Name})
		visitCommand(path, command)
		walkCommands(command.Subcommands, path, visitCommand)
	}
}

func TestNormalizeArgsMovesFlagsBeforeOperands(t *testing.T) {
	for args, expected := range map[string]string{
		"--dir p add a/b --from url -y c/d": "install --dir=p --from=url -y -- a/b c/d",
		"registry add acme --user url":      "registry add --user -- acme url",
		"search - -- --from -h":             "search -- - --from -h",
		"search help version":               "search -- help version",
		"search word --from url -h":         "search --help",
		"search word -help":                 "search --help",
		"help signer add":                   "signer add --help",
		"version":                           "--version",
	} {
		if actual, err := normalizeArgs(newTestApp().Commands, strings.Fields(args)); err != nil || strings.Join(actual, " ") != expected {
			t.Errorf("%s: expected %q, actual %q, error %v", args, expected, actual, err)
		}
	}
}

func TestInvalidCommandLineIsUsageError(t *testing.T) {
	for args, expected := range map[string]string{
		"signer ad":            `unknown command "ad" (did you mean "add"?)`,
		"list --tre -h":        `unknown flag --tre (did you mean "tree"?)`,
		"search --from":        "--from requires a value",
		"--from search --json": "--from requires a value",
		"--dir":                "--dir requires a value",
	} {
		_, err := normalizeArgs(newTestApp().Commands, strings.Fields(args))
		if _, ok := errors.AsType[usageError](err); !ok || err.Error() != expected {
			t.Errorf("%s: expected %q, actual %v", args, expected, err)
		}
	}
}

func TestFlagValueIsNeverParsedAsFlag(t *testing.T) {
	commands := newTestApp().Commands
	walkCommands(commands, nil, func(path []string, command *cli.Command) {
		for _, flag := range command.Flags {
			if _, isBool := flag.(*cli.BoolFlag); isBool {
				continue
			}
			name := "--" + flag.Names()[0]
			for _, value := range []string{"-h", "--help", "help", "--", "--dir", "-g", "", "a=b"} {
				actual, err := normalizeArgs(commands, slices.Concat(path, []string{name, value}))
				if expected := slices.Concat(path, []string{name + "=" + value}); err != nil || !slices.Equal(actual, expected) {
					t.Errorf("expected %q, actual %q, error %v", expected, actual, err)
				}
			}
		}
	})
}

func TestParserPassesRepeatedFlagValuesUnmodified(t *testing.T) {
	expected := []string{"{a,b}", " c, d "}
	flagCount := 0
	app := newTestApp()
	walkCommands(app.Commands, nil, func(path []string, command *cli.Command) {
		for _, flag := range command.Flags {
			sliceFlag, ok := flag.(*cli.StringSliceFlag)
			if !ok {
				continue
			}
			flagCount++
			var actual []string
			command.Action = func(invocation *cli.Context) error { actual = sliceFlag.Get(invocation); return nil }
			name := "--" + sliceFlag.Name
			if err := app.Run(slices.Concat([]string{"prompts"}, path, []string{name, expected[0], name, expected[1]})); err != nil || !slices.Equal(actual, expected) {
				t.Errorf("%s %s: expected %q, actual %q, error %v", path, name, expected, actual, err)
			}
		}
	})
	if flagCount == 0 {
		t.Error("no repeatable flag was found")
	}
}
