package pkgmgr

import (
	"context"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/export"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/install"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/schema"
)

type (
	// ExportResult reports the changes to a host's prompt files.
	ExportResult = export.Result
	// ExportNote says how an exported file differs from its source.
	ExportNote = export.Note
	// ConnectResult reports what was done to connect or disconnect a host.
	ConnectResult = export.ConnectResult
)

// Export writes the served prompts as a host's own files, which later commands
// keep synchronized. With remove, it deletes them.
func (p *Project) Export(ctx context.Context, h *host.Host, remove bool) (*ExportResult, error) {
	return p.runOperation(ctx, readWrite, func(client *source.Client) (*ExportResult, error) {
		mode, hidden := export.ModeAll, export.ReadHiddenSkills(p.getWorkspace())
		if remove {
			mode = export.ModeNone
		}
		result, err := export.Target{Project: p.getWorkspace(), Host: h}.ExportSet(newSetLoader(ctx, client), mode)
		if err != nil {
			return nil, err
		}
		return result, hidden.UpdateConfigs()
	})
}

// Connect configures hosts to use the project's prompts, and returns a result for each. With remove, it undoes that.
func (p *Project) Connect(ctx context.Context, hosts []*host.Host, remove bool) ([]*ConnectResult, error) {
	return p.runOperation(ctx, readWrite, func(client *source.Client) ([]*ConnectResult, error) {
		return export.ConnectHosts(p.getWorkspace(), hosts, newSetLoader(ctx, client), remove)
	})
}

// ReadExportFilter returns a function that reports whether h gets a prompt as a file.
func (p *Project) ReadExportFilter(h *host.Host) func(*Prompt) bool {
	return export.Target{Project: p.getWorkspace(), Host: h}.ReadFilter()
}

// ComputeExportToken returns a digest that changes when a result of [Project.ReadExportFilter] does. It is cheap to poll.
func (p *Project) ComputeExportToken() schema.Digest {
	return export.ComputeChangeToken(p.getWorkspace())
}

// newSetLoader defers loading, since a removal must work even if the project does not load.
func newSetLoader(ctx context.Context, client *source.Client) func() (*graph.Set, error) {
	return func() (*graph.Set, error) { return install.LoadSet(ctx, client) }
}
