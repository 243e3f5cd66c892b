package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

type initOptions struct {
	commonOptions
	format schema.Format
}

func newInitCommand(term *terminal.Terminal) *cli.Command {
	opts := &initOptions{term: term}
	return bindAction(runInit, opts, 1, 1, &cli.Command{
		Name:      "init",
		Usage:     "create a package in this directory",
		ArgsUsage: "SCOPE/NAME",
		Description: `Writes prompts.yaml. Existing commands, skills and other prompt files are included
at their current paths; if there are none, it writes an example prompt.`,
		Flags: []cli.Flag{
			newParsedFlag(&opts.format, schema.ParseFormat, "format", "the `FORMAT` of files whose path does not determine it"),
			newStringFlag(&opts.dir, "dir", "create the package in `DIR`"), opts.newJSONFlag(),
		},
	})
}

func runInit(ctx context.Context, opts *initOptions, operands []string) error {
	name, err := schema.ParseName(operands[0])
	if err != nil {
		return usageError{err}
	}
	project, err := opts.openProjectAtDir()
	if err != nil {
		return err
	}
	result, err := project.Init(ctx, name, opts.format)
	return opts.printResult(result, err, func() {
		for _, file := range result.Written {
			opts.term.PrintLine("Wrote %s", file)
		}
		for _, pattern := range result.Files {
			opts.term.PrintLine("The package includes %s", pattern)
		}
		opts.term.PrintLine("\nTest it with `prompts list` and `prompts render`; release it with `prompts publish --to URL`.")
	})
}

type checkOptions struct {
	commonOptions
	request pkgmgr.CheckOptions
}

type checkResult struct {
	Errors       []*prompt.Diagnostic `json:"errors"`
	Warnings     []*prompt.Diagnostic `json:"warnings"`
	PromptCount  int                  `json:"prompts"`
	CaseCount    int                  `json:"cases"`
	UpdatedFiles []string             `json:"updated,omitempty"`
	Placeholders []prompt.Placeholder `json:"placeholders,omitempty"`
}

func newCheckCommand(term *terminal.Terminal) *cli.Command {
	opts := &checkOptions{term: term}
	return bindAction(runCheck, opts, 0, 0, &cli.Command{
		Name:  "check",
		Usage: "validate this package, and run its snapshot tests",
		Description: `For an imported prompt, it shows which placeholders are arguments and which are text.

A snapshot test is a file cases/NAME.case that specifies what to render. --update
writes the result below its front matter, and later results must match it.

   ---
   prompt: explain
   arguments: {topic: tides}
   ---`,
		Flags: opts.appendCommonFlags(
			newBoolFlag(&opts.request.Update, "update", "write each case's actual result as its expected result"),
			newStringFlag(&opts.request.From, "from", "fetch unmapped dependencies from this git `URL` or path"),
		),
	})
}

func runCheck(ctx context.Context, opts *checkOptions, _ []string) error {
	project, err := opts.openProject()
	if err != nil {
		return err
	}
	result, err := project.Check(ctx, opts.request)
	if err != nil {
		return err
	}
	output := checkResult{[]*prompt.Diagnostic{}, append([]*prompt.Diagnostic{}, result.Warnings...), result.PromptCount, result.CaseCount, result.Updated, result.Placeholders}
	for _, err := range result.Errors {
		diagnostic, _ := errors.AsType[*prompt.Diagnostic](err)
		output.Errors = append(output.Errors, cmp.Or(diagnostic, &prompt.Diagnostic{Message: err.Error()}))
	}
	err = opts.printResult(output, nil, func() {
		printPlaceholders(opts.term, result.Placeholders)
		for _, warning := range result.Warnings {
			opts.term.PrintNotice(terminal.Warning, schema.NewNotice(warning))
		}
		for _, err := range result.Errors {
			opts.term.PrintError(err)
		}
		for _, file := range result.Updated {
			opts.term.PrintLine("Updated %s", file)
		}
		if len(result.Errors) == 0 {
			opts.term.PrintLine("No errors in %s and %s", schema.FormatCount(result.PromptCount, "prompt"), schema.FormatCount(result.CaseCount, "case"))
		}
	})
	if len(result.Errors) > 0 {
		return fmt.Errorf("check found %s", schema.FormatCount(len(result.Errors), "error"))
	}
	return err
}

// printPlaceholders prints one line for the placeholders of a file that have the same classification.
func printPlaceholders(term *terminal.Terminal, placeholders []prompt.Placeholder) {
	type classification struct{ file, argument, reason string }
	var order []classification
	lines, texts := map[classification][]string{}, map[classification][]string{}
	for _, p := range placeholders {
		key := classification{p.File, p.Argument, p.Reason}
		if texts[key] == nil {
			order = append(order, key)
		}
		if texts[key] = append(texts[key], p.Text); p.Line > 0 {
			lines[key] = append(lines[key], strconv.Itoa(p.Line))
		}
	}
	for _, key := range order {
		location := strings.TrimSuffix(key.file+":"+strings.Join(slices.Compact(lines[key]), ","), ":")
		outcome := "argument " + key.argument
		if key.argument == "" {
			outcome = "text (" + key.reason + ")"
		}
		slices.Sort(texts[key])
		term.PrintLine("%s: %s → %s", location, strings.Join(slices.Compact(texts[key]), " "), outcome)
	}
}
