package sign

import (
	"bytes"
	"crypto"
	"fmt"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"golang.org/x/crypto/ssh"

	"github.com/promptspm/prompts/schema"
)

// A PublicKey is a public key of a type that Sigstore supports.
type PublicKey struct {
	ssh       ssh.PublicKey
	crypto    crypto.PublicKey
	pem       []byte
	algorithm signature.AlgorithmDetails
}

// ParsePublicKeyID returns the signer whose public key is data.
func ParsePublicKeyID(data []byte) (schema.Signer, error) {
	key, err := parsePublicKey(data)
	if err != nil {
		return "", err
	}
	return key.ID(), nil
}

// parsePublicKey reads the content of an OpenSSH .pub file or a PEM public key.
func parsePublicKey(data []byte) (*PublicKey, error) {
	data = normalizeKeyText(data)
	if key, _, _, _, err := ssh.ParseAuthorizedKey(data); err == nil {
		return newPublicKey(key)
	}
	public, err := cryptoutils.UnmarshalPEMToPublicKey(data)
	if err != nil {
		return nil, schema.Errorf("it is not an OpenSSH or PEM public key").WithCode(schema.CodeInvalidPublicKey)
	}
	return convertPublicKey(public)
}

func convertPublicKey(public crypto.PublicKey) (*PublicKey, error) {
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return nil, newUnsupportedKeyError(fmt.Sprintf("%T", public))
	}
	return newPublicKey(key)
}

func newPublicKey(key ssh.PublicKey) (*PublicKey, error) {
	// A key from ssh-agent does not implement ssh.CryptoPublicKey until it is parsed again.
	key, err := ssh.ParsePublicKey(key.Marshal())
	if err != nil {
		return nil, err
	}
	// A FIDO security key signs additional fields, which Sigstore cannot verify.
	cryptoKey, ok := key.(ssh.CryptoPublicKey)
	if !ok || key.Type() == ssh.KeyAlgoSKED25519 || key.Type() == ssh.KeyAlgoSKECDSA256 {
		return nil, newUnsupportedKeyError(key.Type())
	}
	k := &PublicKey{ssh: key, crypto: cryptoKey.CryptoPublicKey()}
	if k.algorithm, err = signature.GetDefaultAlgorithmDetails(k.crypto); err != nil {
		return nil, newUnsupportedKeyError(key.Type())
	}
	k.pem, err = cryptoutils.MarshalPublicKeyToPEM(k.crypto)
	return k, err
}

func newUnsupportedKeyError(keyType string) error {
	return schema.Errorf("Sigstore cannot use this %s key", keyType).
		WithHint("use an Ed25519 key, an ECDSA key, or an RSA key of 2048, 3072 or 4096 bits")
}

// normalizeKeyText removes the BOM, surrounding whitespace and CRLF that editors and CI secret stores add.
func normalizeKeyText(data []byte) []byte {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// ID returns the key's fingerprint, as ssh-keygen prints it.
func (k *PublicKey) ID() schema.Signer { return schema.Signer(ssh.FingerprintSHA256(k.ssh)) }

// EncodePEM returns the key as cosign reads it.
func (k *PublicKey) EncodePEM() []byte { return k.pem }

// EncodeOpenSSH returns the key as a line of a .pub file.
func (k *PublicKey) EncodeOpenSSH() []byte { return ssh.MarshalAuthorizedKey(k.ssh) }
