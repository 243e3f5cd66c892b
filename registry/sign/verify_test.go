package sign

import (
	"crypto"
	"crypto/ed25519"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protodsse "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"github.com/promptspm/prompts/schema"
)

// A virtualSigstore issues certificates without SCTs.
type virtualSigstore struct{ *ca.VirtualSigstore }

func newVirtualSigstore() virtualSigstore {
	return virtualSigstore{requireValue(ca.NewVirtualSigstore())}
}

func (v virtualSigstore) marshalTrustedRoot(ctLogs map[string]*root.TransparencyLog) []byte {
	logs := v.RekorLogs()
	for id, log := range logs {
		log.ID = requireValue(hex.DecodeString(id))
	}
	return requireValue(requireValue(root.NewTrustedRoot(root.TrustedRootMediaType01, v.FulcioCertificateAuthorities(), ctLogs, v.TimestampingAuthorities(), logs)).MarshalJSON())
}

// signBundle returns a bundle for testStatement, signed by dev@acme.example.
func (v virtualSigstore) signBundle(t *testing.T) *protobundle.Bundle {
	keySigned := requireValue(requireValue(newTestKey().Sign(t.Context(), testStatement)).ParseClaim())
	payload := keySigned.bundle.GetDsseEnvelope().GetPayload()
	entity := requireValue(v.AttestHashedRekordV2("dev@acme.example", "https://login.example", payload))
	return &protobundle.Bundle{
		MediaType: keySigned.bundle.MediaType,
		Content: &protobundle.Bundle_DsseEnvelope{DsseEnvelope: &protodsse.Envelope{
			Payload: payload, PayloadType: payloadType, Signatures: []*protodsse.Signature{{Sig: requireValue(entity.SignatureContent()).Signature()}},
		}},
		VerificationMaterial: &protobundle.VerificationMaterial{
			Content: &protobundle.VerificationMaterial_Certificate{
				Certificate: &protocommon.X509Certificate{RawBytes: requireValue(entity.VerificationContent()).Certificate().Raw},
			},
			TlogEntries: []*protorekor.TransparencyLogEntry{requireValue(entity.TlogEntries())[0].TransparencyLogEntry()},
			TimestampVerificationData: &protobundle.TimestampVerificationData{
				Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: requireValue(entity.Timestamps())[0]}},
			},
		},
	}
}

func parseTestClaim(b *protobundle.Bundle, publicKey []byte) *Claim {
	return requireValue(SignatureBundle{requireValue((&bundle.Bundle{Bundle: b}).MarshalJSON()), publicKey}.ParseClaim())
}

func writeTempFile(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file.json")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newVerifierWithRoot(t *testing.T, trustedRoot []byte) *Verifier {
	return &Verifier{TrustedRoot: writeTempFile(t, trustedRoot)}
}

func TestKeylessBundleRequiresAllProofs(t *testing.T) {
	sigstore := newVirtualSigstore()
	verifier := newVerifierWithRoot(t, sigstore.marshalTrustedRoot(nil))
	claim := parseTestClaim(sigstore.signBundle(t), nil)
	if err := verifier.Verify(claim); err != nil || claim.Signer != "https://login.example#dev@acme.example" {
		t.Fatalf("the bundle of %s returned %v", claim.Signer, err)
	}

	withoutLogEntry, withoutTimestamp, withOtherCertificate := sigstore.signBundle(t), sigstore.signBundle(t), sigstore.signBundle(t)
	withoutLogEntry.VerificationMaterial.TlogEntries = nil
	withoutTimestamp.VerificationMaterial.TimestampVerificationData = nil
	withOtherCertificate.VerificationMaterial.Content = sigstore.signBundle(t).VerificationMaterial.Content
	for name, err := range map[string]error{
		"no log entry":           verifier.Verify(parseTestClaim(withoutLogEntry, nil)),
		"no timestamp":           verifier.Verify(parseTestClaim(withoutTimestamp, nil)),
		"another certificate":    verifier.Verify(parseTestClaim(withOtherCertificate, nil)),
		"another root":           newVerifierWithRoot(t, newVirtualSigstore().marshalTrustedRoot(nil)).Verify(claim),
		"no SCT for a listed CT": newVerifierWithRoot(t, sigstore.marshalTrustedRoot(sigstore.CTLogs())).Verify(claim),
	} {
		if !schema.IsRefusal(err) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s returned %v", name, err)
		}
	}
}

func TestKeysAndCertificatesAreNotInterchangeable(t *testing.T) {
	sigstore, key := newVirtualSigstore(), newTestKey()
	verifier := newVerifierWithRoot(t, sigstore.marshalTrustedRoot(nil))

	keyless := sigstore.signBundle(t)
	if signer := parseTestClaim(keyless, key.EncodePEM()).Signer; signer != "https://login.example#dev@acme.example" {
		t.Errorf("with a public key and a certificate, the signer is %s", signer)
	}
	content := requireValue((&bundle.Bundle{Bundle: keyless}).VerificationContent())
	certificateKey := requireValue(cryptoutils.MarshalPublicKeyToPEM(content.Certificate().PublicKey))
	if signer := parseTestClaim(keyless, certificateKey).Signer; signer != "https://login.example#dev@acme.example" {
		t.Errorf("with the certificate's public key, the signer is %s", signer)
	}

	keySigned := requireValue(requireValue(key.Sign(t.Context(), testStatement)).ParseClaim()).bundle.Bundle
	keySigned.VerificationMaterial, keyless.VerificationMaterial = keyless.VerificationMaterial, keySigned.VerificationMaterial
	for _, swapped := range []*protobundle.Bundle{keySigned, keyless} {
		if claim := parseTestClaim(swapped, key.EncodePEM()); !schema.IsRefusal(verifier.Verify(claim)) {
			t.Errorf("swapped verification material was accepted for %s", claim.Signer)
		}
	}
}

