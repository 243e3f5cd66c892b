package schema

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestSecretsAreDetectedUnlessAllowlisted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	generateString := func(alphabet string, n int) string {
		return strings.Map(func(rune) rune { return rune(alphabet[random.IntN(len(alphabet))]) }, strings.Repeat(" ", n))
	}
	const upper = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	generateMixedCase := func(n int) string { return generateString(upper+"abcdefghijklmnopqrstuvwxyz", n) }
	for _, secret := range []string{
		"-----BEGIN OPENSSH PRIVATE KEY-----\n" + generateMixedCase(70) + "\n" + generateMixedCase(70),
		"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,1\n\n" + generateMixedCase(64),
		`{"key": "-----BEGIN PRIVATE KEY-----\n` + generateMixedCase(64) + `\n"}`,
		"ghp_" + generateMixedCase(36), "TOKEN=github_pat_" + generateMixedCase(82), "glpat-" + generateMixedCase(20), "AKIA" + generateString(upper, 16),
		"AIza" + generateMixedCase(35), "sk-ant-api03-" + generateMixedCase(95), "sk-proj-" + generateMixedCase(120), "xoxb-2741-9921-" + generateMixedCase(24),
		"sk_live_" + generateMixedCase(24), "npm_" + generateMixedCase(36), "hf_" + generateMixedCase(34),
	} {
		files := Files{"a.md": []byte("Use this:\n" + secret + "\n")}
		found := files.CheckSecrets(nil)
		if len(found) != 1 || !IsRefusal(found[0]) || !strings.HasPrefix(found[0].Error(), "a.md:2: ") {
			t.Errorf("%.20s: actual %v", secret, found)
			continue
		}
		var utf16Text []byte
		for _, b := range files["a.md"] {
			utf16Text = append(utf16Text, b, 0)
		}
		for _, data := range []string{strings.ReplaceAll(string(files["a.md"]), "\n", "\r\n"), "\xff\xfe" + string(utf16Text), string(utf16Text), "\xff\xfe\x00" + string(files["a.md"])} {
			if actual := (Files{"a.md": []byte(data)}).CheckSecrets(nil); len(actual) != 1 || actual[0].Error() != found[0].Error() {
				t.Errorf("%.20q: actual %v, expected %v", data, actual, found)
			}
		}
		if message := found[0].Error() + FindRemedy(found[0]).Hint; strings.Contains(message, secret[len(secret)-16:]) {
			t.Errorf("the message repeats the secret: %s", message)
		}
		if found := files.CheckSecrets(regexp.MustCompile(`[0-9a-f]{16}`).FindAllString(found[0].Error(), 1)); found != nil {
			t.Errorf("its fingerprint was ignored: %v", found)
		}
	}
}

func TestPlaceholderSecretsAreAccepted(t *testing.T) {
	text := `Look for -----BEGIN RSA PRIVATE KEY----- and for ghp_ or sk-ant- prefixes.
-----BEGIN PRIVATE KEY-----
...
-----END PRIVATE KEY-----
AKIAIOSFODNN7EXAMPLE ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx glpat-your-token-goes-right-here
risk-proj-management-for-teams-that-have-very-long-page-names-indeed
data:image/png;base64,Qk7AIzaQ2w9Lm3Xp8Rt5Yv1Nb6Hc4Jd7Kf0Gs2Ea9Uo3Wi5`
	if found := (Files{"a.md": []byte(text)}).CheckSecrets(nil); found != nil {
		t.Error(found)
	}
}
