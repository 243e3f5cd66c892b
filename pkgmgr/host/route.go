package host

import (
	"slices"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// UsesServer reports whether the host gets any prompt over MCP once it is connected.
func (h *Host) UsesServer() bool { return h.ExportReason == "" || h.hasMCPFallback }

// PrefersFile reports whether a connected host gets p as a file, unless [Host.RequiresMCP] applies.
// A skill is always a file, because its scripts must be on disk.
func (h *Host) PrefersFile(p *prompt.Summary) bool {
	return h.ExportReason != "" || p.Format == schema.FormatSkill
}

// RequiresMCP reports whether a host that prefers files gets p over MCP, because a file would
// lose the content of a file argument, a translation, or an embedded file that is not text.
func (h *Host) RequiresMCP(p *prompt.Prompt) bool {
	if !h.hasMCPFallback || p.Format != schema.FormatNative {
		return false
	}
	if p.ListLocales() != nil || slices.ContainsFunc(p.Arguments, func(a prompt.Argument) bool { return a.Type == prompt.File }) {
		return true
	}
	symbols := map[string]string{}
	for _, a := range p.Arguments {
		symbols[a.Name] = a.Name
	}
	result, err := p.Render(nil, prompt.Options{SymbolicArguments: symbols})
	return err == nil && slices.ContainsFunc(result.Messages, func(m prompt.Message) bool { return m.Data != nil })
}
