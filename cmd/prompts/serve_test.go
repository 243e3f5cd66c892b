//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestSIGTERMDrainsRequestsAndClosesStreams(t *testing.T) {
	u := newTestUser(t)
	cmd := u.newCommand(u.createPackage("acme/a", "1.0.0", "Hello."), "serve", "--http", "0")
	cmd.Env = append(cmd.Env, "PROMPTS_TOKEN=secret")
	stderr, err := cmd.StderrPipe()
	u.assertNoError(err)
	u.assertNoError(cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() }) // in case the test fails
	line, err := bufio.NewReader(stderr).ReadString('\n')
	u.assertNoError(err)
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(line)

	const body = `{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"hello"}}`
	postHeaders := fmt.Sprintf("Content-Type: application/json\r\nContent-Length: %d\r\n", len(body))
	sendRequest := func(method, remainder string) (net.Conn, *bufio.Reader) {
		conn, err := net.Dial("tcp", address)
		u.assertNoError(err)
		t.Cleanup(func() { conn.Close() })
		u.assertNoError(conn.SetDeadline(time.Now().Add(responseTimeout)))
		fmt.Fprintf(conn, "%s /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\n%s", method, remainder)
		return conn, bufio.NewReader(conn)
	}
	assertResponse := func(r *bufio.Reader, expectedStatus int, expectedText string) {
		response, err := http.ReadResponse(r, nil)
		u.assertNoError(err)
		defer response.Body.Close()
		if actual, err := io.ReadAll(response.Body); err != nil || response.StatusCode != expectedStatus || !strings.Contains(string(actual), expectedText) {
			t.Fatalf("unexpected response %s %s (%v)", response.Status, actual, err)
		}
	}
	_, firstResponse := sendRequest(http.MethodPost, postHeaders+"\r\n"+body)
	assertResponse(firstResponse, http.StatusOK, "Hello.")
	_, stream := sendRequest(http.MethodGet, "Accept: text/event-stream\r\n\r\n")
	_, err = stream.Peek(1)
	u.assertNoError(err)
	pendingConn, pendingResponse := sendRequest(http.MethodPost, postHeaders+"Expect: 100-continue\r\n\r\n")
	assertResponse(pendingResponse, http.StatusContinue, "")

	u.assertNoError(cmd.Process.Signal(syscall.SIGTERM))
	assertResponse(stream, http.StatusOK, "")
	fmt.Fprint(pendingConn, body)
	assertResponse(pendingResponse, http.StatusOK, "Hello.")
	u.assertNoError(cmd.Wait())
}
