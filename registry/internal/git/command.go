package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/promptspm/prompts/schema"
)

// repositoryVariables select git's repository. If inherited from a hook, they would override Client.Dir.
var repositoryVariables = strings.Fields(`GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_COMMON_DIR
	GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_NAMESPACE
	GIT_PREFIX GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_REPLACE_REF_BASE GIT_CONFIG GIT_PROTOCOL`)

// newCommand returns a command that runs in c.Dir, without repositoryVariables.
func (c *Client) newCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	if isDirectory(c.Dir) {
		cmd.Dir = c.Dir
	}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	cmd.Env = append(cmd.Env, "LANGUAGE=C") // error messages are matched in English
	if !c.Interactive {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	}
	// A daemon that the program starts may keep its pipes open indefinitely.
	cmd.WaitDelay = 200 * time.Millisecond
	return cmd
}

// runGit runs git with input on stdin, and returns its stdout.
func (c *Client) runGit(ctx context.Context, input string, args ...string) (string, error) {
	var stdout bytes.Buffer
	var stderr tailBuffer
	cmd := c.newCommand(ctx, "git", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	err := wrapGitError(ctx, cmd.Run(), &stderr)
	return stdout.String(), err
}

// wrapGitError converts the result of running git to an error that includes stderr.
func wrapGitError(ctx context.Context, err error, stderr *tailBuffer) error {
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return schema.Errorf("%w", err).WithHint("install git")
	case stderr.String() != "":
		return fmt.Errorf("git: %s", stderr)
	}
	return fmt.Errorf("git: %w", err)
}

// A tailBuffer keeps the last 4096 bytes of a program's output, for an error message.
type tailBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if excessBytes := len(t.text) - 4096; excessBytes > 0 {
		// Drop whole lines, because StripCredentials cannot match a truncated URL.
		_, t.text, _ = bytes.Cut(t.text[excessBytes:], []byte("\n"))
	}
	return len(p), nil
}

func (t *tailBuffer) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range strings.Lines(string(t.text)) {
		isProgress := strings.Contains(strings.TrimSpace(line), "\r")
		if !isProgress && !strings.HasPrefix(line, "Warning: Permanently added") && !strings.HasPrefix(line, "hint:") {
			lines = append(lines, strings.TrimPrefix(line, "fatal: "))
		}
	}
	return sanitizeMessage(strings.Join(lines, " "))
}

// sanitizeMessage converts untrusted text to one printable line of at most 400 characters, without credentials.
func sanitizeMessage(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	for i, word := range words {
		words[i] = StripCredentials(word)
	}
	if line := []rune(strings.Join(words, " ")); len(line) > 400 {
		return string(line[:400]) + "…"
	}
	return strings.Join(words, " ")
}
