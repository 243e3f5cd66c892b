package git

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
)

// An address is a parsed git URL.
type address struct {
	scheme     string   // or the name of a remote helper, with its "::"
	url        *url.URL // for HTTP
	host, port string   // the host of an SSH address includes "user@"
	path       string
}

var (
	getSchemePattern   = schema.CompileLazily(`^([A-Za-z][A-Za-z0-9+.-]*)(::|://)`)
	getSCPPattern      = schema.CompileLazily(`^((?:[^/@:]*@)?\[[^/\]]+\]|[^/\\:]+):(.*)$`)
	getDrivePattern    = schema.CompileLazily(`^[A-Za-z]:`)
	getUserinfoPattern = schema.CompileLazily(`([A-Za-z][A-Za-z0-9+.-]*)://([^/]*)@`)
	// A password with an unescaped slash makes a URL invalid, but must still be removed.
	getSlashedPasswordPattern = schema.CompileLazily(`^(?i)(https?://)[^/:@\[]*:\d*[^\d/@][^@]*@`)
	getQueryPattern           = schema.CompileLazily(`(?i)((?:https?|ftps?)://[^\s"?]*)\?([^\s"#]*)`)
	getSecretParameterPattern = schema.CompileLazily(`(?i)^[^=]*(?:token|passw|pwd|secret|key|sig|auth|credential|jwt)[^=]*=`)
	getSCPPasswordPattern     = schema.CompileLazily(`^([^/\\:@]+):[^/\\:@]+(@[^/@]+:)`)
)

// splitScheme returns the lower-case scheme of url, the separator after it ("://" or "::") and the rest.
// A path has the scheme "file" and an scp-style address "ssh", both without a separator.
func splitScheme(url string) (scheme, separator, rest string) {
	if match := getSchemePattern().FindStringSubmatch(url); match != nil {
		return strings.ToLower(match[1]), match[2], url[len(match[0]):]
	}
	if getDrivePattern().MatchString(url) || !getSCPPattern().MatchString(url) {
		return "file", "", url
	}
	return "ssh", "", url
}

// IsLocal reports whether url is a path or a file:// URL.
func IsLocal(url string) bool {
	scheme, separator, _ := splitScheme(url)
	return scheme == "file" && separator != "::"
}

// NormalizeURL converts backslashes to slashes, and removes trailing slashes and the .git suffix.
func NormalizeURL(url string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.ReplaceAll(url, `\`, "/"), "/"), ".git")
}

// IdentifyRepository returns the resolved path of a local url, or else its normalized host and path.
func IdentifyRepository(url string) string {
	_, separator, rest := splitScheme(url)
	if IsLocal(url) {
		path, _ := fsutil.ResolvePath(rest)
		return path
	}
	if separator != "://" {
		var hasScheme bool // a remote helper's address may be a URL
		if _, rest, hasScheme = strings.Cut(rest, "://"); !hasScheme {
			rest = strings.Replace(url, ":", "/", 1)
		}
	}
	authority, _, _ := strings.Cut(rest, "/")
	return NormalizeURL(rest[strings.LastIndexByte(authority, '@')+1:])
}

// StripCredentials returns url without its password or token, also in a query parameter. It keeps an SSH user
// name, which is part of the address.
func StripCredentials(url string) string {
	url = getUserinfoPattern().ReplaceAllStringFunc(url, func(match string) string {
		scheme, rest, _ := strings.Cut(match, "://")
		user, _, _ := strings.Cut(strings.TrimSuffix(rest, "@"), ":")
		if lower := strings.ToLower(scheme); user == "" || strings.Contains(lower, "http") || strings.HasPrefix(lower, "ftp") {
			return scheme + "://"
		}
		return scheme + "://" + user + "@"
	})
	if strings.Contains(url, "?") {
		url = getQueryPattern().ReplaceAllStringFunc(url, func(match string) string {
			base, query, _ := strings.Cut(match, "?")
			kept := slices.DeleteFunc(strings.Split(query, "&"), getSecretParameterPattern().MatchString)
			return strings.TrimSuffix(base+"?"+strings.Join(kept, "&"), "?")
		})
	}
	return getSCPPasswordPattern().ReplaceAllString(getSlashedPasswordPattern().ReplaceAllString(url, "$1"), "$1$2")
}

// CheckURL reports, without any I/O, whether url is safe and has a known scheme.
func CheckURL(url string) error {
	_, err := parseAddress(url)
	return err
}

func parseAddress(raw string) (address, error) {
	addr, err := splitAddress(raw)
	switch {
	case raw == "":
		addr, err = address{}, errors.New("the URL is empty")
	case strings.ContainsFunc(raw+addr.path, unicode.IsControl):
		addr, err = address{}, errors.New("a URL must not contain control characters")
	case raw[0] == '-', strings.HasPrefix(addr.host, "-"), strings.Contains(addr.host, "@-"), strings.HasPrefix(addr.path, "-"):
		addr, err = address{}, errors.New(`a URL, its host and its path must not start with "-"`)
	}
	if err != nil {
		return addr, schema.Errorf("%q: %w", StripCredentials(raw), err).
			WithHint("use https://host/path, user@host:path, ssh://, git://, a local path or helper::address")
	}
	return addr, nil
}

func splitAddress(raw string) (address, error) {
	scheme, separator, rest := splitScheme(raw)
	switch {
	case separator == "" && scheme == "file":
		return address{scheme: scheme, path: raw}, nil
	case separator == "":
		match := getSCPPattern().FindStringSubmatch(raw)
		addr := address{scheme: scheme, host: strings.NewReplacer("[", "", "]", "").Replace(match[1]), path: match[2]}
		if strings.Count(addr.host, ":") == 1 { // [host:port]:path
			addr.host, addr.port, _ = strings.Cut(addr.host, ":")
		}
		return addr, nil
	case scheme == "ext":
		return address{}, errors.New("ext:: URLs are not allowed, because they run a command")
	case scheme == "fd":
		return address{}, errors.New("fd:: URLs are not allowed, because they identify no repository")
	case separator == "::":
		return address{scheme: scheme + "::"}, nil
	case scheme == "file":
		if path, err := url.PathUnescape(rest); err == nil {
			rest = path
		}
		if strings.HasPrefix(rest, "localhost/") {
			rest = rest[len("localhost"):]
		}
		if path := strings.TrimPrefix(rest, "/"); getDrivePattern().MatchString(path) && filepath.IsAbs(path) {
			rest = path
		}
		return address{scheme: scheme, path: rest}, nil
	case scheme == "git+ssh", scheme == "ssh+git":
		scheme = "ssh"
	case !slices.Contains([]string{"http", "https", "ssh", "git", "ftp", "ftps"}, scheme):
		return address{scheme: scheme}, errors.New("unknown URL scheme")
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" { // err would quote the password
		return address{}, errors.New("the URL is malformed")
	}
	addr := address{scheme: scheme, url: u, host: u.Hostname(), port: u.Port(), path: u.Path}
	if scheme == "ssh" && u.User != nil {
		addr.host = u.User.Username() + "@" + addr.host
	}
	if strings.HasPrefix(addr.path, "/~") {
		addr.path = addr.path[1:]
	}
	return addr, nil
}
