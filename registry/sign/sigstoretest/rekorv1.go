package sigstoretest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"time"

	"github.com/go-openapi/runtime"
	"github.com/sigstore/rekor/pkg/generated/models"
	"github.com/sigstore/rekor/pkg/types"
	_ "github.com/sigstore/rekor/pkg/types/dsse/v0.0.1" // registers the entry type
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// A rekorV1 substitutes for the Rekor v1 server, which needs Trillian and a database. Rekor's own types validate and
// canonicalize each entry, and sigstore-go's virtual Sigstore signs its timestamp and inclusion proof.
type rekorV1 struct{ *ca.VirtualSigstore }

func (l rekorV1) encodePublicKey() []byte {
	return requireValue(cryptoutils.MarshalPublicKeyToPEM(l.RekorLogs()[requireValue(l.RekorLogID())].PublicKey))
}

// ServeHTTP implements createLogEntry. net/http logs a panic from an invalid entry, and the client reports the failure.
func (l rekorV1) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	entry := requireValue(types.CreateVersionedEntry(requireValue(models.UnmarshalProposedEntry(r.Body, runtime.JSONConsumer()))))
	body := requireValue(types.CanonicalizeEntry(r.Context(), entry))
	payload := tlog.RekorPayload{Body: base64.StdEncoding.EncodeToString(body), IntegratedTime: time.Now().Unix(), LogID: requireValue(l.RekorLogID())}
	leafHash := sha256.Sum256(append([]byte{0}, body...))
	uuid := hex.EncodeToString(leafHash[:])
	proof := requireValue(l.GetInclusionProof(body))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", uuid)
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(models.LogEntry{uuid: { // the client reports a truncated response
		Body: payload.Body, IntegratedTime: &payload.IntegratedTime, LogID: &payload.LogID, LogIndex: &payload.LogIndex,
		Verification: &models.LogEntryAnonVerification{InclusionProof: proof, SignedEntryTimestamp: requireValue(l.RekorSignPayload(payload))},
	}})
}
