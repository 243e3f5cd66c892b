package source

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Locator decides where each dependency comes from. It is a value: copy it to change an option.
type Locator struct {
	*Client
	Frozen          bool              // use only what the lock names, and add no trust
	Members         workspace.Members // preferred to their releases
	DefaultRegistry string            // for names without a mapping
	// OwnPinOnly packages were just mapped to another registry than their
	// scope's, for which the scope's pin is not valid.
	OwnPinOnly []schema.Name
}

// FindPin returns the project's pin for a package, or else the user's.
func (l Locator) FindPin(name schema.Name) (key string, pin schema.Signer) {
	if key, pin = l.State.GetManifest().Signers.FindEntry(name); pin != "" && (key == string(name) || !slices.Contains(l.OwnPinOnly, name)) {
		return key, pin
	}
	return l.State.Config.Signers.FindEntry(name)
}

// FindOrigin returns the one origin of a dependency. There is no fallback to a
// second registry, so a private name never resolves to a public package.
func (l Locator) FindOrigin(edge graph.Edge) (graph.Origin, error) {
	if edge.Path != "" {
		return graph.Origin{Directory: edge.Path}, nil
	}
	if member, ok := l.Members[edge.Name]; ok && edge.Range.Allows(member.Version) {
		return graph.Origin{Directory: member.Directory}, nil
	}
	mappingKey, url := l.State.FindMapping(edge.Name, edge.Registry)
	origin := graph.Origin{MappingKey: mappingKey, PinKey: mappingKey, Selection: edge.Unsigned}
	if mappingKey == "" || strings.Contains(url, "{name}") {
		origin.PinKey = string(edge.Name)
	}
	if url = cmp.Or(edge.Name.ExpandURL(url), edge.Registry, l.DefaultRegistry); url == "" {
		return graph.Origin{}, schema.Errorf("no registry is mapped for %s", edge.Name).WithRemedy(schema.Remedy{Code: schema.CodeNoMapping, Key: edge.Name.Scope()})
	}
	origin.Registry = l.RegisterURL(url)
	switch pinKey, pin := l.FindPin(edge.Name); {
	case origin.IsUnsigned():
	case pin != "":
		origin.PinKey, origin.Pin = pinKey, pin
	case edge.Pin != "":
		origin.Pin, origin.IsPinInherited = edge.Pin, true
	case l.Frozen:
		return origin, schema.Refusef("%s pins no signer for %s", schema.ManifestFile, edge.Name).WithCode(schema.CodeMissingPin)
	default: // deleting a pin from the manifest does not reset trust
		origin.Pin = l.Verifier.FindLockedRootSigner(edge.Name)
	}
	return origin, nil
}

// OpenEdge returns the source of a dependency, and its origin.
func (l Locator) OpenEdge(edge graph.Edge) (Source, graph.Origin, error) {
	origin, err := l.FindOrigin(edge)
	if err != nil {
		return nil, origin, err
	}
	source, err := l.OpenSource(edge.Name, origin)
	if local, ok := source.(localSource); ok {
		local.version = l.Members[edge.Name].Version
		return local, origin, nil
	}
	if err == nil && origin.IsUnsigned() {
		err = l.checkDowngrade(edge.Name, origin)
	}
	return source, origin, err
}

// checkDowngrade refuses an unsigned origin for a package that the project knows as signed.
func (l Locator) checkDowngrade(name schema.Name, origin graph.Origin) error {
	key, pin := l.FindPin(name)
	scopeURL := cmp.Or(l.State.GetManifest().Registries[name.Scope()], l.State.Config.Registries[name.Scope()])
	evidence := "the pin of " + key
	switch {
	case slices.ContainsFunc(l.State.FindLockEntries(name), func(entry schema.LockEntry) bool { return entry.Unsigned == nil }):
		evidence = schema.LockFile
	case pin != "" && (key == string(name) || scopeURL != "" && l.IsSameRepository(l.RegisterURL(name.ExpandURL(scopeURL)), origin.Registry)):
	default:
		return nil
	}
	return schema.Refusef("%s is signed, according to %s, and cannot be installed unsigned", name, evidence).
		WithRemedy(schema.Remedy{Code: schema.CodeSignatureDowngrade, Name: name})
}

// IsSameRepository is [registry.IsSameRepository] for URLs of the manifest.
func (c *Client) IsSameRepository(a, b string) bool {
	return registry.IsSameRepository(c.ResolveURL(a), c.ResolveURL(b))
}

// ListVersions returns the versions of a dependency.
func (l Locator) ListVersions(ctx context.Context, edge graph.Edge) (Versions, error) {
	source, _, err := l.OpenEdge(edge)
	if err != nil {
		return nil, err
	}
	return source.ListVersions(ctx)
}
