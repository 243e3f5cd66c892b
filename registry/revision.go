package registry

import (
	"slices"

	"github.com/promptspm/prompts/schema"
)

// A Revision is the complete state of a scope's signer record at one revision number.
type Revision struct {
	Scope    string        `json:"scope"`
	Number   int           `json:"revision"`
	Previous schema.Digest `json:"previous,omitempty"`
	Signers  []Member      `json:"signers,omitempty"`
	Revoked  []Revocation  `json:"revoked,omitempty"`
	Yanks    []Yank        `json:"yanks,omitempty"`

	base *Revision // the previous revision, if this one is from [Record.NewRevision]
}

// A Member may publish and yank; an admin may also change the members.
type Member struct {
	ID    schema.Signer `json:"id"`
	Admin bool          `json:"admin,omitempty"`
	schema.Binding
	// Retained are the releases that stay valid although Binding excludes their runs.
	Retained StatementSet `json:"keep,omitempty"`
}

// A Revocation removes a signer's authorization. Offline signatures have no trusted timestamp, so it lists the
// releases that stay valid.
type Revocation struct {
	ID       schema.Signer     `json:"id"`
	Retained []RetainedRelease `json:"keep,omitempty"`
}

// A RetainedRelease stays valid after its signer is revoked.
type RetainedRelease struct {
	Name    schema.Name    `json:"name"`
	Version schema.Version `json:"version"`
	Digest  schema.Digest  `json:"digest"`
	// Statement prevents the revoked key from signing the same content again with other dependencies.
	Statement schema.Digest `json:"statement"`
}

// A Yank excludes a release from new resolutions.
type Yank struct {
	Name    schema.Name    `json:"name"`
	Version schema.Version `json:"version"`
	Reason  string         `json:"reason"`
}

// NewRootRevision returns a scope's first revision.
func NewRootRevision(scope string, rootSigner schema.Signer) Revision {
	return Revision{Scope: scope, Number: 1, Signers: []Member{{ID: rootSigner, Admin: true}}}
}

// isComplete reports whether every entry has its signer, or its name and version. An incomplete entry would be
// copied into the next revision, which could then not be parsed.
func (r *Revision) isComplete() bool {
	return !slices.ContainsFunc(r.Signers, func(m Member) bool { return m.ID == "" }) &&
		!slices.ContainsFunc(r.Yanks, func(y Yank) bool { return y.Name == "" || y.Version.IsZero() }) &&
		!slices.ContainsFunc(r.Revoked, func(v Revocation) bool {
			return v.ID == "" || slices.ContainsFunc(v.Retained, func(k RetainedRelease) bool { return k.Name == "" || k.Version.IsZero() })
		})
}

// GetMember returns the entry of id, or a refusal if id is revoked or not listed.
func (r *Revision) GetMember(id schema.Signer) (Member, error) {
	if r.findRevocation(id) != nil {
		return Member{}, schema.Refusef("signer %s is %w in %s", id, ErrRevoked, r.Scope)
	}
	if m := r.findMember(id); m != nil {
		return *m, nil
	}
	return Member{}, schema.Refusef("signer %s is not in the signer record of %s", id, r.Scope)
}

// AuthorizeRelease checks that id is a member whose binding allows run, or that its revocation or its binding
// retains the release with this statement digest.
func (r *Revision) AuthorizeRelease(id schema.Signer, run schema.WorkflowRun, statement schema.Digest) error {
	if revoked := r.findRevocation(id); revoked != nil && slices.ContainsFunc(revoked.Retained, func(k RetainedRelease) bool { return k.Statement == statement }) {
		return nil
	}
	m, err := r.AuthorizeSigner(id, run)
	if err != nil && m.Retained.HasStatement(statement) {
		return nil
	}
	return err
}

func (r *Revision) findRevocation(id schema.Signer) *Revocation {
	return findElement(r.Revoked, func(v Revocation) bool { return v.ID == id })
}

// FindYank returns a release's yank, or nil.
func (r *Revision) FindYank(name schema.Name, v schema.Version) *Yank {
	return findElement(r.Yanks, func(y Yank) bool { return y.Name == name && y.Version == v })
}

func (r *Revision) findMember(id schema.Signer) *Member {
	return findElement(r.Signers, func(m Member) bool { return m.ID == id })
}

// findElement returns a pointer to the first of elements that matches, or nil.
func findElement[T any](elements []T, isMatch func(T) bool) *T {
	if i := slices.IndexFunc(elements, isMatch); i >= 0 {
		return &elements[i]
	}
	return nil
}

// AddSigner adds m to the signers. For an existing signer, it replaces the binding and can grant the admin role.
func (r *Revision) AddSigner(m Member) error {
	if r.findRevocation(m.ID) != nil {
		return schema.Errorf("%s is revoked in %s, and revocation is permanent", m.ID, r.Scope).WithHint("add a new key instead")
	}
	if existing := r.findMember(m.ID); existing != nil {
		m.Admin = m.Admin || existing.Admin
		*existing = m
	} else {
		r.Signers = append(r.Signers, m)
	}
	return nil
}

// RevokeSigner revokes id, except for the retained releases. If id is already revoked, it replaces that list.
func (r *Revision) RevokeSigner(id schema.Signer, retained []RetainedRelease) error {
	if existing := r.findRevocation(id); existing != nil {
		existing.Retained = retained
		return nil
	}
	if _, err := r.GetMember(id); err != nil {
		return schema.Errorf("%s is not a signer of %s", id, r.Scope).WithRemedy(schema.Remedy{Code: schema.CodeUnknownSigner, Key: r.Scope})
	}
	if !slices.ContainsFunc(r.Signers, func(m Member) bool { return m.Admin && m.ID != id }) {
		return schema.Errorf("%s is the last admin of %s", id, r.Scope).WithRemedy(schema.Remedy{Code: schema.CodeLastAdmin, Key: r.Scope})
	}
	r.Signers = slices.DeleteFunc(r.Signers, func(m Member) bool { return m.ID == id })
	r.Revoked = append(r.Revoked, Revocation{id, retained})
	return nil
}

// AddYank adds a yank, or replaces its reason.
func (r *Revision) AddYank(y Yank) {
	if existing := r.FindYank(y.Name, y.Version); existing != nil {
		*existing = y
	} else {
		r.Yanks = append(r.Yanks, y)
	}
}

// RemoveYank removes a release's yank, if it has one.
func (r *Revision) RemoveYank(name schema.Name, v schema.Version) {
	r.Yanks = slices.DeleteFunc(r.Yanks, func(y Yank) bool { return y.Name == name && y.Version == v })
}
