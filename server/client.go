package server

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema/prompt"
)

// resolveHost returns the host to which the result of a request is adapted.
func (s *Server) resolveHost(ctx context.Context) *host.Host {
	if s.opts.Host != nil {
		return s.opts.Host.WithClientEscaping(detectClientHost(ctx))
	}
	return detectClientHost(ctx)
}

// adaptListToClient replaces the listed arguments if the client is not the host that the catalog was built for.
// A client that reads another host's config gets the declared arguments, which every host's parser accepts.
func (s *Server) adaptListToClient(ctx context.Context, _ any, _ *mcp.ListPromptsRequest, result *mcp.ListPromptsResult) {
	client := detectClientHost(ctx)
	switch {
	case client.Name == "" || client == s.opts.Host:
		return
	case s.opts.Host != nil && s.opts.Host.AdaptsArguments():
		client = &host.Host{}
	case s.opts.Host != nil || !client.AdaptsArguments():
		return
	}
	current := s.waitForCatalog()
	result.Prompts = slices.Clone(result.Prompts)
	for i, listed := range result.Prompts {
		if p, err := current.findPrompt(listed.Name); err == nil {
			result.Prompts[i].Arguments = convertArguments(client.ListArguments(p.Summary))
		}
	}
}

func convertArguments(arguments []prompt.Argument) []mcp.PromptArgument {
	converted := make([]mcp.PromptArgument, len(arguments))
	for i, a := range arguments {
		converted[i] = mcp.PromptArgument{Name: a.Name, Description: a.FormatDescription(), Required: a.Required}
	}
	return converted
}

// detectClientHost returns the host that matches the name that the client reported.
func detectClientHost(ctx context.Context) *host.Host {
	if info := mcpserver.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		return host.FindByClientName(info.ClientInfo.Name)
	}
	if exchange := getHTTPExchange(ctx); exchange != nil {
		hostName, _, _ := strings.Cut(exchange.sessionID, ".")
		return host.FindByName(hostName)
	}
	if session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo); ok {
		return host.FindByClientName(session.GetClientInfo().Name)
	}
	return &host.Host{}
}

// encodeHostInSessionID supports older protocol revisions, which send the client's
// name only in the handshake. The client repeats the session ID to every replica.
func encodeHostInSessionID(ctx context.Context, _ any, request *mcp.InitializeRequest, _ *mcp.InitializeResult) {
	exchange := getHTTPExchange(ctx)
	if name := host.FindByClientName(request.Params.ClientInfo.Name).Name; exchange != nil && name != "" {
		exchange.Header().Set(mcpserver.HeaderKeySessionID, name+"."+rand.Text())
	}
}

// rootsRequestID identifies the input request for the client's roots.
const rootsRequestID = "workspace"

// newFileReader returns the function that reads a request's file arguments, or nil if they are disabled.
func (s *Server) newFileReader(ctx context.Context, project pkgmgr.Project, responses mcp.InputResponses) func(string) (string, []byte, error) {
	if isHTTP := getHTTPExchange(ctx) != nil; isHTTP && !s.opts.FilesOverHTTP {
		return nil
	} else if isHTTP || !project.IsGlobal || project.Workspace != "" {
		return project.ReadFile
	}
	return func(name string) (string, []byte, error) {
		response := mcpserver.RootsResponse(responses, rootsRequestID)
		if _, isAnswered := responses[rootsRequestID]; !isAnswered && getClientCapabilities(ctx).Roots != nil {
			return "", nil, errRootsRequired
		}
		if response != nil && len(response.Roots) > 0 && strings.HasPrefix(response.Roots[0].URI, "file:") {
			project.Workspace = pkgmgr.ConvertFileURL(response.Roots[0].URI)
		}
		return project.ReadFile(name)
	}
}

var errRootsRequired = errors.New("the client has not sent its workspace roots")

// getClientCapabilities returns none for an older protocol revision over HTTP, which
// declares them only in a handshake that another replica may have handled.
func getClientCapabilities(ctx context.Context) mcp.ClientCapabilities {
	if info := mcpserver.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientCapabilities != nil {
		return *info.ClientCapabilities
	}
	if session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo); ok && getHTTPExchange(ctx) == nil {
		return session.GetClientCapabilities()
	}
	return mcp.ClientCapabilities{}
}
