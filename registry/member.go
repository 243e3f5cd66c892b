package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// IsUnbound reports whether m is a workflow for which no admin has chosen a ref pattern.
func (m Member) IsUnbound() bool { return m.ID.IsWorkflow() && m.Ref == "" }

// AuthorizeRun returns a refusal if the binding of m excludes run.
func (m Member) AuthorizeRun(run schema.WorkflowRun) error {
	if err := m.CheckRun(run); err != nil {
		return schema.Refusef("%w", &excludedRunError{m.ID, err})
	}
	return nil
}

// An excludedRunError matches [ErrRevoked], because a new binding withdraws releases as a revocation does.
type excludedRunError struct {
	id    schema.Signer
	cause error
}

func (e *excludedRunError) Error() string { return fmt.Sprintf("signer %s is %v", e.id, e.cause) }

func (e *excludedRunError) Is(target error) bool { return target == ErrRevoked }

// A StatementSet is the space-separated digests of signed statements. It is a string so that [Member] is comparable.
type StatementSet string

// NewStatementSet returns the statements of releases.
func NewStatementSet(releases []RetainedRelease) StatementSet {
	digests := make([]string, len(releases))
	for i, release := range releases {
		digests[i] = string(release.Statement)
	}
	slices.Sort(digests)
	return StatementSet(strings.Join(digests, " "))
}

// HasStatement reports whether s contains statement.
func (s StatementSet) HasStatement(statement schema.Digest) bool {
	return statement != "" && strings.Contains(string(s), string(statement))
}

// CountStatements returns the size of s.
func (s StatementSet) CountStatements() int { return len(strings.Fields(string(s))) }

// AuthorizeSigner returns the entry of id, or a refusal if id is not a member or its binding excludes run.
// In the last case it returns both.
func (r *Revision) AuthorizeSigner(id schema.Signer, run schema.WorkflowRun) (Member, error) {
	m, err := r.GetMember(id)
	if err != nil {
		return Member{}, err
	}
	return m, m.AuthorizeRun(run)
}

// derivePin returns the pin for first use of the record whose root revision is r. An unbound root signer is pinned
// by its ID, which is what existing projects and releases have.
func (r *Revision) derivePin(root *sign.Claim) schema.Signer {
	if m, _ := r.GetMember(root.Signer); m.Ref == "" {
		return root.Signer
	}
	return formatRootSigner(root)
}

func formatRootSigner(root *sign.Claim) schema.Signer {
	if root.Signer.IsWorkflow() {
		return root.Signer.FormatPin(root.Run)
	}
	return root.Signer
}

func (r *Revision) hasAdmin(id schema.Signer) bool {
	m, err := r.GetMember(id)
	return err == nil && m.Admin
}
