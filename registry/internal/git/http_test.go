package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/promptspm/prompts/registry/gittest"
)

func setGitConfig(t *testing.T, key, value string) {
	t.Helper()
	gittest.RunGit(t, "", "config", "--global", "--add", key, value)
}

// interceptRequests routes each request through handleRequest, which may call next.
func interceptRequests(handleRequest func(w http.ResponseWriter, r *http.Request, next http.Handler)) gittest.Option {
	return gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handleRequest(w, r, next) })
	})
}

func startHTTPServer(t *testing.T, handler http.HandlerFunc) (url string) {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

func TestListAndFetchShareOneConnectionWithoutGit(t *testing.T) {
	gittest.IsolateEnvironment(t)
	var remoteAddresses sync.Map
	s := gittest.NewHTTP(t, interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		remoteAddresses.Store(r.RemoteAddr, true)
		next.ServeHTTP(w, r)
	}))
	urls := []string{seedRepository(t, s, "one"), seedRepository(t, s, "two"), s.GetRepositoryPath("one")}
	t.Setenv("PATH", "")
	receivedBytes := 0
	c := &Client{Progress: func(n int) { receivedBytes += n }}
	for _, url := range urls {
		if err := fetchSeededRelease(t, c.Open(url)); err != nil {
			t.Fatal(err)
		}
	}
	connectionCount := 0
	for range remoteAddresses.Range {
		connectionCount++
	}
	if s.CountRequests() != 4 || connectionCount != 1 || receivedBytes == 0 || int64(receivedBytes) > s.CountBytes() {
		t.Errorf("%d requests on %d connections; Progress reported %d of %d bytes", s.CountRequests(), connectionCount, receivedBytes, s.CountBytes())
	}
}

func TestUnsupportedFilterIsOmitted(t *testing.T) {
	gittest.IsolateEnvironment(t)
	r := openTestRemote(t, seedRepository(t, gittest.NewHTTP(t, gittest.WithConfig("uploadpack.allowFilter", "false")), "r"))
	id := requireValue(r.ListRefs(t.Context()))[0].Hash
	objects := requireValue(r.FetchObjects(t.Context(), FetchRequest{IDs: []Hash{id}, Filter: "blob:none"}))
	if _, err := objects.ReadFiles(requireValue(objects.ReadTag(id)).Commit); err != nil {
		t.Error(err)
	}
}

func TestInsteadOfRewritesURLs(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t)
	seedRepository(t, s, "mirror/r")
	requireValue(s.CreateRepository("origin/r"))
	project := t.TempDir()
	gittest.RunGit(t, project, "init")
	gittest.RunGit(t, project, "config", "url."+s.URL+"/mirror/.insteadOf", "corp://team/")
	setGitConfig(t, "url."+s.URL+"/wrong/.insteadOf", "corp://")
	setGitConfig(t, "url."+s.Root+"/origin/.pushInsteadOf", "corp://team/")
	t.Setenv("GIT_DIR", s.GetRepositoryPath("origin/r")) // as in a hook

	r := (&Client{Dir: project}).Open("corp://team/r.git")
	if err := fetchSeededRelease(t, r); err != nil {
		t.Fatal(err)
	}
	refs, objects := buildReleases("one", "pushed/v1")
	if err := r.CreateRefs(t.Context(), refs, objects); err != nil {
		t.Fatal(err)
	}
	if actual := joinRefNames(requireValue(openTestRemote(t, s.GetRepositoryPath("origin/r")).ListRefs(t.Context()))); actual != "pushed/v1" {
		t.Errorf("the push URL lists %q", actual)
	}
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, "corp://team/r.git")), "corp://team/r.git", "via "+s.URL+"/wrong/team/r.git")
}

