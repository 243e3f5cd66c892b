package server_test

import (
	"context"
	"encoding/json/v2"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/server"
)

const formPrompt = `---
arguments:
  - {name: topic, description: The subject, required: true}
  - {name: level, enum: [low, high], required: true}
  - {name: brief, type: boolean, required: true}
  - {name: count, type: number, required: true}
  - {name: tags, type: list, enum: [a, b], required: true}
  - {name: note, default: none}
---
{{topic}} {{level}} {{brief}} {{count}} {{tags}} {{note}}`

const modernRevision, legacyRevision = "2026-07-28", "2025-11-25"

type fieldMap = map[string]any

// newPipeTransport serves stdio until the test ends.
func newPipeTransport(t *testing.T, opts server.Options) sdk.Transport {
	serverInput, clientOutput := io.Pipe()
	clientInput, serverOutput := io.Pipe()
	serveErr := make(chan error)
	go func() { serveErr <- server.New(t.Context(), opts).ServeStdio(t.Context(), serverInput, serverOutput) }()
	t.Cleanup(func() { assertNoError(t, <-serveErr) })
	return &sdk.IOTransport{Reader: clientInput, Writer: clientOutput}
}

// A formClient answers each elicitation with answer, and records the schemas.
type formClient struct {
	testClient
	answer  sdk.ElicitResult
	schemas []string
}

func connectFormClient(t *testing.T, transport sdk.Transport, name, revision string, capability *sdk.ElicitationCapabilities, roots ...*sdk.Root) *formClient { //nolint:staticcheck // hosts still send roots
	c := new(formClient)
	opts := &sdk.ClientOptions{}
	if capability != nil {
		opts.Capabilities = &sdk.ClientCapabilities{Elicitation: capability, RootsV2: &sdk.RootCapabilities{}} //nolint:staticcheck // hosts still send roots
		opts.ElicitationHandler = func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			c.schemas = append(c.schemas, string(requireValue(json.Marshal(request.Params.RequestedSchema, json.Deterministic(true)))))
			return new(c.answer), nil
		}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: name, Version: "1"}, opts)
	client.AddRoots(roots...) //nolint:staticcheck // hosts still send roots
	c.ClientSession = requireValue(client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision}))
	t.Cleanup(func() { c.Close() })
	return c
}

func TestMissingArgumentsAreElicited(t *testing.T) {
	const expectedSchema = `{"properties":{"brief":{"type":"boolean"},"count":{"type":"number"},"level":{"enum":["low","high"],"type":"string"},` +
		`"tags":{"description":"(a, b; comma-separated)","type":"string"}},"required":["level","brief","count","tags"],"type":"object"}`
	forms, urls := &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}}, &sdk.ElicitationCapabilities{URL: &sdk.URLElicitationCapabilities{}}
	opts, dir := createProject(t)
	assertNoError(t, os.WriteFile(filepath.Join(dir, "prompts/form.md"), []byte(formPrompt), 0o666))
	for _, tt := range []struct {
		name, revision string
		capability     *sdk.ElicitationCapabilities
		isAsked        bool
	}{
		{"stdio", modernRevision, forms, true},
		{"stdio", legacyRevision, forms, true},
		{"stdio", "2025-06-18", &sdk.ElicitationCapabilities{}, true},
		{"stdio", legacyRevision, nil, false},
		{"stdio", modernRevision, urls, false},
		{"http", modernRevision, forms, true},
		{"http", modernRevision, nil, false},
		{"http", legacyRevision, forms, false},
	} {
		t.Run(tt.name+"/"+tt.revision, func(t *testing.T) {
			var transport sdk.Transport
			if tt.name == "http" {
				transport = newHTTPTransport(t, startReplicas(t, opts))
			} else {
				transport = newPipeTransport(t, opts)
			}
			c := connectFormClient(t, transport, "other", tt.revision, tt.capability)
			const missing = `missing required arguments "level"`
			for _, answer := range []struct {
				result   sdk.ElicitResult
				expected string
			}{
				{sdk.ElicitResult{Action: "accept", Content: fieldMap{"level": "high", "brief": false, "count": 2.5, "tags": "a,b"}}, "|the api high false 2.5 a, b none"},
				{sdk.ElicitResult{Action: "accept", Content: fieldMap{"level": "low", "brief": true, "count": 1, "tags": ""}}, `missing required argument "tags"`},
				{sdk.ElicitResult{Action: "decline"}, missing},
				{sdk.ElicitResult{Action: "cancel"}, missing},
			} {
				c.answer, c.schemas = answer.result, nil
				expected, expectedSchemas := missing, ""
				if tt.isAsked {
					expected, expectedSchemas = answer.expected, expectedSchema
				}
				if actual := c.getPromptText(t, "form", stringMap{"topic": "the api"}); !strings.Contains(actual, expected) || strings.Join(c.schemas, "") != expectedSchemas {
					t.Errorf("%+v gives %q after the forms %s", answer.result, actual, c.schemas)
				}
			}
		})
	}
}

func TestElicitedArgumentsSurviveRootsRequest(t *testing.T) {
	opts, dir := createProject(t)
	openProject := opts.Open
	opts.Open = func() (*pkgmgr.Project, error) {
		project, err := openProject()
		if err == nil {
			project.IsGlobal = true
		}
		return project, err
	}
	for _, revision := range []string{modernRevision, legacyRevision} {
		t.Run(revision, func(t *testing.T) {
			root := &sdk.Root{URI: "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")} //nolint:staticcheck // hosts still send roots
			c := connectFormClient(t, newPipeTransport(t, opts), "claude-code", revision, &sdk.ElicitationCapabilities{}, root)
			c.answer = sdk.ElicitResult{Action: "accept", Content: fieldMap{"service": "the api"}}
			actual := c.getPromptText(t, "triage", stringMap{"<service>": "log=app.log"})
			if !strings.Contains(actual, "|file It fell over.|Triage the api at sev2.") || len(c.schemas) != 1 {
				t.Errorf("actual %q after the forms %s", actual, c.schemas)
			}
		})
	}
}
