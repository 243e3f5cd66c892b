package server_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/server"
)

// A rawClient exchanges lines over stdio, to see what the SDK would hide.
type rawClient struct {
	t      *testing.T
	output io.Writer
	input  *bufio.Reader
}

func startRawClient(t *testing.T, opts server.Options) rawClient {
	transport := newPipeTransport(t, opts).(*sdk.IOTransport)
	t.Cleanup(func() {
		go io.Copy(io.Discard, transport.Reader) //nolint:errcheck // it unblocks the server
		transport.Writer.Close()
	})
	return rawClient{t, transport.Writer, bufio.NewReader(transport.Reader)}
}

// sendRequest sends a request of revision 2026-07-28, and returns the next line. params ends with a comma.
func (c rawClient) sendRequest(id int, method, params string) string {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"}}`
	requireValue(fmt.Fprintf(c.output, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s%s}}`+"\n", id, method, params, meta))
	return c.readLine()
}

func (c rawClient) readLine() string { return requireValue(c.input.ReadString('\n')) }

// addPrompt fails if anything but a response arrives before the server lists the new prompt.
func (c rawClient) addPrompt(dir, name string) {
	assertNoError(c.t, os.WriteFile(filepath.Join(dir, "prompts", name+".md"), []byte("Text"), 0o600))
	for line := ""; !strings.Contains(line, name); time.Sleep(20 * time.Millisecond) {
		if line = c.sendRequest(1, "prompts/list", ""); !strings.Contains(line, `"result"`) {
			c.t.Fatalf("expected a result, actual %s", line)
		}
	}
}

func TestStdioNotifiesOnlySubscribers(t *testing.T) {
	opts, dir := createProject(t)
	c := startRawClient(t, opts)
	c.sendRequest(1, "server/discover", "")
	c.sendRequest(1, "prompts/list", "")
	c.addPrompt(dir, "unsubscribed")

	if line := c.sendRequest(7, "subscriptions/listen", `"notifications":{"promptsListChanged":true},`); !strings.Contains(line, "acknowledged") {
		t.Fatalf("expected an acknowledgement, actual %s", line)
	}
	assertNoError(t, os.WriteFile(filepath.Join(dir, "prompts", "subscribed.md"), []byte("Text"), 0o600))
	if line := c.readLine(); !strings.Contains(line, "prompts/list_changed") || !strings.Contains(line, `subscriptionId":7`) {
		t.Errorf("expected a notification for subscription 7, actual %s", line)
	}

	// Neither the resources' notification, which was not requested, nor one after the cancellation arrives.
	requireValue(fmt.Fprintln(c.output, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`))
	c.addPrompt(dir, "cancelled")
}

func TestOversizedStdioLineIsRejected(t *testing.T) {
	opts, _ := createProject(t)
	c, padding := startRawClient(t, opts), strings.Repeat("x", 2*schema.MaxResultBytes)
	for expectedID, format := range map[string]string{
		"5":    `{"jsonrpc":"2.0","id":5,"method":"prompts/list","params":{"a":"%s"}}`,
		`"b"`:  `{"method":"prompts/list","params":{"id":1,"a":"%s"},"jsonrpc":"2.0","id":"b"}`,
		"null": "%s",
	} {
		go fmt.Fprintf(c.output, format+"\n", padding)
		if line := c.readLine(); !strings.Contains(line, `"id":`+expectedID+",") || !strings.Contains(line, "larger than 16 MiB") {
			t.Errorf("expected an error for ID %s, actual %.200s", expectedID, line)
		}
	}
	if line := c.sendRequest(1, "prompts/list", ""); !strings.Contains(line, "triage") {
		t.Errorf("expected the list, actual %s", line)
	}
}

func TestCompletionOfUnknownPromptHasInvalidParams(t *testing.T) {
	opts, _ := createProject(t)
	for _, transport := range []sdk.Transport{newPipeTransport(t, opts), newHTTPTransport(t, startServer(t, opts, server.HTTPOptions{}))} {
		_, err := connectClient(t, transport, "test", "").Complete(t.Context(), &sdk.CompleteParams{
			Ref: &sdk.CompleteReference{Type: "ref/prompt", Name: "missing"}, Argument: sdk.CompleteParamsArgument{Name: "a"},
		})
		if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); !ok || rpcErr.Code != jsonrpc.CodeInvalidParams {
			t.Errorf("%T: actual %#v", transport, err)
		}
	}
}
