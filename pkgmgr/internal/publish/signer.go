package publish

import (
	"errors"
	"io/fs"
	"os"

	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// SigningOptions say which registry a command writes to, and who signs.
type SigningOptions struct {
	To     string      // "" for the scope's mapping
	Signer sign.Signer // nil for the user's own key
}

// selectSigner returns the signer, which defaults to the user's key, if the record authorizes it.
// A first publish generates a key and returns its path; in a dry run the signer is then nil.
func selectSigner(client *source.Client, snapshot *source.Snapshot, signer sign.Signer, isDryRun bool) (_ sign.Signer, newKeyPath string, err error) {
	scope := snapshot.Name.Scope()
	if signer == nil {
		path := client.State.User.GetKeyPath()
		if signer, err = sign.LoadKey(path); errors.Is(err, fs.ErrNotExist) {
			switch {
			case snapshot.Record != nil || snapshot.Pin != "":
				return nil, "", schema.Errorf("%s has signers already, and you have no key", scope).WithCode(schema.CodeNoSigningKey)
			case os.Getenv("CI") != "":
				return nil, "", schema.Errorf("there is no signing key, and one generated in CI would be lost").WithCode(schema.CodeNoSigningKeyInCI)
			case isDryRun:
				return nil, "", nil
			}
			var isNew bool
			if signer, isNew, err = sign.EnsureKey(path); isNew {
				newKeyPath = path
			}
		}
		if err != nil {
			return nil, "", err
		}
	}
	if snapshot.Record != nil {
		if _, err := snapshot.Record.GetMember(signer.ID()); err != nil {
			remedy := schema.Remedy{Code: schema.CodeUnauthorizedSigner, Key: scope, Signer: signer.ID(), URL: client.ResolveURL(snapshot.Registry)}
			if signer.ID().IsWorkflow() {
				remedy.Code, remedy.Choices = schema.CodeUnauthorizedWorkflow, []string{getRun(signer).DeriveBinding().Ref}
			}
			return nil, "", schema.Errorf("%w", err).WithRemedy(remedy)
		}
	} else if snapshot.Pin != "" && !signer.ID().MatchesPin(snapshot.Pin, getRun(signer)) {
		return nil, "", schema.Refusef("the root signer of %s would be %s, but it is pinned to %s", scope, signer.ID(), snapshot.Pin).
			WithRemedy(schema.Remedy{Code: schema.CodeWrongRootKey, Key: snapshot.PinKey, Signer: signer.ID()})
	}
	signer, err = bindSigner(signer, snapshot)
	return signer, newKeyPath, err
}
