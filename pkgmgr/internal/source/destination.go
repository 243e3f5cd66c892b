package source

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Destination is a registry that a command adds tags to.
type Destination struct {
	Name schema.Name
	graph.Origin
	DisplayURL  string // as the user gave it, without credentials
	isCreatable bool   // it is an explicit path, where a missing repository is created
}

// FindDestination returns the registry at inputURL, or for "" the package's mapping.
func (c *Client) FindDestination(name schema.Name, inputURL string) (Destination, error) {
	origin, mappingErr := Locator{Client: c}.FindOrigin(graph.Edge{Name: name})
	if inputURL != "" {
		url, err := c.RegisterInputURL(inputURL, name)
		if err != nil {
			return Destination{}, err
		}
		// A pin is valid only for the mapped registry.
		if url = name.ExpandURL(url); mappingErr != nil || !c.IsSameRepository(origin.Registry, url) {
			origin = graph.Origin{PinKey: name.Scope()}
		}
		origin.Registry = url
	} else if mappingErr != nil {
		return Destination{}, schema.Errorf("no registry is mapped for %s", name.Scope()).WithCode(schema.CodeNoDestination)
	}
	url := cmp.Or(inputURL, origin.Registry)
	path := filepath.ToSlash(url)
	return Destination{name, origin, name.ExpandURL(registry.StripCredentials(url)), filepath.IsAbs(path) || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../")}, nil
}

// FindKeyDestination is [Client.FindDestination] for a scope, a full name, or "" for the project's own package.
func (c *Client) FindKeyDestination(key, inputURL string) (Destination, error) {
	switch key = cmp.Or(key, string(c.State.GetManifest().Name)); {
	case key == "":
		return Destination{}, schema.Errorf("no scope is given, and this directory is not a package").WithHint("name the scope first, such as acme")
	case strings.Contains(key, "/"):
		return c.FindDestination(schema.Name(key), inputURL)
	case strings.Contains(cmp.Or(inputURL, c.State.GetManifest().Registries[key], c.State.Config.Registries[key]), "{name}"):
		return Destination{}, schema.Errorf("each package of %s has a registry of its own", key).WithHint("give a full name, such as %s/NAME", key)
	}
	// No package can have this name, so only the scope's mapping applies.
	return c.FindDestination(schema.Name(key+"/_signers"), inputURL)
}

// A Snapshot is one listing of a destination. Policy restricts what is
// installed, not where one publishes, so it has a repository of its own that no [Source] reads.
type Snapshot struct {
	Destination
	Repository *Repository
	Record     *trust.Record // nil for a new scope
	isMissing  bool          // there is no repository yet
}

// ReadSnapshot lists the destination's package, and verifies its scope's record.
func (c *Client) ReadSnapshot(ctx context.Context, destination Destination) (*Snapshot, error) {
	snapshot := &Snapshot{Destination: destination, Repository: c.newRepository(destination.Registry)}
	err := snapshot.Repository.ListReleases(ctx, snapshot.Name)
	switch snapshot.isMissing = errors.Is(err, registry.ErrNoRepository); {
	case snapshot.isMissing && snapshot.isCreatable:
		return snapshot, nil
	case snapshot.isMissing && registry.IsLocal(snapshot.Registry):
		return nil, schema.Errorf("%w", err).WithHint("to create a registry, start its path with ./ or ../ or /")
	case err != nil:
		return nil, err
	}
	if len(snapshot.Repository.index.Revisions[snapshot.Name.Scope()]) > 0 || len(c.Verifier.ListCheckpoints(trust.RecordKey{Registry: snapshot.Registry, Scope: snapshot.Name.Scope()}, snapshot.Pin)) > 0 {
		snapshot.Record, err = snapshot.Repository.LoadRecord(ctx, snapshot.Name, snapshot.Origin)
	}
	return snapshot, err
}

// CreateTags adds tags, and creates the repository if it is missing.
func (s *Snapshot) CreateTags(ctx context.Context, tags ...*registry.SignedTag) (err error) {
	if s.isMissing {
		err = registry.InitBare(s.Repository.client.ResolveURL(s.Registry))
	} else {
		err = s.Repository.checkRecordCapacity(ctx, tags)
	}
	if err != nil {
		return err
	}
	return s.Repository.remote.CreateTags(ctx, tags...)
}

// UpdateDestination calls update, and again with a new snapshot whenever
// another writer created one of its tags first.
func (c *Client) UpdateDestination(ctx context.Context, destination Destination, update func(*Snapshot) error) (err error) {
	const maxAttempts = 32
	for range maxAttempts {
		var snapshot *Snapshot
		if snapshot, err = c.ReadSnapshot(ctx, destination); err == nil {
			err = update(snapshot)
		}
		if !errors.Is(err, registry.ErrTagExists) {
			break
		}
	}
	return err
}
