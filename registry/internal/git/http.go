package git

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/promptspm/prompts/schema"
)

const maxRedirects = 10

// An httpConn carries the smart protocol over HTTP.
type httpConn struct {
	client      *Client
	config      config
	originalURL *url.URL // the repository URL before redirects
	baseURL     *url.URL // the repository URL after redirects
}

// An unreachableError is a connection or authentication failure, which a different request would not avoid.
type unreachableError struct{ error }

func (u unreachableError) Unwrap() error { return u.error }

func (h *httpConn) close() {}

func (h *httpConn) startService(ctx context.Context, service string, readResponse func(io.Reader) error) error {
	header := http.Header{"Cache-Control": {"no-cache"}}
	if service == uploadPack {
		header.Set("Git-Protocol", "version=2")
	}
	for range maxRedirects {
		resp, err := h.sendAuthenticated(ctx, "info/refs", "service="+service, header, nil)
		if err != nil {
			return err
		}
		location, err := resp.Location()
		if err != nil || resp.StatusCode/100 != 3 {
			return h.consumeResponse(resp, service+"-advertisement", readResponse)
		}
		resp.Body.Close()
		if err := h.followRedirect(location); err != nil {
			return err
		}
	}
	return errors.New("too many redirects")
}

// followRedirect sets baseURL from the redirect location of info/refs.
func (h *httpConn) followRedirect(location *url.URL) error {
	path, isRepository := strings.CutSuffix(location.Path, "/info/refs")
	base := &url.URL{Scheme: location.Scheme, User: location.User, Host: location.Host, Path: path}
	switch displayURL := sanitizeMessage(base.String()); {
	case !h.config.getBool("http.followredirects", h.originalURL, true):
		return schema.Errorf("redirected to %s, and http.followRedirects is off", displayURL).WithHint("use the new URL")
	case location.Scheme != "https" && location.Scheme != h.baseURL.Scheme:
		return fmt.Errorf("refusing the redirect from %s to %s", h.baseURL.Scheme, displayURL)
	case !isRepository:
		return schema.Errorf("redirected to %s, which is not a git repository", displayURL).WithHint("check the URL; if that is a sign-in page, set up a token for git")
	}
	if isSameHost(h.originalURL, base) && base.User == nil {
		base.User = h.originalURL.User
	}
	h.baseURL = base
	return nil
}

// isSameHost reports whether credentials for source may be sent to target.
func isSameHost(source, target *url.URL) bool {
	isUpgrade := source.Scheme == "http" && target.Scheme == "https" && getPort(source) == "80" && getPort(target) == "443"
	return strings.EqualFold(source.Hostname(), target.Hostname()) && (isUpgrade || source.Scheme == target.Scheme && getPort(source) == getPort(target))
}

func (h *httpConn) sendRequest(ctx context.Context, service string, isV2 bool, request []byte, readResponse func(io.Reader) error) error {
	header := http.Header{
		"Content-Type": {"application/x-" + service + "-request"},
		"Accept":       {"application/x-" + service + "-result"},
	}
	if isV2 {
		header.Set("Git-Protocol", "version=2")
	}
	resp, err := h.sendAuthenticated(ctx, service, "", header, request)
	if err != nil {
		return err
	}
	return h.consumeResponse(resp, service+"-result", readResponse)
}

// consumeResponse checks the status and contentType of resp, then reads and closes its body.
func (h *httpConn) consumeResponse(resp *http.Response, contentType string, readResponse func(io.Reader) error) error {
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return h.addHeaderHint(resp.StatusCode, h.newStatusError(resp))
	}
	if !strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "application/x-"+contentType) {
		return h.newContentTypeError(resp)
	}
	return readResponse(resp.Body)
}

// redactSecrets masks the credentials of req in text.
func (h *httpConn) redactSecrets(text string, req *http.Request) string {
	user, password, _ := req.BasicAuth()
	secrets := []string{password}
	if len(user) >= 16 || password == "" { // the user name may be a token
		secrets = append(secrets, user)
	}
	headers := h.getExtraHeaders()
	headers["Authorization"] = req.Header["Authorization"]
	for _, values := range headers {
		for _, value := range values {
			secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

// getExtraHeaders returns the user's http.extraHeader values for the repository.
func (h *httpConn) getExtraHeaders() http.Header {
	header := http.Header{}
	for _, s := range h.config.findSettings("http.extraheader", h.baseURL) {
		if name, value, ok := strings.Cut(s.value, ":"); !ok {
			clear(header)
		} else if s.scope != "" || isSameHost(h.originalURL, h.baseURL) {
			header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return header
}

// roundTrip makes one request, a POST if it has a body, and follows no redirect.
func (h *httpConn) roundTrip(ctx context.Context, path, query string, header http.Header, body []byte, authorization string) (*http.Response, error) {
	transport, err := h.client.getHTTPTransport(h.config, h.baseURL)
	if err != nil {
		return nil, err
	}
	target := h.baseURL.JoinPath(path)
	target.User, target.RawQuery = nil, strings.Trim(target.RawQuery+"&"+query, "&")
	rate, err := h.client.getHTTPRate(h.config, h.baseURL)
	if err != nil {
		return nil, err
	}
	watchdog := newWatchdog(ctx, rate)
	req, err := http.NewRequestWithContext(watchdog, http.MethodGet, target.String(), nil)
	if err != nil {
		watchdog.releaseTimer()
		return nil, err
	}
	req.Header = h.getExtraHeaders()
	maps.Copy(req.Header, header)
	// Some servers use the smart protocol only if User-Agent starts with "git/".
	userAgent := h.config.getString("http.useragent", h.baseURL, "GIT_HTTP_USER_AGENT")
	req.Header.Set("User-Agent", cmp.Or(userAgent, req.UserAgent(), "git/2.0 (prompts)"))
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	if body != nil {
		req.Method, req.ContentLength = http.MethodPost, int64(len(body))
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(watchdog.watchRequest(body)), nil }
		req.Body, _ = req.GetBody()
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		defer watchdog.releaseTimer()
		if e, ok := errors.AsType[x509.HostnameError](err); ok && len(e.Certificate.DNSNames)+len(e.Certificate.IPAddresses) == 0 {
			return nil, fmt.Errorf("a certificate with only a common name %w", errNeedsGit)
		}
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return nil, schema.Errorf("%w", err).WithHint("for a private CA: git config --global http.%s://%s/.sslCAInfo FILE", h.baseURL.Scheme, h.baseURL.Host)
		}
		return nil, classifyHTTPError(watchdog, err)
	}
	watchdog.restartWindow()
	resp.Body = &watchedBody{resp.Body, watchdog.watchResponse(resp.Body), watchdog}
	return resp, nil
}

// classifyHTTPError also detects a closed pooled connection, for which net/http exports no error value.
func classifyHTTPError(ctx context.Context, err error) error {
	for _, substring := range []string{"server closed idle connection", "GOAWAY", "stream error", "connection lost", "connection broken"} {
		if ctx.Err() == nil && strings.Contains(err.Error(), substring) {
			return transientError{error: err}
		}
	}
	return classifyNetworkError(ctx, err)
}

type watchedBody struct {
	body     io.ReadCloser
	reader   io.Reader // body, through watchdog
	watchdog *watchdog
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = classifyHTTPError(b.watchdog, err)
	}
	return n, err
}

// Close drains the body for up to 100 ms, so that its connection can be reused.
func (b *watchedBody) Close() error {
	defer b.watchdog.releaseTimer()
	b.watchdog.timer.Reset(100 * time.Millisecond)
	_, _ = io.CopyN(io.Discard, b.body, 64<<10)
	return b.body.Close()
}
