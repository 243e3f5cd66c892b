package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/promptspm/prompts/internal/parallel"
)

const (
	clientCount      = 64
	batchSize        = 10_000  // requests in one run
	soakRequestCount = 100_000 // requests between the two memory measurements
)

// A client keeps one connection and one session. It formats requests directly,
// because it competes with the server for CPU time.
type client struct {
	conn         net.Conn
	reader       *bufio.Reader
	headers      string
	responseBody bytes.Buffer
}

func (c *client) postJSON(body string) (http.Header, error) {
	if _, err := fmt.Fprintf(c.conn, "POST /mcp HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s", c.headers, len(body), body); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.responseBody.Reset()
	if _, err := c.responseBody.ReadFrom(response.Body); err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response.Header, err
	}
	return nil, fmt.Errorf("%s: %s", response.Status, &c.responseBody)
}

// dialServer retries until the server listens. The connection closes when the server exits.
func dialServer(address string) (*client, error) {
	conn, err := net.Dial("tcp", address)
	for start := time.Now(); err != nil; conn, err = net.Dial("tcp", address) {
		if time.Sleep(20 * time.Millisecond); time.Since(start) > 20*time.Second {
			return nil, err
		}
	}
	c := &client{conn: conn, reader: bufio.NewReaderSize(conn, 8<<10)}
	c.headers = "Host: " + address + "\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
	header, err := c.postJSON(initializeRequest)
	if err != nil {
		return nil, err
	}
	c.headers += "Mcp-Protocol-Version: " + protocolVersion + "\r\n"
	if session := header.Get("Mcp-Session-Id"); session != "" {
		c.headers += "Mcp-Session-Id: " + session + "\r\n"
	}
	_, err = c.postJSON(initializedNotification)
	return c, err
}

// A loadGenerator is a running server and its clients.
type loadGenerator struct {
	process    *os.Process
	stopServer func()
	clients    []*client
	getCases   []getCase
	sentCount  int
}

// startLoadGenerator starts the server, with its address after the flags, and warms it up with one batch.
func (server mcpServer) startLoadGenerator(flags ...string) (*loadGenerator, error) {
	address := server.findFreeAddress()
	args := append(append(server.args, flags...), address)
	server.writeScript(timedCommand{args: args})
	cmd := server.newCommand(args...)
	stopServer, err := server.startProcess(cmd)
	if err != nil {
		return nil, err
	}
	l := &loadGenerator{process: cmd.Process, stopServer: stopServer, clients: make([]*client, clientCount)}
	for _, p := range server.prompts {
		l.getCases = append(l.getCases, p.newGetCase())
	}
	for i := 0; i < clientCount && err == nil; i++ {
		l.clients[i], err = dialServer(address)
	}
	if err == nil {
		_, err = l.sendBatch()
	}
	if err != nil {
		stopServer()
	}
	return l, err
}

func (l *loadGenerator) sendBatch() (sample, error) {
	var nextRequest atomic.Int64
	start := time.Now()
	err := parallel.ForEach(clientCount, l.clients, func(c *client) error {
		for n := int(nextRequest.Add(1)); n <= batchSize; n = int(nextRequest.Add(1)) {
			g := l.getCases[n%len(l.getCases)]
			_, err := c.postJSON(g.formatRequest(l.sentCount + n))
			if err := cmp.Or(err, g.checkResponse(c.responseBody.Bytes())); err != nil {
				return err
			}
		}
		return nil
	})
	l.sentCount += batchSize
	return sample{duration: time.Since(start)}, err
}

func (s caseContext) measureThroughput() ([]row, error) {
	productServer, baselineServer := s.prepareServers(100, "low")
	baseline, err := baselineServer.startLoadGenerator()
	if err != nil {
		return nil, err
	}
	defer baseline.stopServer()
	product, err := productServer.startLoadGenerator("--http")
	if err != nil {
		return nil, err
	}
	defer product.stopServer()
	initialMemory := readProcessMemory(product.process, "VmRSS")
	medians, err := s.measureWorkloads(product.sendBatch, baseline.sendBatch)
	for err == nil && product.sentCount < batchSize+soakRequestCount {
		_, err = product.sendBatch()
	}
	if err != nil {
		return nil, err
	}
	finalMemory := readProcessMemory(product.process, "VmRSS")
	formatRate := func(s sample) string { return fmt.Sprintf("%.0f/s", batchSize/s.duration.Seconds()) }
	return []row{{
		description: "`prompts/get` over HTTP, 64 clients", product: formatRate(medians[0]), baseline: formatRate(medians[1]) + " (low-level Server)",
		ratio: fmt.Sprintf("%.1fx the rate", computeSpeedup(medians[0], medians[1])), runCount: medians[0].runCount,
		cost: fmt.Sprintf("%s after %d req, %s after %d; baseline %s after %d",
			formatMebibytes(initialMemory), batchSize, formatMebibytes(finalMemory), product.sentCount, formatMebibytes(readProcessMemory(baseline.process, "VmRSS")), baseline.sentCount),
	}}, nil
}
