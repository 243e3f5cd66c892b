// Package gittest runs real git servers on loopback, for tests and benchmarks.
//
//	server := gittest.NewHTTP(t, gittest.BasicAuth("ada", "secret"))
//	url, err := server.CreateRepository("prompts")
package gittest

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

// gitPath is found at start-up, so that a test may empty the PATH.
var gitPath, errNoGit = exec.LookPath("git")

var initialPath = os.Getenv("PATH")

// A Server serves the repositories under Root, for reading and pushing.
type Server struct {
	URL  string // without a trailing slash
	Root string
	// CertFile has the certificate and key of a TLS server from [NewHTTP], for http.sslCAInfo and http.sslCert.
	CertFile string
	// SSHCommand is the GIT_SSH_COMMAND for an SSH server. It uses KeyFile and KnownHostsFile.
	SSHCommand string
	// KeyFile is the client key that an SSH server accepts, and KnownHostsFile lists its host key.
	KeyFile, KnownHostsFile string

	stop                    func()
	requestCount, byteCount atomic.Int64

	delay          time.Duration
	isV0Only       bool
	user, password string
	clientAuth     *tls.ClientAuthType // nil without TLS
	config         []string
	middleware     []func(http.Handler) http.Handler
}

// An Option changes how a server behaves.
type Option func(*Server)

// WithDelay adds latency to every request.
func WithDelay(d time.Duration) Option { return func(s *Server) { s.delay = d } }

// WithProtocolV0 makes the server ignore requests for protocol v2.
func WithProtocolV0() Option { return func(s *Server) { s.isV0Only = true } }

// WithBasicAuth makes an HTTP server require these credentials, and an SSH server this user.
func WithBasicAuth(user, password string) Option {
	return func(s *Server) { s.user, s.password = user, password }
}

// WithTLS serves HTTPS with the self-signed certificate in [Server.CertFile].
func WithTLS() Option { return func(s *Server) { s.clientAuth = new(tls.NoClientCert) } }

// WithClientCert serves HTTPS and requires a client certificate.
func WithClientCert() Option { return func(s *Server) { s.clientAuth = new(tls.RequireAnyClientCert) } }

// WithConfig sets a git option on the server. Filters are allowed unless
// uploadpack.allowFilter is turned off.
func WithConfig(key, value string) Option {
	return func(s *Server) { s.config = append(s.config, "-c", key+"="+value) }
}

// WithMiddleware wraps an HTTP server's handler, to observe requests or inject faults.
func WithMiddleware(wrap func(next http.Handler) http.Handler) Option {
	return func(s *Server) { s.middleware = append(s.middleware, wrap) }
}

func newServer(root string, opts []Option) *Server {
	s := &Server{Root: root, stop: func() {}}
	for _, applyOption := range opts {
		applyOption(s)
	}
	return s
}

// newTestServer returns a server for a temporary directory. The caller starts it and sets stop.
func newTestServer(t testing.TB, opts []Option) *Server {
	t.Helper()
	if errNoGit != nil {
		t.Fatal(errNoGit)
	}
	s := newServer(t.TempDir(), opts)
	t.Cleanup(s.Close)
	return s
}

// Close stops the server, and keeps its repositories.
func (s *Server) Close() { s.stop() }

// CreateRepository makes the empty bare repository <Root>/<name>.git and returns its URL.
func (s *Server) CreateRepository(name string) (url string, err error) {
	if out, err := s.newGitCommand("init", "--quiet", "--bare", "--template=", "--initial-branch=main", s.GetRepositoryPath(name)).CombinedOutput(); err != nil {
		return "", fmt.Errorf("git init: %w: %s", err, out)
	}
	return s.URL + "/" + name + ".git", nil
}

// GetRepositoryPath returns the directory that [Server.CreateRepository] creates for name.
func (s *Server) GetRepositoryPath(name string) string { return filepath.Join(s.Root, name+".git") }

// CountRequests returns the number of HTTP requests, or of SSH or git:// sessions.
func (s *Server) CountRequests() int { return int(s.requestCount.Load()) }

// CountBytes returns the size of the responses' bodies.
func (s *Server) CountBytes() int64 { return s.byteCount.Load() }

// ResetCounters zeroes the counts.
func (s *Server) ResetCounters() {
	s.requestCount.Store(0)
	s.byteCount.Store(0)
}

// newGitCommand returns a git command that ignores the test's environment and configuration.
func (s *Server) newGitCommand(args ...string) *exec.Cmd {
	config := append([]string{"-c", "http.receivepack=true", "-c", "uploadpack.allowFilter=true", "-c", "receive.autogc=false", "-c", "safe.directory=*"}, s.config...)
	cmd := exec.Command(gitPath, append(config, args...)...)
	cmd.Env = []string{"PATH=" + initialPath, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	cmd.WaitDelay = time.Second
	return cmd
}

// beginRequest counts a request, and waits for the server's delay or until ctx is canceled.
func (s *Server) beginRequest(ctx context.Context) {
	s.requestCount.Add(1)
	select {
	case <-time.After(s.delay):
	case <-ctx.Done():
	}
}

type countingWriter struct {
	io.Writer
	total *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.total.Add(int64(len(p)))
	return w.Writer.Write(p)
}

func writeTempFile(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	return requireValue(path, os.WriteFile(path, data, 0o600))
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
