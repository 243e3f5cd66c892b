package sigstoretest

import (
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"time"

	ct "github.com/google/certificate-transparency-go"
	"github.com/google/certificate-transparency-go/tls"
)

// A ctLog issues the signed certificate timestamps of RFC 6962 to Fulcio. It has no Merkle tree, because no
// verifier requests an inclusion proof.
type ctLog struct{ key *ecdsa.PrivateKey }

// ServeHTTP implements add-pre-chain. net/http logs a panic from a malformed request, and Fulcio reports the failure.
func (l ctLog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request ct.AddChainRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var chain []ct.ASN1Cert
	for _, der := range request.Chain {
		chain = append(chain, ct.ASN1Cert{Data: der})
	}
	timestamp := uint64(time.Now().UnixMilli())
	leaf := requireValue(ct.MerkleTreeLeafFromRawChain(chain, ct.PrecertLogEntryType, timestamp))
	input := requireValue(ct.SerializeSCTSignatureInput(ct.SignedCertificateTimestamp{Timestamp: timestamp}, ct.LogEntry{Leaf: *leaf}))
	signature := requireValue(tls.CreateSignature(*l.key, tls.SHA256, input))
	logID := sha256.Sum256(requireValue(x509.MarshalPKIXPublicKey(l.key.Public())))
	writeJSON(w, ct.AddChainResponse{ID: logID[:], Timestamp: timestamp, Signature: requireValue(tls.Marshal(signature))})
}
