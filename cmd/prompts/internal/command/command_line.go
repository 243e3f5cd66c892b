package command

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/internal/shellquote"
	"github.com/promptspm/prompts/schema"
)

// A commandLine is the program's arguments, classified.
type commandLine struct {
	commandPath []string     // the names of the command and its subcommand
	command     *cli.Command // nil if commandPath is empty
	flags       []flagArgument
	operands    []string
}

// A flagArgument is one occurrence of a flag. Its value is stored with it, so
// that a value such as -h is never interpreted as a flag.
type flagArgument struct {
	name, value string
	hasValue    bool
	text        string // -name, --name or --name=value
}

// normalizeArgs moves the flags between the command and its operands, the only
// position in which the cli package parses them.
func normalizeArgs(commands []*cli.Command, args []string) ([]string, error) {
	line, err := parseCommandLine(commands, args)
	normalized := slices.Clone(line.commandPath)
	for _, flag := range line.flags {
		if (flag.name == "help" || flag.name == "h") && !flag.hasValue {
			return append(line.commandPath, "--help"), err
		}
		normalized = append(normalized, flag.text)
	}
	if len(line.operands) > 0 {
		normalized = append(normalized, "--")
	}
	return append(normalized, line.operands...), err
}

// parseCommandLine rejects unknown commands, unknown flags and missing flag values.
func parseCommandLine(commands []*cli.Command, args []string) (line commandLine, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "--":
			line.operands, args = append(line.operands, args[1:]...), args[:1]
		case len(arg) > 1 && arg[0] == '-':
			flag := flagArgument{text: arg}
			flag.name, flag.value, flag.hasValue = strings.Cut(strings.TrimLeft(arg, "-"), "=")
			if !flag.hasValue && len(args) > 1 && line.requiresValue(flag.name) {
				args = args[1:]
				flag.value, flag.hasValue, flag.text = args[0], true, arg+"="+args[0]
			}
			line.flags = append(line.flags, flag)
		case len(commands) == 0:
			line.operands = append(line.operands, arg)
		case arg == "help" || arg == "version" && line.command == nil:
			line.flags = append(line.flags, flagArgument{name: arg, text: "--" + arg})
		default:
			i := slices.IndexFunc(commands, func(command *cli.Command) bool { return command.HasName(arg) })
			if i < 0 {
				return line, line.newUsageError("unknown command %q%s", arg, schema.FormatSuggestion(arg, listCommandNames(commands)))
			}
			line.commandPath, line.command = append(line.commandPath, commands[i].Name), commands[i]
			commands = line.command.Subcommands
		}
	}
	knownNames := line.listFlagNames()
	for _, flag := range line.flags {
		if !flag.hasValue && line.requiresValue(flag.name) {
			return line, line.newUsageError("--%s requires a value", flag.name)
		} else if !slices.Contains(knownNames, flag.name) {
			return line, line.newUsageError("unknown flag --%s%s", flag.name, schema.FormatSuggestion(flag.name, knownNames))
		}
	}
	return line, nil
}

func (line commandLine) newUsageError(format string, args ...any) error {
	return usageError{schema.Errorf(format, args...).WithHint("see `%s --help`", strings.Join(append([]string{"prompts"}, line.commandPath...), " "))}
}

func (line commandLine) listFlagNames() []string {
	if line.command == nil {
		return []string{"help", "h", "version", "v"}
	}
	names := []string{"help", "h"}
	for _, flag := range line.command.Flags {
		names = append(names, flag.Names()...)
	}
	return names
}

// requiresValue is always true for --dir, which may precede the command.
func (line commandLine) requiresValue(flagName string) bool {
	return flagName == "dir" || line.command != nil && slices.ContainsFunc(line.command.Flags, func(flag cli.Flag) bool {
		_, isBool := flag.(*cli.BoolFlag)
		return !isBool && slices.Contains(flag.Names(), flagName)
	})
}

func listCommandNames(commands []*cli.Command) (names []string) {
	for _, command := range commands {
		names = append(names, command.Name)
	}
	return names
}

// quoteArgument quotes an argument of a command that the user copies to a shell.
// On Windows, the path separator alone does not require quotes.
func quoteArgument(arg string) string {
	if slashPath := filepath.ToSlash(arg); shellquote.Quote(slashPath) == slashPath {
		return arg
	}
	return shellquote.Quote(arg)
}
