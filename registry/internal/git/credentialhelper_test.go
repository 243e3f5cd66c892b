package git

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/promptspm/prompts/registry/gittest"
)

func supportsAuthType() bool {
	output, _ := exec.Command("git", "credential", "capability").Output()
	return strings.Contains(string(output), "capability authtype")
}

func requireAuthType(t *testing.T) {
	t.Helper()
	if !supportsAuthType() {
		t.Skip("needs git 2.46 or later; run .ci/forge")
	}
}

// installScriptHelper configures a helper that runs getScript for "get", with its stdin in $input. The result lists
// the helper's calls, each as its action and its input lines.
func installScriptHelper(t *testing.T, getScript string) (listCalls func() []string) {
	script := writeTestFile(t, filepath.Join(t.TempDir(), "helper"),
		"#!/bin/sh\nset -f\ninput=$(cat)\necho $1 $input >>\"$0.log\"\n[ $1 = get ] || exit 0\n"+getScript+"\n")
	setGitConfig(t, "credential.helper", "!'"+script+"'")
	return func() []string { return strings.Split(readTrimmedFile(script+".log"), "\n") }
}

func assertHelperActions(t *testing.T, calls []string, expected string) {
	t.Helper()
	var actions []string
	for _, call := range calls {
		action, _, _ := strings.Cut(call, " ")
		actions = append(actions, action)
	}
	if strings.Join(actions, " ") != expected {
		t.Fatalf("expected the actions %q, actual calls %q", expected, calls)
	}
}

const bearerScript = `printf 'capability[]=authtype\nauthtype=Bearer\ncredential=%s\n' `

// requireBearerToken serves a request only if isValid accepts its token. Each top-level directory is a realm.
func requireBearerToken(isValid func(realm, token string) bool) gittest.Option {
	return interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		realm := strings.Split(r.URL.Path, "/")[1]
		if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok && isValid(realm, token) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header()["Www-Authenticate"] = []string{"Bearer realm=" + realm, "Custom id=1"}
		w.WriteHeader(http.StatusUnauthorized)
	})
}

func TestBearerHelperWorksIfGitSupportsIt(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t, requireBearerToken(func(_, token string) bool { return token == secret }))
	url := seedRepository(t, s, "team/r")
	listCalls := installScriptHelper(t, bearerScript+secret)
	if !supportsAuthType() {
		assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), "authentication required", "git 2.46")
		return
	}
	var c Client
	for _, url := range []string{url, seedRepository(t, s, "team/other")} {
		if err := fetchSeededRelease(t, c.Open(url)); err != nil {
			t.Fatal(err)
		}
	}
	refs, objects := buildReleases("two", "c/v1")
	if err := c.Open(url).CreateRefs(t.Context(), refs, objects); err != nil {
		t.Fatal(err)
	}
	calls := listCalls()
	assertHelperActions(t, calls, "get store")
	if !strings.Contains(calls[0], "capability[]=authtype") || !strings.Contains(calls[0], "wwwauth[]=Bearer realm=team wwwauth[]=Custom id=1") ||
		!strings.Contains(calls[1], "authtype=Bearer credential="+secret) {
		t.Errorf("the helper received %q", calls)
	}
	gittest.RunGit(t, t.TempDir(), "ls-remote", url)
}

func TestBearerHelperMayFallBackToPassword(t *testing.T) {
	gittest.IsolateEnvironment(t)
	var schemes sync.Map
	s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret), interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if schemes.Store(scheme, true); scheme == "Bearer" {
			r.SetBasicAuth("ada", token)
		}
		next.ServeHTTP(w, r)
	}))
	listCalls := installScriptHelper(t, fmt.Sprintf(`case $input in *=authtype*) %s%s;; *) echo username=ada; echo password=%[2]s;; esac`, bearerScript, secret))
	assertFetchSucceeds(t, seedRepository(t, s, "r"))
	assertHelperActions(t, listCalls(), "get store")
	if _, isBearer := schemes.Load("Bearer"); isBearer != supportsAuthType() {
		t.Errorf("Bearer was sent: %t; git supports authtype: %t", isBearer, supportsAuthType())
	}
}

func TestRejectedBearerTokenIsErased(t *testing.T) {
	gittest.IsolateEnvironment(t)
	requireAuthType(t)
	url := seedRepository(t, gittest.NewHTTP(t, requireBearerToken(func(_, _ string) bool { return false })), "r")
	listCalls := installScriptHelper(t, bearerScript+secret+"-$$; echo ephemeral=1")
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), "authentication failed")
	assertHelperActions(t, listCalls(), "get erase")
	if call := listCalls()[1]; !strings.Contains(call, "credential="+secret) || !strings.Contains(call, "ephemeral=1") {
		t.Errorf("the helper received %q", call)
	}
}

