package registry

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"errors"
	"slices"

	"github.com/promptspm/prompts/schema"
)

const (
	recordPredicateType  = "urn:prompts:signers:v1" // format 1: the whole state
	changesPredicateType = "urn:prompts:signers:v2" // format 2: the changes since the previous revision
)

var errMalformedRevision = schema.Refusef("it is not a well-formed %s", RecordFile)

// requiresFormat2 reports whether a member has a field that a client of format 1 would ignore.
func (r *Revision) requiresFormat2() bool {
	return slices.ContainsFunc(r.Signers, func(m Member) bool { return m != Member{ID: m.ID, Admin: m.Admin} })
}

// encodeRevision uses format 1 where it can for a revision without a base, so that older clients can read a scope
// whose record never changes.
func encodeRevision(revision Revision) (document []byte, predicateType string, err error) {
	if revision.base == nil && !revision.requiresFormat2() {
		document, err = json.MarshalIndent(revision, "", "  ")
		return document, recordPredicateType, err
	}
	state := newRecordState()
	if revision.base != nil {
		state.applyChanges(revisionChanges{Revision: *revision.base})
	}
	changes, err := state.computeChanges(revision)
	if err == nil {
		document, err = json.MarshalIndent(changes, "", "  ")
	}
	return document, changesPredicateType, err
}

// decodeRevision returns the changes that a revision of either format makes to s.
func (s *recordState) decodeRevision(files schema.Files, predicateType string) (changes revisionChanges, err error) {
	if len(files) != 1 {
		return changes, errMalformedRevision
	}
	if predicateType == recordPredicateType {
		var next Revision
		if json.Unmarshal(files[RecordFile], &next) != nil || !next.isComplete() || next.requiresFormat2() {
			return changes, errMalformedRevision
		}
		return s.computeChanges(next)
	}
	// An unknown key may restrict a signer, so ignoring it could authorize too much.
	err = jsonv2.Unmarshal(files[RecordFile], &changes, jsonv2.RejectUnknownMembers(true))
	if semantic, ok := errors.AsType[*jsonv2.SemanticError](err); ok && errors.Is(err, jsonv2.ErrUnknownName) {
		return changes, schema.Refusef("its %s has the unknown key %.80q", RecordFile, semantic.JSONPointer.LastToken()).WithHint("upgrade prompts")
	}
	if err != nil || !changes.isComplete() || slices.Contains(changes.RemovedSigners, "") ||
		slices.ContainsFunc(changes.RemovedYanks, func(key yankKey) bool { return key.Name == "" || key.Version.IsZero() }) {
		return changes, errMalformedRevision
	}
	return changes, nil
}
