// Package sign makes and verifies Sigstore bundles over in-toto statements.
//
// It authenticates the signer of a statement. The signer record decides whether that signer is authorized.
package sign

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	sigstore "github.com/sigstore/sigstore-go/pkg/sign"

	"github.com/promptspm/prompts/schema"
)

const (
	statementType = "https://in-toto.io/Statement/v1"
	payloadType   = "application/vnd.in-toto+json"
)

// A Signer signs statements.
type Signer interface {
	ID() schema.Signer
	Sign(context.Context, Statement) (SignatureBundle, error)
}

// A Statement asserts that the content named Subject has Digest and the properties in Predicate.
type Statement struct {
	Subject       string
	Digest        schema.Digest
	PredicateType string
	Predicate     json.RawMessage
}

// A SignatureBundle is a signed statement as it is stored.
type SignatureBundle struct {
	Bundle    []byte // a Sigstore bundle, as one line of JSON
	PublicKey []byte // PEM, because a bundle has only a hint of its key; nil if keyless
}

type inTotoStatement struct {
	Type          string          `json:"_type"`
	Subject       []inTotoSubject `json:"subject"`
	PredicateType string          `json:"predicateType"`
	Predicate     json.RawMessage `json:"predicate"`
}

type inTotoSubject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

func signStatement(s Statement, keypair sigstore.Keypair, opts sigstore.BundleOptions) ([]byte, error) {
	payload, err := json.Marshal(inTotoStatement{
		Type:          statementType,
		Subject:       []inTotoSubject{{s.Subject, map[string]string{"sha256": s.Digest.Hex()}}},
		PredicateType: s.PredicateType,
		Predicate:     s.Predicate,
	})
	if err != nil {
		return nil, err
	}
	signed, err := sigstore.Bundle(&sigstore.DSSEData{Data: payload, PayloadType: payloadType}, keypair, opts)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	text, err := (&bundle.Bundle{Bundle: signed}).MarshalJSON()
	if err != nil {
		return nil, err
	}
	var compacted bytes.Buffer
	err = json.Compact(&compacted, text)
	return compacted.Bytes(), err
}

func parseStatement(b *protobundle.Bundle) (Statement, error) {
	var s inTotoStatement
	envelope := b.GetDsseEnvelope()
	if envelope.GetPayloadType() != payloadType || json.Unmarshal(envelope.GetPayload(), &s) != nil ||
		s.Type != statementType || len(s.Subject) != 1 {
		return Statement{}, errors.New("it is not an in-toto statement with one subject")
	}
	digest, err := schema.ParseDigest("sha256:" + s.Subject[0].Digest["sha256"])
	return Statement{s.Subject[0].Name, digest, s.PredicateType, s.Predicate}, err
}
