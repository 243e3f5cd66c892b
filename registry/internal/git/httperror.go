package git

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/promptspm/prompts/schema"
)

const (
	maxErrorBodyBytes = 16 << 10
	errorBodyTimeout  = 2 * time.Second
)

var getDumbListingPattern = schema.CompileLazily(`^[0-9a-fA-F]{40}([0-9a-fA-F]{24})?\t`)

// newContentTypeError returns the error for a 200 response that does not have the smart protocol's content type.
func (h *httpConn) newContentTypeError(resp *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBodyBytes))
	switch {
	case err != nil:
		return err
	case resp.Request.Method == http.MethodGet && (len(body) == 0 || getDumbListingPattern().Match(body)):
		// Git validates the other lines, and subprocessTransport validates an empty listing.
		return fmt.Errorf("a host without smart HTTP %w", errNeedsGit)
	}
	return newInvalidResponseError(resp.Header.Get("Content-Type"), h.formatBody(resp, string(body), len(body) == maxErrorBodyBytes))
}

// newInvalidResponseError describes a 200 response that is not from a git server. detail follows the description.
func newInvalidResponseError(contentType, detail string) error {
	return schema.Errorf("%w: HTTP 200 with Content-Type %.80q%s", errProtocol, contentType, detail).
		WithHint("check the URL; if that is a sign-in page, set up a token for git")
}

func (h *httpConn) newStatusError(resp *http.Response) error {
	// The body is optional detail, so a slow or failed read does not replace the status.
	if watched, ok := resp.Body.(*watchedBody); ok {
		defer time.AfterFunc(errorBodyTimeout, watched.watchdog.releaseTimer).Stop()
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBodyBytes))
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))) +
		h.formatBody(resp, string(body), err != nil || len(body) == maxErrorBodyBytes)
	switch resp.StatusCode {
	case http.StatusNotFound, http.StatusGone:
		return newNotFoundError(status)
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		delay, hasDelay := parseRetryAfter(resp.Header)
		return transientError{errors.New(status), delay, resp.StatusCode == http.StatusTooManyRequests && !hasDelay}
	case http.StatusProxyAuthRequired:
		return schema.Errorf("%s", status).WithHint("put the proxy's user and password in its URL, in http.proxy or https_proxy")
	case http.StatusForbidden:
		return schema.Errorf("%s", status).WithHint("check that your account or token has access to this repository")
	}
	return errors.New(status)
}

// parseRetryAfter returns the delay in Retry-After, which is a number of seconds or a date.
func parseRetryAfter(header http.Header) (delay time.Duration, isValid bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	retryTime, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	serverTime, err := http.ParseTime(header.Get("Date")) // the local clock may be skewed
	if err != nil {
		serverTime = time.Now()
	}
	delay = retryTime.Sub(serverTime)
	return max(delay, 0), delay > 0
}

var getMarkupPattern = schema.CompileLazily(`(?is)<script\b.*?(</script>|$)|<style\b.*?(</style>|$)|<!--.*?(-->|$)|<[^>]*(>|$)`)

// formatBody returns ": " and body as one bounded line of plain text without credentials, or "" if it has no text.
func (h *httpConn) formatBody(resp *http.Response, body string, isTruncated bool) string {
	body = h.redactURLSecrets(h.redactSecrets(body, resp.Request), resp.Request)
	if isTruncated { // the last word may be a prefix of a secret
		body = body[:max(strings.LastIndexAny(body, " \t\r\n<>\""), 0)] + " …"
	}
	if strings.Contains(strings.ToLower(cmp.Or(resp.Header.Get("Content-Type"), http.DetectContentType([]byte(body)))), "html") {
		body = h.redactSecrets(html.UnescapeString(getMarkupPattern().ReplaceAllString(body, " ")), resp.Request)
	}
	if text := sanitizeMessage(escapeControlCharacters(strings.TrimPrefix(body, "\ufeff"))); text != "" {
		return ": " + text
	}
	return ""
}

// redactURLSecrets masks the query values of the repository URL and the passwords of the proxy and of req in text,
// both verbatim and percent-encoded.
func (h *httpConn) redactURLSecrets(text string, req *http.Request) string {
	_, password, _ := req.BasicAuth()
	secrets := []string{password}
	if proxy, err := url.Parse(selectProxy(h.config, h.baseURL)); err == nil {
		proxyPassword, _ := proxy.User.Password()
		secrets = append(secrets, proxyPassword)
	}
	for _, values := range h.baseURL.Query() {
		secrets = append(secrets, values...)
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(text)
		}
	}
	return text
}

// escapeControlCharacters replaces each character that is neither graphic nor white space with its Go escape sequence.
func escapeControlCharacters(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return escaped.String()
}
