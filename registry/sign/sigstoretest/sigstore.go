// Package sigstoretest runs the real Fulcio, Rekor v2 and timestamp servers on
// loopback, with a small OIDC issuer, certificate-transparency log and Rekor v1.
package sigstoretest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"go.yaml.in/yaml/v4"
)

// A Sigstore is a running set of servers.
type Sigstore struct {
	*Issuer
	// Handler proxies each request to the server for its path.
	http.Handler
	// Files are the inputs of a trusted root: fulcio.pem, tsa.pem, rekor.pub, rekor-v1.pub and ct.pub.
	Files map[string][]byte
}

// StartServers runs the servers in binDirectory until the test ends. Fulcio and the timestamp server have no flag for the
// host of their metrics port, so that port is on loopback only if they are built for it.
func StartServers(t testing.TB, binDirectory string) *Sigstore {
	// The timestamp server's metrics port is fixed, so concurrent test runs are serialized.
	lock := flock.New(filepath.Join(binDirectory, "lock"))
	assertNoError(t, lock.Lock())
	t.Cleanup(func() { assertNoError(t, lock.Unlock()) })

	s := &Sigstore{Issuer: startIssuer(t), Files: map[string][]byte{}}
	mux := http.NewServeMux()
	for path, port := range map[string]string{
		"/api/v2/signingCert": s.startFulcio(t, binDirectory),
		"/api/v2/log/":        s.startRekor(t, binDirectory),
		"/api/v1/timestamp":   s.startTimestampAuthority(t, binDirectory),
	} {
		mux.Handle(path, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: net.JoinHostPort(loopback, port)}))
	}
	log := rekorV1{requireValue(ca.NewVirtualSigstore())}
	s.Files["rekor-v1.pub"] = log.encodePublicKey()
	mux.Handle("POST /api/v1/log/entries", log)
	s.Handler = mux
	return s
}

func (s *Sigstore) startFulcio(t testing.TB, binDirectory string) (port string) {
	log := ctLog{newKey()}
	s.Files["ct.pub"] = requireValue(cryptoutils.MarshalPublicKeyToPEM(log.key.Public()))
	logServer := httptest.NewServer(log)
	t.Cleanup(logServer.Close)

	// Fulcio would look up the public issuers, so only the claim mappings of the public config are used.
	var public struct {
		Mappings map[string]yaml.Node `yaml:"ci-issuer-metadata"`
	}
	assertNoError(t, yaml.Unmarshal(requireValue(os.ReadFile(filepath.Join(binDirectory, "fulcio.yaml"))), &public))
	config := string(requireValue(yaml.Marshal(public))) + "oidc-issuers:\n"
	for name, issuerType := range issuerTypes {
		config += fmt.Sprintf("  %[1]s/%[2]s: {issuer-url: '%[1]s/%[2]s', client-id: sigstore, type: %[3]s}\n", s.URL, name, issuerType)
	}
	port = findFreePort()
	body := startServer(t, port, 3, "/api/v2/trustBundle", filepath.Join(binDirectory, "fulcio"), "--ca=ephemeralca", "--ct-log-url="+logServer.URL,
		"--config-path="+writeTempFile(t, []byte(config)), "--legacy-unix-domain-socket="+filepath.Join(t.TempDir(), "socket"),
		"--host="+loopback, "--grpc-host="+loopback, "--port="+port, "--grpc-port="+findFreePort(), "--metrics-port="+findFreePort())
	var bundle struct {
		Chains []struct{ Certificates []string }
	}
	assertNoError(t, json.Unmarshal(body, &bundle))
	s.Files["fulcio.pem"] = []byte(strings.Join(bundle.Chains[0].Certificates, "\n"))
	return port
}

func (s *Sigstore) startRekor(t testing.TB, binDirectory string) (port string) {
	key, port := newKey(), findFreePort()
	s.Files["rekor.pub"] = requireValue(cryptoutils.MarshalPublicKeyToPEM(key.Public()))
	private := requireValue(cryptoutils.MarshalPrivateKeyToPEM(key))
	startServer(t, port, 3, "/healthz", filepath.Join(binDirectory, "posix"), "--storage-dir="+t.TempDir(), "--signer-filepath="+writeTempFile(t, private),
		"--hostname="+loopback, "--http-address="+loopback, "--grpc-address="+loopback, "--checkpoint-interval=100ms", "--batch-max-age=10ms",
		"--http-port="+port, "--grpc-port="+findFreePort(), "--http-metrics-port="+findFreePort())
	return port
}

func (s *Sigstore) startTimestampAuthority(t testing.TB, binDirectory string) (port string) {
	port = findFreePort()
	s.Files["tsa.pem"] = startServer(t, port, 2, "/api/v1/timestamp/certchain", filepath.Join(binDirectory, "timestamp-server"),
		"--disable-ntp-monitoring", "--host="+loopback, "--port="+port)
	return port
}

const loopback = "127.0.0.1"

// startServer starts program, polls path until the status is 200, and returns the response body.
// portCount is the number of ports that program listens on.
func startServer(t testing.TB, port string, portCount int, path, program string, args ...string) []byte {
	log := requireValue(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), program, append([]string{"serve"}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"HOME=" + t.TempDir()}, log, log
	assertNoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // t.Context kills it
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		response, err := http.Get("http://" + net.JoinHostPort(loopback, port) + path)
		if err != nil {
			continue
		}
		body, err := io.ReadAll(response.Body)
		if response.Body.Close(); err == nil && response.StatusCode == http.StatusOK {
			assertLoopbackListeners(t, cmd.Process.Pid, portCount)
			return body
		}
	}
	t.Fatalf("%s did not start:\n%s", program, requireValue(os.ReadFile(log.Name())))
	return nil
}

func findFreePort() string {
	listener := requireValue(net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)}))
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func newKey() *ecdsa.PrivateKey { return requireValue(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func writeTempFile(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	assertNoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func assertNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
