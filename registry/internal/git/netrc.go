package git

import (
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/promptspm/prompts/schema"
)

var (
	getNetrcIgnoredPattern = schema.CompileLazily(`(?m)^\s*#.*|^\s*macdef\s(?s:.*?)(\n\r?\n|\z)`)
	getNetrcTokenPattern   = schema.CompileLazily(`"(\\.|[^"\\])*"|\S+`)
)

// findNetrcUser returns the ~/.netrc entry for u's host, or nil. git credential does not read this file (libcurl
// does), and go-git has no parser for it.
func findNetrcUser(u *url.URL) *url.Userinfo {
	data, err := os.ReadFile(expandHome("~/.netrc"))
	if err != nil {
		data, _ = os.ReadFile(expandHome("~/_netrc"))
	}
	type machine struct{ name, login, password string }
	machines := []machine{{}}
	tokens := getNetrcTokenPattern().FindAllString(getNetrcIgnoredPattern().ReplaceAllString(string(data), ""), -1)
	nextToken := func() (token string) {
		if len(tokens) > 0 {
			token, tokens = tokens[0], tokens[1:]
		}
		if unquoted, err := strconv.Unquote(token); err == nil && token[0] == '"' {
			return unquoted
		}
		return token
	}
	for len(tokens) > 0 {
		switch m := &machines[len(machines)-1]; nextToken() {
		case "machine":
			machines = append(machines, machine{name: nextToken()})
		case "default":
			machines = append(machines, machine{name: u.Hostname()})
		case "login":
			m.login = nextToken()
		case "password":
			m.password = nextToken()
		}
	}
	for _, m := range machines {
		if strings.EqualFold(m.name, u.Hostname()) && (u.User == nil || u.User.Username() == m.login) {
			return url.UserPassword(m.login, m.password)
		}
	}
	return nil
}
