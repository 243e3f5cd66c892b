package git

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/promptspm/prompts/registry/gittest"
)

func TestSSHReusesOneSession(t *testing.T) {
	for _, opts := range [][]gittest.Option{nil, {gittest.WithProtocolV0()}} {
		gittest.IsolateEnvironment(t)
		s := gittest.NewSSH(t, opts...)
		setGitConfig(t, "core.sshCommand", s.SSHCommand)
		if assertFetchSucceeds(t, seedRepository(t, s, "it's here")); s.CountRequests() != 1 {
			t.Errorf("opened %d sessions", s.CountRequests())
		}
	}
}

func TestSSHSupportsHostAliasAndAgent(t *testing.T) {
	home := gittest.IsolateEnvironment(t)
	s := gittest.NewSSH(t, gittest.WithBasicAuth("ada", ""))
	seedRepository(t, s, "r")
	keys, socket := agent.NewKeyring(), filepath.Join(home, "a")
	listener := requireValue(net.Listen("unix", socket))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keys, conn) }()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", socket)
	// ssh finds ~/.ssh through the password file, not HOME, hence a wrapper with -F.
	config := writeTestFile(t, filepath.Join(home, "config"), fmt.Sprintf(
		"Host work\n HostName 127.0.0.1\n Port %s\n User ada\n IdentityFile none\n KexAlgorithms curve25519-sha256\n UserKnownHostsFile %s\n",
		requireValue(url.Parse(s.URL)).Port(), s.KnownHostsFile))
	t.Setenv("GIT_SSH", writeTestFile(t, filepath.Join(home, "my wrapper"), fmt.Sprintf("#!/bin/sh\nexec ssh -F '%s' \"$@\"\n", config)))

	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, "work:r.git")), "work:r.git", "Permission denied", "ssh-add")
	if err := keys.Add(agent.AddedKey{PrivateKey: requireValue(ssh.ParseRawPrivateKey(requireValue(os.ReadFile(s.KeyFile))))}); err != nil {
		t.Fatal(err)
	}
	assertFetchSucceeds(t, "work:r.git")
}

func TestSSHDoesNotPromptWithoutTerminal(t *testing.T) {
	home := gittest.IsolateEnvironment(t)
	s := gittest.NewSSH(t)
	t.Setenv("GIT_SSH_COMMAND", strings.Replace(s.SSHCommand, s.KnownHostsFile, filepath.Join(home, "none"), 1))
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, seedRepository(t, s, "r"))), "Host key verification failed", "ssh -p")
}

func TestSSHReconnectsAfterSessionCloses(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewSSH(t)
	t.Setenv("GIT_SSH_COMMAND", s.SSHCommand)
	r := openTestRemote(t, seedRepository(t, s, "r"))
	requireValue(r.ListRefs(t.Context()))
	r.routes[directionFetch].transport.(*smartTransport).conn.(*streamConn).session.abortSession()
	if err := fetchSeededRelease(t, r); err != nil || s.CountRequests() != 2 {
		t.Errorf("after %d sessions: %v", s.CountRequests(), err)
	}
}
