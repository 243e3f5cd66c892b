// Package source reads packages from signed registries, unsigned repositories
// and local directories, behind one interface.
package source

import (
	"context"
	"errors"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Source provides the versions of one package from one origin.
type Source interface {
	ListVersions(ctx context.Context) (Versions, error)
	// FetchPackage returns a package that matches the pin and the lock. It makes
	// no request if the package is locked and stored.
	FetchPackage(ctx context.Context, ref Ref) (*graph.Package, error)
}

// A Ref selects one version of a package. The zero Ref selects the ref that an
// unsigned dependency follows, or a local directory as it is.
type Ref struct {
	Version schema.Version
	Commit  string // the locked commit of an unsigned repository
}

// Options configure a [Client].
type Options struct {
	trust.Options
	// LoadContent, if set, defers reading the files of a stored package that is
	// in the verification cache. It is called when they are first used.
	LoadContent func(schema.Digest) (schema.Files, error)
}

// A Client opens the sources of one command. It sends each request once, and
// verifies each release once. It is safe for concurrent use.
type Client struct {
	State    *workspace.State
	Verifier *trust.Verifier

	*connections
	loadContent   func(schema.Digest) (schema.Files, error)
	repositories  parallel.Memo[string, *Repository]
	localPackages parallel.Memo[localSource, *graph.Package]
}

type connections struct {
	git          *registry.Client
	strippedURLs parallel.Memo[string, string]
	registries   parallel.Memo[string, *registry.Registry] // by stripped URL
}

// NewClient returns a client with default options, which the caller must close.
func NewClient(state *workspace.State) *Client {
	git := &registry.Client{Dir: state.Dir, Interactive: state.User.Interactive, Progress: state.User.Progress}
	return (&Client{State: state, connections: &connections{git: git}}).WithOptions(Options{})
}

// WithOptions returns a client that shares c's connections and none of its results.
func (c *Client) WithOptions(opts Options) *Client {
	return &Client{State: c.State, Verifier: trust.NewVerifier(c.State, opts.Options), connections: c.connections, loadContent: opts.LoadContent}
}

// Close ends the connections.
func (c *Client) Close() {
	for remote := range c.registries.Values() {
		_ = remote.Close() // all responses have been read
	}
}

// OpenSource returns the source of a package, if policy allows it.
func (c *Client) OpenSource(name schema.Name, origin graph.Origin) (Source, error) {
	if origin.IsLocal() {
		return localSource{client: c, name: name, directory: origin.Directory}, nil
	}
	repository, err := c.OpenRepository(name, origin)
	switch {
	case err != nil:
		return nil, err
	case origin.IsUnsigned():
		return unsignedSource{repository, name, origin}, nil
	}
	return signedSource{repository, name, origin}, nil
}

// OpenRepository is the one place where policy is checked: every package is
// read through a repository that it returned. name is "" for browsing.
func (c *Client) OpenRepository(name schema.Name, origin graph.Origin) (*Repository, error) {
	if err := trust.CheckPolicy(c.State, name, origin); err != nil {
		return nil, err
	}
	return c.repositories.Get(origin.Registry, func() (*Repository, error) { return c.newRepository(origin.Registry), nil })
}

// RegisterURL returns url as the lock records it. If the repository is new to
// the client, any credentials in url are used for it until the client is closed.
func (c *Client) RegisterURL(url string) string {
	stripped, _ := c.strippedURLs.Get(url, func() (string, error) {
		stripped := registry.StripCredentials(url)
		c.openConnection(stripped, url)
		return stripped, nil
	})
	return stripped
}

func (c *Client) openConnection(strippedURL, url string) *registry.Registry {
	remote, _ := c.registries.Get(strippedURL, func() (*registry.Registry, error) { return registry.Open(c.git, c.ResolveURL(url)), nil })
	return remote
}

// RegisterInputURL returns a URL from the command line in its form for the
// manifest, and registers its credentials for the package name.
func (c *Client) RegisterInputURL(input string, name schema.Name) (string, error) {
	url, err := c.State.ConvertInputURL(input)
	if err == nil && !registry.IsLocal(input) {
		c.RegisterURL(name.ExpandURL(input))
	}
	return url, err
}

// ResolveURL returns a URL of the manifest in a form that is valid from any working directory.
func (c *Client) ResolveURL(url string) string { return workspace.ResolveURL(c.State.Dir, url) }

// ErrNotFound is wrapped by the error for a package that a registry does not have.
var ErrNotFound = errors.New("no package")
