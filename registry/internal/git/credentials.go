package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/promptspm/prompts/schema"
)

var getUnsupportedAuthPattern = schema.CompileLazily(`(?i)(^|,)\s*(negotiate|ntlm|digest)\b`)

// sendAuthenticated sends a request, and repeats it with each available credential while the status is 401.
func (h *httpConn) sendAuthenticated(ctx context.Context, path, query string, header http.Header, body []byte) (*http.Response, error) {
	search := credentialSearch{host: h.getCredentials(), tried: map[string]bool{}}
	// As in git, an Authorization header in http.extraHeader overrides every other credential.
	headerHint := h.formatHeaderHint()
	var current *credential
	if headerHint == "" {
		current = search.host.getAccepted(h.baseURL.Path)
		if challenges, ok := proactiveChallenges[h.config.getString("http.proactiveauth", h.baseURL, "")]; ok && current == nil {
			current = search.findNext(ctx, challenges)
		}
	}
	for {
		var authorization string
		if current != nil {
			if current.isMultistage {
				return nil, unreachableError{fmt.Errorf("multistage authentication %w", errNeedsGit)}
			}
			authorization = current.authorization
		}
		resp, err := h.roundTrip(ctx, path, query, header, body, authorization)
		if err != nil {
			return nil, unreachableError{err}
		}
		if resp.StatusCode != http.StatusUnauthorized {
			if current != nil && resp.StatusCode == http.StatusOK {
				search.host.setAccepted(h.baseURL.Path, current)
				search.host.notifyHelpers(ctx, "approve", current)
			}
			return resp, nil
		}
		resp.Body.Close()
		if headerHint != "" {
			return nil, unreachableError{newAuthenticationError().WithHint("%s", headerHint)}
		}
		if current != nil {
			search.tried[authorization] = true
			search.host.notifyHelpers(ctx, "reject", current)
		}
		challenges := resp.Header.Values("WWW-Authenticate")
		challenge := strings.Join(challenges, ",")
		schemeMatch := getUnsupportedAuthPattern().FindStringSubmatch(challenge)
		if current = nil; schemeMatch == nil || strings.Contains(strings.ToLower(challenge), "basic") {
			current = search.findNext(ctx, challenges)
		}
		switch {
		case current != nil:
		case schemeMatch != nil:
			return nil, unreachableError{fmt.Errorf("%s authentication %w", schemeMatch[2], errNeedsGit)}
		case len(search.tried) > 0:
			return nil, unreachableError{newAuthenticationError().
				WithHint("check that the password or token is current and has access, with: git ls-remote %s", StripCredentials(h.originalURL.String()))}
		default:
			hint := "check the URL; then set up a git credential helper, put a token in ~/.netrc, or use an SSH URL"
			if strings.Contains(strings.ToLower(challenge), "bearer") {
				hint += "; a helper that returns a Bearer token needs git 2.46 or later"
			}
			return nil, unreachableError{schema.Errorf("authentication required, and git has no credentials for %s", h.baseURL.Host).WithHint("%s", hint)}
		}
	}
}

// proactiveChallenges has the challenges that git assumes for each value that enables http.proactiveAuth.
var proactiveChallenges = map[string][]string{"basic": {"Basic"}, "auto": nil}

func newAuthenticationError() *schema.Error {
	return schema.Errorf("authentication failed: the server rejected the credentials")
}

// formatHeaderHint returns the hint for a refused request whose Authorization header is from http.extraHeader, or ""
// if no such header is sent.
func (h *httpConn) formatHeaderHint() string {
	if h.getExtraHeaders().Get("Authorization") == "" {
		return ""
	}
	key := "http.extraHeader"
	for _, s := range h.config.findSettings("http.extraheader", h.baseURL) {
		if s.scope != "" && strings.HasPrefix(strings.ToLower(s.value), "authorization") {
			key = "http." + sanitizeMessage(s.scope) + ".extraHeader"
		}
	}
	return "git's " + key + " sets an Authorization header, which overrides all other credentials: check that its token has access to " +
		"this repository, or reset that setting with an empty value; actions/checkout sets it unless given persist-credentials: false"
}

// addHeaderHint replaces the hint of err, the error for statusCode, if http.extraHeader may have caused a refusal.
// Hosts answer 404 to a valid token that has no access to a private repository.
func (h *httpConn) addHeaderHint(statusCode int, err error) error {
	if hint := h.formatHeaderHint(); hint != "" && (statusCode == http.StatusForbidden || statusCode == http.StatusNotFound) {
		return schema.Errorf("%w", err).WithHint("%s", hint)
	}
	return err
}

// A credential is a value of the Authorization header.
type credential struct {
	authorization string
	helperOutput  string   // the output of git credential fill, if it is the source
	challenges    []string // the WWW-Authenticate values that the helper received
	isPassword    bool
	isEphemeral   bool
	isMultistage  bool
	isReported    atomic.Bool // helpers have been told to store or erase it
}

func newBasicCredential(user *url.Userinfo) *credential {
	if user == nil {
		return nil
	}
	password, _ := user.Password()
	return &credential{authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)), isPassword: true}
}

// hostCredentials are the user's credentials for one host, shared by its repositories.
type hostCredentials struct {
	client *Client
	url    *url.URL

	acceptedMu     sync.Mutex
	acceptedByPath map[string]*credential
	lastAccepted   *credential // never ephemeral

	helperMu         sync.Mutex
	isHelperQueried  bool
	helperCredential *credential
}

