package pkgmgr

import (
	"context"
	"errors"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Project is a directory with a manifest and a lock.
type Project workspace.Project

// A Set is a project's installed packages and its served prompts. It is safe for concurrent use.
type Set struct {
	*graph.Set
	Project *Project
}

type (
	// A Package is a verified release, a commit of an unsigned repository, or a local directory.
	Package = graph.Node
	// A Prompt is a prompt under its served name.
	Prompt = graph.Prompt
)

func (p *Project) getWorkspace() *workspace.Project { return (*workspace.Project)(p) }

type accessMode bool

const (
	readOnly  accessMode = false
	readWrite accessMode = true // excludes other writers
)

// runOperation calls operation with a client for the project's current files.
func (p *Project) runOperation[T any](ctx context.Context, mode accessMode, operation func(*source.Client) (T, error)) (result T, err error) {
	if mode == readWrite {
		release, lockErr := p.getWorkspace().AcquireLock(ctx)
		if lockErr != nil {
			return result, lockErr
		}
		defer func() { err = errors.Join(err, release()) }()
	}
	state, err := p.getWorkspace().ReadState()
	if err != nil {
		return result, err
	}
	client := source.NewClient(state)
	defer client.Close()
	if result, err = operation(client); err != nil && mode == readWrite {
		err = install.WithdrawExports(ctx, client, err)
	}
	return result, err
}

// Load returns the project's locked packages and its own prompts. It restores
// what the store lacks, and otherwise makes no request. It never changes the
// lock or adds trust.
func (p *Project) Load(ctx context.Context) (*Set, error) {
	return p.runOperation(ctx, readOnly, func(client *source.Client) (*Set, error) {
		set, err := install.LoadSet(ctx, client.WithOptions(source.Options{LoadContent: func(digest schema.Digest) (schema.Files, error) {
			return install.LoadContent(context.WithoutCancel(ctx), p.getWorkspace(), digest)
		}}))
		if err != nil {
			return nil, err
		}
		return &Set{set, p}, nil
	})
}

// CheckPolicy returns a refusal if the policies, as they are now, forbid a package of the set.
// A policy in a file that cannot be read forbids nothing.
func (s *Set) CheckPolicy() error {
	state := s.Project.getWorkspace().ReadPolicies()
	for _, p := range s.Packages {
		if err := trust.CheckPolicy(state, p.Name, p.Origin); err != nil && !p.IsLocal() {
			return err
		}
	}
	return nil
}

// Render renders the prompt with a served name. The error for a missing or
// invalid argument is a [*prompt.ArgumentError].
func (s *Set) Render(name string, arguments map[string]string) (*prompt.Result, error) {
	served, err := s.FindPrompt(name)
	if err != nil {
		return nil, err
	}
	opened, err := served.Open()
	if err != nil {
		return nil, err
	}
	return opened.Render(arguments, prompt.Options{ReadFile: s.Project.ReadFile})
}

// ReadFile reads the value of a file argument, a path or a file: URL. The file must be
// in the workspace, and neither in a .git directory nor among the user's keys.
func (p *Project) ReadFile(name string) (uri string, data []byte, err error) {
	return p.getWorkspace().ReadFile(name)
}

// GetWorkspaceDirectory returns the directory in which the host works, or "" if that is unknown.
func (p *Project) GetWorkspaceDirectory() string { return p.getWorkspace().GetWorkspaceDirectory() }

// ConvertFileURL returns the path of a file: URL, and any other name unchanged.
func ConvertFileURL(name string) string { return workspace.ConvertFileURL(name) }

// ComputeChangeToken returns a digest that changes when a file that [Project.Load] reads does. It is cheap to poll.
func (p *Project) ComputeChangeToken() schema.Digest {
	return source.ComputeChangeToken(p.getWorkspace())
}