func TestRedirectToRenamedRepositoryIsFollowed(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret), interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if rest, ok := strings.CutPrefix(r.RequestURI, "/old.git"); ok {
			http.Redirect(w, r, "/new.git"+rest, http.StatusMovedPermanently)
		} else if strings.HasPrefix(r.RequestURI, "/sso.git") {
			http.Redirect(w, r, "/login", http.StatusFound)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	seedRepository(t, s, "new")
	base := addCredentials(s.URL)
	assertFetchSucceeds(t, base+"/old.git")
	if err := publishTags(t, base+"/old.git", "two", "c/v1"); err != nil {
		t.Error(err)
	}
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, base+"/sso.git")), "/login", "sign-in")
	setGitConfig(t, "http.followRedirects", "false")
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, base+"/old.git")), "followRedirects")
}

func TestTLSSettingsFollowGitConfig(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s, mutualTLSServer := gittest.NewHTTP(t, gittest.WithTLS()), gittest.NewHTTP(t, gittest.WithClientCert())
	url, mutualURL := seedRepository(t, s, "r"), seedRepository(t, mutualTLSServer, "r")
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), url, "certificate", "sslCAInfo")
	for name, configureTLS := range map[string]func(*testing.T){
		"sslCAInfo":      func(t *testing.T) { setGitConfig(t, "http."+s.URL+"/.sslCAInfo", s.CertFile) },
		"sslCAPath":      func(t *testing.T) { setGitConfig(t, "http.sslCAPath", filepath.Dir(s.CertFile)) },
		"GIT_SSL_CAINFO": func(t *testing.T) { t.Setenv("GIT_SSL_CAINFO", s.CertFile) },
		"sslVerify":      func(t *testing.T) { setGitConfig(t, "http.sslVerify", "false") },
	} {
		t.Run(name, func(t *testing.T) {
			gittest.IsolateEnvironment(t)
			configureTLS(t)
			assertFetchSucceeds(t, url)
		})
	}
	setGitConfig(t, "http.sslCAInfo", s.CertFile)
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, mutualURL)), mutualURL)
	setGitConfig(t, "http.sslCert", mutualTLSServer.CertFile)
	assertFetchSucceeds(t, mutualURL)

	downgradeServer := gittest.NewHTTP(t, gittest.WithTLS(), interceptRequests(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, "http://"+r.Host+r.RequestURI, http.StatusFound)
	}))
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, downgradeServer.URL+"/r.git")), "refusing the redirect")
}

func TestProxySelectionFollowsGit(t *testing.T) {
	gittest.IsolateEnvironment(t)
	httpServer, httpsServer := gittest.NewHTTP(t), gittest.NewHTTP(t, gittest.WithTLS())
	httpURL, httpsURL := seedRepository(t, httpServer, "r"), seedRepository(t, httpsServer, "r")
	var isProxyUsed atomic.Bool
	proxy := startHTTPServer(t, func(w http.ResponseWriter, r *http.Request) {
		isProxyUsed.Store(true)
		if r.Method != http.MethodConnect {
			(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: new(http.Transport)}).ServeHTTP(w, r)
			return
		}
		host := requireValue(net.Dial("tcp", r.Host))
		defer host.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(host, client) }()
		_, _ = io.Copy(client, host)
	})
	for _, c := range []struct {
		url     string
		env     map[string]string
		config  []string
		proxied bool
	}{
		{httpURL, nil, []string{strings.TrimPrefix(proxy, "http://")}, true},
		{httpURL, map[string]string{"http_proxy": proxy}, nil, true},
		{httpsURL, map[string]string{"HTTPS_PROXY": proxy}, nil, true},
		{httpsURL, map[string]string{"all_proxy": proxy}, nil, true},
		{httpURL, map[string]string{"http_proxy": proxy, "NO_PROXY": "example.com, 127.0.0.0/8"}, nil, false},
		{httpURL, map[string]string{"http_proxy": proxy}, []string{""}, false},
	} {
		t.Run("", func(t *testing.T) {
			gittest.IsolateEnvironment(t)
			t.Setenv("GIT_SSL_CAINFO", httpsServer.CertFile)
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			for _, value := range c.config {
				setGitConfig(t, "http.proxy", value)
			}
			if assertFetchSucceeds(t, c.url); isProxyUsed.Swap(false) != c.proxied {
				t.Errorf("%+v: unexpected proxy use", c)
			}
		})
	}
}

