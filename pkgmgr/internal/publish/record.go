package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A SignerRecord is a scope's signer record as a registry has it.
type SignerRecord struct {
	Registry   string        `json:"registry"`
	RootSigner schema.Signer `json:"founder"`
	registry.Revision
	Changed bool   `json:"changed"`          // the command added a revision
	NewKey  string `json:"newKey,omitempty"` // the path of a key that was generated
}

// ReadRecord returns the record for key: a scope, a full name, or "" for the
// project's own package. inputURL is "" for the key's mapping.
func ReadRecord(ctx context.Context, client *source.Client, key, inputURL string) (*SignerRecord, error) {
	destination, err := client.FindKeyDestination(key, inputURL)
	if err != nil {
		return nil, err
	}
	snapshot, err := client.ReadSnapshot(ctx, destination)
	if err != nil {
		return nil, err
	}
	if snapshot.Record == nil {
		return nil, newNoRecordError(ctx, snapshot)
	}
	return &SignerRecord{Registry: snapshot.DisplayURL, RootSigner: snapshot.Record.RootSigner, Revision: snapshot.Record.Revision}, snapshot.Record.Save()
}

func newNoRecordError(ctx context.Context, snapshot *source.Snapshot) error {
	var scopes []string
	names, _ := snapshot.Repository.ListScope(ctx, "")
	for _, name := range names {
		scopes = append(scopes, name.Scope())
	}
	scope := snapshot.Name.Scope()
	return schema.Errorf("%s has no signer record for %s%s", snapshot.DisplayURL, scope, schema.FormatSuggestion(scope, scopes)).WithCode(schema.CodeNoSignerRecord)
}

// AddSigner authorizes a signer for a key's scope. It creates the record of a
// scope that has releases or is that of the project's package.
func AddSigner(ctx context.Context, client *source.Client, key string, change SignerChange, opts SigningOptions) (*SignerRecord, error) {
	return amendRecord(ctx, client, key, opts, amendment{
		summary: "add " + string(change.Signer), requiresAdmin: true, canCreateRecord: true,
		edit: func(snapshot *source.Snapshot, next *registry.Revision) error {
			return change.applyChange(ctx, client, snapshot, next)
		},
	})
}

// maxYankReasonBytes applies only to a new yank; a record may have longer reasons.
const maxYankReasonBytes = 1024

// SetYank excludes a release from new resolutions, or with undo includes it again.
func SetYank(ctx context.Context, client *source.Client, yank registry.Yank, undo bool, opts SigningOptions) (*SignerRecord, error) {
	if !undo && len(yank.Reason) > maxYankReasonBytes {
		return nil, schema.Errorf("the reason has %d bytes, and the limit is %d", len(yank.Reason), maxYankReasonBytes).WithHint("shorten it, and link to the details")
	}
	summary := fmt.Sprintf("yank %s %s", yank.Name, yank.Version)
	if undo {
		summary = "undo the " + summary
	}
	return amendRecord(ctx, client, string(yank.Name), opts, amendment{summary: summary, edit: func(snapshot *source.Snapshot, next *registry.Revision) error {
		switch versions := snapshot.Repository.GetVersions(yank.Name, nil); {
		case undo && next.FindYank(yank.Name, yank.Version) != nil:
			next.RemoveYank(yank.Name, yank.Version)
		case len(versions) == 0:
			return snapshot.Repository.NewNotFoundError(ctx, yank.Name)
		case versions.FindVersion(yank.Version).Object.IsZero():
			return schema.Errorf("%s has no version %s", yank.Name, yank.Version).WithHint("did you mean %s@%s?", yank.Name, versions.FindNearest(yank.Version.String()))
		case !undo:
			next.AddYank(yank)
		}
		return nil
	}})
}

// An amendment is a change to a signer record.
type amendment struct {
	summary                        string
	requiresAdmin, canCreateRecord bool
	edit                           func(snapshot *source.Snapshot, next *registry.Revision) error
}

func amendRecord(ctx context.Context, client *source.Client, key string, opts SigningOptions, a amendment) (*SignerRecord, error) {
	destination, err := client.FindKeyDestination(key, opts.To)
	if err != nil {
		return nil, err
	}
	var outcome SignerRecord
	err = client.UpdateDestination(ctx, destination, func(snapshot *source.Snapshot) error { return a.createRevision(ctx, client, snapshot, opts, &outcome) })
	if err != nil {
		return nil, err
	}
	// Reading it back saves the revision, so this machine detects a later rollback.
	record, err := ReadRecord(ctx, client, key, opts.To)
	if err == nil {
		record.Changed, record.NewKey = outcome.Changed, outcome.NewKey
	}
	return record, err
}

// createRevision sets outcome.Changed and outcome.NewKey.
func (a amendment) createRevision(ctx context.Context, client *source.Client, snapshot *source.Snapshot, opts SigningOptions, outcome *SignerRecord) error {
	scope := snapshot.Name.Scope()
	hasReleases := func() bool { names, _ := snapshot.Repository.ListScope(ctx, scope); return len(names) > 0 }
	// Reject a scope that differs from the manifest's scope and has no releases.
	if snapshot.Record == nil && (!a.canCreateRecord || scope != client.State.GetManifest().Name.Scope() && !hasReleases()) {
		return newNoRecordError(ctx, snapshot)
	}
	signer, newKeyPath, err := selectSigner(client, snapshot, opts.Signer, false)
	if err != nil {
		return err
	}
	outcome.NewKey = cmp.Or(newKeyPath, outcome.NewKey)
	next := newRootRevision(scope, signer)
	if snapshot.Record != nil {
		next = snapshot.Record.NewRevision()
	}
	if member, _ := next.GetMember(signer.ID()); a.requiresAdmin && !member.Admin {
		return schema.Refusef("%s may publish to %s, but only an admin changes its signers", signer.ID(), scope).WithRemedy(schema.Remedy{Code: schema.CodeNotAdmin, Key: scope})
	}
	before, _ := json.Marshal(next)
	if err := a.edit(snapshot, &next); err != nil {
		return err
	}
	after, _ := json.Marshal(next)
	if outcome.Changed = snapshot.Record == nil || !slices.Equal(before, after); !outcome.Changed {
		return nil
	}
	tag, err := registry.SignRevision(ctx, signer, next, a.summary)
	if err != nil {
		return err
	}
	return snapshot.CreateTags(ctx, tag)
}
