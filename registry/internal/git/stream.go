package git

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

// A streamConn carries the smart protocol over one long-lived connection.
type streamConn struct {
	client      *Client
	dialService dialer
	session     *session
}

type dialer func(ctx context.Context, service string) (*session, error)

// A session is a running service.
type session struct {
	io.Reader
	io.WriteCloser
	// abortSession terminates the session immediately. It is idempotent and safe for concurrent use.
	abortSession func()
	// waitForExit waits up to a second for the session to exit, and returns its error.
	waitForExit func() error
	// mayPrompt is true if the user may be prompted before the first byte arrives.
	mayPrompt bool
}

func (s *streamConn) startService(ctx context.Context, service string, readResponse func(io.Reader) error) (err error) {
	s.close()
	watchdog := newWatchdog(ctx, s.client.getDefaultRate())
	defer watchdog.releaseTimer()
	if s.session, err = s.dialService(watchdog, service); err != nil {
		return err
	}
	if s.session.mayPrompt {
		watchdog.suspendTimer()
	}
	return s.roundTrip(watchdog, nil, readResponse)
}

func (s *streamConn) sendRequest(ctx context.Context, _ string, _ bool, request []byte, readResponse func(io.Reader) error) error {
	watchdog := newWatchdog(ctx, s.client.getDefaultRate())
	defer watchdog.releaseTimer()
	return s.roundTrip(watchdog, request, readResponse)
}

// roundTrip writes request and reads the response. A failure closes the session.
func (s *streamConn) roundTrip(watchdog *watchdog, request []byte, readResponse func(io.Reader) error) error {
	session := s.session
	defer context.AfterFunc(watchdog, session.abortSession)()
	// Write concurrently, because the server may reject request before it has read all of it. A write failure also
	// causes a read failure.
	go func() { _, _ = io.Copy(session, watchdog.watchRequest(request)) }()
	isClosed := false
	err := readResponse(watchdog.watchResponse(readerFunc(func(p []byte) (int, error) {
		n, err := session.Read(p)
		isClosed = err != nil
		return n, err
	})))
	if err == nil {
		return nil
	}
	s.session = nil
	defer session.abortSession()
	switch {
	case watchdog.Err() != nil:
		return context.Cause(watchdog)
	case isClosed:
		return cmp.Or(session.waitForExit(), error(errConnectionClosed))
	}
	return err
}

func (s *streamConn) close() {
	if session := s.session; session != nil {
		s.session = nil
		// A flush packet ends the session without an error in the server's log.
		timer := time.AfterFunc(time.Second, session.abortSession)
		defer timer.Stop()
		_, _ = io.WriteString(session, flushPacket)
		_ = session.waitForExit()
		session.abortSession()
	}
}

// newDaemonDialer returns a dialer for a git:// address.
func newDaemonDialer(cfg config, addr address) dialer {
	return func(ctx context.Context, service string) (*session, error) {
		if cfg.getString("core.gitproxy", nil, "GIT_PROXY_COMMAND") != "" {
			return nil, fmt.Errorf("core.gitProxy %w", errNeedsGit)
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(addr.host, cmp.Or(addr.port, "9418")))
		if err != nil {
			return nil, classifyNetworkError(ctx, err)
		}
		requestLine := fmt.Sprintf("%s %s\x00host=%s\x00", service, addr.path, addr.url.Host)
		if service == uploadPack {
			requestLine += "\x00version=2\x00"
		}
		if err := pktline.NewEncoder(conn).EncodeString(requestLine); err != nil {
			conn.Close()
			return nil, classifyNetworkError(ctx, err)
		}
		return &session{Reader: conn, WriteCloser: conn, abortSession: func() { conn.Close() }, waitForExit: func() error { return nil }}, nil
	}
}
