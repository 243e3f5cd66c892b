package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/server"
)

const (
	listRequest      = `{"jsonrpc":"2.0","id":1,"method":"prompts/list"}`
	postHeaderFormat = "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
)

// sendRequest returns the response's status and headers.
func sendRequest(t *testing.T, method, url, body string, headers stringMap) (int, http.Header) {
	t.Helper()
	request := requireValue(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host, request.Close = headers["Host"], true
	response, err := http.DefaultClient.Do(request)
	assertNoError(t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Header
}

func TestRequestsRequireLoopbackOrToken(t *testing.T) {
	opts, _ := createProject(t)
	const allowedOrigin, authorization = "https://app.example", "Bearer secret"
	urlWithoutToken, urlWithToken := startServer(t, opts, server.HTTPOptions{}), startServer(t, opts, server.HTTPOptions{Token: "secret", Origins: []string{allowedOrigin}})
	for _, tt := range []struct {
		url      string
		headers  stringMap
		expected int
	}{
		{urlWithoutToken, nil, http.StatusOK},
		{urlWithoutToken, stringMap{"Origin": "http://localhost:6274", "Host": "localhost:1"}, http.StatusOK},
		{urlWithoutToken, stringMap{"Origin": allowedOrigin}, http.StatusForbidden},
		{urlWithoutToken, stringMap{"Origin": "null"}, http.StatusForbidden},
		{urlWithoutToken, stringMap{"Origin": "http://localhost.example"}, http.StatusForbidden},
		{urlWithoutToken, stringMap{"Host": "rebound.example"}, http.StatusForbidden},
		{urlWithToken, nil, http.StatusUnauthorized},
		{urlWithToken, stringMap{"Authorization": "Bearer secre"}, http.StatusUnauthorized},
		{urlWithToken, stringMap{"Authorization": "Basic secret"}, http.StatusUnauthorized},
		{urlWithToken, stringMap{"Authorization": authorization, "Host": "prompts.example"}, http.StatusOK},
		{urlWithToken, stringMap{"Authorization": authorization, "Origin": allowedOrigin}, http.StatusOK},
		{urlWithToken, stringMap{"Authorization": authorization, "Origin": "https://other.example"}, http.StatusForbidden},
	} {
		if actual, _ := sendRequest(t, http.MethodPost, tt.url+"/mcp", listRequest, tt.headers); actual != tt.expected {
			t.Errorf("%v returned %d, expected %d", tt.headers, actual, tt.expected)
		}
	}
	for _, origin := range []string{allowedOrigin, "http://localhost:6274"} {
		status, header := sendRequest(t, http.MethodOptions, urlWithToken+"/mcp", "", stringMap{"Origin": origin, "Access-Control-Request-Headers": "authorization"})
		if status != http.StatusNoContent || header.Get("Access-Control-Allow-Origin") != origin || header.Get("Access-Control-Allow-Headers") != "authorization" || header.Get("Vary") != "Origin" {
			t.Errorf("the preflight request from %s returned %d %v", origin, status, header)
		}
	}
}

func TestNonLoopbackAddressRequiresToken(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", "[::]:0"} {
		if listener, err := server.Listen(t.Context(), address, server.HTTPOptions{}); err == nil {
			t.Errorf("%s was opened; Close returned %v", address, listener.Close())
		} else if !strings.Contains(err.Error(), "needs a token") {
			t.Error(err)
		}
	}
}

func TestRequestBodySizeIsLimited(t *testing.T) {
	opts, _ := createProject(t)
	p := startPipeServer(t, opts)
	for size, expected := range map[int]string{schema.MaxResultBytes: " 200 ", 2 * schema.MaxResultBytes: " 413 "} {
		conn, body := requireValue(p.dialContext(t.Context(), "", "")), strings.Repeat(" ", size)+listRequest
		go fmt.Fprintf(conn, postHeaderFormat+"%s", "localhost", len(body), body)
		if actual := requireValue(bufio.NewReader(conn).ReadString('\n')); !strings.Contains(actual, expected) {
			t.Errorf("%d bytes returned %s", size, actual)
		}
		assertNoError(t, conn.Close())
	}
}

func TestFileArgumentsAreDisabledByDefault(t *testing.T) {
	opts, _ := createProject(t)
	for allowed, expected := range map[bool]string{false: "file arguments are turned off", true: "|file It fell over."} {
		opts.FilesOverHTTP = allowed
		c := connectClient(t, newHTTPTransport(t, startServer(t, opts, server.HTTPOptions{})), "other", "")
		if actual := c.getPromptText(t, "triage", stringMap{"service": "api", "log": "app.log"}); !strings.Contains(actual, expected) {
			t.Errorf("unexpected result %q", actual)
		}
	}
}

func TestHealthCheckReportsLoadStatusWithoutToken(t *testing.T) {
	for manifest, expected := range map[string]int{"name: acme/kit": http.StatusOK, "nonsense: 1": http.StatusServiceUnavailable} {
		opts, dir := createProject(t)
		assertNoError(t, os.WriteFile(filepath.Join(dir, "prompts.yaml"), []byte(manifest), 0o600))
		url := startServer(t, opts, server.HTTPOptions{Token: "secret"})
		sendRequest(t, http.MethodPost, url+"/mcp", listRequest, stringMap{"Authorization": "Bearer secret"}) // waits for the first load
		if actual, _ := sendRequest(t, http.MethodGet, url+"/healthz", "", nil); actual != expected {
			t.Errorf("manifest %q: status %d", manifest, actual)
		}
	}
}

// A pipeListener is an in-memory listener, which synctest's fake clock requires.
type pipeListener struct {
	net.Listener
	ctx    context.Context
	cancel func()
	conns  chan net.Conn
}

func startPipeServer(t *testing.T, opts server.Options) *pipeListener {
	p := &pipeListener{conns: make(chan net.Conn)}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	startServerOnListener(t, p, opts, server.HTTPOptions{})
	return p
}

func (p *pipeListener) Close() error { p.cancel(); return nil }

func (p *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (p *pipeListener) dialContext(context.Context, string, string) (net.Conn, error) {
	clientConn, serverConn := net.Pipe()
	select {
	case p.conns <- serverConn:
		return clientConn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

func TestIdleStreamReceivesChangeNotifications(t *testing.T) {
	for _, revision := range mcp.ValidProtocolVersions {
		for _, name := range []string{"other", "claude-code"} {
			t.Run(revision+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					opts, dir := createProject(t)
					httpClient := &http.Client{Transport: &http.Transport{DialContext: startPipeServer(t, opts).dialContext}}
					c := connectClient(t, &sdk.StreamableClientTransport{Endpoint: "http://localhost/mcp", HTTPClient: httpClient, MaxRetries: -1}, name, revision)
					time.Sleep(150 * time.Second)
					assertNoError(t, os.Rename(filepath.Join(dir, "app.log"), filepath.Join(dir, "prompts/new.md")))
					time.Sleep(5 * time.Second)
					if actual := c.getPromptText(t, "new", nil); len(c.notifications) == 0 || actual != "|It fell over." {
						t.Errorf("%d notifications, and then %q", len(c.notifications), actual)
					}
				})
			})
		}
	}
}

func TestStalledRequestTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts, _ := createProject(t)
		p := startPipeServer(t, opts)
		for _, name := range []string{"localhost", "refused.example"} {
			conn := requireValue(p.dialContext(t.Context(), "", ""))
			assertNoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
			fmt.Fprintf(conn, postHeaderFormat+"{", name, 9)
			if _, err := io.ReadAll(conn); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}
