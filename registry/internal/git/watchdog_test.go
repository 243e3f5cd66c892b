package git

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/registry/gittest"
)

func TestStreamRequiresMinimumRate(t *testing.T) {
	packet := encodePacket("\x01" + strings.Repeat("x", 995))
	for name, c := range map[string]struct {
		response        string
		chunkBytes      int
		interval        time.Duration
		expectedTimeout bool
	}{
		"one byte in ten seconds":  {packet, 1, 10 * time.Second, true},
		"one byte per second":      {packet, 1, time.Second, true},
		"small data packets":       {strings.Repeat("0006\x01x", 99), 6, 10 * time.Second, true},
		"trickled progress packet": {encodePacket("\x02" + packet), 1, 10 * time.Second, true},
		"50 bytes per second":      {strings.Repeat(packet, 99), 50, time.Second, false},
		"keep-alive packets":       {strings.Repeat("0005\x01", 999), 5, 5 * time.Second, false},
		"progress packets":         {strings.Repeat("0008\x025%\r", 99), 8, 25 * time.Second, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, server := net.Pipe()
			var wg sync.WaitGroup
			defer wg.Wait()
			wg.Go(func() {
				defer server.Close()
				for chunk := range slices.Chunk([]byte(c.response), c.chunkBytes) {
					time.Sleep(c.interval)
					if _, err := server.Write(chunk); err != nil {
						return
					}
				}
			})
			conn := &streamConn{client: new(Client), session: &session{Reader: client, WriteCloser: client, abortSession: func() { client.Close() }}}
			start := time.Now()
			err := conn.sendRequest(t.Context(), uploadPack, true, nil, drainReader)
			if c.expectedTimeout && (!errors.Is(err, errTimeout) || time.Since(start) != 30*time.Second) || !c.expectedTimeout && err != nil {
				t.Errorf("%s: %v after %v", name, err, time.Since(start))
			}
		})
	}
}

func TestBufferedUploadExtendsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, w := time.Now(), newWatchdog(t.Context(), new(Client).getDefaultRate())
		defer w.releaseTimer()
		requireValue(io.ReadAll(w.watchRequest(make([]byte, 1<<20))))
		if <-w.Done(); time.Since(start) != 150*time.Second || !errors.Is(context.Cause(w), errTimeout) {
			t.Errorf("%v after %v", context.Cause(w), time.Since(start))
		}
	})
}

func TestKeepAliveDetectionIsIndependentOfChunking(t *testing.T) {
	packets := []string{"0005\x01", "0005\x02", "0008\x025%\r", flushPacket, delimiterPacket, "0004", "0008NAK\n", encodePacket("\x010005\x01")}
	rapid.Check(t, func(t *rapid.T) {
		var detector keepAliveDetector
		for _, index := range rapid.SliceOf(rapid.IntRange(0, len(packets)-1)).Draw(t, "packets") {
			packet := []byte(packets[index])
			offset := rapid.IntRange(0, len(packet)-1).Draw(t, "offset")
			if detector.scanChunk(packet[:offset]) || detector.scanChunk(packet[offset:]) != (index < 3) {
				t.Fatalf("packet %q, split at %d, is misclassified", packet, offset)
			}
		}
	})
}

const testWindow = time.Second

// writeSlowly writes 12 chunks, over twice testWindow.
func writeSlowly(w http.ResponseWriter, r *http.Request, getChunk func(index int) string) {
	for i := 0; i < 12 && r.Context().Err() == nil; i++ {
		_, _ = io.WriteString(w, getChunk(i))
		http.NewResponseController(w).Flush()
		time.Sleep(testWindow / 6)
	}
}

// startSlowPackServer serves a seeded repository, and slowly writes the chunks of getChunk before each pack.
func startSlowPackServer(t *testing.T, getChunk func(index int) string) (url string) {
	return seedRepository(t, gittest.NewHTTP(t, interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		recorder := httptest.NewRecorder()
		next.ServeHTTP(recorder, r)
		w.Header().Set("Content-Type", recorder.Header().Get("Content-Type"))
		body := recorder.Body.String()
		if header, pack, hasPack := strings.Cut(body, "packfile\n"); hasPack {
			_, _ = io.WriteString(w, header+"packfile\n")
			writeSlowly(w, r, getChunk)
			body = pack
		}
		_, _ = io.WriteString(w, body)
	})), "r")
}