// A mirror is a TUF repository on loopback that holds a trusted root.
type mirror struct {
	*httptest.Server
	signer       signature.Signer
	root         []byte
	version      int64
	files        sync.Map
	requestCount atomic.Int64
}

func signMetadata[T metadata.Roles](m *mirror, role *metadata.Metadata[T]) []byte {
	requireValue(role.Sign(m.signer))
	return requireValue(role.ToBytes(false))
}

func newMirror(t *testing.T) *mirror {
	public, private, _ := ed25519.GenerateKey(nil)
	m := &mirror{signer: requireValue(signature.LoadSigner(private, crypto.Hash(0)))}
	rootMetadata := metadata.Root(time.Now().Add(time.Hour))
	rootMetadata.Signed.ConsistentSnapshot = false
	for _, role := range metadata.TOP_LEVEL_ROLE_NAMES {
		if err := rootMetadata.Signed.AddKey(requireValue(metadata.KeyFromPublicKey(public)), role); err != nil {
			t.Fatal(err)
		}
	}
	m.root = signMetadata(m, rootMetadata)
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requestCount.Add(1)
		if file, ok := m.files.Load(r.URL.Path); ok {
			requireValue(w.Write(file.([]byte)))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mirror) publishRoot(trustedRoot []byte) {
	m.version++
	expires := time.Now().Add(time.Hour)
	targets, snapshot, timestamp := metadata.Targets(expires), metadata.Snapshot(expires), metadata.Timestamp(expires)
	targets.Signed.Version, snapshot.Signed.Version, timestamp.Signed.Version = m.version, m.version, m.version
	targets.Signed.Targets[trustedRootFile] = requireValue(metadata.TargetFile().FromBytes(trustedRootFile, trustedRoot))
	snapshot.Signed.Meta["targets.json"], timestamp.Signed.Meta["snapshot.json"] = metadata.MetaFile(m.version), metadata.MetaFile(m.version)
	m.files.Store("/targets/"+trustedRootFile, trustedRoot)
	m.files.Store("/targets.json", signMetadata(m, targets))
	m.files.Store("/snapshot.json", signMetadata(m, snapshot))
	m.files.Store("/timestamp.json", signMetadata(m, timestamp))
}

func TestPublicRootIsFetchedOnlyWhenNeeded(t *testing.T) {
	m, cache := newMirror(t), filepath.Join(t.TempDir(), "sigstore")
	newVerifier := func(offline bool) *Verifier {
		return &Verifier{CacheDirectory: cache, Offline: offline, mirror: &tuf.Options{RepositoryBaseURL: m.URL, Root: m.root}}
	}
	assertResult := func(step string, v *Verifier, claim *Claim, expected string, expectsRequests bool) {
		t.Helper()
		err, actual := v.Verify(claim), "valid"
		if schema.IsRefusal(err) {
			actual = "refused"
		} else if err != nil {
			actual = "unknown"
		}
		if requests := m.requestCount.Swap(0); actual != expected || (requests > 0) != expectsRequests {
			t.Errorf("%s: %s (%v) after %d requests, expected %s", step, actual, err, requests, expected)
		}
	}
	previousSigstore, currentSigstore := newVirtualSigstore(), newVirtualSigstore()
	previousClaim, currentClaim := parseTestClaim(previousSigstore.signBundle(t), nil), parseTestClaim(currentSigstore.signBundle(t), nil)

	assertResult("a key", newVerifier(false), requireValue(requireValue(newTestKey().Sign(t.Context(), testStatement)).ParseClaim()), "valid", false)
	assertResult("empty repository", newVerifier(false), previousClaim, "unknown", true)
	m.publishRoot(previousSigstore.marshalTrustedRoot(nil))
	assertResult("offline, no cache", newVerifier(true), previousClaim, "unknown", false)
	assertResult("first use", newVerifier(false), previousClaim, "valid", true)
	assertResult("cached", newVerifier(false), previousClaim, "valid", false)

	v := newVerifier(false)
	assertResult("unknown keys", v, currentClaim, "refused", true)
	assertResult("unknown keys again", v, currentClaim, "refused", false)

	m.publishRoot(currentSigstore.marshalTrustedRoot(nil))
	private := newVerifierWithRoot(t, previousSigstore.marshalTrustedRoot(nil))
	private.mirror = v.mirror
	assertResult("private root", private, currentClaim, "refused", false)
	assertResult("new keys, offline", newVerifier(true), currentClaim, "refused", false)
	assertResult("new keys", newVerifier(false), currentClaim, "valid", true)
	assertResult("new keys, cached", newVerifier(true), currentClaim, "valid", false)

	if err := os.WriteFile(filepath.Join(cache, trustedRootFile), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	assertResult("corrupt cache", newVerifier(false), currentClaim, "valid", true)
	m.Close()
	assertResult("repository down", newVerifier(false), previousClaim, "refused", false)
}
