package git

import (
	"net/url"
	"testing"
)

func TestIsLocal(t *testing.T) {
	for expected, urls := range map[bool][]string{
		true:  {"/srv/r", "./a:b", "../r", "r", "file:///srv/r", `C:\r`, "c:/r", `\\host\share\r`},
		false: {"git@host:r", "host:r", "[::1]:r", "https://host/r", "ssh://host/r", "codecommit::eu://r"},
	} {
		for _, url := range urls {
			if IsLocal(url) != expected || CheckURL(url) != nil {
				t.Errorf("%s: local is %v, CheckURL says %v", url, !expected, CheckURL(url))
			}
		}
	}
}

func TestStripCredentials(t *testing.T) {
	for url, expected := range map[string]string{
		"https://ada:pw@host/r":                         "https://host/r",
		"HTTP://token@host:8/r@v1":                      "HTTP://host:8/r@v1",
		"https://ada:p@ss@host/{name}":                  "https://host/{name}",
		"https://ada:p/w@host/r":                        "https://host/r",
		"vault::https://token@host/r":                   "vault::https://host/r",
		"ssh://ada:pw@host:22/r":                        "ssh://ada@host:22/r",
		"ada:pw@host:r":                                 "ada@host:r",
		"git@host:r@v1":                                 "git@host:r@v1",
		"https://host/r?private_token=pw":               "https://host/r",
		"https://host/r?p=a.git&Access_Token=pw&sig=pw": "https://host/r?p=a.git",
		"/srv/a?token=b":                                "/srv/a?token=b",
		"/srv/a@b":                                      "/srv/a@b",
	} {
		if actual := StripCredentials(url); actual != expected {
			t.Errorf("%s became %s, expected %s", url, actual, expected)
		}
	}
}

func TestCheckURLRejectsUnsafeURLs(t *testing.T) {
	for url, expectedError := range map[string]string{
		"":                                    "empty",
		"ext::true":                           "ext::",
		"--upload-pack=true":                  `"-"`,
		"ssh://-oOption/r":                    `"-"`,
		"git@-oOption:r":                      `"-"`,
		"host:-r":                             `"-"`,
		"https://host/r\n":                    "control",
		"git://host/r%00":                     "control",
		"gopher://host/r":                     "scheme",
		"https://ada:" + secret + "@host:x/r": "malformed",
	} {
		assertErrorContains(t, CheckURL(url), expectedError)
	}
}

func TestMostSpecificConfigScopeApplies(t *testing.T) {
	cfg := config{
		{"http", "https://git.example/team", "proxy", "path"},
		{"http", "https://git.example:443", "proxy", "host"},
		{"http", "https://*.example", "proxy", "wildcard"},
		{"http", "", "proxy", "any"},
	}
	for raw, expected := range map[string]string{
		"https://GIT.example/team/r":         "path",
		"https://git.example/teams/r":        "host",
		"https://git.example/team/../r":      "host",
		"https://www.example/team":           "wildcard",
		"https://a.git.example/team":         "any",
		"http://git.example/team":            "any",
		"https://git.example:8443/team":      "any",
		"https://git.example.other.example/": "any",
	} {
		if actual := cfg.getString("http.proxy", requireValue(url.Parse(raw)), ""); actual != expected {
			t.Errorf("%s matched %q, expected %q", raw, actual, expected)
		}
	}
}
