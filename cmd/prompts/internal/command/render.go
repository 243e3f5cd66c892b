package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
	"github.com/promptspm/prompts/schema/provider"
	"github.com/promptspm/prompts/server"
)

type renderOptions struct {
	commonOptions
	argumentFiles []string // key=FILE
	convertResult resultConverter
	host          *host.Host
}

// A resultConverter returns a rendered prompt as the messages array of a model API.
type resultConverter func(*prompt.Result) ([]provider.Message, error)

func newRenderCommand(term *terminal.Terminal) *cli.Command {
	opts := &renderOptions{term: term}
	return bindAction(runRender, opts, 1, unlimitedOperands, &cli.Command{
		Name:      "render",
		Usage:     "print a prompt with its arguments substituted",
		ArgsUsage: "NAME [key=value]...",
		Description: `NAME is a served name, as list shows it. --json prints the MCP result.

   prompts render incident_triage service=checkout severity=sev1
   git diff | prompts render dev_commit-message --read diff=- --format anthropic`,
		Flags: opts.appendCommonFlags(
			newRepeatedFlag(&opts.argumentFiles, "read", "read a value from a file, or from standard input if FILE is -: `key=FILE`"),
			newParsedFlag(&opts.convertResult, parseAPIFormat, "format", "print the messages array of an `API`: anthropic or openai"),
			newParsedFlag(&opts.host, host.ParseName, "host", "show the result that `HOST` receives"),
		),
	})
}

func parseAPIFormat(name string) (resultConverter, error) {
	switch strings.ToLower(name) {
	case "anthropic":
		return host.Anthropic, nil
	case "openai":
		return host.OpenAI, nil
	}
	return nil, schema.Errorf("unknown format %q", name).WithHint("the formats are anthropic and openai")
}

func runRender(ctx context.Context, opts *renderOptions, operands []string) error {
	args, err := parseKeyValuePairs(operands[1:])
	if err != nil {
		return err
	}
	if err := readArgumentFiles(opts.term.Stdin, opts.argumentFiles, args); err != nil {
		return err
	}
	set, err := opts.loadSet(ctx)
	if err != nil {
		return err
	}
	project := *set.Project
	if opts.global {
		project.Workspace = "."
	}
	servedPrompt, err := set.FindPrompt(operands[0])
	if err != nil {
		return err
	}
	for _, arg := range servedPrompt.Arguments {
		// A relative path on the command line resolves against --dir or the working directory.
		if path := args[arg.Name]; arg.Type == prompt.File && path != "" && !filepath.IsAbs(path) && !strings.HasPrefix(path, "file:") {
			if args[arg.Name], err = filepath.Abs(filepath.Join(opts.dir, path)); err != nil {
				return err
			}
		}
	}
	compiled, err := servedPrompt.Open()
	if err != nil {
		return err
	}
	var result *prompt.Result
	if promptOptions := (prompt.Options{ReadFile: project.ReadFile}); opts.host != nil || opts.json && opts.convertResult == nil {
		result, err = cmp.Or(opts.host, &host.Host{}).Render(compiled, args, promptOptions, host.Scope{AllowShell: servedPrompt.Package.Shell, ProjectDirectory: project.GetWorkspaceDirectory()})
	} else {
		result, err = compiled.Render(args, promptOptions)
	}
	if err == nil && opts.convertResult != nil {
		var messages []provider.Message
		if messages, err = opts.convertResult(result); err == nil {
			return opts.term.PrintJSON(messages)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", servedPrompt.Name, err)
	}
	return opts.printResult(server.ConvertResult(servedPrompt, result), nil, func() { printMessages(opts.term, result.Messages, args) })
}

// readArgumentFiles adds to args the content of each key=FILE in pairs.
func readArgumentFiles(stdin *os.File, pairs []string, args map[string]string) error {
	paths, err := parseKeyValuePairs(pairs)
	if err != nil {
		return err
	}
	stdinConsumed := false
	for key, path := range paths {
		file := stdin
		switch _, isDuplicate := args[key]; {
		case isDuplicate:
			return usageError{fmt.Errorf("%s is given twice", key)}
		case path == "-" && stdinConsumed:
			return usageError{errors.New("standard input is given twice")}
		case path == "-":
			stdinConsumed = true
		default:
			if file, err = os.Open(path); err != nil {
				return err
			}
			defer file.Close()
		}
		data, err := io.ReadAll(io.LimitReader(file, schema.MaxResultBytes+1))
		if len(data) > schema.MaxResultBytes {
			err = fmt.Errorf("it is larger than %d MiB, the limit", schema.MaxResultBytes>>20)
		} else if err == nil {
			data, err = schema.DecodeText(data)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", key, err)
		}
		args[key] = string(data)
	}
	return nil
}

func parseKeyValuePairs(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usageError{schema.Errorf("%q is not key=value", pair).WithHint("quote a value that contains spaces: topic='two words'")}
		}
		if _, isDuplicate := values[key]; isDuplicate {
			return nil, usageError{fmt.Errorf("%s is given twice", key)}
		}
		values[key] = value
	}
	return values, nil
}

// printMessages prints a heading above each message, except for a single user text.
func printMessages(term *terminal.Terminal, messages []prompt.Message, args map[string]string) {
	// In a pipe, the control characters of the user's own arguments and files are data.
	argumentControls := terminal.FindControlCharacters(slices.Collect(maps.Values(args))...)
	for _, message := range messages {
		if message.Kind != prompt.Text || len(messages) > 1 || message.Role != prompt.User {
			term.PrintStyled(terminal.Faint, "%s", message.FormatHeading())
		}
		switch {
		case message.Data != nil:
			term.PrintLine("(%s of %s)", terminal.FormatSize(int64(len(message.Data))), message.MIMEType)
		case strings.HasPrefix(message.URI, "file:"):
			term.PrintText(message.Text, terminal.FindControlCharacters(message.Text))
		default:
			term.PrintText(message.Text, argumentControls)
		}
	}
}
