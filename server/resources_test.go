package server_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptspm/prompts/server"
)

func TestSkillAttachmentsAreServedAsResources(t *testing.T) {
	opts, _ := createProject(t)
	url := startServer(t, opts, server.HTTPOptions{})
	for _, revision := range mcp.ValidProtocolVersions {
		c := connectClient(t, newHTTPTransport(t, url), "claude-code", revision)
		var listedURIs []string
		for _, r := range requireValue(c.ListResources(t.Context(), nil)).Resources {
			listedURIs = append(listedURIs, r.URI)
		}
		parts := strings.Split(c.getPromptText(t, "pdf", nil), "\n- ")
		if !strings.HasPrefix(parts[0], "|Read docs/a b.md.|") || len(listedURIs) != 2 || !slices.Equal(parts[1:], listedURIs) {
			t.Fatalf("%s: the skill is %q, and the resources are %q", revision, parts, listedURIs)
		}
		readResource := func(uri string) (*sdk.ReadResourceResult, error) {
			return c.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri})
		}
		text, image := requireValue(readResource(listedURIs[0])).Contents[0], requireValue(readResource(listedURIs[1])).Contents[0]
		if text.Text != "Forms." || string(image.Blob) != "\x89PNG\x00" || image.MIMEType != "image/png" || image.URI != listedURIs[1] {
			t.Errorf("%s: read %+v and %+v", revision, text, image)
		}
		for _, uri := range []string{"prompts://acme/kit/app.log", "prompts:route"} {
			if result, err := readResource(uri); err == nil || !strings.Contains(err.Error(), uri) {
				t.Errorf("%s: %s returned %v, %v", revision, uri, result, err)
			}
		}
	}
}
