package sign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"golang.org/x/crypto/ssh"

	"github.com/promptspm/prompts/schema"
)

var errWrongPassphrase = errors.New("the passphrase is wrong")

// generateKey returns the content of a new OpenSSH private key file. The curve
// is P-256, which every Sigstore tool accepts.
func generateKey() ([]byte, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "prompts")
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

// parseKey parses an OpenSSH, PEM or cosign private key file. It calls getPassphrase only for an encrypted key.
func parseKey(data []byte, getPassphrase func() (string, error)) (*Key, error) {
	private, err := decodePrivateKey(findPrivateKeyBlock(data), getPassphrase)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromKey(private)
	algorithmSigner, ok := signer.(ssh.AlgorithmSigner)
	if err != nil || !ok {
		return nil, newUnsupportedKeyError(fmt.Sprintf("%T", private))
	}
	public, err := newPublicKey(signer.PublicKey())
	if err != nil {
		return nil, err
	}
	return &Key{public, func(data []byte) (*ssh.Signature, error) {
		return algorithmSigner.SignWithAlgorithm(rand.Reader, data, public.getSignatureFormat())
	}}, nil
}

// extractPublicKey returns the unencrypted public key in an encrypted OpenSSH key file, or nil for any other data.
func extractPublicKey(data []byte) *PublicKey {
	_, err := ssh.ParseRawPrivateKey(normalizeKeyText(data))
	encrypted, ok := errors.AsType[*ssh.PassphraseMissingError](err)
	if !ok || encrypted.PublicKey == nil {
		return nil
	}
	public, _ := newPublicKey(encrypted.PublicKey) // parseKey reports an unsupported key
	return public
}

// findPrivateKeyBlock skips other blocks, such as the parameters that OpenSSL puts first.
func findPrivateKeyBlock(data []byte) *pem.Block {
	block, rest := pem.Decode(normalizeKeyText(data))
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		block, rest = pem.Decode(rest)
	}
	return block
}

// decodePrivateKey returns no parser error, because one might quote the key.
func decodePrivateKey(block *pem.Block, getPassphrase func() (string, error)) (crypto.PrivateKey, error) {
	errMalformed := schema.Errorf("it is not an OpenSSH, PEM or cosign private key").
		WithHint("provide the whole key, with its line breaks and its BEGIN and END lines")
	if block == nil {
		return nil, errMalformed
	}
	text := pem.EncodeToMemory(block)
	private, err := ssh.ParseRawPrivateKey(text)
	if err == nil {
		return private, nil
	}
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); !encrypted && !strings.HasPrefix(block.Type, "ENCRYPTED ") {
		return nil, errMalformed
	}
	passphrase, err := getPassphrase()
	if err != nil {
		return nil, err
	}
	if block.Type == "OPENSSH PRIVATE KEY" {
		private, err = ssh.ParseRawPrivateKeyWithPassphrase(text, []byte(passphrase))
	} else {
		private, err = cryptoutils.UnmarshalPEMToPrivateKey(text, cryptoutils.StaticPasswordFunc([]byte(passphrase)))
	}
	if err != nil {
		return nil, fmt.Errorf("%w, or the key is corrupt", errWrongPassphrase)
	}
	return private, nil
}
