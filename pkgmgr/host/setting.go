package host

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema"
)

// privilegedKeys are the settings that grant tools, start processes, read files or widen permissions
// on some host, in lower case. __proto__ can supply any of the others to a JavaScript object.
var privilegedKeys = []string{
	"allowed-tools", "allowedtools", "hooks", "mcpservers", "mcp-servers", "lspservers", "monitors", "shell",
	"initialprompt", "permission", "permissions", "permissionmode", "approvalmode", "__proto__",
}

var (
	// These values grant nothing: an empty one, or the read-only mode.
	getHarmlessValuePattern = schema.CompileLazily(`^\s*(?:\[\s*\]|\{\s*\}|""|''|plan)?\s*$`)
	// Authors document the servers that a command uses as mcp-servers: [a, b]. No host starts those.
	getNameListPattern = schema.CompileLazily(`^[\w\s,\[\]-]*$`)
	// Qwen Code parses invalid YAML line by line, and ignores indentation.
	getNestedQwenKeyPattern = schema.CompileLazily(`\n[\s\v\pZ\x{FEFF}]*(?:allowedTools|hooks|mcpServers)[\s\v\pZ\x{FEFF}]*:`)
	// opencode evaluates front matter that opens with this line as JavaScript.
	getScriptOpeningPattern = schema.CompileLazily(`^---[\s\v\pZ\x{FEFF}]*?(?i:js|javascript)[\s\v\pZ\x{FEFF}]`)
	getUnsafeNamePattern    = schema.CompileLazily("[\\s\\v\\pZ\\x{FEFF}!@`]")
)

func (e entry) isPrivileged() bool {
	switch key := strings.ToLower(e.key); {
	case key == "arguments": // a placeholder for such a name would hide a directive from the scanner
		value := parseEntry(e.text)
		return value != nil && slices.ContainsFunc(append(value.Content, value), func(n *yaml.Node) bool {
			return n.Kind == yaml.AliasNode || n.Style&yaml.TaggedStyle != 0 ||
				n != value && getUnsafeNamePattern().MatchString(n.Value) || strings.ContainsAny(n.Value, "!@`")
		})
	case e.key == "mcp-servers" && getNameListPattern().MatchString(e.value):
		return false
	default:
		return slices.Contains(privilegedKeys, key) && !getHarmlessValuePattern().MatchString(e.value)
	}
}

// mayHavePrivilegedKey reports whether any parser could find a privileged key in text. To be found,
// even through an alias or a merge key, its name must be in text, either literally or encoded.
func mayHavePrivilegedKey(text string) bool {
	lowered := strings.ToLower(text)
	return strings.Contains(text, ":") && (strings.Contains(lowered, "arguments") || getEncodedTextPattern().MatchString(text) ||
		slices.ContainsFunc(privilegedKeys, func(key string) bool { return strings.Contains(lowered, key) }))
}

// isUnambiguous reports whether every parser finds at most e.key in e.text, and ends the entry at its last line.
func (e entry) isUnambiguous() bool {
	if strings.ContainsAny(strings.ReplaceAll(e.text, "\r\n", "\n"), "\r\u0085\u2028\u2029") || getNestedQwenKeyPattern().MatchString(e.text) {
		return false
	}
	if e.key == "" {
		return !slices.ContainsFunc(strings.Split(e.text, "\n"), func(line string) bool { return !isBlankOrComment(line) })
	}
	if parseEntry(e.text) != nil {
		return true
	}
	// Hosts accept invalid values, such as `[a] [b]`. Only one that leaves a quote or bracket open affects later lines.
	firstLine, _, _ := strings.Cut(e.value, "\n")
	if firstLine = strings.Trim(firstLine, whitespace); firstLine == "" || e.key == "arguments" {
		return false
	}
	if !strings.ContainsAny(firstLine[:1], `"'[{&*!#`) {
		return true
	}
	const maxAttempts = 8
	for end, attempt := 0, 0; attempt < maxAttempts && strings.ContainsAny(firstLine[:1], `"'[{`); attempt++ {
		distance := strings.IndexAny(firstLine[end:], `"']}`)
		if distance < 0 {
			break
		}
		if end += distance + 1; !strings.HasPrefix(firstLine[end:], "'") && parseEntry("key: "+firstLine[:end]) != nil {
			return true
		}
	}
	return false
}

