package host

import (
	"slices"
	"strings"
	"unicode"

	"github.com/promptspm/prompts/schema"
)

// A directive is syntax that makes a host execute a command, read a file or call an agent.
// No host has an escape sequence that it removes, so a space is inserted to escape one.
type directive struct {
	trigger string
	// match is called with the index of each trigger. It returns the zero occurrence if the host ignores it.
	match func(s *scanner, index int) occurrence
}

// An occurrence is a directive in a text.
type occurrence struct {
	kind   directiveKind
	start  int
	offset int // where a space escapes it
	end    int // beyond the text if later input would complete it
}

// A directiveKind is the noun for a directive in a [Note].
type directiveKind string

const (
	shellKind directiveKind = "shell directive"
	fileKind  directiveKind = "file mention"
	agentKind directiveKind = "agent mention"
	toolKind  directiveKind = "tool mention"
)

var (
	claudeShell     = directive{"!", (*scanner).matchClaudeShell}
	claudeFence     = directive{"!", (*scanner).matchClaudeFence}
	claudeMention   = directive{"@", (*scanner).matchClaudeMention}
	opencodeShell   = directive{"!", (*scanner).matchBacktickShell}
	opencodeMention = directive{"@", (*scanner).matchOpencodeMention}
	bracedShell     = directive{"!", (*scanner).matchBracedShell}
	bracedMention   = directive{"@", (*scanner).matchBracedMention}
	vscodeMention   = directive{"#", (*scanner).matchVSCodeMention}
	vscodeLink      = directive{"](", (*scanner).matchVSCodeLink}
)

// The directives of each route. A directory that several hosts read has those of all of them.
// Codex, Copilot CLI, Gemini CLI and Qwen Code act on nothing in a skill, and no host does in a description.
var (
	claudeCommandDirectives = []directive{claudeShell, claudeFence, claudeMention}
	opencodeDirectives      = []directive{opencodeShell, opencodeMention}
	claudeSkillDirectives   = slices.Concat(claudeCommandDirectives, opencodeDirectives)
	sharedSkillDirectives   = claudeSkillDirectives // .claude/skills is often a symlink to the shared directory
	geminiCommandDirectives = []directive{bracedShell, bracedMention}
	geminiSkillDirectives   []directive
	qwenCommandDirectives   = geminiCommandDirectives
	qwenSkillDirectives     []directive
	vscodePromptDirectives  = []directive{vscodeMention, vscodeLink}
)

// isSpace reports whether JavaScript's \s matches r.
func isSpace(r rune) bool { return unicode.IsSpace(r) && r != '\u0085' || r == '\uFEFF' }

