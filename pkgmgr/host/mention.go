package host

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"

	"github.com/promptspm/prompts/schema"
)

// maxNameLength is the length in bytes above which a mention is escaped without being resolved.
// Mentions can overlap, so resolving longer ones would take quadratic time.
const maxNameLength = 1024

// A resolver determines whether the name in a mention refers to a file or an agent.
type resolver struct {
	Scope
	getWorktree func() string
	getAgents   func() map[string]bool
}

func newResolver(scope Scope) *resolver {
	return &resolver{
		Scope:       scope,
		getWorktree: sync.OnceValue(func() string { return findWorktree(scope.ProjectDirectory) }),
		getAgents:   sync.OnceValue(func() map[string]bool { return loadAgentNames(scope.ProjectDirectory) }),
	}
}

// A name with one of codeCharacters, as in "@/lib/db"; or @app.route("/"), matters only if the file exists.
const codeCharacters = "\"'<>|;*?+^=[]{}()\n"

var (
	// An absolute path, or one in a home directory or with a hidden segment.
	getSensitivePathPattern = schema.CompileLazily(`^(?:[/~]|[A-Za-z]:/)|(?:^|/)\.`)
	// A word or a scoped package name, with an optional version.
	getPackageNamePattern = schema.CompileLazily(`^[^./]*(?:/[^./@]+)?(?:@[^/]*)?$`)
)

// namesFile reports whether a host may find a file or directory called name.
func (r *resolver) namesFile(name string) bool {
	name = strings.ReplaceAll(name, `\`, "/")
	if index := r.findPlaceholder(name); index >= 0 { // the value can name anything in the first directory
		directory, _, hasDirectory := strings.Cut(name[:index], "/")
		return !hasDirectory || strings.Contains(name, ".") || r.namesFile(directory)
	}
	if name == "" || strings.HasPrefix(name, "//") { // the project directory, or a network share
		return true
	}
	cleaned := path.Clean(name)
	if !strings.ContainsAny(cleaned, codeCharacters) && (strings.Contains(name, "../") || getSensitivePathPattern().MatchString(cleaned) ||
		r.ProjectDirectory == "" && !getPackageNamePattern().MatchString(cleaned)) {
		return true
	}
	if relativePath, ok := strings.CutPrefix(cleaned, "~/"); ok {
		return pathExists(newHomeResolver("", "", relativePath)())
	}
	if path.IsAbs(cleaned) || filepath.IsAbs(cleaned) {
		return pathExists(cleaned)
	}
	return r.ProjectDirectory != "" && pathExists(filepath.Join(r.ProjectDirectory, cleaned))
}

// existsInWorktree reports whether name exists in the directory where opencode resolves it. Outside a
// repository that is the filesystem root, whose own entries, such as media, are treated as words.
func (r *resolver) existsInWorktree(name string) bool {
	worktree := r.getWorktree()
	isRoot := worktree == filepath.Dir(worktree)
	return worktree != r.ProjectDirectory && (!isRoot || strings.Contains(name, "/")) && pathExists(filepath.Join(worktree, name))
}

// findWorktree returns the root of the git repository that contains directory, or of the filesystem.
func findWorktree(directory string) string {
	if directory == "" {
		return string(filepath.Separator)
	}
	directory, _ = filepath.Abs(directory) // without a working directory, the search ends at once
	for !pathExists(filepath.Join(directory, ".git")) && directory != filepath.Dir(directory) {
		directory = filepath.Dir(directory)
	}
	return directory
}

// namesVSCodeFile reports whether text starts with a path or URI that VS Code resolves, relative to the project or the prompt file.
func (r *resolver) namesVSCodeFile(text string) bool {
	if len(text) > maxNameLength {
		return true
	}
	name := cutLinkPath(text)
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	return strings.Contains(name, "${") || strings.Contains(name, ":/") || strings.HasPrefix(strings.ToLower(name), "file:") ||
		slices.ContainsFunc([]string{name, strings.TrimRight(name, ".,:;!?`'\")]*")}, func(name string) bool {
			return name != "" && (r.namesFile(name) || r.ProjectDirectory != "" && pathExists(filepath.Join(r.ProjectDirectory, ".github", "prompts", name)))
		})
}

