// Package terminal prints results, notices and progress, and reads the user's
// answers. It escapes control characters, so that text from a package cannot
// move the cursor or hide other text.
package terminal

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/promptspm/prompts/cmd/prompts/internal/hint"
	"github.com/promptspm/prompts/schema"
)

// A Terminal wraps the three standard streams. Direct writes to them are not escaped.
type Terminal struct {
	Stdin          *os.File
	Stdout, Stderr io.Writer
	// Interactive is true if the user can be prompted for input.
	Interactive bool

	stdoutIsTTY, stderrIsTTY bool
	colorEnabled             bool
	startTime                time.Time

	mu            sync.Mutex
	stdoutErr     error
	progressTime  time.Time // of the last redraw; zero if no progress line is visible
	receivedBytes int64
}

// New returns a Terminal for the streams, and detects which of them are TTYs.
func New(stdin *os.File, stdout, stderr io.Writer) *Terminal {
	return &Terminal{
		Stdin: stdin, Stdout: stdout, Stderr: stderr,
		Interactive:  isTTY(stdin) && isTTY(stderr),
		stdoutIsTTY:  isTTY(stdout),
		stderrIsTTY:  isTTY(stderr),
		colorEnabled: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
		startTime:    time.Now(),
	}
}

func isTTY(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A Style is an ANSI SGR parameter, or "" for the default style.
type Style string

// The text styles.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

func (t *Terminal) applyStyle(style Style, text string, streamIsTTY bool) string {
	if style == "" || !streamIsTTY || !t.colorEnabled {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// writeText erases the progress line, if it is visible, and then writes text.
func (t *Terminal) writeText(w io.Writer, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseProgress()
	if _, err := io.WriteString(w, text); err != nil && w == t.Stdout {
		t.stdoutErr = err
	}
}

// Flush erases the progress line, and returns the last error from a write to stdout.
func (t *Terminal) Flush() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseProgress()
	return t.stdoutErr
}

// PrintLine prints a formatted line to stdout.
func (t *Terminal) PrintLine(format string, args ...any) { t.PrintStyled("", format, args...) }

// PrintStyled is [Terminal.PrintLine] with a style, which applies only on a TTY.
func (t *Terminal) PrintStyled(style Style, format string, args ...any) {
	t.writeText(t.Stdout, t.applyStyle(style, escapeControlCharacters(fmt.Sprintf(format, args...), ""), t.stdoutIsTTY)+"\n")
}

// PrintText prints text to stdout, with a final newline. Unless stdout is a TTY,
// the control characters in preserved are not escaped.
func (t *Terminal) PrintText(text, preserved string) {
	if t.stdoutIsTTY {
		preserved = ""
	}
	t.writeText(t.Stdout, strings.TrimSuffix(escapeControlCharacters(text, preserved), "\n")+"\n")
}

// PrintTable prints rows to stdout in aligned columns.
func (t *Terminal) PrintTable(rows [][]string) {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = io.WriteString(w, strings.Join(row, "\t")+"\n")
	}
	_ = w.Flush() // writes to a Builder cannot fail
	for line := range strings.Lines(table.String()) {
		t.PrintLine("%s", strings.TrimRight(line, " \n"))
	}
}

// PrintJSON prints value to stdout as indented JSON.
func (t *Terminal) PrintJSON[T any](value T) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	t.writeText(t.Stdout, escapeControlCharacters(text.String(), ""))
	return err
}

// A Severity is the label of a notice.
type Severity string

// The severities of a notice.
const (
	Warning Severity = "warning"
	Note    Severity = "note"
)

// PrintNotice prints a notice and its hint to stderr.
func (t *Terminal) PrintNotice(severity Severity, notice schema.Notice) {
	t.printDiagnostic(Yellow, string(severity), notice.Message, notice.Remedy)
}

// PrintError prints an error and its hint to stderr.
func (t *Terminal) PrintError(err error) {
	t.printDiagnostic(Red, "error", err.Error(), schema.FindRemedy(err))
}

func (t *Terminal) printDiagnostic(style Style, label, message string, remedy schema.Remedy) {
	text := t.applyStyle(style, label+":", t.stderrIsTTY) + " " + escapeControlCharacters(message, "") + "\n"
	if hintText := hint.Format(remedy); hintText != "" {
		text += t.applyStyle(Cyan, "hint:", t.stderrIsTTY) + " " + escapeControlCharacters(hintText, "") + "\n"
	}
	t.writeText(t.Stderr, text)
}

// AskConfirmation prints a question to stderr, and reports whether the answer is yes.
func (t *Terminal) AskConfirmation(question string) bool {
	t.writeText(t.Stderr, escapeControlCharacters(question, "")+" [y/N] ")
	line, _ := bufio.NewReader(t.Stdin).ReadString('\n')
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}

// AskPassphrase reads the passphrase of a key with echo disabled.
func (t *Terminal) AskPassphrase(keyName string) (string, error) {
	t.writeText(t.Stderr, "Passphrase for "+escapeControlCharacters(keyName, "")+": ")
	defer t.writeText(t.Stderr, "\n")
	passphrase, err := term.ReadPassword(int(t.Stdin.Fd()))
	return string(passphrase), err
}

// ReportProgress adds byteCount to the download total. On a TTY it prints the
// total, but not during the first 300 ms, in which most commands complete.
func (t *Terminal) ReportProgress(byteCount int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.receivedBytes += int64(byteCount)
	if t.stderrIsTTY && time.Since(t.startTime) > 300*time.Millisecond && time.Since(t.progressTime) > 100*time.Millisecond {
		t.progressTime = time.Now()
		_, _ = fmt.Fprintf(t.Stderr, "\r\x1b[KFetching: %s", FormatSize(t.receivedBytes))
	}
}

// eraseProgress requires that t.mu is held.
func (t *Terminal) eraseProgress() {
	if !t.progressTime.IsZero() {
		t.progressTime = time.Time{}
		_, _ = io.WriteString(t.Stderr, "\r\x1b[K")
	}
}

// FormatSize formats byteCount in kB or MB.
func FormatSize(byteCount int64) string {
	if byteCount < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(byteCount)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(byteCount)/1e6)
}
