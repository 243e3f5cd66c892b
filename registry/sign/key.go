package sign

import (
	"context"
	"crypto"
	"encoding/asn1"
	"fmt"
	"math/big"

	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	sigstore "github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore/pkg/signature"
	"golang.org/x/crypto/ssh"
)

// A Key signs offline. Every key type produces SSH signatures, the only format that ssh-agent supports.
type Key struct {
	*PublicKey
	signData func(data []byte) (*ssh.Signature, error)
}

// Sign implements [Signer].
func (k *Key) Sign(ctx context.Context, s Statement) (SignatureBundle, error) {
	signed, err := signStatement(s, keypairAdapter{k}, sigstore.BundleOptions{Context: ctx})
	return SignatureBundle{Bundle: signed, PublicKey: k.pem}, err
}

// getSignatureFormat returns the SSH signature algorithm that Sigstore can verify with this key.
func (k *PublicKey) getSignatureFormat() string {
	if k.ssh.Type() == ssh.KeyAlgoRSA {
		return ssh.KeyAlgoRSASHA256
	}
	return k.ssh.Type()
}

// A keypairAdapter implements sigstore-go's Keypair for a Key.
type keypairAdapter struct{ *Key }

func (k keypairAdapter) GetHashAlgorithm() protocommon.HashAlgorithm {
	return k.algorithm.GetProtoHashType()
}
func (k keypairAdapter) GetHint() []byte                  { return []byte(k.ID()) }
func (k keypairAdapter) GetKeyAlgorithm() string          { return k.ssh.Type() }
func (k keypairAdapter) GetPublicKey() crypto.PublicKey   { return k.crypto }
func (k keypairAdapter) GetPublicKeyPem() (string, error) { return string(k.pem), nil }

func (k keypairAdapter) GetSigningAlgorithm() protocommon.PublicKeyDetails {
	return k.algorithm.GetSignatureAlgorithm()
}

// SignData returns no digest, because a DSSE bundle has no field for one.
func (k keypairAdapter) SignData(_ context.Context, data []byte) (sig, digest []byte, err error) {
	signed, err := k.signData(data)
	switch {
	case err != nil:
		return nil, nil, err
	case signed.Format != k.getSignatureFormat(): // an agent may ignore the request for SHA-256
		return nil, nil, fmt.Errorf("the key signed with %s, not %s", signed.Format, k.getSignatureFormat())
	case k.algorithm.GetKeyType() != signature.ECDSA:
		return signed.Blob, nil, nil
	}
	// Convert the ECDSA signature from the SSH wire format to ASN.1.
	var components struct{ R, S *big.Int }
	if err := ssh.Unmarshal(signed.Blob, &components); err != nil {
		return nil, nil, err
	}
	sig, err = asn1.Marshal(components)
	return sig, nil, err
}