// cutLinkPath returns a link's destination without its title, query or fragment.
func cutLinkPath(destination string) string {
	if strings.Contains(destination, ">") {
		return cutAtAny(destination, ">#?")
	}
	return cutAtAny(destination, " \t#?")
}

func isWebURL(text string) bool {
	scheme, _, hasScheme := strings.Cut(text, ":")
	return hasScheme && slices.Contains([]string{"http", "https", "mailto", "data"}, strings.ToLower(scheme))
}

var (
	builtInClaudeAgents   = []string{"general-purpose", "explore", "plan", "claude", "claude-code-guide", "statusline-setup"}
	builtInOpencodeAgents = []string{"build", "plan", "general", "explore", "compaction", "title", "summary"}
)

// namesClaudeAgent reports whether text starts with the name of an agent. A plugin's agent has a colon.
func (r *resolver) namesClaudeAgent(text string) bool {
	name := text[:indexOrLength(text, func(r rune) bool { return !isWordCharacter(r) && !strings.ContainsRune(":.@-", r) })]
	name = strings.TrimRight(name, ":.@-")
	return strings.Contains(name, ":") || slices.Contains(builtInClaudeAgents, strings.ToLower(name)) || r.getAgents()[name]
}

func (r *resolver) namesOpencodeAgent(name string) bool {
	return slices.Contains(builtInOpencodeAgents, name) || r.getAgents()[name]
}

var getAgentNamePattern = schema.CompileLazily(`(?m)^name:[ \t]*["']?([^\s"']+)`)

// loadAgentNames returns the agents that the user and the project define for Claude Code and opencode.
// It skips a file that cannot be read or parsed, as those hosts do.
func loadAgentNames(projectDirectory string) map[string]bool {
	names := map[string]bool{}
	directories := []string{newHomeResolver("CLAUDE_CONFIG_DIR", ".claude", "")(), newHomeResolver("XDG_CONFIG_HOME", ".config", "opencode")()}
	if projectDirectory != "" {
		for _, root := range slices.Compact([]string{projectDirectory, findWorktree(projectDirectory)}) {
			directories = append(directories, filepath.Join(root, ".claude"), filepath.Join(root, ".opencode"))
			addConfiguredAgents(names, root)
		}
	}
	for _, directory := range directories {
		addConfiguredAgents(names, directory)
		for _, subdirectory := range []string{"agent", "agents", "mode", "modes"} {
			files := os.DirFS(filepath.Join(directory, subdirectory))
			_ = fs.WalkDir(files, ".", func(file string, _ fs.DirEntry, _ error) error {
				if name, isAgent := strings.CutSuffix(file, ".md"); isAgent {
					data, _ := fs.ReadFile(files, file)
					if names[name] = true; getAgentNamePattern().Match(data) {
						names[string(getAgentNamePattern().FindSubmatch(data)[1])] = true
					}
				}
				return nil
			})
		}
	}
	return names
}

func addConfiguredAgents(names map[string]bool, directory string) {
	for _, file := range []string{"opencode.json", "opencode.jsonc"} {
		var config struct{ Agent, Agents, Mode map[string]jsontext.Value }
		data, _ := os.ReadFile(filepath.Join(directory, file))
		data, _ = schema.DecodeUnicode(data)
		data, _ = hujson.Standardize(append(data, '\n'))
		_ = json.Unmarshal(data, &config, json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true))
		for _, section := range []map[string]jsontext.Value{config.Agent, config.Agents, config.Mode} {
			for name := range section {
				names[name] = true
			}
		}
	}
}
