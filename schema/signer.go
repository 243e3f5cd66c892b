package schema

import (
	"encoding/base64"
	"strings"
	"unicode"
)

// A Signer identifies a key by its SSH fingerprint, "SHA256:…", or a keyless identity as
// "ISSUER#IDENTITY".
type Signer string

// ParseSigner validates the syntax of a signer.
func ParseSigner(text string) (Signer, error) {
	if sum, ok := strings.CutPrefix(text, "SHA256:"); ok {
		if raw, err := base64.RawStdEncoding.DecodeString(sum); err == nil && len(raw) == 32 && len(sum) == 43 {
			return Signer(text), nil
		}
	}
	issuer, identity, _ := strings.Cut(text, "#")
	isInvisible := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	if strings.Contains(issuer, "://") && identity != "" && !strings.ContainsFunc(text, isInvisible) {
		return Signer(text), nil
	}
	return "", Errorf("%q is not a signer", text).
		WithCode(CodeInvalidSigner)
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Signer) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSigner(string(text))
	return err
}