func TestBearerTokenIsRequestedForEachRealm(t *testing.T) {
	gittest.IsolateEnvironment(t)
	requireAuthType(t)
	s := gittest.NewHTTP(t, requireBearerToken(func(realm, token string) bool { return token == realm }))
	listCalls := installScriptHelper(t, bearerScript+`$(echo "$input" | sed -n 's/.*realm=//p')`)
	var c Client
	for _, name := range []string{"one/r", "two/r"} {
		if err := fetchSeededRelease(t, c.Open(seedRepository(t, s, name))); err != nil {
			t.Fatal(err)
		}
	}
	assertHelperActions(t, listCalls(), "get store get store")
}

func TestEphemeralBearerTokenIsRenewed(t *testing.T) {
	gittest.IsolateEnvironment(t)
	requireAuthType(t)
	var usedTokens sync.Map
	url := seedRepository(t, gittest.NewHTTP(t, requireBearerToken(func(_, token string) bool {
		_, isUsed := usedTokens.LoadOrStore(token, true)
		return !isUsed
	})), "r")
	listCalls := installScriptHelper(t, bearerScript+"$$; echo ephemeral=1")
	assertFetchSucceeds(t, url)
	assertHelperActions(t, listCalls(), "get store get store") // one token for the listing, and one for the fetch
	if call := listCalls()[1]; !strings.Contains(call, "ephemeral=1") {
		t.Errorf("the helper received %q", call)
	}
}

func TestMultistageBearerHelperFallsBackToGit(t *testing.T) {
	gittest.IsolateEnvironment(t)
	requireAuthType(t)
	url := seedRepository(t, gittest.NewHTTP(t, requireBearerToken(func(_, token string) bool { return token == "final" })), "r")
	installScriptHelper(t, fmt.Sprintf(`echo 'capability[]=state'; case $input in *=started*) %sfinal;; *) %[1]sfirst; printf 'state[]=started\ncontinue=1\n';; esac`, bearerScript))
	assertFetchSucceeds(t, url)
}

func TestProactiveAuthSendsCredentialsFirst(t *testing.T) {
	gittest.IsolateEnvironment(t)
	url := seedRepository(t, gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret), interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Authorization") == "" {
			next = http.NotFoundHandler()
		}
		next.ServeHTTP(w, r)
	})), "r")
	installCredentialHelper(t, "credential.helper")
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), "404")
	setGitConfig(t, "http.proactiveAuth", "basic")
	assertFetchSucceeds(t, url)
}

func TestExtraHeaderOverridesCredentialsAsInGit(t *testing.T) {
	for _, statusCode := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound} {
		for _, isDelegated := range []bool{false, true} {
			t.Run(fmt.Sprintf("status=%d,delegated=%t", statusCode, isDelegated), func(t *testing.T) {
				home := gittest.IsolateEnvironment(t)
				s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret), interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					if r.Header.Get("Authorization") == "basic job-"+secret {
						w.WriteHeader(statusCode)
						return
					}
					next.ServeHTTP(w, r)
				}))
				url, key := addCredentials(seedRepository(t, s, "r")), "http."+s.URL+"/.extraHeader"
				if isDelegated {
					setGitConfig(t, "http.cookieFile", os.DevNull)
				}
				setGitConfig(t, key, "AUTHORIZATION: basic job-"+secret)
				if exec.Command("git", "-C", home, "ls-remote", url).Run() == nil {
					t.Error("git ls-remote succeeded despite the header")
				}
				assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), key, "persist-credentials: false")
				setGitConfig(t, key, "")
				assertFetchSucceeds(t, url)
			})
		}
	}
}

func TestRefusedPushNamesExtraHeader(t *testing.T) {
	gittest.IsolateEnvironment(t)
	url := seedRepository(t, gittest.NewHTTP(t, gittest.WithConfig("http.receivepack", "false")), "r")
	setGitConfig(t, "http.extraHeader", "Authorization: Bearer "+secret)
	assertErrorContains(t, publishTags(t, url, "two", "c/v1"), "403", "http.extraHeader")
	setGitConfig(t, "http.cookieFile", os.DevNull)
	assertErrorContains(t, publishTags(t, url, "two", "c/v1"), "403", "http.extraHeader")
}
