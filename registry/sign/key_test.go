package sign

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/promptspm/prompts/schema"
)

var testStatement = Statement{"acme/a/v1.0.0", schema.ComputeDigest([]byte("files")), "urn:prompts:test", json.RawMessage(`{"a":1}`)}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// runCommand runs commandLine in directory, and skips the test if its program is missing.
func runCommand(t *testing.T, directory, commandLine string) string {
	t.Helper()
	args := strings.Fields(commandLine)
	if _, err := exec.LookPath(args[0]); err != nil {
		t.Skip(err)
	}
	for i, arg := range args {
		args[i] = strings.Trim(arg, "'")
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = directory, append(os.Environ(), "COSIGN_PASSWORD=secret")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", commandLine, err, out)
	}
	return string(out)
}

func stubPassphrase(passphrase string) func() (string, error) {
	return func() (string, error) { return passphrase, nil }
}

func newTestKey() *Key { return requireValue(parseKey(requireValue(generateKey()), nil)) }

func assertSignsAndVerifies(t *testing.T, key *Key) {
	t.Helper()
	claim := requireValue(requireValue(key.Sign(t.Context(), testStatement)).ParseClaim())
	if err := new(Verifier).Verify(claim); err != nil {
		t.Fatal(err)
	}
	if claim.Signer != key.ID() || !reflect.DeepEqual(claim.Statement, testStatement) {
		t.Errorf("%s signed %v, but the claim is %v by %s", key.ID(), testStatement, claim.Statement, claim.Signer)
	}
}

func TestKeyFilesFromOtherToolsSign(t *testing.T) {
	for name, line := range map[string]string{
		"OpenSSH Ed25519":    "ssh-keygen -t ed25519 -N '' -f k.key",
		"OpenSSH P-256":      "ssh-keygen -t ecdsa -N '' -f k.key",
		"OpenSSH P-384":      "ssh-keygen -t ecdsa -b 384 -N '' -f k.key",
		"OpenSSH P-521":      "ssh-keygen -t ecdsa -b 521 -N '' -f k.key",
		"OpenSSH RSA":        "ssh-keygen -t rsa -N '' -f k.key",
		"PKCS1":              "ssh-keygen -t rsa -b 2048 -m PEM -N '' -f k.key",
		"PKCS8 Ed25519":      "openssl genpkey -algorithm ed25519 -out k.key",
		"SEC1 with its name": "openssl ecparam -genkey -name prime256v1 -out k.key",
		"encrypted OpenSSH":  "ssh-keygen -t ed25519 -a 1 -N secret -f k.key",
		"encrypted PEM":      "ssh-keygen -t ecdsa -m PEM -N secret -f k.key",
		"encrypted PKCS8":    "ssh-keygen -t ecdsa -m PKCS8 -N secret -f k.key",
		"encrypted cosign":   "cosign generate-key-pair --output-key-prefix k",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			directory := t.TempDir()
			runCommand(t, directory, line)
			text := requireValue(os.ReadFile(filepath.Join(directory, "k.key")))
			var getPassphrase func() (string, error)
			if strings.HasPrefix(name, "encrypted") {
				getPassphrase = stubPassphrase("secret")
				if _, err := parseKey(text, stubPassphrase("guess")); !errors.Is(err, errWrongPassphrase) {
					t.Errorf("a wrong passphrase returned %v", err)
				}
			}
			key := requireValue(parseKey(text, getPassphrase))
			assertSignsAndVerifies(t, key)

			secretText := "\ufeff" + strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\r\n")
			if reparsed, err := parseKey([]byte(secretText), getPassphrase); err != nil || reparsed.ID() != key.ID() {
				t.Errorf("with a BOM and CRLF: different key, or error %v", err)
			}
			publicKeys := [][]byte{key.EncodePEM(), key.EncodeOpenSSH()}
			for _, file := range requireValue(filepath.Glob(filepath.Join(directory, "*.pub"))) {
				publicKeys = append(publicKeys, requireValue(os.ReadFile(file)))
			}
			for _, public := range publicKeys {
				if id, err := ParsePublicKeyID(public); id != key.ID() {
					t.Errorf("%s is %q (%v), expected %s", public, id, err, key.ID())
				}
			}
		})
	}
}

