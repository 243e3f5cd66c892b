package terminal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/promptspm/prompts/schema"
)

func newTestTerminal(isTTY bool) (term *Terminal, stdout, stderr *strings.Builder) {
	stdout, stderr = new(strings.Builder), new(strings.Builder)
	term = New(nil, stdout, stderr)
	term.stdoutIsTTY, term.stderrIsTTY, term.colorEnabled = isTTY, isTTY, true
	return term, stdout, stderr
}

func assertOutput(t *testing.T, actual *strings.Builder, expected string) {
	t.Helper()
	if actual.String() != expected {
		t.Errorf("expected %q, actual %q", expected, actual)
	}
}

func TestPrintLineEscapesControlCharacters(t *testing.T) {
	term, stdout, _ := newTestTerminal(false)
	term.PrintLine("%s", "a\x1b[2J\r\u009b\u202e\u2066\tb\né")
	assertOutput(t, stdout, `a\u001b[2J\u000d\u009b\u202e\u2066`+"\tb\né\n")
}

func TestPrintTextPreservesControlCharactersOnlyInPipe(t *testing.T) {
	for isTTY, expected := range map[bool]string{false: "\x1b\\u0007\n", true: "\\u001b\\u0007\n"} {
		term, stdout, _ := newTestTerminal(isTTY)
		term.PrintText("\x1b\a\n", FindControlCharacters("a\x1b", "\x1b\n"))
		assertOutput(t, stdout, expected)
	}
}

func TestPrintJSONEscapesWithoutChangingValue(t *testing.T) {
	const expected = "<a>\u202e\u009b\x7f"
	term, stdout, _ := newTestTerminal(false)
	var actual string
	if err := errors.Join(term.PrintJSON(expected), json.Unmarshal([]byte(stdout.String()), &actual)); err != nil || actual != expected {
		t.Errorf("expected %q, actual %q, error %v", expected, actual, err)
	}
	assertOutput(t, stdout, `"<a>\u202e\u009b\u007f"`+"\n")
}

func TestPrintTableAlignsColumnsWithoutTrailingSpaces(t *testing.T) {
	term, stdout, _ := newTestTerminal(false)
	term.PrintTable([][]string{{"a", "1"}, {"long", ""}})
	assertOutput(t, stdout, "a     1\nlong\n")
}

func TestStyleRequiresTTYAndColor(t *testing.T) {
	for _, tt := range []struct {
		isTTY             bool
		noColor, termType string
		expected          string
	}{
		{true, "", "xterm", "\x1b[1mtext\x1b[0m\n"},
		{false, "", "xterm", "text\n"},
		{true, "1", "xterm", "text\n"},
		{true, "", "dumb", "text\n"},
	} {
		t.Setenv("NO_COLOR", tt.noColor)
		t.Setenv("TERM", tt.termType)
		stdout := new(strings.Builder)
		term := New(nil, stdout, io.Discard)
		term.stdoutIsTTY = tt.isTTY
		term.PrintStyled(Bold, "text")
		assertOutput(t, stdout, tt.expected)
	}
}

func TestNoticesAndErrorsPrintLabelAndHintToStderr(t *testing.T) {
	term, stdout, stderr := newTestTerminal(false)
	term.PrintNotice(Note, schema.Notice{Message: "first"})
	term.PrintNotice(Warning, schema.Notice{Message: "second\x1b", Hint: "retry\x1b"})
	term.PrintError(fmt.Errorf("third: %w", schema.Errorf("cause").WithCode(schema.CodeOffline)))
	assertOutput(t, stdout, "")
	assertOutput(t, stderr, `note: first
warning: second\u001b
hint: retry\u001b
error: third: cause
hint: run it without --offline
`)
}

func TestFlushReturnsOnlyStdoutErrors(t *testing.T) {
	reader, closedWriter := io.Pipe()
	reader.Close()
	for expected, term := range map[error]*Terminal{io.ErrClosedPipe: New(nil, closedWriter, io.Discard), nil: New(nil, io.Discard, closedWriter)} {
		term.PrintLine("result")
		term.PrintNotice(Note, schema.Notice{Message: "message"})
		if actual := term.Flush(); !errors.Is(actual, expected) {
			t.Errorf("expected %v, actual %v", expected, actual)
		}
	}
}

func TestConfirmationDefaultsToNo(t *testing.T) {
	for input, expected := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "no\n": false, "": false} {
		path := filepath.Join(t.TempDir(), "stdin")
		writeErr := os.WriteFile(path, []byte(input), 0o600)
		stdin, err := os.Open(path)
		if err := errors.Join(writeErr, err); err != nil {
			t.Fatal(err)
		}
		stderr := new(strings.Builder)
		if actual := New(stdin, io.Discard, stderr).AskConfirmation("Install\x1b?"); actual != expected {
			t.Errorf("input %q: expected %v, actual %v", input, expected, actual)
		}
		assertOutput(t, stderr, `Install\u001b? [y/N] `)
		stdin.Close()
	}
}

func TestProgressIsDelayedThrottledAndErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for isTTY, expected := range map[bool]string{true: "\r\x1b[KFetching: 2.0 kB\r\x1b[K", false: ""} {
			term, _, stderr := newTestTerminal(isTTY)
			term.ReportProgress(1000)
			time.Sleep(time.Second)
			term.ReportProgress(1000)
			term.ReportProgress(1000)
			term.PrintLine("result")
			assertOutput(t, stderr, expected)
		}
	})
}
