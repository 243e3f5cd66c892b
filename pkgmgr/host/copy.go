package host

import (
	"bytes"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/promptspm/prompts/schema"
)

// copyFile returns the bytes to export for a file that is in f's own format. They differ from data only
// where a host would fail to load it, or would run a command, read a file or grant a tool without consent.
func (f *fileFormat) copyFile(file string, data []byte, scope Scope) ([]byte, []Note) {
	scope.sourceFile = file
	bom, text, notes := f.decodeFile(file, data)
	var changes []Note
	switch f.sourceFormat {
	case schema.FormatCursor: // it has no settings and no directives
	case schema.FormatGemini:
		text, changes = f.copyTOML(file, text, scope)
	default:
		text, changes = f.copyMarkdown(file, text, scope)
	}
	if notes = append(notes, changes...); notes == nil {
		return data, nil
	}
	return []byte(bom + text), notes
}

// decodeFile splits data into UTF-8 text and a byte order mark that f's hosts accept.
func (f *fileFormat) decodeFile(file string, data []byte) (bom, text string, notes []Note) {
	if bytes.HasPrefix(data, []byte("\xFF\xFE")) || bytes.HasPrefix(data, []byte("\xFE\xFF")) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces invalid code units
		return "", strings.TrimLeft(string(data), byteOrderMark), []Note{{File: file, Message: "converted UTF-16 to UTF-8, which hosts require"}}
	}
	text = strings.TrimLeft(string(data), byteOrderMark)
	bom = string(data[:len(data)-len(text)])
	// Codex skips a skill, and Gemini CLI a command, that has a byte order mark.
	if len(bom) > len(byteOrderMark) || bom != "" && (f.directory.IsShared() || f.sourceFormat == schema.FormatGemini) {
		return "", text, []Note{{File: file, Lines: []int{1}, Message: "removed the byte order mark, which the host rejects"}}
	}
	return bom, text, nil
}

func (f *fileFormat) copyMarkdown(file, source string, scope Scope) (text string, notes []Note) {
	text, firstLine := source, 1
	if trimmed := strings.TrimLeft(source, whitespace); trimmed != source && strings.Contains(splitHeader(trimmed).settings, ":") {
		text, firstLine = trimmed, 1+strings.Count(source[:len(source)-len(trimmed)], "\n")
		notes = append(notes, Note{File: file, Lines: []int{1}, Message: "removed the whitespace before the front matter, which hides it from hosts"})
	}
	if scope.AllowShell {
		return text, notes
	}
	lineCount := strings.Count(text, "\n")
	text, settingNotes := removePrivilegedSettings(file, text, firstLine)
	h := splitHeader(text)
	scope.hasNamedArguments = h.mayDeclareArguments()
	header, body := text[:h.bodyOffset], text[h.bodyOffset:]
	escapes := findEscapes(body, nil, scope, f.directives)
	bodyLine := firstLine + lineCount - strings.Count(body, "\n")
	notes = append(append(notes, settingNotes...), describeEscapes("escaped", file, body, max(bodyLine, 1), escapes)...)
	return header + insertSpaces(body, escapes), notes
}

// These patterns match each "!" and "@" in a TOML string. An escaped backslash is matched so that it is skipped.
var (
	getLiteralTriggerPattern = schema.CompileLazily(`[!@]`)
	getBasicTriggerPattern   = schema.CompileLazily(`[!@]|\\\\|\\(?:x|u00|U000000)(?:21|40)`)
)

// copyTOML finds directives in the decoded prompt, and escapes them in its source.
func (f *fileFormat) copyTOML(file, text string, scope Scope) (string, []Note) {
	if scope.AllowShell || !strings.ContainsAny(text, `!@\`) {
		return text, nil
	}
	var parser unstable.Parser
	var escapes []occurrence
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		escapes = append(escapes, f.findTOMLEscapes(text, parser.Expression(), scope)...)
	}
	if parser.Error() != nil { // a host's parser may accept the file, so every candidate is escaped
		escapes = nil
		for _, offset := range listTriggerOffsets(text, true) {
			escapes = append(escapes, occurrence{kind: shellKind, offset: offset})
		}
	}
	return insertSpaces(text, escapes), describeEscapes("escaped", file, text, 1, escapes)
}

// findTOMLEscapes returns the escapes, with offsets in text, for each key named prompt within node.
func (f *fileFormat) findTOMLEscapes(text string, node *unstable.Node, scope Scope) (escapes []occurrence) {
	isPrompt := false
	for children := node.Children(); children.Next(); {
		child := children.Node()
		isPrompt = child.Kind == unstable.Key && string(child.Data) == "prompt"
		escapes = append(escapes, f.findTOMLEscapes(text, child, scope)...)
	}
	if node.Kind != unstable.KeyValue || !isPrompt || node.Value().Kind != unstable.String {
		return escapes
	}
	decoded, start := string(node.Value().Data), int(node.Value().Raw.Offset)
	source := text[start : start+int(node.Value().Raw.Length)]
	// An escape follows a trigger, and the source has the same triggers in the same order.
	pending, sourceOffsets := findEscapes(decoded, nil, scope, f.directives), listTriggerOffsets(source, source[0] == '"')
	for i, offset := range listTriggerOffsets(decoded, false) {
		for len(pending) > 0 && pending[0].offset < offset {
			pending = pending[1:]
		}
		if len(pending) > 0 && pending[0].offset == offset {
			escapes = append(escapes, occurrence{kind: pending[0].kind, offset: start + sourceOffsets[i]})
		}
	}
	return escapes
}

// listTriggerOffsets returns the offset after each "!" and "@" in text, and if hasEscapeSequences after each encoded one.
func listTriggerOffsets(text string, hasEscapeSequences bool) (offsets []int) {
	getPattern := getLiteralTriggerPattern
	if hasEscapeSequences {
		getPattern = getBasicTriggerPattern
	}
	for _, match := range getPattern().FindAllStringIndex(text, -1) {
		if text[match[0]:match[1]] != `\\` {
			offsets = append(offsets, match[1])
		}
	}
	return offsets
}
