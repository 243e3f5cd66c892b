package sign

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
)

// LoadKey reads the key file at path, without prompting for a passphrase.
func LoadKey(path string) (*Key, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the signing key: %w", err)
	}
	return (&KeySource{Name: path, data: data}).Open(nil)
}

// A KeySource is the content of a key, which may be encrypted or only the public key.
type KeySource struct {
	Name string // a path, $VARIABLE or ssh-agent
	data []byte
}

// FindKey finds the key that ref names: a private or public key file, a
// variable as env://NAME, or a key in ssh-agent by its fingerprint or as "agent".
//
// Its errors do not quote an unresolved ref, which may be the private key itself.
func FindKey(ref string) (*KeySource, error) {
	if name, ok := strings.CutPrefix(ref, "env://"); ok {
		if os.Getenv(name) == "" {
			return nil, schema.Errorf("the variable named after env:// is empty").WithHint("write env://NAME with no $, and put the key's text in NAME")
		}
		return &KeySource{"$" + name, []byte(os.Getenv(name))}, nil
	}
	if id, err := schema.ParseSigner(ref); ref == "agent" || err == nil && strings.HasPrefix(ref, "SHA256:") {
		key, err := findAgentKey(id)
		if err != nil {
			return nil, err
		}
		return &KeySource{"ssh-agent", key.EncodeOpenSSH()}, nil
	}
	data, err := os.ReadFile(ref)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, schema.Errorf("the key file cannot be read: %w", cause.Err).
			WithHint("name a file, a SHA256: fingerprint, agent or env://NAME; a key's own text goes in PROMPTS_SIGNING_KEY")
	}
	return &KeySource{ref, data}, err
}

// A PassphraseFunc prompts the user for the passphrase of the named key.
type PassphraseFunc func(name string) (string, error)

// Open returns the key for signing. It tries ssh-agent if the source is a public key or an encrypted OpenSSH key.
// A passphrase comes from the environment, or else from promptPassphrase unless that is nil.
func (s *KeySource) Open(promptPassphrase PassphraseFunc) (*Key, error) {
	if public, isPublicOnly := s.findPublicKey(); public != nil {
		if key, err := findAgentKey(public.ID()); err == nil {
			return key, nil
		} else if isPublicOnly {
			return nil, fmt.Errorf("%s is a public key, and %w", s.Name, err)
		}
	}
	return s.decryptKey(promptPassphrase)
}

// findPublicKey returns the public key if it is readable without decoding the private key, or else nil.
func (s *KeySource) findPublicKey() (public *PublicKey, isPublicOnly bool) {
	if public, err := parsePublicKey(s.data); err == nil {
		return public, true
	}
	return extractPublicKey(s.data), false
}

// ReadPublicKey returns the public key. It needs a passphrase only if the format also encrypts the public key.
func (s *KeySource) ReadPublicKey(promptPassphrase PassphraseFunc) (*PublicKey, error) {
	if public, _ := s.findPublicKey(); public != nil {
		return public, nil
	}
	key, err := s.decryptKey(promptPassphrase)
	if err != nil {
		return nil, err
	}
	return key.PublicKey, nil
}

func (s *KeySource) decryptKey(promptPassphrase PassphraseFunc) (*Key, error) {
	variable := findPassphraseVariable()
	key, err := parseKey(s.data, func() (string, error) {
		switch {
		case variable != "":
			return os.Getenv(variable), nil
		case promptPassphrase == nil:
			return "", schema.Errorf("it needs a passphrase, and there is no terminal to prompt on").
				WithHint("set PROMPTS_KEY_PASSWORD, or add an OpenSSH key to ssh-agent")
		}
		return promptPassphrase(s.Name)
	})
	switch {
	case errors.Is(err, errWrongPassphrase) && variable != "":
		return nil, schema.Errorf("%s: %w", s.Name, err).WithHint("the passphrase came from %s", variable)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	return key, nil
}

// findPassphraseVariable prefers a variable that is not empty. CI sets a missing secret to "", but "" is also a
// valid passphrase for a cosign key.
func findPassphraseVariable() (emptyVariable string) {
	for _, name := range []string{"PROMPTS_KEY_PASSWORD", "COSIGN_PASSWORD"} {
		if value, isSet := os.LookupEnv(name); value != "" {
			return name
		} else if isSet {
			emptyVariable = name
		}
	}
	return emptyVariable
}

// EnsureKey loads the key at path, and first generates it if the file does not exist. It never replaces a key, and
// concurrent processes get the same one.
func EnsureKey(path string) (key *Key, created bool, err error) {
	if key, err = LoadKey(path); !errors.Is(err, fs.ErrNotExist) {
		return key, false, err
	}
	data, err := generateKey()
	if err != nil {
		return nil, false, err
	}
	createErr := fsutil.WriteAtomic(path, data, fsutil.WriteOptions{Mode: 0o600, Sync: true, Exclusive: true})
	if createErr != nil && !errors.Is(createErr, fs.ErrExist) {
		return nil, false, createErr
	}
	key, err = LoadKey(path)
	return key, createErr == nil, err
}