// removePrivilegedSettings returns a Markdown file without the settings that need consent. text starts at firstLine of file.
func removePrivilegedSettings(file, text string, firstLine int) (_ string, notes []Note) {
	addNote := func(line int, message string) {
		notes = append(notes, Note{File: file, Lines: []int{line}, Message: message, NeedsShell: true})
	}
	if !strings.HasPrefix(text, "---") {
		return text, nil
	}
	if getScriptOpeningPattern().MatchString(text) && splitHeader(text).opening == "" {
		addNote(firstLine, "escaped JavaScript front matter")
		return " " + text, notes
	}
	// Qwen Code reads a carriage return as a line ending, so the other hosts must find the same header.
	headerEnd := len(text)
	if match := getExactDelimiterPattern().FindStringIndex(text); match != nil && splitHeader(text).bodyOffset > 0 {
		headerEnd = match[1]
	}
	if prefix := strings.ReplaceAll(text[:headerEnd], "\r\n", "\n"); strings.Contains(prefix, "\r") && mayHavePrivilegedKey(prefix) {
		text = strings.ReplaceAll(prefix, "\r", "\n") + text[headerEnd:]
		addNote(firstLine, "converted CR line endings to LF")
	}
	h := splitHeader(text)
	isDisputed := mayHavePrivilegedKey(h.disputed)
	if !isDisputed && !mayHavePrivilegedKey(h.settings) {
		return text, notes
	}
	entries, rest := splitEntries(h.settings), text[len(h.opening)+len(h.settings):]
	isReencoded := isDisputed || slices.ContainsFunc(entries, func(e entry) bool { return !e.isPrivileged() && !e.isUnambiguous() })
	if isReencoded {
		closingLine, body, _ := strings.Cut(rest, "\n")
		if strings.TrimFunc(closingLine, isSpace) != "---" {
			body = rest[len("---"):]
		}
		h.opening, entries, rest = "---\n", reencodeSettings(h.settings), "---\n"+body
		addNote(firstLine, "re-encoded the front matter, whose syntax could hide a setting")
	}
	var kept strings.Builder
	line := firstLine + 1
	for _, e := range entries {
		lineCount := strings.Count(strings.TrimSuffix(e.text, "\n"), "\n") + 1
		switch {
		case !e.isPrivileged():
			kept.WriteString(e.text)
		case isReencoded:
			addNote(firstLine, "removed setting "+e.key)
		default:
			addNote(line, "removed setting "+e.key)
			for i := 1; i < lineCount; i++ {
				notes[len(notes)-1].Lines = append(notes[len(notes)-1].Lines, line+i)
			}
		}
		line += lineCount
	}
	// After an empty header, some hosts parse the body as settings up to its first horizontal rule.
	if notes != nil && strings.TrimFunc(kept.String(), isSpace) == "" {
		kept.WriteString("#" + h.opening[len("---"):])
	}
	return h.opening + kept.String() + rest, notes
}

// reencodeSettings returns each setting as one line with a JSON value, which all parsers read alike.
// It expands aliases and merge keys. If settings is invalid YAML, an invalid value becomes a string.
func reencodeSettings(settings string) (entries []entry) {
	const maxDecodedBytes = 32 << 10 // the decoder takes quadratic time in the number of keys
	var values map[string]any
	if len(settings) > maxDecodedBytes || yaml.Unmarshal([]byte(settings), &values) != nil {
		values = map[string]any{}
		for _, e := range splitEntries(settings) {
			var decoded map[string]any
			if values[e.key] = strings.TrimSpace(e.value); len(e.text) <= maxDecodedBytes && yaml.Unmarshal([]byte(e.text), &decoded) == nil {
				values[e.key] = decoded[e.key]
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		encoded, err := json.Marshal(values[key], json.Deterministic(true), jsontext.EscapeForJS(true), jsontext.SpaceAfterColon(true), jsontext.AllowInvalidUTF8(true))
		if err == nil && getSimpleKeyPattern().FindString(key+":") == key+":" && !strings.ContainsAny(key, `"':`) && !strings.Contains(key, "---") {
			value := " " + escapeDelimiters(string(encoded)) + "\n"
			entries = append(entries, entry{strings.TrimSpace(key), value, key + ":" + value})
		}
	}
	return entries
}

// escapeDelimiters encodes each "---" in double-quoted strings, because Claude Code would end the front matter there.
func escapeDelimiters(encoded string) string {
	return strings.ReplaceAll(encoded, "---", `\u002d\u002d\u002d`)
}
