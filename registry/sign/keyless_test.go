package sign

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	sigstore "github.com/sigstore/sigstore-go/pkg/sign"
)

// A fakeFulcio certifies dev@acme.example, and records the tokens that it receives.
type fakeFulcio struct {
	virtualSigstore
	tokens []string
}

func (f *fakeFulcio) GetCertificate(_ context.Context, _ sigstore.Keypair, opts *sigstore.CertificateProviderOptions) ([]byte, error) {
	f.tokens = append(f.tokens, opts.IDToken)
	leaf, _, err := f.GenerateLeafCert("dev@acme.example", "https://login.example")
	if err != nil {
		return nil, err
	}
	return leaf.Raw, nil
}

func TestExpiredCertificatesAndTokensAreRenewed(t *testing.T) {
	t.Setenv("SIGSTORE_ID_TOKEN", "")
	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_URL", "")
	const developerClaims = `"iss": "https://login.example", "email": "dev@acme.example"`
	first, next := encodeToken(developerClaims, time.Minute), encodeToken(developerClaims, time.Hour)
	fulcio := &fakeFulcio{virtualSigstore: newVirtualSigstore()}
	k := &Keyless{token: requireValue(parseToken(first)), services: services{fulcio: fulcio}, requestLogin: func() (string, error) { return next, nil }}
	k.id = k.token.signer
	assertTokensSent := func(step string, tokens ...string) {
		t.Helper()
		if err := k.ensureCertificate(t.Context()); err != nil || !slices.Equal(fulcio.tokens, tokens) {
			t.Fatalf("%s: Fulcio received %q (%v), expected %q", step, fulcio.tokens, err, tokens)
		}
	}
	assertTokensSent("first", first)
	assertTokensSent("again", first)
	k.certificate.NotAfter = time.Now()
	assertTokensSent("old certificate", first, first)
	k.certificate.NotAfter, k.token.expiresAt = time.Now(), time.Time{}
	assertTokensSent("old token", first, first, next)

	k.certificate.NotAfter, k.token.expiresAt = time.Now(), time.Time{}
	next = encodeToken(strings.Replace(developerClaims, "dev@", "ops@", 1), time.Hour)
	if err := k.ensureCertificate(t.Context()); err == nil || len(fulcio.tokens) != 3 {
		t.Errorf("a login with another identity returned %v, after %d certificates", err, len(fulcio.tokens))
	}
}

func TestSelectServicesRequiresRekorAndTimestampAuthority(t *testing.T) {
	const (
		v1     = `, "rekorTlogUrls": [{"url": "https://rekor.example", "majorApiVersion": 1}]`
		v2     = `, "rekorTlogUrls": [{"url": "https://rekor.example", "majorApiVersion": 2}]`
		anyLog = `, "rekorTlogConfig": {"selector": "ANY"}`
	)
	for rest, expected := range map[string]string{
		v1 + anyLog: "<nil>",
		v2 + anyLog: "no usable timestamp authority",
		v1:          "no usable Rekor",
		anyLog:      "no usable Rekor",
	} {
		text := `{"mediaType": "` + root.SigningConfigMediaType02 + `", "caUrls": [{"url": "https://fulcio.example", "majorApiVersion": 1}]` + rest + `}`
		if _, err := selectServices(requireValue(readSigningConfig(writeTempFile(t, []byte(text))))); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s returned %v, expected %s", text, err, expected)
		}
	}
}
