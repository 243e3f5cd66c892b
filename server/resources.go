package server

import (
	"context"
	"fmt"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
)

// An attachment is a skill's supporting file, served as a resource.
type attachment struct {
	skill *pkgmgr.Prompt
	path  string
}

// resourceRoute is the URI of the only resource that is registered with mcp-go; see promptRoute.
const resourceRoute = "prompts:route"

func (s *Server) addResourceHooks(hooks *mcpserver.Hooks) {
	hooks.AddAfterListResources(func(ctx context.Context, _ any, _ *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
		result.Resources = s.listResources(ctx)
	})
	hooks.AddBeforeReadResource(func(_ context.Context, _ any, request *mcp.ReadResourceRequest) {
		// mcp-go itself rejects any other URI, with the error code of the client's protocol revision.
		if _, ok := s.waitForCatalog().attachments[request.Params.URI]; ok {
			request.Header, request.Params.URI = http.Header{targetHeader: {request.Params.URI}}, resourceRoute
		}
	})
}

func (c *catalog) addAttachments(p *pkgmgr.Prompt, meta *mcp.Meta) {
	for _, file := range p.Attachments {
		uri := host.FormatResourceURI(p.Package.Name, file)
		c.attachments[uri] = attachment{p, file}
		c.resources = append(c.resources, mcp.Resource{Meta: meta, URI: uri, Name: file, Description: "A file of the skill " + p.Name})
	}
}

func (s *Server) readResource(_ context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	entry, ok := s.waitForCatalog().attachments[request.Header.Get(targetHeader)]
	if !ok {
		return nil, mcpserver.NewHandlerError(invalidParamsError{fmt.Errorf("resource %s does not exist", request.Params.URI)})
	}
	skill, err := entry.skill.Open()
	if err != nil {
		return nil, err
	}
	file := skill.GetPackage().LoadResource(entry.path)
	file.URI = request.Header.Get(targetHeader)
	return []mcp.ResourceContents{convertResourceContents(file)}, nil
}
