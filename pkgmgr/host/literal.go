package host

import (
	"bytes"
	"path"
	"slices"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// escapeLiteralPlaceholders returns the bytes to export for a copy of p's file, in which the host would
// replace a price or a script's $1 with a word of the input. data is the file with any other edits.
// Only Claude Code has an escape; for other hosts the notes name the lines, and data is unchanged.
func (h *Host) escapeLiteralPlaceholders(p *prompt.Prompt, data []byte) ([]byte, []Note) {
	isClaude := h == claude
	var replacingHost string
	switch {
	case h == opencode:
		replacingHost = "opencode"
	case h.skillDirectory.IsShared():
		replacingHost = "opencode or Copilot CLI"
	case h.skillDirectory.Project == copilotSkillDirectory.Project && p.Format == schema.FormatSkill:
		replacingHost = "Copilot CLI"
	}
	if !isClaude && replacingHost == "" || !getDollarPlaceholderPattern().Match(data) {
		return data, nil
	}
	text := decodeSourceFile(p, p.File)
	replaced := getDollarPlaceholderPattern().FindAllIndex(text, -1)
	// An edit of the header may add or remove a match, so the matches in data are counted from the end.
	targets := getDollarPlaceholderPattern().FindAllIndex(data, -1)
	var literalLines, shiftedLines, offsets []int
	for _, placeholder := range p.ListPlaceholders() {
		index, isReplaced := slices.BinarySearchFunc(replaced, placeholder.Offset, func(match []int, offset int) int { return match[0] - offset })
		index += len(targets) - len(replaced)
		switch {
		case !isReplaced || index < 0:
		case placeholder.Argument != "":
			if isClaude && isOneBased(p, placeholder) {
				shiftedLines = append(shiftedLines, placeholder.Line)
			}
		case !isClaude || needsClaudeEscape(data, targets[index][0]):
			literalLines, offsets = append(literalLines, placeholder.Line), append(offsets, targets[index][0])
		}
	}

	var notes []Note
	addNote := func(lines []int, message string) {
		if lines != nil {
			notes = append(notes, Note{File: p.File, Lines: slices.Compact(lines), Message: message})
		}
	}
	if !isClaude {
		addNote(literalLines, replacingHost+" replaces a literal $1 with a word of the input when this is run as a slash command")
		return data, notes
	}
	addNote(literalLines, `a literal $1 is written as \$1, which Claude Code passes to the model as $1`)
	addNote(shiftedLines, "the positions start at $1, but Claude Code counts from $0, so each receives the next word")
	var escaped []byte
	previous := 0
	for _, offset := range offsets {
		escaped, previous = append(append(escaped, data[previous:offset]...), '\\'), offset
	}
	return append(escaped, data[previous:]...), notes
}

// isOneBased reports whether placeholder is $N for the Nth word.
func isOneBased(p *prompt.Prompt, placeholder prompt.Placeholder) bool {
	position := p.GetWordPosition(findArgumentIndex(p.Arguments, placeholder.Argument))
	return position > 0 && placeholder.Text == formatOpencodeWord(position)
}

// needsClaudeEscape reports whether Claude Code replaces the $ at offset unless a backslash is inserted.
func needsClaudeEscape(data []byte, offset int) bool {
	window := string(data[offset:min(offset+len("$ARGUMENTS"), len(data))])
	return !bytes.HasSuffix(data[:offset], []byte(`\`)) && escapeClaudePlaceholders(window)[0] == '\\'
}

// decodeSourceFile returns the text of a file in p's package, or nil if it is binary.
func decodeSourceFile(p *prompt.Prompt, file string) []byte {
	text, _ := schema.DecodeText(p.GetPackage().GetFile(file))
	return text
}

// getDescriptionPattern matches a header entry that is not part of a prompt's text.
var getDescriptionPattern = schema.CompileLazily(`^(?:title|description|result_description|argument-hint) ?[:=]`)

// locateAlteredLiterals returns a note for each source file of p with literal text that does not arrive unchanged.
func (s *placeholderSyntax) locateAlteredLiterals(p *prompt.Prompt) (notes []Note) {
	isPlaceholder := map[int]bool{}
	for _, placeholder := range p.ListPlaceholders() {
		isPlaceholder[placeholder.Offset] = placeholder.Argument != ""
	}
	for _, source := range append(p.ListIncludes(), p) {
		for _, file := range source.ListSourceFiles() {
			note, offset, lineNumber := Note{File: file, Message: s.alteration}, 0, 0
			for line := range bytes.Lines(decodeSourceFile(source, file)) {
				isLiteral := func(match []int) bool { return file != p.File || !isPlaceholder[offset+match[0]] }
				if lineNumber++; slices.ContainsFunc(s.getAlteredPattern().FindAllIndex(line, -1), isLiteral) && !getDescriptionPattern().Match(line) {
					note.Lines = append(note.Lines, lineNumber)
				}
				offset += len(line)
			}
			if source.GetPackage() != p.GetPackage() {
				note.File = path.Join(string(source.GetPackage().Name), file)
			}
			if note.Lines != nil {
				notes = append(notes, note)
			}
		}
	}
	if notes == nil { // the template computes the text
		return []Note{{File: p.File, Message: s.alteration}}
	}
	return notes
}
