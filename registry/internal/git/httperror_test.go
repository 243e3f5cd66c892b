package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/promptspm/prompts/registry/gittest"
)

func TestErrorBodyIsShownAsBoundedPlainText(t *testing.T) {
	gittest.IsolateEnvironment(t)
	setGitConfig(t, "http.extraHeader", "Authorization: Bearer "+secret)
	for _, c := range []struct {
		status                      int
		contentType, body, expected string
	}{
		{400, "text/plain", "TF401041: multi-ack\r\nis required\n", "HTTP 400 Bad Request: TF401041: multi-ack is required"},
		{413, "text/html", "<style>b{}</style><h1>Over 1&nbsp;MB &amp; refused</h1><script>x()</script>", "Too Large: Over 1 MB & refused /"},
		{422, "application/json", `{"message":"quota exceeded"}`, `{"message":"quota exceeded"}`},
		{404, "text/plain", "Project was moved", "Project was moved"},
		{403, "text/plain", "\x1b[2Jdenied\u202e", `\x1b[2Jdenied\u202e`},
		{500, "text/plain", "token " + secret + " at https://ada:password@host/", "token *** at https://host/"},
		{500, "text/html", strings.Replace(secret, "-", "&#45;", 1), ": ***"},
		{500, "text/html", strings.Repeat(" ", maxErrorBodyBytes-8) + secret, "Error: … /"},
		{500, "text/plain", strings.Repeat("long ", 1<<18), "long …"},
	} {
		_, err := openTestRemote(t, startHTTPServer(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})).ListRefs(t.Context())
		if assertErrorContains(t, err, c.expected); len(err.Error()) > 600 {
			t.Errorf("HTTP %d: the error has %d bytes", c.status, len(err.Error()))
		}
	}
}

func TestRejectedUploadShowsBodyWithoutPassword(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret), interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, password, _ := r.BasicAuth(); r.Method == http.MethodPost {
			http.Error(w, "push by "+password+" exceeds 5 MB", http.StatusRequestEntityTooLarge)
			return
		}
		next.ServeHTTP(w, r)
	}))
	assertErrorContains(t, publishTags(t, addCredentials(requireValue(s.CreateRepository("r"))), "one", "a/v1"), "HTTP 413", "push by *** exceeds 5 MB")
}

func TestRetryAfterIsParsedAsSecondsOrDate(t *testing.T) {
	serverTime := time.Unix(1e9, 0).UTC()
	formatDate := func(offset time.Duration) string { return serverTime.Add(offset).Format(http.TimeFormat) }
	for value, expected := range map[string]string{
		"": "0s false", "soon": "0s false", "-1": "0s false", "0": "0s true", "7": "7s true", "99999999999999999999": "1193046h28m15s true",
		formatDate(20 * time.Second): "20s true", formatDate(-time.Second): "0s false",
	} {
		if actual := fmt.Sprint(parseRetryAfter(http.Header{"Retry-After": {value}, "Date": {formatDate(0)}})); actual != expected {
			t.Errorf("Retry-After %q: %s, expected %s", value, actual, expected)
		}
	}
}

func TestRateLimitDelayFollowsRetryAfter(t *testing.T) {
	forEachHTTPClient(t, func(t *testing.T, _ bool) {
		var retryAfter atomic.Value
		s := gittest.NewHTTP(t, interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			value := retryAfter.Swap("none").(string)
			if value == "none" {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		url := seedRepository(t, s, "r")
		retryAfter.Store("0")
		assertFetchSucceeds(t, url)
		retryAfter.Store(time.Now().Add(90 * time.Minute).UTC().Format(http.TimeFormat))
		assertErrorContains(t, fetchSeededRelease(t, openTestRemote(t, url)), "429", "Retry-After is 1h")

		retryAfter.Store("")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := openTestRemote(t, url).ListRefs(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("without Retry-After, the retry took less than a second: %v", err)
		}
	})
}
