package install

import (
	"context"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/schema"
)

// RepinSigner trusts the record that a registry has now for key, a scope or a full
// name, regardless of the manifest, the lock and the store. Its root signer must
// be pin. Locked versions keep their digests. inputURL is "" for the key's mapping.
func RepinSigner(ctx context.Context, client *source.Client, key string, pin schema.Signer, inputURL string) (*Result, error) {
	if err := client.State.Document.SetSigner(key, pin); err != nil {
		return nil, err
	}
	scope, _, _ := strings.Cut(key, "/")
	repinned := map[trust.RecordKey]bool{}
	for _, name := range client.State.ListPackageNames() {
		for _, entry := range client.State.FindLockEntries(name) {
			if pinKey, _ := (source.Locator{Client: client}).FindPin(name); pinKey == key {
				repinned[trust.RecordKey{Registry: entry.Registry, Scope: scope}] = true
			}
		}
	}
	if len(repinned) > 0 && inputURL == "" {
		return resolveAndCommit(ctx, Resolver{Client: client.WithOptions(source.Options{Repinned: repinned})})
	}
	destination, err := client.FindKeyDestination(key, inputURL)
	if err != nil {
		return nil, err
	}
	destination.Pin, repinned[trust.RecordKey{Registry: destination.Registry, Scope: scope}] = pin, true
	if _, err := client.OpenRepository("", destination.Origin); err != nil { // trusting a registry is subject to policy
		return nil, err
	}
	client = client.WithOptions(source.Options{Repinned: repinned})
	snapshot, err := client.ReadSnapshot(ctx, destination)
	if err == nil && snapshot.Record != nil { // a deleted record can be created again under this pin
		err = snapshot.Record.Save()
	}
	if err != nil {
		return nil, err
	}
	return resolveAndCommit(ctx, Resolver{Client: client})
}
