package command

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
)

func newConnectCommand(term *terminal.Terminal) *cli.Command {
	opts := &hostOptions{term: term}
	return bindAction(runConnect, opts, 0, unlimitedOperands, &cli.Command{
		Name:      "connect",
		Usage:     "configure hosts to use this project's prompts",
		ArgsUsage: "[HOST...]",
		Description: "HOST is one of " + strings.Join(host.ListNames(), ", ") + `.
Without HOST, it lists the detected hosts. A host gets each prompt once: as a file
or over MCP, whichever carries it whole. The files that it writes in a project
can be committed; with --global it connects the user-level project instead.`,
		Flags: opts.appendCommonFlags(newBoolFlag(&opts.remove, "remove", "remove the hosts' configuration and exported files")),
	})
}

func runConnect(ctx context.Context, opts *hostOptions, operands []string) error {
	if len(operands) == 0 && opts.remove {
		return usageError{errors.New("--remove requires a host name")}
	} else if len(operands) == 0 {
		return printDetectedHosts(opts)
	}
	parsed, err := parseEach(operands, host.ParseName)
	if err != nil {
		return err
	}
	var hosts []*host.Host
	for _, target := range parsed {
		if !slices.Contains(hosts, target) {
			hosts = append(hosts, target)
		}
	}
	project, err := openConnectedProject(opts, hosts)
	if err != nil {
		return err
	}
	results, err := project.Connect(ctx, hosts, opts.remove)
	if err != nil {
		return err
	}
	for i, result := range results {
		if result.Exported != nil {
			opts.printPreservedFiles(result.Exported)
		}
		if result.PreservedServer != "" {
			opts.term.PrintNotice(terminal.Warning, schema.Notice{
				Message: fmt.Sprintf("kept the server %q in %s, because it has keys or flags of your own", result.PreservedServer, result.Config),
				Hint:    hosts[i].Title + " starts it until you delete that entry",
			})
		}
		if result.Command != nil && !opts.remove {
			if _, err := exec.LookPath(result.Command[0]); err != nil {
				opts.term.PrintNotice(terminal.Warning, schema.Notice{Message: hosts[i].Title + " will not find prompts on the PATH", Hint: "add this program's directory to PATH"})
			}
		}
	}
	printText := func() {
		isPrinted := map[string]bool{}
		for i, result := range results {
			if i > 0 {
				opts.term.PrintLine("")
			}
			printConnectResult(opts, hosts[i], result, isPrinted)
		}
	}
	if len(operands) == 1 {
		return opts.printResult(results[0], nil, printText)
	}
	return opts.printResult(results, nil, printText)
}

// openConnectedProject falls back to the user-level project if none of hosts has a project-level configuration.
func openConnectedProject(opts *hostOptions, hosts []*host.Host) (*pkgmgr.Project, error) {
	project, err := opts.openProject()
	hasProjectFiles := func(h *host.Host) bool { return h.Config == nil || h.Config.Project != "" }
	if errors.Is(err, pkgmgr.ErrNoProject) && opts.dir == "" && !slices.ContainsFunc(hosts, hasProjectFiles) {
		if opts.global = true; !opts.remove {
			opts.term.PrintNotice(terminal.Note, schema.Notice{
				Message: fmt.Sprintf("no project was found, so %s uses the user-level project", hosts[0].Title),
				Hint:    "add packages to it with `prompts install --global NAME`",
			})
		}
		project, err = opts.openProject()
	}
	if errors.Is(err, pkgmgr.ErrNoProject) {
		return nil, schema.Errorf("%w", err).WithHint("install a package here first, or pass --global for the user-level project")
	}
	return project, err
}

