package registry

import (
	"errors"
	"slices"
	"testing"

	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

const workflowID = "https://ci.example#https://github.com/acme/a/.github/workflows/r.yml"

var (
	mainRun      = schema.WorkflowRun{Ref: "refs/heads/main", Environment: "release", RepositoryID: "42"}
	excludedRuns = map[string]schema.WorkflowRun{
		"has ref refs/heads/feature": {Ref: "refs/heads/feature", Environment: "release", RepositoryID: "42"},
		"has no environment":         {Ref: "refs/heads/main", RepositoryID: "42"},
		"has repository id 43":       {Ref: "refs/heads/main", Environment: "release", RepositoryID: "43"},
	}
)

// attachCachedClaim returns t as the verification cache would, had workflowID signed it in run.
func attachCachedClaim(t TaggedFiles, run schema.WorkflowRun) *TaggedFiles {
	claim := requireValue(t.parseClaim())
	t.VerifiedClaim = &sign.Claim{Signer: workflowID, Run: run, Statement: claim.Statement, Digest: claim.Digest}
	return &t
}

func newBoundRecord(retained ...RetainedRelease) *Record {
	return requireValue(extendRecord(newTeamRecord(), admin, func(r *Revision) {
		r.Signers = append(r.Signers, Member{ID: workflowID, Binding: schema.Binding(mainRun), Retained: NewStatementSet(retained)})
	}))
}

func TestBindingAppliesToReleases(t *testing.T) {
	signRelease := func(text string) TaggedFiles {
		return requireValue(SignRelease(t.Context(), nonMember, ReleaseMetadata{Name: "acme/a", Version: v1}, "", schema.Files{"a.md": []byte(text)})).TaggedFiles
	}
	release, retained := signRelease("new"), signRelease("retained")
	record := newBoundRecord(RetainedRelease{Statement: requireValue(retained.parseClaim()).Digest})
	_, err := record.VerifyRelease(verifier, "acme/a", v1, attachCachedClaim(release, mainRun))
	assertError(t, err, "")
	for expected, run := range excludedRuns {
		_, err = record.VerifyRelease(verifier, "acme/a", v1, attachCachedClaim(release, run))
		if assertError(t, err, expected); !schema.IsRefusal(err) || !errors.Is(err, ErrRevoked) {
			t.Errorf("%v is not a refusal that stops a running server", err)
		}
		_, err = record.VerifyRelease(verifier, "acme/a", v1, attachCachedClaim(retained, run))
		assertError(t, err, "")
	}
}

func TestBindingAppliesToRevisions(t *testing.T) {
	record := newBoundRecord()
	appendRevision := func(run schema.WorkflowRun, editRevision func(*Revision)) error {
		next := record.NewRevision()
		editRevision(&next)
		_, err := VerifyRecord(verifier, "acme", admin.ID(), append(slices.Clip(record.Chain), attachCachedClaim(*signTestRevision(nonMember, next), run)))
		return err
	}
	addYank := func(r *Revision) { r.AddYank(Yank{"acme/a", v1, "broken"}) }
	assertError(t, appendRevision(mainRun, addYank), "")
	for expected, run := range excludedRuns {
		assertError(t, appendRevision(run, addYank), expected)
	}
	assertError(t, appendRevision(mainRun, func(r *Revision) { r.findMember(workflowID).Ref = schema.AnyValue }), "is not an admin")
}
