package gittest

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

// NewHTTP serves a temporary directory with git http-backend until the test ends.
func NewHTTP(t testing.TB, opts ...Option) *Server {
	t.Helper()
	s := newTestServer(t, opts)
	if server := s.listenHTTP(); server.TLS != nil {
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: requireValue(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))})
		s.CertFile = writeTempFile(t, append(certificate, key...))
	}
	return s
}

// StartHTTP serves root with git http-backend until [Server.Close].
func StartHTTP(root string, opts ...Option) (*Server, error) {
	root, err := filepath.Abs(root)
	if err := cmp.Or(errNoGit, err, os.MkdirAll(root, 0o777)); err != nil {
		return nil, err
	}
	s := newServer(root, opts)
	s.listenHTTP()
	return s, nil
}

var discardLogger = log.New(io.Discard, "", 0)

func (s *Server) listenHTTP() *httptest.Server {
	handler := s.newBackend()
	for _, wrap := range s.middleware {
		handler = wrap(handler)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// CGI needs Content-Length, which git omits from a large push. Also, net/http detects a client disconnect only
		// after the body is read.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		s.beginRequest(r.Context())
		handler.ServeHTTP(countingResponse{w, s}, r)
	}))
	server.Config.ErrorLog = discardLogger
	s.stop = func() {
		server.CloseClientConnections()
		server.Close()
	}
	if s.clientAuth == nil {
		server.Start()
	} else {
		server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}, ClientAuth: *s.clientAuth}
		server.StartTLS()
	}
	s.URL = server.URL
	return server
}

func (s *Server) newBackend() http.Handler {
	cmd := s.newGitCommand("http-backend")
	backend := &cgi.Handler{
		Path: cmd.Path, Args: cmd.Args[1:], Dir: s.Root, Logger: discardLogger, Stderr: io.Discard,
		Env: append(cmd.Env, "GIT_PROJECT_ROOT="+s.Root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); s.user+s.password != "" && (user != s.user || password != s.password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "authentication required", http.StatusUnauthorized)
			return
		}
		if s.isV0Only {
			r.Header.Del("Git-Protocol")
		}
		backend.ServeHTTP(w, r)
	})
}

type countingResponse struct {
	http.ResponseWriter
	server *Server
}

func (w countingResponse) Write(p []byte) (int, error) {
	return countingWriter{w.ResponseWriter, &w.server.byteCount}.Write(p)
}

func (w countingResponse) Unwrap() http.ResponseWriter { return w.ResponseWriter }
