package gittest

import (
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// NewSSH serves a temporary directory over SSH until the test ends. Its URL has the user
// "git" unless [WithBasicAuth] sets another.
func NewSSH(t testing.TB, opts ...Option) *Server {
	t.Helper()
	s := newTestServer(t, opts)
	s.user = cmp.Or(s.user, "git")
	_, key, err := ed25519.GenerateKey(nil) // both the host key and the client key
	signer := requireValue(gossh.NewSignerFromKey(requireValue(key, err)))
	var sessions sync.RWMutex // each session holds a read lock, so that stop can wait for all
	server := &ssh.Server{
		HostSigners: []ssh.Signer{signer},
		PublicKeyHandler: func(ctx ssh.Context, clientKey ssh.PublicKey) bool {
			return ctx.User() == s.user && ssh.KeysEqual(clientKey, signer.PublicKey())
		},
		Handler: func(session ssh.Session) {
			sessions.RLock()
			defer sessions.RUnlock()
			_ = session.Exit(s.serveSSH(session))
		},
	}
	listener := requireValue(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	s.stop = func() {
		listener.Close()
		server.Close()
		sessions.Lock()
		defer sessions.Unlock()
	}
	s.URL = fmt.Sprintf("ssh://%s@%s", s.user, listener.Addr())
	s.KeyFile = writeTempFile(t, pem.EncodeToMemory(requireValue(gossh.MarshalPrivateKey(key, ""))))
	s.KnownHostsFile = writeTempFile(t, []byte(knownhosts.Line([]string{listener.Addr().String()}, signer.PublicKey())+"\n"))
	s.SSHCommand = fmt.Sprintf("ssh -F %s -i '%s' -o IdentitiesOnly=yes -o IdentityAgent=none -o 'UserKnownHostsFile=%s' -o KexAlgorithms=curve25519-sha256",
		os.DevNull, s.KeyFile, s.KnownHostsFile)
	return s
}

func (s *Server) serveSSH(session ssh.Session) (exitCode int) {
	s.beginRequest(session.Context())
	args := session.Command()
	if len(args) != 2 || !slices.Contains([]string{"git-upload-pack", "git-receive-pack"}, args[0]) {
		fmt.Fprintln(session.Stderr(), "only git is served here")
		return 1
	}
	cmd := s.newGitCommand(strings.TrimPrefix(args[0], "git-"), filepath.Join(s.Root, path.Clean("/"+args[1])))
	if !s.isV0Only && slices.Contains(session.Environ(), "GIT_PROTOCOL=version=2") {
		cmd.Env = append(cmd.Env, "GIT_PROTOCOL=version=2")
	}
	cmd.Stderr = session.Stderr()
	if s.runOnConn(cmd, session) != nil {
		return 128
	}
	return 0
}

// runOnConn connects the stdin and stdout of cmd to peer. It returns when cmd exits, even if peer is still open.
func (s *Server) runOnConn(cmd *exec.Cmd, peer io.ReadWriter) error {
	cmd.Stdout = countingWriter{peer, &s.byteCount}
	stdin := requireValue(cmd.StdinPipe())
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, peer)
	}()
	return cmd.Run()
}
