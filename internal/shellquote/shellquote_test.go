package shellquote

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestQuoteAddsQuotesOnlyWhenRequired(t *testing.T) {
	for word, expected := range map[string]string{
		"git@host:a/b.git":     "git@host:a/b.git",
		"größe/日本語/٣":          "größe/日本語/٣",
		"":                     "''",
		"~":                    "'~'",
		`a\b`:                  `'a\b'`,
		"https://issuer#a$(b)": "'https://issuer#a$(b)'",
		"/it's here":           `'/it'\''s here'`,
	} {
		if actual := Quote(word); actual != expected {
			t.Errorf("Quote(%q) = %s, expected %s", word, actual, expected)
		}
	}
}

func TestQuotedWordsRoundTripThroughShell(t *testing.T) {
	// Every shell metacharacter, plus non-ASCII characters and an invalid UTF-8 byte.
	alphabet := append(strings.Split("qZ09é日٣-_./:=@+, \t\r\n'\"\\`$!#%&()*;<>?[]^{|}~\u00a0\u0301", ""), "\xff")
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 2000)
	var script strings.Builder
	for i := range words {
		for range random.IntN(8) {
			words[i] += alphabet[random.IntN(len(alphabet))]
		}
		script.WriteString(`printf '%s\0' ` + Quote(words[i]) + " end\n")
	}

	cmd := exec.CommandContext(t.Context(), "sh")
	cmd.Dir = t.TempDir()
	cmd.Stdin = strings.NewReader(script.String())
	// An unquoted glob pattern expands only if a file matches it.
	if err := os.WriteFile(filepath.Join(cmd.Dir, "q"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("sh: %v\n%q", err, output)
	}
	remaining := string(output)
	for _, word := range words {
		var ok bool
		if remaining, ok = strings.CutPrefix(remaining, word+"\x00end\x00"); !ok {
			t.Fatalf("sh parsed %s as %.40q, expected %q", Quote(word), remaining, word)
		}
	}
}
