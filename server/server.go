// Package server serves a project's installed prompts over MCP.
package server

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// Options configure a [Server].
type Options struct {
	// Open returns the project. It is called on every poll, so a project that
	// is created later is served.
	Open    func() (*pkgmgr.Project, error)
	Version string
	// Report receives load failures, skipped files and transport errors.
	Report func(schema.Notice)
	// Host, if nil, is detected from each client's name.
	Host *host.Host
	// FilesOverHTTP lets every authorized HTTP client read the project's files.
	FilesOverHTTP bool
}

// A Server serves the most recent set of prompts that loaded without error.
type Server struct {
	opts        Options
	mcpServer   *mcpserver.MCPServer
	ready       chan struct{} // closed after the first load attempt
	catalog     atomic.Pointer[catalog]
	subscribers stdioSubscribers
}

// promptRoute names the only prompt that is registered with mcp-go, which would
// otherwise sort all prompts for every list, and report the first load as a change.
// Hooks redirect every request to it, with the requested name in targetHeader.
const promptRoute, targetHeader = "Prompt", "Target"

// New returns a server, which loads and watches the project until ctx is done.
// Loading may have to restore packages, so it does not block the handshake:
// only requests for prompts wait for it.
func New(ctx context.Context, opts Options) *Server {
	s := &Server{opts: opts, ready: make(chan struct{})}
	s.catalog.Store(newEmptyCatalog(errors.New("the project is not loaded")))

	hooks := new(mcpserver.Hooks)
	hooks.AddAfterListPrompts(func(ctx context.Context, _ any, _ *mcp.ListPromptsRequest, result *mcp.ListPromptsResult) {
		result.Prompts = s.listPrompts(ctx)
	})
	hooks.AddBeforeGetPrompt(func(_ context.Context, _ any, request *mcp.GetPromptRequest) {
		request.Header, request.Params.Name = http.Header{targetHeader: {request.Params.Name}}, promptRoute
	})
	hooks.AddAfterInitialize(encodeHostInSessionID)
	hooks.AddAfterListPrompts(s.adaptListToClient)
	s.addResourceHooks(hooks)
	s.subscribers.addHooks(hooks)
	s.mcpServer = mcpserver.NewMCPServer("prompts", opts.Version,
		mcpserver.WithPromptCapabilities(true),
		mcpserver.WithResourceCapabilities(false, true),
		mcpserver.WithToolCapabilities(false), // Copilot CLI reports an error unless tools/list succeeds
		mcpserver.WithCompletions(),
		mcpserver.WithPromptCompletionProvider(completionProvider{s}),
		mcpserver.WithHooks(hooks),
	)
	s.mcpServer.AddPrompt(mcp.Prompt{Name: promptRoute}, s.getPrompt)
	s.mcpServer.AddResource(mcp.Resource{URI: resourceRoute}, s.readResource)
	go s.watchProject(ctx)
	return s
}

func (s *Server) newErrorLogger() *log.Logger { return log.New(noticeWriter(s.opts.Report), "", 0) }

// A noticeWriter reports each log line as a notice.
type noticeWriter func(schema.Notice)

func (report noticeWriter) Write(line []byte) (int, error) {
	report(schema.Notice{Message: strings.TrimSpace(string(line))})
	return len(line), nil
}

func (s *Server) waitForCatalog() *catalog {
	<-s.ready
	return s.catalog.Load()
}

func (s *Server) getPrompt(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	current := s.waitForCatalog()
	p, err := current.findPrompt(request.Header.Get(targetHeader))
	if err != nil {
		return nil, mcpserver.NewHandlerError(invalidParamsError{err})
	}
	compiled, err := p.Open()
	if err != nil {
		return nil, err
	}
	args, state, err := addElicitedArguments(request.Params)
	if err != nil {
		return nil, mcpserver.NewHandlerError(invalidParamsError{err})
	}
	opts := prompt.Options{ReadFile: s.newFileReader(ctx, *current.set.Project, request.Params.InputResponses)}
	result, err := s.resolveHost(ctx).Render(compiled, args, opts, host.Scope{AllowShell: p.Package.Shell, ProjectDirectory: current.set.Project.GetWorkspaceDirectory()})
	if errors.Is(err, errRootsRequired) { // the client repeats the request with its roots
		return mcpserver.NewInputRequestBuilder(state).Roots(rootsRequestID).PromptResult(), nil
	}
	if argumentErr, ok := errors.AsType[*prompt.ArgumentError](err); ok {
		if argumentErr.Missing != nil && state == "" && supportsForms(ctx) {
			return requestArguments(p.Name, argumentErr.Missing), nil
		}
		return nil, mcpserver.NewHandlerError(invalidParamsError{err})
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	return ConvertResult(p, result), nil
}

// invalidParamsError is a client error, which mcp-go would otherwise report as an internal error.
type invalidParamsError struct{ error }

func (e invalidParamsError) JSONRPCError() mcp.JSONRPCError {
	return mcp.NewJSONRPCError(mcp.RequestId{}, mcp.INVALID_PARAMS, e.Error(), nil)
}
