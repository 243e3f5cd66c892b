package sign

import (
	"context"
	"crypto/x509"
	"fmt"
	"sync"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	sigstore "github.com/sigstore/sigstore-go/pkg/sign"

	"github.com/promptspm/prompts/schema"
)

// signTimeout bounds one signature, retries included. The Rekor v2 client has no limit of its own.
const signTimeout = 2 * time.Minute

// KeylessOptions select a Sigstore instance, and provide the callbacks that prompt the user.
type KeylessOptions struct {
	schema.Sigstore        // zero for the public-good instance
	CacheDirectory  string // caches the public-good root

	// Login, if set, gets a token from an OIDC issuer when CI provides none.
	Login func(issuer string) (token string, err error)
	// Consent, if set, is called once, before the identity is first published in the logs.
	Consent func(id schema.Signer, logs []string) error
}

// Keyless signs as an OIDC identity, with an ephemeral key. It is not safe for concurrent use.
type Keyless struct {
	id schema.Signer
	services
	verifier       *Verifier
	requestLogin   func() (string, error)
	requestConsent func() error
	token          token
	key            sigstore.Keypair
	certificate    *x509.Certificate
}

// NewKeyless obtains the signer's identity token. Nothing is sent to Fulcio or a log until [Keyless.Sign].
func NewKeyless(ctx context.Context, opts KeylessOptions) (*Keyless, error) {
	k := &Keyless{verifier: &Verifier{TrustedRoot: opts.TrustedRoot, CacheDirectory: opts.CacheDirectory}}
	config, err := k.verifier.loadSigningConfig(opts.SigningConfig)
	if err != nil {
		return nil, err
	}
	if k.services, err = selectServices(config); err != nil {
		return nil, err
	}
	if opts.Login != nil {
		k.requestLogin = func() (string, error) {
			issuer, err := root.SelectService(config.OIDCProviderURLs(), []uint32{1}, time.Now())
			if err != nil {
				return "", fmt.Errorf("the signing config has no usable OIDC provider: %w", err)
			}
			return opts.Login(issuer.URL)
		}
	}
	if k.token, err = obtainToken(ctx, k.requestLogin); err != nil {
		return nil, err
	}
	k.id = k.token.signer
	k.requestConsent = sync.OnceValue(func() error {
		if opts.Consent == nil {
			return nil
		}
		return opts.Consent(k.id, k.logURLs)
	})
	k.key, err = sigstore.NewEphemeralKeypair(nil)
	return k, err
}

// ID implements [Signer].
func (k *Keyless) ID() schema.Signer { return k.id }

// GetRun returns the CI run that the identity token describes.
func (k *Keyless) GetRun() schema.WorkflowRun { return k.token.run }

// Sign implements [Signer]. It verifies the bundle before it returns it.
func (k *Keyless) Sign(ctx context.Context, s Statement) (SignatureBundle, error) {
	if err := k.requestConsent(); err != nil {
		return SignatureBundle{}, err
	}
	if err := k.ensureCertificate(ctx); err != nil {
		return SignatureBundle{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	signed, err := signStatement(s, k.key, sigstore.BundleOptions{
		Context: ctx, CertificateProvider: issuedCertificate(k.certificate.Raw), TimestampAuthorities: k.timestampAuthorities, TransparencyLogs: k.logs,
	})
	if err != nil {
		return SignatureBundle{}, schema.Errorf("%s", schema.CollapseWhitespace(err.Error())).WithHint("check that Rekor and the timestamp authority can be reached, and try again")
	}
	claim, err := SignatureBundle{Bundle: signed}.ParseClaim()
	if err == nil {
		err = k.verifier.Verify(claim)
	}
	if err != nil {
		return SignatureBundle{}, fmt.Errorf("what was signed could not be installed: %w", err)
	}
	return SignatureBundle{Bundle: signed}, nil
}

// ensureCertificate requests a certificate, unless the current one is valid for longer than signTimeout.
func (k *Keyless) ensureCertificate(ctx context.Context) error {
	if k.certificate != nil && time.Until(k.certificate.NotAfter) > signTimeout {
		return nil
	}
	// The token may expire during the consent prompt.
	if time.Now().After(k.token.expiresAt) {
		renewedToken, err := obtainToken(ctx, k.requestLogin)
		if err != nil {
			return err
		}
		if renewedToken.signer != k.id {
			return fmt.Errorf("the identity changed from %s to %s", k.id, renewedToken.signer)
		}
		k.token = renewedToken
	}
	der, err := k.fulcio.GetCertificate(ctx, k.key, &sigstore.CertificateProviderOptions{IDToken: k.token.text})
	if err != nil {
		return schema.Errorf("getting a certificate for %s: %s", k.id, schema.CollapseWhitespace(err.Error())).
			WithHint("Fulcio must be reachable and know the issuer, and the token's audience must be %s", Audience)
	}
	var certifiedSigner schema.Signer
	leaf, err := x509.ParseCertificate(der)
	if err == nil {
		_, certifiedSigner, err = parseCertificateIdentity(leaf)
	}
	if err != nil {
		return fmt.Errorf("reading Fulcio's certificate: %w", err)
	}
	if certifiedSigner != k.id {
		return schema.Errorf("Fulcio certified %s, but the token is for %s", certifiedSigner, k.id).
			WithCode(schema.CodeUnsupportedIdentity)
	}
	k.certificate = leaf
	return nil
}

// An issuedCertificate provides sigstore-go with a certificate that Fulcio has already issued.
type issuedCertificate []byte

func (der issuedCertificate) GetCertificate(context.Context, sigstore.Keypair, *sigstore.CertificateProviderOptions) ([]byte, error) {
	return der, nil
}
