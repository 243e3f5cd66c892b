package schema

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Each pattern starts with a literal prefix, which the regexp engine searches for quickly.
var secretPatterns = []struct{ kind, pattern string }{
	{"a private key", `PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|[\w-]+: .*\n)*(?:[A-Za-z0-9+/=]{40,}(?:\s|\\[nr])*)+`},
	{"a private key", `Private-Lines: \d+\s+[A-Za-z0-9+/=]{40,}`},
	{"an age key", `AGE-SECRET-KEY-1[0-9A-Z]{58}`},
	{"a GitHub token", `gh[pousr]_[A-Za-z0-9]{36,}`},
	{"a GitHub token", `github_pat_\w{60,}`},
	{"a GitLab token", `gl(?:pat|dt|rt|ptt)-[\w-]{20,}`},
	{"an AWS access key", `AKIA[A-Z0-9]{16}\b`},
	{"an AWS access key", `ASIA[A-Z0-9]{16}\b`},
	{"a Google API key", `AIza[\w-]{35}`},
	{"an Anthropic API key", `sk-ant-[\w-]{40,}`},
	{"an OpenAI API key", `sk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{48}\b)`},
	{"a Slack token", `xox[abeprs]-\d+-[A-Za-z0-9-]{20,}`},
	{"a Slack webhook", `hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`},
	{"a Stripe key", `sk_live_[A-Za-z0-9]{24,}`},
	{"an npm token", `npm_[A-Za-z0-9]{36}\b`},
	{"a PyPI token", `pypi-AgE[\w-]{60,}`},
	{"a Hugging Face token", `hf_[A-Za-z0-9]{34}\b`},
}

// CheckSecrets returns a refusal for each private key or known token whose fingerprint is
// not in notSecrets. The errors never contain the secret.
func (f Files) CheckSecrets(notSecrets []string) (refusals []error) {
	paths, readings := f.ListPaths(), map[string][][]byte{}
	for path, data := range f {
		readings[path] = listReadings(data)
	}
	for _, secret := range secretPatterns {
		pattern := regexp.MustCompile(secret.pattern)
		for _, path := range paths {
			var reported []string // fingerprints
			for _, text := range readings[path] {
				earlierFingerprints := reported
				for _, offsets := range pattern.FindAllIndex(text, maxSecretMatches) {
					before, match := text[:offsets[0]], bytes.TrimSpace(text[offsets[0]:offsets[1]])
					fingerprint := ComputeDigest(match).Hex()[:16]
					if hasWordSuffix(before) || isPlaceholder(string(match)) || slices.Contains(notSecrets, fingerprint) || slices.Contains(earlierFingerprints, fingerprint) {
						continue
					}
					reported = append(reported, fingerprint)
					refusals = append(refusals, Refusef("%s:%d: this looks like %s (fingerprint %s)", path, bytes.Count(before, []byte("\n"))+1, secret.kind, fingerprint).
						WithHint("remove and revoke it; if it is not a secret, add its fingerprint to %s: not-secrets: [%s]", ManifestFile, QuoteYAML(fingerprint)))
				}
			}
		}
	}
	return refusals
}

// listReadings returns the texts that data may hold, with LF line endings so that
// a fingerprint does not depend on them. ASCII in UTF-16 or UTF-32 is padded with null bytes.
func listReadings(data []byte) [][]byte {
	readings := [][]byte{data}
	if bytes.IndexByte(data, 0) >= 0 {
		readings = append(readings, bytes.ReplaceAll(data, []byte{0}, nil))
		if text, err := DecodeUnicode(data); err == nil {
			readings[1] = text
		}
	}
	for i, text := range readings {
		readings[i] = convertLineEndings(text)
	}
	return readings
}

// maxSecretMatches limits the matches of one pattern in one file.
const maxSecretMatches = 1_000

// hasWordSuffix detects a match inside encoded data. An escape such as \n is a separator.
func hasWordSuffix(text []byte) bool {
	n := len(text)
	return n > 0 && isValidNamePart(strings.ToLower(string(text[n-1:]))) && (n < 2 || text[n-2] != '\\')
}

// isPlaceholder reports whether match is a dummy token of the kind used in documentation.
func isPlaceholder(match string) bool {
	match = strings.ToLower(match)
	return strings.HasSuffix(match, "example") || slices.ContainsFunc([]string{"xxxxxxxx", "00000000", "12345678", "abcdefgh", "your-", "your_"}, func(dummyText string) bool {
		return strings.Contains(match, dummyText) && !strings.HasPrefix(match, "private")
	})
}
