package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/promptspm/prompts/registry/gittest"
)

func TestSignInPageFailsCommandsAndKeepsSite(t *testing.T) {
	t.Parallel()
	var isSessionExpired atomic.Bool
	url, err := gittest.NewHTTP(t, gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isSessionExpired.Load() {
				_, _ = io.WriteString(w, "<html><body>Sign in</body></html>")
			} else {
				next.ServeHTTP(w, r)
			}
		})
	})).CreateRepository("registry")
	u, directory := newTestUser(t), t.TempDir()
	u.assertNoError(err)
	u.runCommand(u.createPackage("acme/a", "1.0.0", "One"), "publish", "--to", url)
	u.runCommand(directory, "install", "acme/a", "--from", url)
	u.runCommand(directory, "site", "out")
	isSessionExpired.Store(true)
	// The second configuration delegates transfers to git.
	for _, config := range []string{"", "[http]\ncookieFile = ~/cookies\n"} {
		u.assertNoError(os.WriteFile(filepath.Join(u.home, ".gitconfig"), []byte(config), 0o600))
		for _, args := range [][]string{{"site", "out"}, {"outdated"}, {"search", "a"}} {
			if output, err := u.newCommand(directory, args...).CombinedOutput(); err == nil || !strings.Contains(string(output), "text/html") {
				t.Errorf("%v with config %q: %v\n%s", args, config, err, output)
			}
		}
		_, err := os.Stat(filepath.Join(directory, "out", "packages", "acme_a.html"))
		u.assertNoError(err)
	}
}
