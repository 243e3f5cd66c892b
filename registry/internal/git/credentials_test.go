package git

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/promptspm/prompts/registry/gittest"
)

func addCredentials(url string) string { return strings.Replace(url, "://", "://ada:"+secret+"@", 1) }

// installCredentialHelper configures a helper under key, and returns a function that lists its calls.
func installCredentialHelper(t *testing.T, key string) (listCalls func() string) {
	log := filepath.Join(t.TempDir(), "log")
	setGitConfig(t, key, fmt.Sprintf("!f() { echo $1 >>'%s'; echo username=ada; echo password=%s; }; f", log, secret))
	return func() string { return strings.Join(strings.Fields(readTrimmedFile(log)), " ") }
}

func TestConcurrentRemotesQueryCredentialsOnce(t *testing.T) {
	home := gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret))
	listCalls := installCredentialHelper(t, "credential.helper")
	var urls []string
	for i := range 6 {
		urls = append(urls, seedRepository(t, s, fmt.Sprint(i)))
	}
	writeTestFile(t, filepath.Join(home, "git"), fmt.Sprintf("#!/bin/sh\necho $1 >>\"$0.log\"\nexec '%s' \"$@\"\n", requireValue(exec.LookPath("git"))))
	t.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))

	var c Client
	var wg sync.WaitGroup
	for _, url := range urls {
		wg.Go(func() {
			if err := fetchSeededRelease(t, c.Open(url)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if gitCommands := readTrimmedFile(filepath.Join(home, "git.log")); listCalls() != "get store" || gitCommands != "config\ncredential\ncredential" {
		t.Errorf("the helper received %q, and git ran %q", listCalls(), gitCommands)
	}
}

func TestRejectedCredentialsAreErased(t *testing.T) {
	gittest.IsolateEnvironment(t)
	url := seedRepository(t, gittest.NewHTTP(t, gittest.WithBasicAuth("ada", "other")), "r")
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), url, "authentication required", "credential helper")
	listCalls := installCredentialHelper(t, "credential.helper")
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, addCredentials(url))), url, "authentication failed")
	if assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), url, "authentication failed"); listCalls() != "get erase" {
		t.Errorf("the helper received %q", listCalls())
	}
}

func TestCredentialHelperIsScopedToPath(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret))
	listCalls := installCredentialHelper(t, "credential."+s.URL+"/team.helper")
	var c Client
	if err := fetchSeededRelease(t, c.Open(seedRepository(t, s, "team/r"))); err != nil || listCalls() != "get store" {
		t.Errorf("the helper received %q: %v", listCalls(), err)
	}
	assertErrorContains(t, fetchSeededRelease(t, c.Open(seedRepository(t, s, "other/r"))), "authentication required")
}

func TestCredentialsAreSentOnlyToTheirHost(t *testing.T) {
	header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("ada:"+secret))
	for name, configureAuth := range map[string]func(t *testing.T, home, base string) (newBase string){
		"URL": func(_ *testing.T, _, base string) string { return addCredentials(base) },
		"extraHeader": func(t *testing.T, _, base string) string {
			setGitConfig(t, "http."+base+"/.extraHeader", header)
			return base
		},
		"extraHeader without a URL, in GIT_CONFIG_COUNT": func(t *testing.T, _, base string) string {
			t.Setenv("GIT_CONFIG_COUNT", "1")
			t.Setenv("GIT_CONFIG_KEY_0", "http.extraHeader")
			t.Setenv("GIT_CONFIG_VALUE_0", header)
			return base
		},
		"insteadOf": func(t *testing.T, _, base string) string {
			setGitConfig(t, "url."+addCredentials(base)+".insteadOf", base)
			return base
		},
		"netrc": func(t *testing.T, home, base string) string {
			writeTestFile(t, filepath.Join(home, ".netrc"), "# mine\nmachine other login x password machine\nmacdef m\nmachine localhost login x password y\n\nmachine 127.0.0.1\n login ada\n password \""+secret+"\"\n")
			return base
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := gittest.IsolateEnvironment(t)
			var isLeaked atomic.Bool
			otherHostURL := strings.Replace(startHTTPServer(t, func(w http.ResponseWriter, r *http.Request) {
				isLeaked.CompareAndSwap(false, r.Header.Get("Authorization") != "")
				w.WriteHeader(http.StatusUnauthorized)
			}), "127.0.0.1", "localhost", 1)
			s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret), interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				switch auth := r.Header.Get("Authorization"); {
				case auth != "" && strings.HasPrefix(r.URL.Path, "/moved"):
					http.Redirect(w, r, otherHostURL+r.RequestURI, http.StatusTemporaryRedirect)
				case auth != "" && strings.HasPrefix(r.URL.Path, "/forbidden"):
					http.Error(w, "no access for "+auth+"\nor "+secret, http.StatusForbidden)
				default:
					next.ServeHTTP(w, r)
				}
			}))
			seedRepository(t, s, "r")
			base := configureAuth(t, home, s.URL)
			assertFetchSucceeds(t, base+"/r.git")
			if err := publishTags(t, base+"/r.git", "two", "c/v1"); err != nil {
				t.Error(err)
			}
			assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, base+"/missing.git")), s.URL+"/missing.git", "404")
			assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, base+"/forbidden.git")), "403", "no access for Basic ***")
			if assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, base+"/moved.git")), "no credentials for localhost"); isLeaked.Load() {
				t.Error("the token followed the redirect")
			}
		})
	}
}

func TestDigestAuthenticationFallsBackToGit(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t, interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.Header.Get("Authorization"), `Digest username="ada"`) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Digest realm="git", nonce="1"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	assertFetchSucceeds(t, addCredentials(seedRepository(t, s, "r")))
}