func TestHTTPRequiresMinimumRate(t *testing.T) {
	forEachHTTPClient(t, func(t *testing.T, _ bool) {
		trickleProgress := func(i int) string { return encodePacket("\x02pending")[i : i+1] }
		sendKeepAlive := func(int) string { return "0005\x01" }
		listingURL := startHTTPServer(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
			writeSlowly(w, r, func(i int) string { return "001e# service"[i : i+1] })
		})
		longWindowURL, highLimitURL := startSlowPackServer(t, trickleProgress), startSlowPackServer(t, sendKeepAlive)
		setGitConfig(t, "http."+longWindowURL+".lowSpeedTime", "60")
		setGitConfig(t, "http."+highLimitURL+".lowSpeedLimit", "1m")
		var wg sync.WaitGroup
		for url, expectedError := range map[string]string{
			listingURL:                              "timed out",
			startSlowPackServer(t, trickleProgress): "timed out",
			startSlowPackServer(t, sendKeepAlive):   "",
			longWindowURL:                           "",
			highLimitURL:                            "http.lowSpeedLimit",
		} {
			wg.Go(func() {
				err := fetchSeededRelease(t, (&Client{Timeout: testWindow}).Open(url))
				if (err == nil) != (expectedError == "") {
					t.Errorf("%s: error %v, expected %q", url, err, expectedError)
				} else if err != nil {
					assertErrorContains(t, err, expectedError)
				}
			})
		}
		wg.Wait()
	})
}

func TestLowSpeedSettingsAreParsed(t *testing.T) {
	gittest.IsolateEnvironment(t)
	for settings, expected := range map[[2]string]minimumRate{
		{"2k", "10"}: {20 << 10, 10 * time.Second, true},
		{"100", ""}:  {3000, 30 * time.Second, true},
		{"", "600"}:  {defaultMinBytes, 10 * time.Minute, false},
		{"0", "600"}: {},
		{"100", "0"}: {},
	} {
		t.Setenv("GIT_HTTP_LOW_SPEED_LIMIT", settings[0])
		t.Setenv("GIT_HTTP_LOW_SPEED_TIME", settings[1])
		if actual, err := new(Client).getHTTPRate(nil, nil); err != nil || actual != expected {
			t.Errorf("%q: %+v, %v; expected %+v", settings, actual, err, expected)
		}
	}
	t.Setenv("GIT_HTTP_LOW_SPEED_TIME", "1s")
	_, err := new(Client).getHTTPRate(nil, nil)
	assertErrorContains(t, err, "http.lowSpeedTime", `"1s"`)
}

func TestStalledRemoteHelperTimesOut(t *testing.T) {
	home := gittest.IsolateEnvironment(t)
	writeTestFile(t, filepath.Join(home, "git-remote-stalled"), `#!/bin/sh
while read -r command; do
	case $command in
	capabilities) printf 'fetch\n\n' ;;
	list) printf '`+Hash{1}.String()+` refs/tags/a/b/v1\n\n' ;;
	fetch*) read -r command; read -r command; exit ;;
	esac
done
`)
	t.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))
	assertErrorContains(t, fetchSeededRelease(t, (&Client{Timeout: testWindow / 2}).Open("stalled::r")), "timed out", "5s")
}

func TestDelegatedPromptDoesNotTimeOut(t *testing.T) {
	home := gittest.IsolateEnvironment(t)
	setGitConfig(t, "http.cookieFile", writeTestFile(t, filepath.Join(home, "cookies"), ""))
	setGitConfig(t, "credential.helper", "!f() { [ $1 != get ] || sleep 2; echo username=ada; echo password="+secret+"; }; f")
	url := seedRepository(t, gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret)), "r")
	if _, err := (&Client{Interactive: true, Timeout: testWindow}).Open(url).ListRefs(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestDelegatedErrorOmitsTraces(t *testing.T) {
	home := gittest.IsolateEnvironment(t)
	setGitConfig(t, "http.cookieFile", writeTestFile(t, filepath.Join(home, "cookies"), ""))
	setGitConfig(t, "http.extraHeader", "Private-Token: "+secret)
	s := gittest.NewHTTP(t, gittest.WithTLS())
	url := seedRepository(t, s, "r")
	t.Setenv("GIT_SSL_NO_VERIFY", "1")
	writeTestFile(t, filepath.Join(s.GetRepositoryPath("r"), "hooks", "pre-receive"), "#!/bin/sh\necho 'tags are protected' >&2\nexit 1\n")
	assertErrorContains(t, publishTags(t, url, "two", "c/v1"), "rejected: git: remote: tags are protected error: failed to push")
}
