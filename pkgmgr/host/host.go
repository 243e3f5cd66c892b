// Package host describes how each MCP host handles prompts: which parts of a
// result it drops, which directives it executes, and its config and file formats.
//
// Each host is declared in its own file and listed in [All]. The capabilities
// come from running the hosts, or from their documentation; see docs/hosts.md.
package host

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// All lists the supported hosts.
var All = []*Host{claude, claudeDesktop, vscode, cursor, gemini, codex, opencode, copilot, qwen, zed, agents}

// A Host is an application that presents prompts to a user. The zero Host
// supports all of MCP and executes no directives.
type Host struct {
	Name, Title  string
	Config       *Config // nil if the host does not support MCP prompts
	ExportReason string  // the reason that it gets prompts as files, or "" if it gets them over MCP
	Approval     string  // what it asks the user to do before it loads a project's prompts, or ""
	// IgnoresParentDirectories is set if it finds a project's files only in its working directory.
	IgnoresParentDirectories bool

	hasMCPFallback bool // despite ExportReason, it gets over MCP the prompts that a file cannot carry

	clientPrefix string // of the client name in an MCP request
	executable   string

	// adaptArguments and parseArguments, if set, convert a prompt's declared
	// arguments to a list that the host supports, and the host's values back.
	adaptArguments func(p *prompt.Summary) []prompt.Argument
	parseArguments func(p *prompt.Summary, args map[string]string) (map[string]string, error)
	// symbolicArguments is set if the host sends placeholders as argument values
	// and substitutes them in the result.
	symbolicArguments *placeholderSyntax
	singleMessage     bool // the host uses only one text message of a result
	dropsResources    bool
	dropsRoles        bool        // the host sends every message as the user's
	resultDirectives  []directive // those that it executes in an MCP result

	commandFormat      *fileFormat
	skillDirectory     Location
	skillDirectives    []directive
	skillPlaceholders  placeholderSyntax
	loadsPlugins       bool // from its skill directory
	alwaysExportSkills bool // some of the host's modes read only skills, not commands
}

// ListNames returns the names of all hosts.
func ListNames() (names []string) {
	for _, h := range All {
		names = append(names, h.Name)
	}
	return names
}

func findHost(isMatch func(*Host) bool) *Host {
	if i := slices.IndexFunc(All, isMatch); i >= 0 {
		return All[i]
	}
	return &Host{}
}

// FindByName returns the host called name, ignoring case, or the zero Host.
func FindByName(name string) *Host {
	return findHost(func(h *Host) bool { return strings.EqualFold(h.Name, name) })
}

// ParseName is like [FindByName], but returns an error for an unknown name.
func ParseName(name string) (*Host, error) {
	if h := FindByName(name); h.Name != "" {
		return h, nil
	}
	return nil, schema.Errorf("unknown host %q%s", name, schema.FormatSuggestion(name, ListNames())).WithHint("the hosts are %s", strings.Join(ListNames(), ", "))
}

// FindByClientName returns the host whose MCP client is called name, or the zero Host.
func FindByClientName(name string) *Host {
	name = strings.ReplaceAll(strings.ToLower(name), " ", "-")
	return findHost(func(h *Host) bool { return h.clientPrefix != "" && strings.HasPrefix(name, h.clientPrefix) })
}

// WithClientEscaping returns h extended to escape client's directives too,
// because some hosts read another host's config file.
func (h *Host) WithClientEscaping(client *Host) *Host {
	if client == h || len(client.resultDirectives) == 0 {
		return h
	}
	combined := *h
	combined.resultDirectives = slices.Concat(h.resultDirectives, client.resultDirectives)
	return &combined
}

// IsDetected reports whether the host appears to be installed, or configured in projectDirectory.
func (h *Host) IsDetected(projectDirectory string) bool {
	if _, err := exec.LookPath(h.executable); err == nil {
		return true
	}
	paths := []string{newHomeResolver("", "."+h.Name, "")(), filepath.Join(projectDirectory, "."+h.Name)}
	if h.Config != nil {
		paths = append(paths, h.Config.ResolveUserPath(), h.Config.FindFile(projectDirectory))
		if h.executable == "" {
			paths = append(paths, filepath.Dir(h.Config.ResolveUserPath()))
		}
	}
	return slices.ContainsFunc(paths, pathExists)
}
