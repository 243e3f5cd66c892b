package server_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"testing"
	"testing/fstest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/server"
)

const triagePrompt = `---
arguments:
  - {name: service, required: true}
  - {name: severity, enum: [sev1, sev2], default: sev2}
  - {name: log, type: file}
---
{{resource log}}
Triage {{service}} at {{severity}}.
{{role "assistant"}}
Impact:`

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// createProject returns the options and the directory of a new project with a prompt and a skill.
func createProject(t *testing.T) (server.Options, string) {
	dir := t.TempDir()
	t.Setenv("PROMPTS_HOME", t.TempDir())
	assertNoError(t, os.CopyFS(dir, fstest.MapFS{
		"prompts.yaml":           {Data: []byte("name: acme/kit\nfiles: [prompts, skills]\n")},
		"prompts/triage.md":      {Data: []byte(triagePrompt)},
		"skills/pdf/SKILL.md":    {Data: []byte("Read docs/a b.md.")},
		"skills/pdf/docs/a b.md": {Data: []byte("Forms.")},
		"skills/pdf/logo@2x.png": {Data: []byte("\x89PNG\x00")},
		"app.log":                {Data: []byte("It fell over.")},
	}))
	manager := requireValue(pkgmgr.NewManager())
	manager.Offline = true
	return server.Options{
		Open:   func() (*pkgmgr.Project, error) { return manager.Open(dir) },
		Report: func(schema.Notice) {},
	}, dir
}

// startServerOnListener serves until the test ends.
func startServerOnListener(t *testing.T, listener net.Listener, opts server.Options, httpOptions server.HTTPOptions) {
	serveErr := make(chan error)
	go func() { serveErr <- server.New(t.Context(), opts).Serve(t.Context(), listener, httpOptions) }()
	t.Cleanup(func() { assertNoError(t, <-serveErr) })
}

// startServer returns the URL of a server on loopback.
func startServer(t *testing.T, opts server.Options, httpOptions server.HTTPOptions) string {
	listener := requireValue(server.Listen(t.Context(), "0", httpOptions))
	startServerOnListener(t, listener, opts, httpOptions)
	return "http://" + listener.Addr().String()
}

// A testClient wraps a session of the official SDK.
type testClient struct {
	*sdk.ClientSession
	notifications chan struct{}
}

func connectClient(t *testing.T, transport sdk.Transport, name, revision string) testClient {
	t.Helper()
	notifications := make(chan struct{}, 100)
	c := sdk.NewClient(&sdk.Implementation{Name: name, Version: "1"}, &sdk.ClientOptions{
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { notifications <- struct{}{} },
	})
	session, err := c.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	assertNoError(t, err)
	t.Cleanup(func() { session.Close() })
	if actual := session.InitializeResult().ProtocolVersion; revision != "" && actual != revision {
		t.Fatalf("expected revision %s, actual %s", revision, actual)
	}
	return testClient{session, notifications}
}

func newHTTPTransport(t *testing.T, url string) sdk.Transport {
	transport := new(http.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	return &sdk.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: &http.Client{Transport: transport}, MaxRetries: -1}
}

type stringMap = map[string]string

// getPromptText returns the messages' texts, each after a |, or the error.
func (c testClient) getPromptText(t *testing.T, name string, arguments stringMap) (text string) {
	result, err := c.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: name, Arguments: arguments})
	if err != nil {
		return err.Error()
	}
	for _, m := range result.Messages {
		if file, ok := m.Content.(*sdk.EmbeddedResource); ok {
			text += "|file " + file.Resource.Text
		} else {
			text += "|" + m.Content.(*sdk.TextContent).Text
		}
	}
	return text
}
