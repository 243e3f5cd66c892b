package registry

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNormalizeURLRemovesSuffixAndTrailingSeparators(t *testing.T) {
	for url, expected := range map[string]string{
		"":                              "",
		"https://git.example/a/r":       "https://git.example/a/r",
		"https://git.example/a/r.git//": "https://git.example/a/r",
		"https://git.example/r.git.git": "https://git.example/r.git",
		"https://Git.example/*.git/r":   "https://Git.example/*.git/r",
		"git@git.example:":              "git@git.example:",
		`C:\registries\r.git\`:          "C:/registries/r",
	} {
		if actual := NormalizeURL(url); actual != expected {
			t.Errorf("NormalizeURL(%q) = %q, expected %q", url, actual, expected)
		}
	}
}

func TestIsSameRepositoryIgnoresSchemeUserAndSuffix(t *testing.T) {
	const url = "https://git.example/acme/r"
	for other, expected := range map[string]bool{
		"http://git.example/acme/r.git/":             true,
		"https://ada:secret@git.example/acme/r":      true,
		"ssh://git@git.example/acme/r.git":           true,
		"git@git.example:acme/r.git":                 true,
		"git.example:acme/r":                         true,
		"vault::https://git.example/acme/r":          true,
		"https://git.example/acme/other":             false,
		"https://other.example/acme/r":               false,
		"https://git.example:8443/acme/r":            false,
		"vault::git.example/acme/r":                  false,
		"https://other.example/x@git.example/acme/r": false,
		"git.example/acme/r":                         false,
	} {
		if IsSameRepository(url, other) != expected || IsSameRepository(other, url) != expected {
			t.Errorf("IsSameRepository(%q, %q): expected %v", url, other, expected)
		}
	}
}

func TestIsSameRepositoryResolvesLocalPaths(t *testing.T) {
	directory := t.TempDir()
	t.Chdir(directory)
	if err := os.Symlink(directory, "link"); err != nil {
		t.Skip(err)
	}
	path := filepath.Join(directory, "r")
	for other, expected := range map[string]bool{"file://" + path: true, "./r/": true, "link/r": true, "r.git": false, "other": false} {
		if actual := IsSameRepository(path, other); actual != expected {
			t.Errorf("IsSameRepository(%q, %q) = %v, expected %v", path, other, actual, expected)
		}
	}
}
