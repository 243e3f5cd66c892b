package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/server"
)

type serveOptions struct {
	commonOptions
	server  server.Options
	http    server.HTTPOptions
	address string
}

func newServeCommand(term *terminal.Terminal, version string) *cli.Command {
	opts := &serveOptions{term: term, server: newServerOptions(term, version)}
	return bindAction(runServe, opts, 0, 0, &cli.Command{
		Name:    "serve",
		Aliases: []string{"server"},
		Usage:   "serve the installed prompts over MCP",
		Description: `A host runs this command and uses MCP over its standard streams; connect configures
that. Missing packages are restored from the lock, and changed files are reloaded.

Over HTTP the endpoint is /mcp, and /healthz reports readiness. An address that
is not loopback requires a bearer token in PROMPTS_TOKEN.

   prompts serve --http 8080
   PROMPTS_TOKEN=… prompts serve --http 0.0.0.0:8080`,
		Flags: opts.appendProjectFlags(
			newParsedFlag(&opts.server.Host, host.ParseName, "host", "adapt the prompts to `HOST`: "+strings.Join(host.ListNames(), ", ")),
			newStringFlag(&opts.address, "http", "serve Streamable HTTP on `ADDR`; a port without a host means loopback"),
			newListFlag(&opts.http.Origins, "allow-origin", "HTTP: accept cross-origin requests from `ORIGIN`"),
			newBoolFlag(&opts.server.FilesOverHTTP, "allow-files", "HTTP: let clients read the project's files through file arguments"),
		),
	})
}

func newServerOptions(term *terminal.Terminal, version string) server.Options {
	return server.Options{Version: version, Report: func(notice schema.Notice) { term.PrintNotice(terminal.Warning, notice) }}
}

func runServe(ctx context.Context, opts *serveOptions, _ []string) error {
	ctx, cancel := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer cancel()
	opts.term.Interactive = false // stdin is reserved for the protocol
	if opts.server.Host != nil && opts.dir == "" && !opts.global {
		// The nearest manifest may be that of a package inside the project.
		workingDirectory, _ := os.Getwd()
		opts.dir = opts.server.Host.Config.FindConnectedProject(workingDirectory)
	}
	opts.server.Open = func() (*pkgmgr.Project, error) { return openServedProject(opts.commonOptions) }
	if opts.address == "" {
		return server.New(ctx, opts.server).ServeStdio(ctx, opts.term.Stdin, opts.term.Stdout)
	}
	opts.http.Token = strings.TrimSpace(os.Getenv("PROMPTS_TOKEN"))
	listener, err := server.Listen(ctx, opts.address, opts.http)
	if err != nil {
		return err
	}
	opts.term.PrintNotice(terminal.Note, schema.Notice{Message: fmt.Sprintf("serving at http://%s/mcp", listener.Addr())})
	return server.New(ctx, opts.server).Serve(ctx, listener, opts.http)
}

// openServedProject also reads the workspace from the environment, because
// some hosts start their servers in another directory.
func openServedProject(opts commonOptions) (*pkgmgr.Project, error) {
	cursorWorkspace, _, _ := strings.Cut(os.Getenv("WORKSPACE_FOLDER_PATHS"), ",")
	workspace := cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), cursorWorkspace)
	project, err := opts.openProject()
	switch {
	case opts.global && err == nil:
		project.Workspace = workspace
	case errors.Is(err, pkgmgr.ErrNoProject) && opts.dir == "" && workspace != "":
		opts.dir = workspace
		return opts.openProject()
	}
	return project, err
}
