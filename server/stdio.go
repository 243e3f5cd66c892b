package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/promptspm/prompts/schema"
)

// ServeStdio serves one client until EOF on stdin or until ctx is done. mcp-go
// supports one such session for each process.
func (s *Server) ServeStdio(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	s.subscribers.isRequired.Store(true)
	stdio, output := mcpserver.NewStdioServer(s.mcpServer), &stdioWriter{writer: stdout}
	stdio.SetErrorLogger(s.newErrorLogger())
	if err := stdio.Listen(ctx, &lineLimiter{input: bufio.NewReader(stdin), output: output}, output); ctx.Err() == nil {
		return err
	}
	return nil
}

// A stdioWriter writes whole messages, from mcp-go and from the [lineLimiter].
type stdioWriter struct {
	mu     sync.Mutex
	writer io.Writer
}

func (w *stdioWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writer.Write(correctCompletionError(data))
}

// A lineLimiter passes on the lines of at most maxBodyBytes, and answers a longer one with
// an error. mcp-go would buffer a line of any length, several times over.
type lineLimiter struct {
	input   *bufio.Reader
	output  io.Writer
	pending bytes.Buffer
}

func (l *lineLimiter) Read(buffer []byte) (int, error) {
	for l.pending.Len() == 0 {
		if err := l.readLine(); err != nil && l.pending.Len() == 0 {
			return 0, err
		}
	}
	return l.pending.Read(buffer)
}

// The ID of a request is found only if it precedes the parameters, or follows them.
var getRequestIDPattern = schema.CompileLazily(`^\s*\{[^{]*?"id"\s*:\s*(\d+|"[\w-]*")|\}[^{}]*"id"\s*:\s*(\d+|"[\w-]*")[^{}]*\}\s*$`)

func (l *lineLimiter) readLine() error {
	const edgeBytes = 256 // of each end of an oversized line, which are kept for its ID
	var tail []byte
	for length := 0; ; {
		chunk, err := l.input.ReadSlice('\n')
		if length += len(chunk); length <= maxBodyBytes {
			l.pending.Write(chunk)
		} else {
			tail = append(tail[max(len(tail)-edgeBytes, 0):], chunk[max(len(chunk)-edgeBytes, 0):]...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case length <= maxBodyBytes:
			return err
		default:
			edges := slices.Concat(l.pending.Bytes()[:edgeBytes], tail)
			l.pending = bytes.Buffer{}
			return cmp.Or(l.rejectRequest(edges), err)
		}
	}
}

func (l *lineLimiter) rejectRequest(edges []byte) error {
	id := "null"
	if match := getRequestIDPattern().FindSubmatch(edges); match != nil {
		id = string(match[1]) + string(match[2])
	}
	_, err := fmt.Fprintf(l.output, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"the request is larger than %d MiB, the limit"}}`+"\n", id, mcp.INVALID_REQUEST, maxBodyBytes>>20)
	return err
}
