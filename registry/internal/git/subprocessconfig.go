package git

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// A subprocessSetup makes git in a temporary repository act as it does in Client.Dir.
type subprocessSetup struct {
	url         string   // the repository argument
	directory   string   // the working directory
	environment []string // appended to the inherited one
	headerHint  string   // for a refused request
}

// passwordHelper is a credential helper that answers from the environment.
const passwordHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$PROMPTS_GIT_USERNAME" "$PROMPTS_GIT_PASSWORD"; }; f`

// buildSetup replaces git's config files with the settings that git resolved in Client.Dir, because an includeIf
// condition has another result in a temporary repository. The settings may be secret, so they are passed in the
// environment, and not as arguments or in a file.
func (d *subprocessTransport) buildSetup(ctx context.Context, direction transferDirection) (subprocessSetup, error) {
	cfg, err := d.client.loadConfig(ctx)
	if err != nil {
		return subprocessSetup{}, err
	}
	setup := subprocessSetup{url: d.url, environment: []string{"GIT_CONFIG_PARAMETERS="}}
	settings := slices.DeleteFunc(slices.Clone(cfg), isRepositorySetting)
	if d.isRedirected {
		settings = slices.DeleteFunc(settings, func(s setting) bool { return s.formatKey() == "http.extraheader" })
	}
	rewrittenURL := cfg.rewriteURL(d.url, direction)
	if IsLocal(rewrittenURL) {
		// Git hides the environment's settings from the local server process, which needs safe.directory from the
		// files. So they stay in effect, and the list that would be read twice is reset.
		settings = slices.Insert(settings, 0, setting{"push", "", "pushoption", ""})
	} else {
		setup.environment = append(setup.environment, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	}
	if !IsLocal(d.url) {
		setup.directory = d.client.findWorkingDirectory(ctx)
	}
	if u := parseHTTPURL(rewrittenURL); u != nil {
		setup.headerHint = (&httpConn{config: cfg, originalURL: u, baseURL: u}).formatHeaderHint()
		if password, _ := u.User.Password(); password != "" {
			// Git passes the rewritten URL as an argument to git-remote-http.
			origin := u.Scheme + "://" + u.Host
			setup.environment = append(setup.environment, "PROMPTS_GIT_USERNAME="+u.User.Username(), "PROMPTS_GIT_PASSWORD="+password)
			settings = slices.DeleteFunc(settings, func(s setting) bool { return s.section == "url" })
			for i, s := range settings {
				if _, ok := matchScope(s.scope, u); ok && s.section == "http" {
					settings[i].scope = StripCredentials(s.scope)
				}
			}
			settings = append(settings, setting{"credential", origin, "helper", ""}, setting{"credential", origin, "helper", passwordHelper})
			u.User = nil
			setup.url = u.String()
		}
	}
	settings = append(settings, setting{"protocol", "ext", "allow", "never"}, setting{"core", "", "hookspath", os.DevNull},
		setting{"gc", "", "auto", "0"}, setting{"maintenance", "", "auto", "false"})
	setup.environment = append(setup.environment, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
	for i, s := range settings {
		setup.environment = append(setup.environment, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.formatKey()), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return setup, nil
}

// isRepositorySetting reports whether s describes the user's repository or config files, and not a transfer.
func isRepositorySetting(s setting) bool {
	return slices.Contains([]string{"", "include", "includeif", "extensions", "branch", "submodule", "hook"}, s.section) ||
		s.section == "remote" && !strings.Contains(s.scope, ":") || // a section named by a URL applies to that URL
		slices.Contains([]string{"core.bare", "core.worktree", "core.repositoryformatversion", "core.fsmonitor", "fetch.bundleuri"}, s.formatKey())
}

// findWorkingDirectory returns the base of relative paths in git's settings: the top of the work tree, or else c.Dir.
func (c *Client) findWorkingDirectory(ctx context.Context) string {
	if output, err := c.runGit(ctx, "", "rev-parse", "--show-toplevel"); err == nil {
		return strings.TrimSuffix(output, "\n")
	}
	if isDirectory(c.Dir) {
		return c.Dir
	}
	return ""
}

// parseHTTPURL returns nil unless rawURL is an HTTP or HTTPS URL.
func parseHTTPURL(rawURL string) *url.URL {
	if addr, err := parseAddress(rawURL); err == nil && (addr.scheme == "http" || addr.scheme == "https") {
		return addr.url
	}
	return nil
}
