package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const maxDescriptionRunes = 100

// A document is the parsing state of one imported prompt. An importer's
// parseFile sets header, title, description and messages.
type document struct {
	prompt.Report
	entry    *entry
	importer *importer

	header             header
	title, description string
	messages           []message
	argumentHint       string
	declaredArguments  []placeholder

	result *prompt.Import // nil if there are diagnostics; Name is set after collisions are resolved
}

// A message is the source text of one message.
type message struct {
	role         prompt.Role
	text         string
	placeholders []placeholder // in source order
	literals     []placeholder // the candidate placeholders that are literal text, in source order
}

// parseFiles parses the prompt file and its companions, and sets d.result or d.Diagnostics.
func (d *document) parseFiles(files schema.Files) {
	text := d.DecodeFile(files[d.File])
	if len(d.Diagnostics) == 0 {
		d.importer.parseFile(d, text)
	}
	if d.entry.name == "" {
		d.entry.name = deriveSkillName(d.header)
	}
	slices.Sort(d.entry.companionFiles)
	result := &prompt.Import{File: d.File, Format: d.entry.format, Text: text, Settings: d.header, CompanionFiles: d.entry.companionFiles}
	if d.importer.hasAttachments {
		result.Attachments = result.CompanionFiles
	} else {
		for _, file := range result.CompanionFiles {
			report := &prompt.Report{File: file}
			d.addMessage(prompt.User, report.DecodeFile(files[file]))
			d.Diagnostics = append(d.Diagnostics, report.Diagnostics...)
		}
	}
	if len(d.Diagnostics) == 0 && len(d.messages) == 0 {
		d.AddDiagnostic(prompt.Position{}, "the prompt is empty")
	}
	d.argumentHint, d.declaredArguments = d.header.getText("argument-hint"), d.header.parseArguments()
	var texts []string
	for _, source := range d.messages {
		texts = append(texts, source.text)
	}
	if d.checkHiddenCharacters(texts); len(d.Diagnostics) > 0 {
		return
	}

	if d.entry.isGeneric && getHintKeyPattern().MatchString(d.argumentHint) {
		result.Format = schema.FormatCodex // only Codex has KEY=value arguments
	}
	result.Title, result.Description, result.Body = d.title, d.description, strings.Join(texts, "\n\n")
	if result.Description == "" {
		result.Description = d.deriveDescription()
	}
	compiled := newTemplate(d)
	result.Arguments, result.WriteMessages, d.result = compiled.arguments, compiled.writeMessages, result
	result.Positions, result.AppendsInput = compiled.listPositions(), compiled.appendIndex >= 0
	result.ListPlaceholders = func() []prompt.Placeholder { return compiled.listPlaceholders(result.File, result.Text) }
}

func (d *document) addMessage(role prompt.Role, text string) {
	if text = prompt.TrimBlankLines(text); text != "" {
		d.messages = append(d.messages, message{role: role, text: text})
	}
}

// checkHiddenCharacters checks the parsed values, because escapes bypass a check of the file's bytes.
func (d *document) checkHiddenCharacters(messageTexts []string) {
	texts := append([]string{d.title, d.description, d.argumentHint}, messageTexts...)
	for _, argument := range d.declaredArguments {
		texts = append(texts, argument.description)
	}
	for _, text := range texts {
		if err := schema.CheckHiddenCharacters(text); err != nil {
			d.AddDiagnostic(prompt.Position{}, "%v", err)
			return
		}
	}
}

// getMarkupPattern matches code fences, tags, header entries and lines without letters.
var getMarkupPattern = schema.CompileLazily("^(```|~~~|<|[a-z-]+: |\\PL*$)")

// deriveDescription returns the first heading or line of the first message, truncated.
func (d *document) deriveDescription() string {
	for line := range strings.Lines(d.messages[0].text) {
		line = strings.TrimSpace(line)
		line = line[:min(len(line), 8*maxDescriptionRunes)] // bounds the work on a long line
		if getMarkupPattern().MatchString(line) || d.importer.skipsHeadings && line[0] == '#' {
			continue
		}
		line = strings.TrimLeft(line, "#> \t")
		if runes := []rune(line); len(runes) > maxDescriptionRunes {
			line = string(runes[:maxDescriptionRunes-1])
			return cmp.Or(line[:max(strings.LastIndexByte(line, ' '), 0)], line) + "…"
		}
		return line
	}
	return ""
}
