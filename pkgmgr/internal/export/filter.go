package export

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/pkgmgr/internal/exportstate"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// readMode returns [ModeNone] for a state that cannot be read, so that the server lists every prompt.
func (t Target) readMode() Mode {
	if len(t.Host.ListDirectories()) == 0 {
		return ModeNone
	}
	state, err := t.readState()
	if err != nil {
		return ModeNone
	}
	return state.Hosts[t.Host.Name]
}

// ReadFilter returns a function that reports whether the host gets a prompt as a file.
func (t Target) ReadFilter() func(*graph.Prompt) bool {
	mode := t.readMode()
	return func(p *graph.Prompt) bool {
		if isSelected := isExported(t.Host, mode, p.Summary); !isSelected || p.Format != schema.FormatNative {
			return isSelected
		}
		// There is no file if none can carry the prompt, or if it was written after the last export.
		artifact := t.Host.ListArtifacts(host.Source{Prompt: &prompt.Prompt{Summary: *p.Summary}, Name: p.Name})[0]
		return fsutil.HasEntry(filepath.Join(artifact.Directory.ResolvePath(t.getBaseDirectory()), artifact.PrefixedName))
	}
}

// ComputeChangeToken returns a digest that changes when a result of [Target.ReadFilter] does. It is cheap to poll.
func ComputeChangeToken(project *workspace.Project) schema.Digest {
	var text []byte
	addPath := func(path string) {
		if info, err := os.Stat(path); err == nil {
			text = fmt.Appendln(text, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, h := range host.All {
		t := Target{project, h}
		if len(h.ListDirectories()) == 0 {
			continue
		}
		addPath(filepath.Join(t.getStateDirectory(), exportstate.FileName))
		for _, location := range h.ListDirectories() {
			addPath(location.ResolvePath(t.getBaseDirectory()))
		}
	}
	return schema.ComputeDigest(text)
}
