package format

import (
	"bytes"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// PluginRootVariable is replaced by Claude Code with the directory of a plugin.
const PluginRootVariable = "${CLAUDE_PLUGIN_ROOT}"

// A Reference is a path in a file's text that may name another file or directory of its package.
type Reference struct {
	prompt.Span        // of the path, without a fragment
	Target      string // relative to the package; "." for its root
	IsRooted    bool   // it starts with [PluginRootVariable], and is not relative to the file
}

const pathCharacters = `[^\s"'` + "`" + `()<>\[\]{}#?*|,;:$\\]`

// The alternatives are the plugin root, a link's destination, and a path that starts with "../".
var getReferencePattern = schema.CompileLazily(`(?m)(\$\{CLAUDE_PLUGIN_ROOT\}(?:/` + pathCharacters + `*)?)` +
	`|(?:\]\(|^ {0,3}\[[^\]^]+\]: +)(?:<([^<>\n#:]+)[#>]|(` + pathCharacters + `+)(?:[\s#)]|$))` +
	`|(?:^|[\s"'` + "`" + `(=@:])((?:\./)?\.\./` + pathCharacters + `+)`)

// FindReferences returns the references in a Markdown or TOML file, in source order. pluginRoot
// is the value of [PluginRootVariable]. A reference that leaves the package is omitted. The
// files of an unsigned repository depend on the result, so it is part of the lock format.
func FindReferences(file string, data []byte, pluginRoot string) (references []Reference) {
	if extension := strings.ToLower(path.Ext(file)); extension != ".md" && extension != ".toml" {
		return nil
	}
	offset := 0
	for line := range bytes.Lines(data) {
		// The pattern is slow, and few lines can match it.
		if bytes.Contains(line, []byte("../")) || bytes.Contains(line, []byte("](")) || bytes.Contains(line, []byte("]: ")) || bytes.Contains(line, []byte(PluginRootVariable)) {
			for _, match := range getReferencePattern().FindAllSubmatchIndex(line, -1) {
				start, end := max(match[2], match[4], match[6], match[8]), max(match[3], match[5], match[7], match[9])
				if reference, ok := parseReference(string(line[start:end]), offset+start, path.Dir(file), pluginRoot); ok {
					references = append(references, reference)
				}
			}
		}
		offset += len(line)
	}
	return references
}

func parseReference(text string, offset int, directory, pluginRoot string) (_ Reference, ok bool) {
	if !strings.HasSuffix(text, "..") {
		text = strings.TrimRight(text, ".!") // the end of a sentence
	}
	relativePath, isRooted := strings.CutPrefix(text, PluginRootVariable)
	if isRooted {
		directory = "./" + pluginRoot
	} else if text == "" || path.IsAbs(text) {
		return Reference{}, false
	}
	if decoded, err := url.PathUnescape(relativePath); err == nil {
		relativePath = decoded
	}
	target := path.Join(directory, relativePath)
	return Reference{Start: offset, End: offset + len(text), Target: target, IsRooted: isRooted}, !strings.HasPrefix(target+"/", "../")
}

// IsFollowed reports whether the target of r belongs with file, which depth references lead to from a prompt.
// Documentation links to everything, so a long chain continues only below the directory that it has reached.
func (r Reference) IsFollowed(file string, depth int) bool {
	const maxUnrestrictedDepth = 1
	// A parent directory stands for a location, as in "cd ../..", and not for its files.
	isParent := r.Target == "." || strings.HasPrefix(file, r.Target+"/")
	return !isParent && (depth <= maxUnrestrictedDepth || strings.HasPrefix(r.Target, path.Dir(file)+"/"))
}

var scriptExtensions = []string{"", ".bash", ".cjs", ".js", ".mjs", ".pl", ".ps1", ".py", ".rb", ".sh", ".ts", ".zsh"}

// IsScript reports whether a file's name is that of a program, which may load the files next to it.
func IsScript(file string) bool { return slices.Contains(scriptExtensions, path.Ext(file)) }

// ExpandScript returns the directory of target, a file that file references, if target is a script
// and that directory is not above file. Otherwise it returns target.
func ExpandScript(target, file string) string {
	if directory := path.Dir(target); IsScript(target) && directory != "." && !strings.HasPrefix(file, directory+"/") {
		return directory
	}
	return target
}
