package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/promptspm/prompts/schema"
)

// HTTPOptions control access to the server over HTTP.
type HTTPOptions struct {
	// Token is the bearer token. It is optional only on a loopback address.
	Token string
	// Origins are the web origins that may send requests, in addition to loopback origins.
	Origins []string
}

// Connection limits. A notification stream may stay open indefinitely, because
// net/http clears the read deadline after it has read the request body.
const (
	maxBodyBytes      = 2 * schema.MaxResultBytes // JSON escapes increase the size of a value
	readTimeout       = 30 * time.Second
	writeTimeout      = 30 * time.Second
	idleTimeout       = 2 * time.Minute
	heartbeatInterval = 25 * time.Second
	drainTimeout      = 10 * time.Second
)

// Listen opens a TCP listener on address. A port without a host means loopback.
func Listen(ctx context.Context, address string, opts HTTPOptions) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if strings.LastIndexByte(address, ':') == 0 {
		address = "127.0.0.1" + address
	}
	if opts.Token == "" && !isLoopback(address) {
		return nil, schema.Errorf("%s is not a loopback address, so it needs a token", address).
			WithHint("set PROMPTS_TOKEN to a long random string, which clients then send as a bearer token")
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}

func isLoopback(authority string) bool {
	name := (&url.URL{Host: authority}).Hostname()
	ip, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && ip.IsLoopback()
}

// Serve handles Streamable HTTP at /mcp until ctx is done, and then drains the
// in-flight requests. It is stateless, so any replica can handle any request.
func (s *Server) Serve(ctx context.Context, listener net.Listener, opts HTTPOptions) error {
	httpServer := &http.Server{ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: 64 << 10, ErrorLog: s.newErrorLogger()}
	endpoint := mcpserver.NewStreamableHTTPServer(s.mcpServer,
		mcpserver.WithStreamableHTTPServer(httpServer),
		mcpserver.WithStateLess(true),
		mcpserver.WithMaxRequestBodyBytes(maxBodyBytes),
		mcpserver.WithHeartbeatInterval(heartbeatInterval),
		mcpserver.WithDisableLocalhostProtection(true), // authorizeRequests includes this check
		mcpserver.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)),
	)
	mux := http.NewServeMux()
	mux.Handle("/mcp", authorizeRequests(opts, endpoint))
	mux.HandleFunc("GET /healthz", s.serveHealthCheck)
	httpServer.Handler = mux

	serveErr := make(chan error, 1)
	go func() { serveErr <- httpServer.Serve(listener) }()
	select {
	case err := <-serveErr:
		return err
	case <-ctx.Done():
	}
	drainCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := endpoint.Shutdown(drainCtx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return httpServer.Close()
}

// serveHealthCheck requires no token, so it reports only whether the project is loaded.
func (s *Server) serveHealthCheck(w http.ResponseWriter, _ *http.Request) {
	select {
	case <-s.ready:
		if s.catalog.Load().loadErr == nil {
			http.Error(w, "ok", http.StatusOK)
			return
		}
	default:
	}
	http.Error(w, "not ready", http.StatusServiceUnavailable)
}

func authorizeRequests(opts HTTPOptions, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		originURL, err := url.Parse(origin)
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		isAllowedOrigin := origin != "" && (slices.Contains(opts.Origins, origin) || err == nil && isLoopback(originURL.Host))
		if w.Header().Set("Vary", "Origin"); isAllowedOrigin {
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Expose-Headers", mcpserver.HeaderKeySessionID)
			w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		}
		switch {
		case origin != "" && !isAllowedOrigin:
			http.Error(w, "this Origin is not allowed; see --allow-origin", http.StatusForbidden)
		case opts.Token == "" && !isLoopback(r.Host):
			// This blocks DNS rebinding. With a token it is unnecessary, because the page cannot know the token.
			http.Error(w, "this Host is not allowed without a token; see PROMPTS_TOKEN", http.StatusForbidden)
		case isAllowedOrigin && r.Method == http.MethodOptions:
			w.WriteHeader(http.StatusNoContent)
		case opts.Token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(opts.Token)) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the bearer token is missing or invalid", http.StatusUnauthorized)
		default:
			exchange := &httpExchange{ResponseWriter: w, controller: http.NewResponseController(w), sessionID: r.Header.Get(mcpserver.HeaderKeySessionID)}
			next.ServeHTTP(exchange, r.WithContext(context.WithValue(r.Context(), httpExchangeKey{}, exchange)))
		}
	})
}

// An httpExchange is the response writer and the session ID of one HTTP request.
// It sets a new deadline for each write.
type httpExchange struct {
	http.ResponseWriter
	controller *http.ResponseController
	sessionID  string
}

type httpExchangeKey struct{}

// getHTTPExchange returns nil for a request over stdio.
func getHTTPExchange(ctx context.Context) *httpExchange {
	exchange, _ := ctx.Value(httpExchangeKey{}).(*httpExchange)
	return exchange
}

func (e *httpExchange) Write(data []byte) (int, error) {
	_ = e.controller.SetWriteDeadline(time.Now().Add(writeTimeout))
	return e.ResponseWriter.Write(correctCompletionError(data))
}

func (e *httpExchange) Flush() { _ = e.controller.Flush() } // the next write reports a disconnected client
