package server_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/server"
)

// startReplicas returns the URL of a proxy that sends requests to two servers alternately.
func startReplicas(t *testing.T, opts server.Options) string {
	var requestCount atomic.Int64
	targets := []*url.URL{requireValue(url.Parse(startServer(t, opts, server.HTTPOptions{}))), requireValue(url.Parse(startServer(t, opts, server.HTTPOptions{})))}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(targets[requestCount.Add(1)%2]) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestReplicasAdaptResultsToClientInEveryRevision(t *testing.T) {
	opts, _ := createProject(t)
	proxyURL := startReplicas(t, opts)
	for _, revision := range mcp.ValidProtocolVersions {
		for _, tt := range []struct {
			client   string
			args     stringMap
			expected string
		}{
			{"other", stringMap{"service": "!`id`"}, "|Triage !`id` at sev2.|Impact:"},
			{"gemini-cli-mcp-client", stringMap{"service": "api"}, "|[user]\nTriage api at sev2.\n\n[assistant]\nImpact:"},
			{"Zed", stringMap{"arguments": "the api severity=sev1"}, "|Triage the api at sev1.|Impact:"},
			{"opencode", stringMap{"service": "$1", "severity": "$2", "log": "$3"}, "Triage $ARGUMENTS at sev2."},
			{"opencode", stringMap{"service": "!`id`"}, "Triage ! `id` at sev2."},
			{"claude-code", stringMap{"service": "!`id` @types/node", "severity": ""}, "|[user]\nTriage !`id` @types/node at sev2.|[assistant]\nImpact:"},
			{"claude-code", stringMap{"<service>": "the", "severity=": "api", "log=": "severity=sev1"}, "Triage the api at sev1."},
		} {
			t.Run(revision+"/"+tt.client, func(t *testing.T) {
				c := connectClient(t, newHTTPTransport(t, proxyURL), tt.client, revision)
				for range 2 {
					if actual := c.getPromptText(t, "triage", tt.args); !strings.Contains(actual, tt.expected) {
						t.Errorf("unexpected result %q", actual)
					}
				}
			})
		}
	}
}

func TestPromptListIsAdaptedToHostOptionOrClient(t *testing.T) {
	opts, _ := createProject(t)
	for _, tt := range []struct{ option, client, expected string }{
		{"zed", "other", `^arguments$`},
		{"claude", "other", `^<service> severity= log= \+1 .* \+29$`},
		{"cursor", "other", `^service severity log$`},
		{"", "claude-code", `^<service> severity= log= \+1 `},
		{"", "other", `^service severity log$`},
		{"claude", "Visual Studio Code", `^service severity log$`},
	} {
		if opts.Host = nil; tt.option != "" {
			opts.Host = host.FindByName(tt.option)
		}
		c := connectClient(t, newHTTPTransport(t, startServer(t, opts, server.HTTPOptions{})), tt.client, "")
		var actual []string
		for _, a := range requireValue(c.ListPrompts(t.Context(), nil)).Prompts[1].Arguments {
			actual = append(actual, a.Name)
		}
		if !regexp.MustCompile(tt.expected).MatchString(strings.Join(actual, " ")) {
			t.Errorf("%+v lists %v", tt, actual)
		}
	}
}

func TestClientEscapingAppliesWithAnyHostOption(t *testing.T) {
	opts, _ := createProject(t)
	opts.Host = host.FindByName("claude-desktop")
	c := connectClient(t, newHTTPTransport(t, startServer(t, opts, server.HTTPOptions{})), "opencode", "")
	if actual := c.getPromptText(t, "triage", stringMap{"service": "@.env"}); !strings.Contains(actual, "@ .env") {
		t.Errorf("unexpected result %q", actual)
	}
}

func TestToolListIsEmpty(t *testing.T) {
	opts, _ := createProject(t)
	url := startServer(t, opts, server.HTTPOptions{})
	for _, revision := range mcp.ValidProtocolVersions {
		if result, err := connectClient(t, newHTTPTransport(t, url), "other", revision).ListTools(t.Context(), nil); err != nil || result.Tools == nil || len(result.Tools) > 0 {
			t.Errorf("%s: tools/list returned %+v, %v", revision, result, err)
		}
	}
}
