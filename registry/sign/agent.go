package sign

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/promptspm/prompts/schema"
)

// findAgentKey returns the key in ssh-agent with the fingerprint id, or its only usable key if id is empty.
func findAgentKey(id schema.Signer) (*Key, error) {
	agentKeys, err := callAgent(agent.ExtendedAgent.List)
	if err != nil {
		return nil, schema.Errorf("ssh-agent cannot be reached: %w", err).WithHint("start it and run `ssh-add`, or name the private key's file")
	}
	var matchedKey *PublicKey
	var fingerprints []string
	for _, key := range agentKeys {
		if public, err := newPublicKey(key); err == nil && (id == "" || id == public.ID()) {
			matchedKey, fingerprints = public, append(fingerprints, string(public.ID()))
		}
	}
	switch {
	case matchedKey == nil:
		return nil, schema.Errorf("ssh-agent holds no usable key%s", strings.TrimRight(" "+string(id), " ")).
			WithHint("add an Ed25519, ECDSA or RSA key with `ssh-add`")
	case id == "" && len(fingerprints) > 1:
		return nil, schema.Errorf("ssh-agent holds %d keys", len(fingerprints)).WithRemedy(schema.Remedy{Code: schema.CodeAmbiguousAgentKey, Choices: fingerprints})
	}
	var flags agent.SignatureFlags
	if matchedKey.getSignatureFormat() == ssh.KeyAlgoRSASHA256 {
		flags = agent.SignatureFlagRsaSha256
	}
	return &Key{matchedKey, func(data []byte) (*ssh.Signature, error) {
		return callAgent(func(a agent.ExtendedAgent) (*ssh.Signature, error) {
			return a.SignWithFlags(matchedKey.ssh, data, flags)
		})
	}}, nil
}

// callAgent opens a connection for each request, so that a Key has nothing to close.
func callAgent[T any](sendRequest func(agent.ExtendedAgent) (T, error)) (response T, err error) {
	conn, err := dialAgent(os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return response, err
	}
	defer conn.Close()
	// Given a Closer, the client reads while it writes, which blocks on a Windows pipe.
	return sendRequest(agent.NewClient(struct{ io.ReadWriter }{conn}))
}

func dialAgent(socket string) (io.ReadWriteCloser, error) {
	switch {
	case runtime.GOOS == "windows":
		return os.OpenFile(cmp.Or(socket, `\\.\pipe\openssh-ssh-agent`), os.O_RDWR, 0)
	case socket == "":
		return nil, errors.New("SSH_AUTH_SOCK is not set")
	}
	return net.Dial("unix", socket)
}
