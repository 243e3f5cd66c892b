package server_test

import (
	"io"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/server"
)

func TestExportedPromptsAreListedOnlyOverHTTP(t *testing.T) {
	opts, _ := createProject(t)
	requireValue(requireValue(opts.Open()).Export(t.Context(), host.FindByName("claude"), false))
	serverInput, clientOutput := io.Pipe()
	clientInput, serverOutput := io.Pipe()
	go func() {
		serverOutput.CloseWithError(server.New(t.Context(), opts).ServeStdio(t.Context(), serverInput, serverOutput))
	}()
	for expectedCount, transport := range map[int]sdk.Transport{
		0: &sdk.IOTransport{Reader: clientInput, Writer: clientOutput},
		2: newHTTPTransport(t, startServer(t, opts, server.HTTPOptions{})),
	} {
		c := connectClient(t, transport, "claude-code", "")
		prompts, resources := requireValue(c.ListPrompts(t.Context(), nil)).Prompts, requireValue(c.ListResources(t.Context(), nil)).Resources
		if len(prompts) != expectedCount || len(resources) != expectedCount {
			t.Errorf("%T: expected %d of each, actual %d prompts and %d resources", transport, expectedCount, len(prompts), len(resources))
		}
	}
}
