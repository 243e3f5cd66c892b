package sign

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/promptspm/prompts/schema"
)

// A Claim is a signature bundle that is parsed but not yet verified.
type Claim struct {
	Signer    schema.Signer
	Run       schema.WorkflowRun // from the certificate
	Statement Statement
	Digest    schema.Digest // of the statement's signed bytes

	bundle bundle.Bundle
	// Exactly one of these is set. Signer is derived from it, and Verify checks the signature against it.
	key         *PublicKey
	certificate *certificate.Summary
}

// ParseClaim returns the unverified signer and statement. The caller authorizes the signer, and then calls
// [Verifier.Verify].
func (s SignatureBundle) ParseClaim() (*Claim, error) {
	c := new(Claim)
	err := c.bundle.UnmarshalJSON(s.Bundle)
	if err != nil {
		return nil, err
	}
	if c.Statement, err = parseStatement(c.bundle.Bundle); err != nil {
		return nil, err
	}
	c.Digest = schema.ComputeDigest(c.bundle.GetDsseEnvelope().GetPayload())
	content, err := c.bundle.VerificationContent()
	if err != nil {
		return nil, err
	}
	if leaf := content.Certificate(); leaf != nil {
		if c.certificate, c.Signer, err = parseCertificateIdentity(leaf); err == nil {
			c.Run, err = parseCertificateRun(leaf, c.certificate)
		}
		return c, err
	}
	public, err := cryptoutils.UnmarshalPEMToPublicKey(s.PublicKey)
	if err != nil {
		return nil, errors.New("its public key is missing or malformed")
	}
	if c.key, err = convertPublicKey(public); err != nil {
		return nil, err
	}
	c.Signer = c.key.ID()
	return c, nil
}

// A Verifier verifies claims. The zero value is usable, and safe for concurrent use.
type Verifier struct {
	TrustedRoot    string // a file; "" for the public-good root
	CacheDirectory string // caches the public-good root
	Offline        bool

	mirror *tuf.Options // nil for the public-good repository

	mu               sync.Mutex
	root             *root.TrustedRoot
	isFetchAttempted bool // the public-good root is fetched at most once
	fetchErr         error
}

// Verify checks that the claim's signer did sign its statement.
func (v *Verifier) Verify(c *Claim) error {
	if c.key != nil {
		return c.verifyKey()
	}
	trustedRoot, err := v.loadTrustedRoot()
	if err != nil {
		return err
	}
	if err = c.verifyCertificate(trustedRoot); err != nil {
		// Sigstore may have new keys since the root was cached.
		if refreshedRoot := v.refreshTrustedRoot(); refreshedRoot != trustedRoot {
			err = c.verifyCertificate(refreshedRoot)
		}
	}
	if err != nil {
		return schema.Errorf("%w", err).WithHint("it was checked against %s; for another Sigstore, set PROMPTS_TRUSTED_ROOT",
			cmp.Or(v.TrustedRoot, "the public Sigstore's root"))
	}
	return nil
}

func (c *Claim) verifyCertificate(trustedRoot *root.TrustedRoot) error {
	certificateIdentity, err := verify.NewShortCertificateIdentity(c.certificate.Issuer, "", c.certificate.SubjectAlternativeName, "")
	if err != nil {
		return schema.Refusef("its certificate cannot be used: %w", err)
	}
	options := []verify.VerifierOption{verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1)}
	if len(trustedRoot.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	return c.verifyBundle(trustedRoot, verify.WithCertificateIdentity(certificateIdentity), options...)
}

func (c *Claim) verifyKey() error {
	key, err := signature.LoadDefaultVerifier(c.key.crypto)
	if err != nil {
		return schema.Refusef("its key cannot be used: %w", err)
	}
	material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(key, time.Time{}, time.Time{}), nil
	})
	return c.verifyBundle(material, verify.WithKey(), verify.WithNoObserverTimestamps())
}

func (c *Claim) verifyBundle(material root.TrustedMaterial, identityPolicy verify.PolicyOption, options ...verify.VerifierOption) error {
	verifier, err := verify.NewVerifier(material, append(options, verify.WithoutStatementPredicate())...)
	if err != nil {
		return fmt.Errorf("setting up verification: %w", err)
	}
	digest, err := hex.DecodeString(c.Statement.Digest.Hex())
	if err == nil {
		_, err = verifier.Verify(&c.bundle, verify.NewPolicy(verify.WithArtifactDigest("sha256", digest), identityPolicy))
	}
	if err != nil {
		return schema.Refusef("its signature does not verify (%s)", schema.CollapseWhitespace(err.Error()))
	}
	return nil
}
