package command

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/examples"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/server"
)

type quickstartOptions struct {
	commonOptions
	server server.Options
}

func newQuickstartCommand(term *terminal.Terminal, version string) *cli.Command {
	opts := &quickstartOptions{term: term, server: newServerOptions(term, version)}
	return bindAction(runQuickstart, opts, 0, 1, &cli.Command{
		Name:      "quickstart",
		Usage:     "publish, install and serve the example packages locally",
		ArgsUsage: "[DIR]",
		Description: `Creates a registry, a signing key and a project in DIR (prompts-quickstart by default).
It requires no network or account, and does not modify your keys or mappings.`,
	})
}

func runQuickstart(ctx context.Context, opts *quickstartOptions, operands []string) error {
	dir := cmp.Or(append(operands, "prompts-quickstart")...)
	manager, err := opts.newManager()
	if err != nil {
		return err
	}
	// Only the store is shared: the user config must not apply.
	if manager.ConfigDirectory, err = filepath.Abs(dir); err != nil {
		return err
	}
	registryPath, projectPath := filepath.Join(dir, "registry.git"), filepath.Join(dir, "project")

	opts.term.PrintStyled(terminal.Bold, "1. Publish the examples to a new git repository, %s", registryPath)
	if err := publishExamples(ctx, opts.term, manager); err != nil {
		return err
	}

	opts.term.PrintStyled(terminal.Bold, "\n2. prompts install acme/incident@1.2 --from ../registry.git")
	project, err := manager.OpenAt(projectPath)
	if err != nil {
		return err
	}
	spec, err := pkgmgr.ParsePackageSpec("acme/incident@1.2")
	if err != nil {
		return err
	}
	if err := opts.printInstallResult(project.Install(ctx, pkgmgr.InstallOptions{Add: []pkgmgr.PackageSpec{spec}, From: registryPath})); err != nil {
		return err
	}

	opts.term.PrintStyled(terminal.Bold, "\n3. Get incident_triage over MCP, with service=checkout and severity=sev1")
	opts.server.Open = func() (*pkgmgr.Project, error) { return project, nil }
	if err := requestExamplePrompt(ctx, opts); err != nil {
		return err
	}

	opts.term.PrintStyled(terminal.Bold, "\nNext steps")
	opts.term.PrintLine(`  cd %s
  prompts list                                    list the served prompts
  prompts render incident_triage service=search   render a prompt
  prompts install acme/dev                        add a package
  prompts connect                                 use them in Claude Code, VS Code, Cursor…`, quoteArgument(projectPath))
	return nil
}

func publishExamples(ctx context.Context, term *terminal.Terminal, manager *pkgmgr.Manager) (err error) {
	key, _, err := sign.EnsureKey(manager.GetKeyPath())
	if err != nil {
		return err
	}
	sourceDirectory, err := os.MkdirTemp("", "prompts-examples-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(sourceDirectory)) }()
	if err := os.CopyFS(sourceDirectory, examples.FS); err != nil {
		return err
	}
	for _, name := range []string{"style", "incident", "dev"} {
		project, err := manager.OpenAt(filepath.Join(sourceDirectory, name))
		if err != nil {
			return err
		}
		result, err := project.Publish(ctx, pkgmgr.PublishOptions{To: filepath.Join(manager.ConfigDirectory, "registry.git"), Signer: key, AllowDirty: true})
		if err != nil {
			return err
		}
		term.PrintLine("%s  signed by %s", result.Tag, result.Signer)
	}
	return nil
}

// requestExamplePrompt connects an MCP client to an in-process server, and prints one prompt.
func requestExamplePrompt(ctx context.Context, opts *quickstartOptions) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	serverReader, clientWriter := io.Pipe()
	clientReader, serverWriter := io.Pipe()
	go func() {
		serverWriter.CloseWithError(server.New(ctx, opts.server).ServeStdio(ctx, serverReader, serverWriter))
	}()

	mcpClient := client.NewClient(transport.NewIO(clientReader, clientWriter, nil))
	if err := mcpClient.Start(ctx); err != nil {
		return err
	}
	defer mcpClient.Close()
	params := mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "quickstart", Version: opts.server.Version}}
	if _, err := mcpClient.Initialize(ctx, mcp.InitializeRequest{Params: params}); err != nil {
		return err
	}
	result, err := mcpClient.GetPrompt(ctx, mcp.GetPromptRequest{Params: mcp.GetPromptParams{
		Name:      "incident_triage",
		Arguments: map[string]string{"service": "checkout", "severity": "sev1"},
	}})
	if err != nil {
		return err
	}
	for _, message := range result.Messages {
		opts.term.PrintStyled(terminal.Faint, "--- %s ---", message.Role)
		opts.term.PrintLine("%s", mcp.GetTextFromContent(message.Content))
	}
	return nil
}