func printConnectResult(opts *hostOptions, target *host.Host, result *pkgmgr.ConnectResult, isPrinted map[string]bool) {
	term := opts.term
	if !opts.remove {
		term.PrintLine("%s gets %s", target.Title, formatRoutes(target, result))
	}
	if result.ServedNames != nil {
		term.PrintLine("It gets these over MCP, because a file cannot carry file arguments, media or translations: %s", strings.Join(result.ServedNames, ", "))
	}
	switch isServed := target.UsesServer() && !opts.remove; {
	case isServed && result.Changed && target.ExportReason != "" && result.ServedNames == nil:
		term.PrintLine("Added `%s` to %s, for prompts that a file cannot carry", strings.Join(result.Command, " "), result.Config)
	case isServed && result.Changed:
		term.PrintLine("Added `%s` to %s; restart %s to load the prompts", strings.Join(result.Command, " "), result.Config, target.Title)
	case isServed:
		term.PrintLine("%s already contains the server", result.Config)
	case result.Changed:
		term.PrintLine("Removed the server from %s", result.Config)
	case target.UsesServer() && result.PreservedServer == "":
		term.PrintLine("%s does not contain the server", result.Config)
	}
	if exported := result.Exported; exported != nil && (len(exported.Directories)+len(exported.Notes) > 0 || !target.UsesServer()) {
		printExportSummary(opts, *exported, isPrinted)
	}
	if opts.remove {
		return
	}
	if result.HiddenSkillCount > 0 {
		term.PrintLine("%s hides %s from the model", result.Config, schema.FormatCount(result.HiddenSkillCount, "user-invoked skill"))
	}
	if target.Approval != "" && !opts.global {
		term.PrintLine("%s will ask you to %s", target.Title, target.Approval)
	}
	if target.IgnoresParentDirectories && !opts.global {
		term.PrintLine("Start %s in the project's root: in a subdirectory it finds none of these files", target.Title)
	}
}

// printExportSummary prints the notes on the files that were written. It only counts those in isPrinted, which an earlier host has too.
func printExportSummary(opts *hostOptions, result pkgmgr.ExportResult, isPrinted map[string]bool) {
	notes, repeatedCount := result.Notes, 0
	result.Notes = nil
	for _, note := range notes {
		if key := fmt.Sprint(note); note.IsNew && isPrinted[key] {
			repeatedCount++
		} else if note.IsNew {
			isPrinted[key], result.Notes = true, append(result.Notes, note)
		}
	}
	if opts.printExportResult(&result); repeatedCount > 0 {
		opts.term.PrintStyled(terminal.Yellow, "  %s as above", schema.FormatCount(repeatedCount, "difference"))
	}
}

// formatRoutes says what the host gets by which route.
func formatRoutes(target *host.Host, result *pkgmgr.ConnectResult) string {
	switch {
	case result.Exported == nil:
		return "prompts and skills over MCP"
	case target.ExportReason != "":
		return "prompts and skills as files, because " + target.ExportReason
	case result.ExportsAll:
		return "prompts and skills as files, until you run `prompts export " + target.Name + " --remove`"
	}
	return "prompts over MCP, and skills as files"
}

type hostEntry struct {
	Name     string `json:"name"`
	Title    string `json:"title"`
	Detected bool   `json:"found"`
}

func printDetectedHosts(opts *hostOptions) error {
	project, err := opts.openOptionalProject()
	if err != nil {
		return err
	}
	var entries []hostEntry
	var rows [][]string
	var undetected []string
	for _, candidate := range host.All {
		entry := hostEntry{candidate.Name, candidate.Title, candidate.IsDetected(project.Dir)}
		if entries = append(entries, entry); entry.Detected {
			rows = append(rows, []string{"Found " + entry.Title, "prompts connect " + entry.Name})
		} else {
			undetected = append(undetected, entry.Name)
		}
	}
	return opts.printResult(entries, nil, func() {
		if opts.term.PrintTable(rows); undetected != nil {
			opts.term.PrintNotice(terminal.Note, schema.Notice{Message: "not detected: " + strings.Join(undetected, ", "), Hint: "`prompts connect HOST` also works for these hosts"})
		}
	})
}