func TestDumbHTTPAndBundlesFallBackToGit(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t)
	seedRepository(t, s, "r")
	gittest.RunGit(t, s.GetRepositoryPath("r"), "update-server-info")
	gittest.RunGit(t, s.GetRepositoryPath("r"), "bundle", "create", "../r.bundle", "--tags")
	url := startHTTPServer(t, http.FileServer(http.Dir(s.Root)).ServeHTTP) + "/r.git"
	assertFetchSucceeds(t, url)
	assertFetchSucceeds(t, filepath.Join(s.Root, "r.bundle"))

	project := t.TempDir()
	gittest.RunGit(t, project, "init")
	gittest.RunGit(t, project, "config", "url."+url+".insteadOf", "corp://r")
	if err := fetchSeededRelease(t, (&Client{Dir: project}).Open("corp://r")); err != nil {
		t.Errorf("with a project's own config: %v", err)
	}
	t.Setenv("PATH", "")
	assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), url, "smart HTTP", "install git")
}

func TestTransientErrorsAreRetried(t *testing.T) {
	gittest.IsolateEnvironment(t)
	var requestCount atomic.Int32
	s := gittest.NewHTTP(t, interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch requestCount.Add(1) {
		case 1:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			panic(http.ErrAbortHandler)
		case 4: // halfway through the pack
			recorder := httptest.NewRecorder()
			next.ServeHTTP(recorder, r)
			w.Header().Set("Content-Type", recorder.Header().Get("Content-Type"))
			_, _ = w.Write(recorder.Body.Bytes()[:recorder.Body.Len()/2])
			http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		case 7: // after a push has taken effect
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
		case 3, 5, 6, 8:
			next.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	url := seedRepository(t, s, "r")
	assertFetchSucceeds(t, url)
	if err := publishTags(t, url, "two", "c/v1"); err != nil {
		t.Errorf("a push whose response was lost: %v", err)
	}
	s.ResetCounters()
	if assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), url, "503", "try again"); s.CountRequests() != maxAttempts {
		t.Errorf("stopped after %d requests", s.CountRequests())
	}
}

func TestIdleServerTimesOutAndCancels(t *testing.T) {
	gittest.IsolateEnvironment(t)
	ssh := gittest.NewSSH(t, gittest.WithDelay(time.Hour))
	t.Setenv("GIT_SSH_COMMAND", ssh.SSHCommand)
	partialResponseURL := startHTTPServer(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		_, _ = io.WriteString(w, "00")
		http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	for _, base := range []string{partialResponseURL, gittest.NewHTTP(t, gittest.WithDelay(time.Hour)).URL, ssh.URL, gittest.NewDaemon(t, gittest.WithDelay(time.Hour)).URL} {
		url, start := base+"/r.git", time.Now()
		_, err := (&Client{Timeout: 100 * time.Millisecond}).Open(url).ListRefs(t.Context())
		assertErrorContains(t, err, url, "timed out")

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		if _, err := openTestRemote(t, url).ListRefs(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		if elapsed := time.Since(start); elapsed > 5*time.Second {
			t.Errorf("%s took %v to stop", url, elapsed)
		}
	}
}

func TestUnboundedResponseExceedsLimit(t *testing.T) {
	gittest.IsolateEnvironment(t)
	line := fmt.Sprintf("%s refs/heads/%s", Hash{1}, strings.Repeat("x", 60000))
	r := openTestRemote(t, startHTTPServer(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		var packet packetWriter
		packet.writeLine(line)
		for err := error(nil); err == nil; {
			_, err = w.Write(packet.Bytes())
		}
	}))
	_, listErr := r.ListRefs(t.Context(), "refs/tags/")
	_, fetchErr := r.FetchObjects(t.Context(), FetchRequest{IDs: []Hash{{1}}, MaxBytes: 1 << 20})
	if !errors.Is(listErr, ErrTooLarge) || !errors.Is(fetchErr, ErrTooLarge) {
		t.Errorf("list: %v; fetch: %v", listErr, fetchErr)
	}
}
