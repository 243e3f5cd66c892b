package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/promptspm/prompts/registry/gittest"
)

// requireMultiAck applies the rule of Azure DevOps, on a server whose only multi_ack mode is capability.
func requireMultiAck(capability string) gittest.Option {
	return interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && capability == "multi_ack" {
			recorder := httptest.NewRecorder()
			next.ServeHTTP(recorder, r)
			w.Header().Set("Content-Type", recorder.Header().Get("Content-Type"))
			_, _ = w.Write(bytes.ReplaceAll(recorder.Body.Bytes(), []byte("multi_ack_detailed"), []byte("unknown_capability")))
			return
		}
		body := requireValue(io.ReadAll(r.Body))
		if r.Body = io.NopCloser(bytes.NewReader(body)); strings.HasSuffix(r.URL.Path, uploadPack) && !bytes.Contains(body, []byte(" "+capability+" ")) {
			http.Error(w, "TF401041: The Git protocol sent is not as expected (Clients must support multi-ack.).", http.StatusBadRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestV0FetchRequestsMultiAck(t *testing.T) {
	for _, capability := range []string{"multi_ack_detailed", "multi_ack"} {
		t.Run(capability, func(t *testing.T) {
			gittest.IsolateEnvironment(t)
			s := gittest.NewHTTP(t, gittest.WithProtocolV0(), gittest.WithConfig("uploadpack.allowAnySHA1InWant", "true"), requireMultiAck(capability))
			url, workTree := seedRepository(t, s, "r"), t.TempDir()
			assertFetchSucceeds(t, url)
			gittest.RunGit(t, workTree, "init")
			for i := range 3 {
				writeTestFile(t, filepath.Join(workTree, "f"), fmt.Sprint("revision ", i))
				gittest.RunGit(t, workTree, "add", ".")
				gittest.RunGit(t, workTree, "commit", "-m", "change")
			}
			gittest.RunGit(t, workTree, "push", s.GetRepositoryPath("r"), "main")
			resolveID := func(name string) Hash {
				return requireValue(ParseHash(gittest.RunGit(t, s.GetRepositoryPath("r"), "rev-parse", name)))
			}
			head := []Hash{resolveID("main")}
			for name, c := range map[string]struct {
				request     FetchRequest
				objectCount int
			}{
				"tag and branch": {FetchRequest{IDs: []Hash{resolveID("a/b/v1"), head[0]}}, 19},
				"shallow":        {FetchRequest{IDs: head, Depth: 2}, 6},
				"no blobs":       {FetchRequest{IDs: head, Depth: 1, Filter: filterNoBlobs}, 2},
				"no trees":       {FetchRequest{IDs: head, Filter: filterNoTrees}, 3},
				"one blob":       {FetchRequest{IDs: []Hash{resolveID("main:f")}}, 1},
			} {
				objects, err := openTestRemote(t, url).FetchObjects(t.Context(), c.request)
				if err != nil {
					t.Errorf("%s: %v", name, err)
				} else if len(objects.byID) != c.objectCount {
					t.Errorf("%s: fetched %d objects, expected %d", name, len(objects.byID), c.objectCount)
				}
			}
		})
	}
}

func TestV0AcknowledgmentsAreSkipped(t *testing.T) {
	_, objects := buildReleases("one", "v1")
	ack := "ACK " + Hash{1}.String()
	for _, lines := range [][]string{{"NAK"}, {ack}, {ack + " continue", "NAK"}, {ack + " common", ack + " ready", ack}} {
		var response packetWriter
		for _, line := range lines {
			response.writeLine(line)
		}
		response.Write(encodePack(objects))
		if actual, err := readFetchResponse(&response, capabilities{"multi_ack_detailed"}, 1<<20, nil); err != nil || len(actual.byID) != len(objects.byID) {
			t.Errorf("after %q: %v", lines, err)
		}
	}
}

// forEachHTTPClient runs runTest with the native HTTP client, and with a setting that delegates transfers to git.
func forEachHTTPClient(t *testing.T, runTest func(t *testing.T, isDelegated bool)) {
	for name, isDelegated := range map[string]bool{"native": false, "delegated": true} {
		t.Run(name, func(t *testing.T) {
			if home := gittest.IsolateEnvironment(t); isDelegated {
				setGitConfig(t, "http.cookieFile", writeTestFile(t, filepath.Join(home, "cookies"), ""))
			}
			runTest(t, isDelegated)
		})
	}
}

func TestInvalidListingIsAnError(t *testing.T) {
	const smartType, page = "application/x-git-upload-pack-advertisement", "<html><body>Sign in</body></html>"
	forEachHTTPClient(t, func(t *testing.T, isDelegated bool) {
		for _, c := range []struct{ contentType, body, expectedDetail string }{
			{"text/html", page, "Sign in"},
			{"text/html", page + "\n", "Sign in"},
			{"text/plain", page, "Sign in"},
			{"application/json", `{"error":"expired"}`, "expired"},
			{"application/octet-stream", "0", "application/octet-stream"},
			{"text/html", "", "empty body"},
			{"text/plain", "", "empty body"},
			{"text/plain", Hash{1}.String() + "\trefs/tags/truncated", "not a ref listing"},
			{"text/plain", encodePacket("# service=git-upload-pack\n") + "00000000", "text/plain"},
			{smartType, page, errProtocol.Error()},
			{smartType, "", "advertisement is empty"},
			{smartType, flushPacket, "advertisement is empty"},
			{smartType, encodePacket("# service=git-upload-pack\n") + flushPacket + delimiterPacket, errProtocol.Error()},
			{smartType, encodePacket("# service=git-upload-pack\n") + flushPacket + encodePacket(Hash{1}.String()) + flushPacket, "without a ref name"},
		} {
			url := startHTTPServer(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				_, _ = io.WriteString(w, c.body)
			}) + "/r.git"
			refs, err := openTestRemote(t, url).ListRefs(t.Context())
			switch {
			case err == nil || errors.Is(err, ErrNoRepository):
				t.Errorf("%+v listed %v, with error %v", c, refs, err)
			case !isDelegated:
				assertErrorContains(t, err, url, c.expectedDetail)
			case c.body == page && c.contentType != smartType:
				assertErrorContains(t, err, url, c.contentType, "sign-in page")
			}
		}
	})
}

func TestEmptyRepositoryIsListedOverDumbAndSmartHTTP(t *testing.T) {
	forEachHTTPClient(t, func(t *testing.T, _ bool) {
		s := gittest.NewHTTP(t)
		smartURL, files := requireValue(s.CreateRepository("r")), http.FileServer(http.Dir(s.Root))
		gittest.RunGit(t, s.GetRepositoryPath("r"), "update-server-info")
		chunkedURL := startHTTPServer(t, func(w http.ResponseWriter, r *http.Request) {
			http.NewResponseController(w).Flush()
			content, _ := os.ReadFile(filepath.Join(s.Root, r.URL.Path))
			_, _ = w.Write(content)
		})
		for _, url := range []string{smartURL, startHTTPServer(t, files.ServeHTTP) + "/r.git", chunkedURL + "/r.git"} {
			if refs, err := openTestRemote(t, url).ListRefs(t.Context()); err != nil || len(refs) != 0 {
				t.Errorf("%s listed %v, with error %v", url, refs, err)
			}
		}
	})
}