func TestAgentKeysSign(t *testing.T) {
	if _, err := exec.LookPath("ssh-agent"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs ssh-agent on a Unix socket")
	}
	directory := t.TempDir()
	socket := filepath.Join(directory, "socket")
	t.Setenv("SSH_AUTH_SOCK", socket)
	agent := exec.CommandContext(t.Context(), "ssh-agent", "-D", "-a", socket)
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Wait() }) // t.Context kills it
	for start := time.Now(); exec.Command("ssh-add", "-D").Run() != nil; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatal("ssh-agent did not start")
		}
	}
	addKey := func(name, keyType string) schema.Signer {
		runCommand(t, directory, "ssh-keygen -N '' -f "+name+" -t "+keyType)
		runCommand(t, directory, "ssh-add "+name)
		return schema.Signer(strings.Fields(runCommand(t, directory, "ssh-keygen -lf "+name+".pub"))[1])
	}

	addKey("weak", "rsa -b 1024")
	if usableSigner := addKey("ed25519", "ed25519"); requireValue(findAgentKey("")).ID() != usableSigner {
		t.Error("the only usable key was not chosen")
	}
	assertSignsAndVerifies(t, requireValue(findAgentKey("")))
	assertSignsAndVerifies(t, requireValue(findAgentKey(addKey("ecdsa", "ecdsa"))))
	assertSignsAndVerifies(t, requireValue(findAgentKey(addKey("rsa", "rsa -b 2048"))))
	if _, err := findAgentKey(""); err == nil || !strings.Contains(err.Error(), "holds 3 keys") {
		t.Errorf("an ambiguous key returned %v", err)
	}
}

func TestInvalidKeyErrorsOmitKeyText(t *testing.T) {
	directory := t.TempDir()
	runCommand(t, directory, "ssh-keygen -t rsa -b 1024 -N '' -f weak")
	text := string(requireValue(generateKey()))
	lines := strings.Split(text, "\n")
	for _, c := range []struct{ text, expected string }{
		{"", "not an OpenSSH"},
		{lines[3], "not an OpenSSH"},
		{strings.ReplaceAll(text, "\n", " "), "not an OpenSSH"},
		{strings.Replace(text, lines[1]+"\n", "", 1), "not an OpenSSH"},
		{string(newTestKey().EncodePEM()), "not an OpenSSH"},
		{string(requireValue(os.ReadFile(filepath.Join(directory, "weak")))), "cannot use this ssh-rsa key"},
	} {
		if _, err := parseKey([]byte(c.text), nil); err == nil || !strings.Contains(err.Error(), c.expected) || strings.Contains(err.Error(), lines[3]) {
			t.Errorf("actual %v, expected %q", err, c.expected)
		}
	}
	if id, err := ParsePublicKeyID([]byte(text)); err == nil {
		t.Errorf("a private key was accepted as the public key %s", id)
	}
}

func TestBundleVerifiesOnlyWithItsKeyAndStatement(t *testing.T) {
	key := newTestKey()
	signed := requireValue(key.Sign(t.Context(), testStatement))
	other := testStatement
	other.Subject = "acme/b/v1.0.0"
	extractSignatures := func(s SignatureBundle) []byte {
		_, rest, _ := bytes.Cut(s.Bundle, []byte(`"signatures"`))
		return rest
	}
	for name, s := range map[string]SignatureBundle{
		"another key":       {signed.Bundle, newTestKey().EncodePEM()},
		"another signature": {bytes.Replace(signed.Bundle, extractSignatures(signed), extractSignatures(requireValue(key.Sign(t.Context(), other))), 1), key.EncodePEM()},
	} {
		if err := new(Verifier).Verify(requireValue(s.ParseClaim())); !schema.IsRefusal(err) {
			t.Errorf("%s returned %v", name, err)
		}
	}
}
