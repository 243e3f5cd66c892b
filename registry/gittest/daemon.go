package gittest

import (
	"context"
	"net"
	"sync"
	"testing"
)

// NewDaemon serves a temporary directory with git daemon, over git://, until the test ends.
func NewDaemon(t testing.TB, opts ...Option) *Server {
	t.Helper()
	s := newTestServer(t, opts)
	listener := requireValue(net.Listen("tcp", "127.0.0.1:0"))
	s.URL = "git://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			wg.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				s.beginRequest(ctx)
				_ = s.runOnConn(s.newGitCommand("daemon", "--inetd", "--log-destination=none", "--export-all", "--enable=receive-pack", "--base-path="+s.Root), conn)
			})
		}
	})
	s.stop = func() {
		listener.Close()
		cancel()
		wg.Wait()
	}
	return s
}