func (h *httpConn) getCredentials() *hostCredentials {
	// Repositories share credentials unless git's configuration distinguishes them.
	key := h.baseURL.Scheme + "://" + h.baseURL.User.String() + "@" + h.baseURL.Host
	if h.config.getBool("credential.usehttppath", h.baseURL, false) {
		key += h.baseURL.Path
	}
	for _, s := range h.config {
		if _, ok := matchScope(s.scope, h.baseURL); ok && s.section == "credential" {
			key += " " + s.scope
		}
	}
	credentials, _ := h.client.credentialCache.getOrCompute(key, func() (*hostCredentials, error) {
		return &hostCredentials{client: h.client, url: h.baseURL, acceptedByPath: map[string]*credential{}}, nil
	})
	return credentials
}

// getAccepted returns the credential to send first to the repository at path, or nil.
func (c *hostCredentials) getAccepted(path string) *credential {
	c.acceptedMu.Lock()
	defer c.acceptedMu.Unlock()
	return cmp.Or(c.acceptedByPath[path], c.lastAccepted)
}

func (c *hostCredentials) setAccepted(path string, accepted *credential) {
	c.acceptedMu.Lock()
	defer c.acceptedMu.Unlock()
	if c.acceptedByPath[path] = accepted; !accepted.isEphemeral {
		c.lastAccepted = accepted
	}
}

// A credentialSearch iterates over the credentials for one request.
type credentialSearch struct {
	host            *hostCredentials
	tried           map[string]bool // by Authorization value
	isHelperQueried bool
}

// findNext returns the first untried credential from the URL, .netrc or a credential helper, or nil.
func (s *credentialSearch) findNext(ctx context.Context, challenges []string) *credential {
	isUntried := func(c *credential) bool { return c != nil && !s.tried[c.authorization] }
	if c := newBasicCredential(s.host.url.User); isUntried(c) {
		return c
	}
	if _, hasPassword := s.host.url.User.Password(); hasPassword {
		return nil
	}
	if c := newBasicCredential(findNetrcUser(s.host.url)); isUntried(c) {
		return c
	}
	if !s.isHelperQueried { // a helper may return a new token each time
		s.isHelperQueried = true
		if c := s.host.queryHelpers(ctx, challenges); isUntried(c) {
			return c
		}
	}
	return nil
}

// queryHelpers runs git credential fill, unless its last result applies. A password applies to the whole host, and a
// token to the same challenges unless it is ephemeral.
func (c *hostCredentials) queryHelpers(ctx context.Context, challenges []string) *credential {
	c.helperMu.Lock()
	defer c.helperMu.Unlock()
	last := c.helperCredential
	isReusable := c.isHelperQueried && (last == nil || last.isPassword || !last.isEphemeral && slices.Equal(last.challenges, challenges))
	if isReusable || strings.ContainsFunc(c.url.Path+c.url.User.Username(), unicode.IsControl) {
		return last
	}
	// Git before 2.46 ignores the capabilities.
	pathLine := "path=" + strings.Trim(c.url.Path, "/") + "\n"
	input := fmt.Sprintf("capability[]=authtype\ncapability[]=state\nprotocol=%s\nhost=%s\n%s", c.url.Scheme, c.url.Host, pathLine)
	if name := c.url.User.Username(); name != "" {
		input += "username=" + name + "\n"
	}
	for _, challenge := range challenges { // net/http rejects a header value with a line break
		input += "wwwauth[]=" + challenge + "\n"
	}
	cmd := c.client.newCommand(ctx, "git", "credential", "fill")
	cmd.Stdin = strings.NewReader(input)
	if c.client.Interactive {
		c.client.promptMu.Lock()
		defer c.client.promptMu.Unlock()
		cmd.Stderr = os.Stderr // where a helper shows its sign-in code
	}
	output, _ := cmd.Output() // a failure is reported as missing credentials
	result := parseHelperOutput(string(output))
	if result != nil {
		result.challenges, result.helperOutput = challenges, string(output)
		if !strings.Contains(result.helperOutput, "\npath=") { // git needs it to choose the same helpers again
			result.helperOutput += pathLine
		}
	}
	c.helperCredential, c.isHelperQueried = result, ctx.Err() == nil
	return result
}

// parseHelperOutput returns the credential in the output of git credential fill, or nil.
func parseHelperOutput(output string) *credential {
	values := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		values[name] = value
	}
	if values["authtype"] != "" && values["credential"] != "" {
		return &credential{
			authorization: values["authtype"] + " " + values["credential"],
			isEphemeral:   parseBool(values["ephemeral"]), isMultistage: parseBool(values["continue"]),
		}
	}
	if password, ok := values["password"]; ok {
		return newBasicCredential(url.UserPassword(values["username"], password))
	}
	return nil
}

// notifyHelpers runs git credential with action, approve or reject, if used came from a helper. Only the first result
// is reported, so a repository without access does not erase a credential that another has accepted.
func (c *hostCredentials) notifyHelpers(ctx context.Context, action string, used *credential) {
	if used.helperOutput != "" && used.isReported.CompareAndSwap(false, true) {
		_, _ = c.client.runGit(ctx, used.helperOutput, "credential", action) // best effort
	}
}
