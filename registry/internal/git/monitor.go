package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// silentWindowCount multiplies the window of a transfer whose bytes are not visible, because a remote helper may
// download without any output.
const silentWindowCount = 10

// A transferMonitor is the stderr of a git subprocess, and the context that cancels it. It separates git's traces and
// progress, which show activity, from its messages.
type transferMonitor struct {
	*watchdog
	httpRate      minimumRate
	isInteractive bool
	mayPrompt     bool // git may be waiting at a terminal prompt
	isListing     bool
	hasOutput     bool // git wrote to stdout
	partialLine   []byte
	messages      tailBuffer
	trace         curlTrace
}

// newMonitor returns the monitor for a git subcommand: ls-remote, fetch or push.
func (d *subprocessTransport) newMonitor(ctx context.Context, subcommand string) (*transferMonitor, error) {
	cfg, err := d.client.loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	direction := directionFetch
	if subcommand == "push" {
		direction = directionPush
	}
	scheme, separator, rest := splitScheme(cfg.rewriteURL(d.url, direction))
	if separator != "::" {
		rest = scheme + separator + rest
	}
	u, _ := url.Parse(rest) // nil selects the settings without a URL
	m := &transferMonitor{isListing: subcommand == "ls-remote", isInteractive: d.client.Interactive, mayPrompt: d.client.Interactive}
	if m.httpRate, err = d.client.getHTTPRate(cfg, u); err != nil {
		return nil, err
	}
	rate := m.httpRate
	if !slices.Contains([]string{"http", "https", "ftp", "ftps"}, scheme) && !m.isListing {
		rate.window *= silentWindowCount
	}
	if m.watchdog = newWatchdog(ctx, rate); m.mayPrompt {
		m.suspendTimer()
	}
	return m, nil
}

// buildEnvironment adds to environment the variables that enable git's traces.
func (m *transferMonitor) buildEnvironment(environment []string) []string {
	environment = slices.DeleteFunc(environment, func(variable string) bool { return strings.HasPrefix(variable, "GIT_TRACE_CURL_NO_DATA=") })
	// The default rate is not passed to curl, which counts keep-alive packets as less than 1 byte per second.
	if seconds := m.httpRate.window.Seconds(); m.httpRate.isConfigured {
		environment = append(environment,
			fmt.Sprintf("GIT_HTTP_LOW_SPEED_LIMIT=%.0f", float64(m.httpRate.minBytes)/seconds), fmt.Sprintf("GIT_HTTP_LOW_SPEED_TIME=%.0f", math.Ceil(seconds)))
	}
	return append(environment, "GIT_TRACE_CURL=2", "GIT_TRACE_PACKET=2", "GIT_TRACE_BARE=1", "GIT_TRACE_REDACT=1")
}

// runCommand runs cmd, which was created with m as its context, and copies its standard output to stdout.
func (m *transferMonitor) runCommand(cmd *exec.Cmd, stdout io.Writer) error {
	cmd.Env, cmd.Stderr = m.buildEnvironment(cmd.Env), m
	cmd.Stdout = writerFunc(func(p []byte) (int, error) {
		m.hasOutput = true
		m.restartWindow()
		return stdout.Write(p)
	})
	return m.classifyExit(cmd.Run())
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// Write splits p into lines. os/exec calls it from one goroutine.
func (m *transferMonitor) Write(p []byte) (int, error) {
	const maxLineBytes = 512 << 10 // the trace of a packet takes up to four times the packet's size
	for rest := p; len(rest) > 0; {
		index := bytes.IndexAny(rest, "\r\n")
		if index < 0 {
			m.partialLine = append(m.partialLine, rest[:min(len(rest), max(0, maxLineBytes-len(m.partialLine)))]...)
			break
		}
		m.partialLine, rest = append(m.partialLine, rest[:index]...), rest[index+1:]
		m.processLine()
	}
	return len(p), nil
}

var (
	getProgressPattern  = schema.CompileLazily(`^(remote: )?(Total \d|Delta compression |[A-Z][a-z]+ (objects|deltas): +\d)`)
	getChallengePattern = schema.CompileLazily(`^<= Recv header: HTTP/\S+ 40[17]\b`)
)

func (m *transferMonitor) processLine() {
	line := string(m.partialLine)
	m.partialLine = m.partialLine[:0]
	m.trace.parseLine(line)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	var byteCount int
	switch {
	case hasPrefix("<= Recv data: "):
		if !m.mayPrompt && !m.rate.isConfigured && strings.Contains(line, "0005.") { // a keep-alive packet
			m.restartWindow()
		}
	case hasPrefix("<= Recv data, "):
		if _, err := fmt.Sscanf(line, "<= Recv data, %d", &byteCount); err == nil && !m.mayPrompt {
			m.recordBytes(byteCount, false)
		}
	case hasPrefix("=> Send data, "):
		if _, err := fmt.Sscanf(line, "=> Send data, %d", &byteCount); err == nil && !m.mayPrompt {
			m.recordRequestBytes(byteCount, true)
		}
	case m.isInteractive && getChallengePattern().MatchString(line):
		m.mayPrompt = true
		m.suspendTimer()
	case hasPrefix("=> Send header"), hasPrefix("packet: "):
		m.mayPrompt = false
		m.restartWindow()
	case hasPrefix("=> Send "), hasPrefix("<= Recv "), hasPrefix("== Info: "), line == "":
	default:
		if !getProgressPattern().MatchString(line) {
			fmt.Fprintln(&m.messages, line)
		}
		if !m.mayPrompt {
			m.restartWindow()
		}
	}
}

var getTransientStatusPattern = schema.CompileLazily(`(?:returned error:|RPC failed; HTTP) (429|50[234])\b`)

// classifyExit converts the result of running git to the error that a native transfer would return.
func (m *transferMonitor) classifyExit(exitErr error) error {
	m.processLine()
	err := wrapGitError(m, exitErr, &m.messages)
	switch {
	case err == nil && m.isListing && !m.hasOutput:
		return m.trace.checkListing()
	case err == nil:
		return nil
	}
	if match := getTransientStatusPattern().FindStringSubmatch(err.Error()); match != nil {
		delay, hasDelay := parseRetryAfter(m.trace.latest.header)
		return transientError{err, delay, match[1] == "429" && !hasDelay}
	}
	if strings.Contains(err.Error(), "Operation too slow") {
		return schema.Errorf("%w: %w", errTimeout, err).WithHint(lowSpeedLimitHint)
	}
	return err
}
