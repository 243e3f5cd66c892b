// Package git lists, fetches and creates refs in any repository that the
// user's git can reach.
//
//	remote := new(git.Client).Open("https://git.example/acme/prompts.git")
//	defer remote.Close()
//	refs, err := remote.ListRefs(ctx, "refs/tags/acme/incident/")
//	objects, err := remote.FetchObjects(ctx, git.FetchRequest{IDs: []git.Hash{refs[0].Hash}})
//
// Local paths and the smart protocol are implemented in process. Configuration and credentials come from the
// user's git, and SSH from their ssh. Every other transport falls back to a git subprocess.
package git

import (
	"cmp"
	"errors"
	"net/http"
	"sync"
	"time"
)

var (
	// ErrRefExists is wrapped by the error for creating a ref that exists.
	ErrRefExists = errors.New("already exists")
	// ErrTooLarge is wrapped by the error for a response that exceeds its size limit.
	ErrTooLarge = errors.New("too large")
	// ErrNoRepository is wrapped by the error for a URL that has no accessible repository.
	ErrNoRepository = errors.New("no git repository")
)

// A Client holds the configuration, credentials and connections that remotes share. The zero value is usable, and
// safe for concurrent use.
type Client struct {
	// Dir is git's working directory, so that its repository's config applies.
	Dir string
	// Interactive allows git and ssh to prompt on the terminal.
	Interactive bool
	// Progress, if set, is called concurrently with the size of each received chunk of a pack.
	Progress func(bytes int)
	// Timeout is the window in which a transfer must make progress. Zero means 30 seconds.
	Timeout time.Duration

	configCache     successCache[string, config]
	sshProgramCache successCache[string, sshProgram]
	transportCache  successCache[dialSettings, *http.Transport]
	credentialCache successCache[string, *hostCredentials]
	promptMu        sync.Mutex // serializes terminal prompts
}

// Open returns the repository at url, without any I/O; the first operation reports an invalid url. A local path is
// absolute or relative to the working directory.
func (c *Client) Open(url string) *Remote {
	return &Remote{client: c, url: url, semaphore: make(chan struct{}, 1)}
}

func (c *Client) getTimeout() time.Duration { return cmp.Or(c.Timeout, 30*time.Second) }

// A successCache computes each key's value once. Unlike parallel.Memo it does not cache an error, which may come
// from one caller's canceled context.
type successCache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *successCache[K, V]) getOrCompute(key K, computeValue func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if v, ok := m.values[key]; ok {
		return v, nil
	}
	v, err := computeValue()
	if err == nil {
		if m.values == nil {
			m.values = map[K]V{}
		}
		m.values[key] = v
	}
	return v, err
}
