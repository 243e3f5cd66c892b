package git

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A config is the user's git configuration, in the order that git read it.
type config []setting

// A setting is section.scope.name=value, where the scope is optional.
type setting struct{ section, scope, name, value string }

func (s setting) formatKey() string {
	if s.scope == "" {
		return s.section + "." + s.name
	}
	return s.section + "." + s.scope + "." + s.name
}

// loadConfig runs git config once. The configuration is empty if git is not installed.
func (c *Client) loadConfig(ctx context.Context) (config, error) {
	return c.configCache.getOrCompute(c.Dir, func() (config, error) {
		out, err := c.runGit(ctx, "", "config", "--list", "-z")
		if err != nil && !errors.Is(err, exec.ErrNotFound) {
			return nil, err
		}
		var cfg config
		for entry := range strings.SplitSeq(out, "\x00") {
			key, value, hasValue := strings.Cut(entry, "\n")
			if !hasValue {
				value = "true"
			}
			section, rest, _ := strings.Cut(key, ".")
			dotIndex := strings.LastIndexByte(rest, '.')
			cfg = append(cfg, setting{section, rest[:max(dotIndex, 0)], rest[dotIndex+1:], value})
		}
		return cfg, nil
	})
}

// rewriteURL applies the longest matching insteadOf. For a push, pushInsteadOf takes precedence.
func (c config) rewriteURL(url string, direction transferDirection) string {
	names := []string{"insteadof"}
	if direction == directionPush {
		names = []string{"pushinsteadof", "insteadof"}
	}
	for _, name := range names {
		var bestMatch *setting
		for _, s := range c {
			if s.section == "url" && s.name == name && strings.HasPrefix(url, s.value) && (bestMatch == nil || len(s.value) > len(bestMatch.value)) {
				bestMatch = &s
			}
		}
		if bestMatch != nil {
			return bestMatch.scope + url[len(bestMatch.value):]
		}
	}
	return url
}

// findSettings returns the settings of key, a lower-case "section.name", that apply to u, in increasing
// precedence. If u is nil, only settings without a scope apply.
func (c config) findSettings(key string, u *url.URL) []setting {
	section, name, _ := strings.Cut(key, ".")
	var matches []setting
	var bestRank []int
	for _, s := range c {
		if s.section != section || s.name != name {
			continue
		}
		if rank, ok := matchScope(s.scope, u); ok && slices.Compare(rank, bestRank) >= 0 {
			matches, bestRank = append(matches, s), rank
		}
	}
	return matches
}

// lookupValue returns the environment variable if it is not empty, or else the value of key for u.
func (c config) lookupValue(key string, u *url.URL, variable string) (value string, ok bool) {
	if value := os.Getenv(variable); value != "" {
		return value, true
	}
	if found := c.findSettings(key, u); len(found) > 0 {
		return found[len(found)-1].value, true
	}
	return "", false
}

func (c config) getString(key string, u *url.URL, variable string) string {
	value, _ := c.lookupValue(key, u, variable)
	return value
}

func (c config) getBool(key string, u *url.URL, defaultValue bool) bool {
	value, ok := c.lookupValue(key, u, "")
	if !ok {
		return defaultValue
	}
	return parseBool(value)
}

func parseBool(value string) bool {
	return !slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value))
}

// matchScope reports whether scope, the <url> of http.<url>.*, matches u. A higher rank is more specific.
func matchScope(scope string, u *url.URL) (rank []int, ok bool) {
	if scope == "" {
		return nil, true
	}
	s, err := url.Parse(scope)
	if err != nil || u == nil || s.Scheme != u.Scheme || getPort(s) != getPort(u) || s.User != nil && s.User.Username() != u.User.Username() {
		return nil, false
	}
	splitLabels := func(u *url.URL) []string { return strings.Split(strings.ToLower(u.Hostname()), ".") }
	if !slices.EqualFunc(splitLabels(s), splitLabels(u), func(pattern, label string) bool { return pattern == "*" || pattern == label }) {
		return nil, false
	}
	pathPrefix := strings.TrimSuffix(s.Path, "/") + "/"
	return []int{len(s.Hostname()), len(pathPrefix), len(s.User.Username())}, strings.HasPrefix(path.Clean("/"+u.Path)+"/", pathPrefix)
}

func getPort(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// expandHome expands a leading "~/" as git does.
func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(cmp.Or(os.Getenv("HOME"), home), rest)
	}
	return path
}
