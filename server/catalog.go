package server

import (
	"context"
	"encoding/base64"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A catalog is an installed set with its precomputed MCP lists. It is immutable once stored.
type catalog struct {
	set         *pkgmgr.Set // nil if loadErr is set
	loadErr     error
	prompts     []mcp.Prompt
	resources   []mcp.Resource
	attachments map[string]attachment // by URI
	fingerprint schema.Digest
}

// newEmptyCatalog has non-nil lists, which MCP requires to be JSON arrays.
func newEmptyCatalog(loadErr error) *catalog {
	return &catalog{loadErr: loadErr, prompts: []mcp.Prompt{}, resources: []mcp.Resource{}, attachments: map[string]attachment{}}
}

func newCatalog(set *pkgmgr.Set, target *host.Host) *catalog {
	c := newEmptyCatalog(nil)
	c.set, c.fingerprint, c.prompts = set, set.ComputeFingerprint(), make([]mcp.Prompt, len(set.Prompts))
	metadata := map[*pkgmgr.Package]*mcp.Meta{}
	for i, p := range set.Prompts {
		if metadata[p.Package] == nil {
			metadata[p.Package] = newPackageMetadata(p.Package)
		}
		c.prompts[i] = mcp.Prompt{Meta: metadata[p.Package], Name: p.Name, Title: p.Title, Description: p.Description}
		c.addAttachments(p, metadata[p.Package])
		c.prompts[i].Arguments = convertArguments(target.ListArguments(p.Summary))
	}
	return c
}

// readExportFilter returns a function that reports whether the client gets a prompt as a file. The server
// does not list those: a host would show them twice, and Gemini CLI would run neither.
func (s *Server) readExportFilter(ctx context.Context, c *catalog) func(*pkgmgr.Prompt) bool {
	// Some hosts read another's config, so the client's name takes precedence.
	client := detectClientHost(ctx)
	if client.Name == "" && s.opts.Host != nil {
		client = s.opts.Host
	}
	if c.set == nil || getHTTPExchange(ctx) != nil { // an HTTP client may be on a machine without the files
		return func(*pkgmgr.Prompt) bool { return false }
	}
	return c.set.Project.ReadExportFilter(client)
}

func (s *Server) listPrompts(ctx context.Context) []mcp.Prompt {
	c := s.waitForCatalog()
	isExported, listed := s.readExportFilter(ctx, c), make([]mcp.Prompt, 0, len(c.prompts))
	for i, p := range c.prompts {
		if !isExported(c.set.Prompts[i]) {
			listed = append(listed, p)
		}
	}
	return listed
}

func (s *Server) listResources(ctx context.Context) []mcp.Resource {
	c := s.waitForCatalog()
	isExported := s.readExportFilter(ctx, c)
	return slices.DeleteFunc(slices.Clone(c.resources), func(r mcp.Resource) bool { return isExported(c.attachments[r.URI].skill) })
}

func (c *catalog) findPrompt(name string) (*pkgmgr.Prompt, error) {
	if c.set == nil {
		return nil, c.loadErr
	}
	return c.set.FindPrompt(name)
}

// newPackageMetadata identifies the package and version that a prompt comes from.
func newPackageMetadata(p *pkgmgr.Package) *mcp.Meta {
	fields := map[string]any{}
	if p.Name != "" {
		fields["package"] = p.Name
	}
	if version := p.FormatVersion(); version != "" {
		fields["version"] = version
	}
	if p.IsUnsigned() {
		fields["unsigned"] = true
	}
	if p.IsLocal() {
		fields["local"] = true
	}
	return &mcp.Meta{AdditionalFields: fields}
}

// ConvertResult converts a rendered prompt to its MCP representation.
func ConvertResult(p *pkgmgr.Prompt, rendered *prompt.Result) *mcp.GetPromptResult {
	result := &mcp.GetPromptResult{Description: rendered.Description, Messages: make([]mcp.PromptMessage, len(rendered.Messages))}
	result.Meta = newPackageMetadata(p.Package)
	for i, m := range rendered.Messages {
		result.Messages[i] = mcp.NewPromptMessage(mcp.Role(m.Role), convertContent(m))
	}
	return result
}

func convertContent(m prompt.Message) mcp.Content {
	switch m.Kind {
	case prompt.Text:
		return mcp.NewTextContent(m.Text)
	case prompt.Image:
		return mcp.NewImageContent(base64.StdEncoding.EncodeToString(m.Data), m.MIMEType)
	case prompt.Audio:
		return mcp.NewAudioContent(base64.StdEncoding.EncodeToString(m.Data), m.MIMEType)
	default:
		return mcp.NewEmbeddedResource(convertResourceContents(m))
	}
}

func convertResourceContents(m prompt.Message) mcp.ResourceContents {
	if m.Data != nil {
		return mcp.BlobResourceContents{URI: m.URI, MIMEType: m.MIMEType, Blob: base64.StdEncoding.EncodeToString(m.Data)}
	}
	return mcp.TextResourceContents{URI: m.URI, MIMEType: m.MIMEType, Text: m.Text}
}