func isWordCharacter(r rune) bool {
	return r == '_' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// matchBacktickShell matches !`command`, in any position.
func (s *scanner) matchBacktickShell(index int) occurrence {
	opening := index + 1 + indexOrLength(s.text[index+1:], func(r rune) bool { return r == '`' || r == '!' || isSpace(r) })
	if gap := s.text[index+1 : opening]; !strings.HasPrefix(s.text[opening:], "`") || gap != "" && !s.startsWithPlaceholder(gap) {
		return occurrence{}
	}
	switch length := strings.IndexByte(s.text[opening+1:], '`'); {
	case length > 0:
		return occurrence{shellKind, index, index + 1, opening + length + 2}
	case length < 0:
		return s.matchUnclosed(shellKind, index, index+1)
	}
	return occurrence{}
}

// matchClaudeShell matches !`command` after whitespace.
func (s *scanner) matchClaudeShell(index int) occurrence {
	if !s.followsClaudeBoundary(index, "") {
		return occurrence{}
	}
	return s.matchBacktickShell(index)
}

var getSplitFencePattern = schema.CompileLazily("(?:`(?:[$\\x00][^`]*)?){3}$")

// matchClaudeFence matches a block that opens with ```!, in any position.
func (s *scanner) matchClaudeFence(index int) occurrence {
	word := s.getWordBefore(index)
	if !strings.HasSuffix(word, "```") {
		if s.findPlaceholder(word) >= 0 && getSplitFencePattern().MatchString(word) {
			return occurrence{shellKind, index - len(word), index, index + 1}
		}
		return occurrence{}
	}
	if length := strings.Index(s.text[index:], "```"); length >= 0 {
		return occurrence{shellKind, index - len("```"), index, index + length + len("```")}
	}
	return s.matchUnclosed(shellKind, index-len("```"), index)
}

var getResourceMentionPattern = schema.CompileLazily(`^[\w.:-]+:[A-Za-z][\w+.-]*:/`)

// matchClaudeMention matches @path, @"path", @agent-name, @"name (agent)" and @server:uri.
func (s *scanner) matchClaudeMention(index int) occurrence {
	if !s.followsClaudeBoundary(index, "。、？！") {
		return occurrence{}
	}
	if quoted, ok := strings.CutPrefix(s.text[index+1:], `"`); ok {
		name, _, isClosed := strings.Cut(quoted, `"`)
		path, _, _ := strings.Cut(name, "#")
		switch end := index + len(`@""`) + len(name); {
		case strings.HasSuffix(name, " (agent)") && isClosed:
			return occurrence{agentKind, index, index + 1, end}
		case name == "" || !s.namesFile(strings.TrimFunc(path, isSpace)):
			return occurrence{}
		case isClosed:
			return occurrence{fileKind, index, index + 1, end}
		}
		return s.matchUnclosed(fileKind, index, index+1)
	}
	word := s.getWordAfter(index + 1)
	found := occurrence{fileKind, index, index + 1, index + 1 + len(word)}
	if len(word) > maxNameLength {
		return found
	}
	literal := word
	if index := s.findPlaceholder(word); index >= 0 {
		if literal = word[:index]; s.namesFile(word) {
			return found
		}
	}
	literal = strings.TrimRightFunc(literal, func(r rune) bool { return !isWordCharacter(r) })
	if path, _, _ := strings.Cut(literal, "#"); path != "" && s.namesFile(path) || strings.Contains(word, ":/") && getResourceMentionPattern().MatchString(word) {
		return found
	}
	if name, ok := strings.CutPrefix(word, "agent-"); ok && s.namesClaudeAgent(name) {
		found.kind = agentKind
		return found
	}
	return occurrence{}
}

// matchOpencodeMention matches @path and @agent, except after a word character or a backtick.
func (s *scanner) matchOpencodeMention(index int) occurrence {
	if index > 0 && !s.followsPlaceholder(index) {
		// opencode first replaces an allowed command, and its closing backtick, with its output.
		if previous := rune(s.text[index-1]); isWordCharacter(previous) || previous == '`' && !s.hasAllowedCommand {
			return occurrence{}
		}
	}
	word := s.getWordAfter(index + 1)
	name := cutAtAny(word[:min(len(word), maxNameLength+1)], "`,")
	if name == "" {
		return occurrence{}
	}
	found := occurrence{fileKind, index, index + 1, index + 1 + len(name)}
	if len(name) > maxNameLength {
		return found
	}
	if s.findPlaceholder(name) < 0 { // after the first character, a dot must precede another character
		rest, _, _ := strings.Cut(name[1:], "..")
		name = name[:1] + strings.TrimSuffix(rest, ".")
	}
	switch {
	case s.namesFile(name) || s.existsInWorktree(name):
		return found
	case s.namesOpencodeAgent(name):
		found.kind = agentKind
		return found
	}
	return occurrence{}
}

// matchBracedShell matches !{command}. An unclosed one makes the host reject the prompt, so it matches too.
func (s *scanner) matchBracedShell(index int) occurrence {
	switch rest := s.text[index+1:]; {
	case strings.HasPrefix(rest, "\x00"): // the placeholder starts with a brace
		return occurrence{shellKind, index, index + 1, index + 2}
	case strings.HasPrefix(rest, "{"):
		return occurrence{shellKind, index, index + 1, s.findClosingBrace(index+1) + 1}
	}
	return occurrence{}
}

// matchBracedMention matches @{path}. The host keeps the text of one that names no file, such as HEAD@{1}.
func (s *scanner) matchBracedMention(index int) occurrence {
	found := s.matchBracedShell(index)
	if found.kind == "" {
		return found
	}
	found.kind = fileKind
	if start, end := index+len("@{"), found.end-1; s.text[index+1] == '{' && end < len(s.text) && end-start <= maxNameLength && !s.namesFile(strings.TrimFunc(s.text[start:end], isSpace)) {
		return occurrence{}
	}
	return found
}

// matchVSCodeMention matches #file:path and #tool:name.
func (s *scanner) matchVSCodeMention(index int) occurrence {
	offset := min(index+len("#file:"), len(s.text))
	prefix := strings.ToLower(s.text[index:offset])
	if prefix != "#file:" && prefix != "#tool:" {
		return occurrence{}
	}
	switch name := s.getWordAfter(offset); {
	case name == "":
	case prefix == "#tool:":
		return occurrence{toolKind, index, offset, offset + len(name)}
	case s.namesVSCodeFile(name) && !s.isPackageReference(offset, strings.TrimRight(name, ".,")):
		return occurrence{fileKind, index, offset, offset + len(name)}
	}
	return occurrence{}
}

// matchVSCodeLink matches a Markdown link to a local file.
func (s *scanner) matchVSCodeLink(index int) occurrence {
	start := index + len("](")
	rest := s.text[start:min(start+maxNameLength+1, len(s.text))]
	rest = cutAtAny(rest, ")\n")
	if destination := strings.TrimLeft(rest, " \t<"); destination == "" || destination[0] == '#' || isWebURL(destination) ||
		s.isPackageReference(start+len(rest)-len(destination), cutLinkPath(destination)) || !s.namesVSCodeFile(destination) {
		return occurrence{}
	}
	return occurrence{fileKind, index, index + 1, min(start+len(rest)+1, len(s.text))}
}

// cutAtAny returns text up to the first of characters.
func cutAtAny(text, characters string) string {
	if index := strings.IndexAny(text, characters); index >= 0 {
		return text[:index]
	}
	return text
}

func indexOrLength(text string, isMatch func(rune) bool) int {
	if index := strings.IndexFunc(text, isMatch); index >= 0 {
		return index
	}
	return len(text)
}
