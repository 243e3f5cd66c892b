package host

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A sourceText is the part of a package file that a prompt renders, with a sentinel for each placeholder.
type sourceText struct {
	file, text string
	firstLine  int
	isTrusted  bool // Scope.AllowShell applies to it
}

var (
	getNativeTagPattern           = schema.CompileLazily(`\{\{[^\n]*?\}\}`)
	getImportedPlaceholderPattern = schema.CompileLazily(`\{\{ ?[\w.]+ ?\}\}|\$\{input:[^{}\n]*\}|\$ARGUMENTS|\$\d`)
)

// listSourceTexts returns the files of p and of its partials, and the files that they embed.
func listSourceTexts(p *prompt.Prompt, includesTranslations bool) (sources []sourceText) {
	for _, q := range append([]*prompt.Prompt{p}, p.ListIncludes()...) {
		isNative, isOwn := q.Format == schema.FormatNative, q.GetPackage() == p.GetPackage()
		for _, file := range q.ListSourceFiles() {
			isTranslation := isNative && file != q.File && path.Ext(file) == ".md" && strings.HasPrefix(file, strings.TrimSuffix(q.File, "md"))
			if _, isAttachment := slices.BinarySearch(q.Attachments, file); isAttachment || isTranslation && !includesTranslations {
				continue
			}
			data, err := schema.DecodeText(q.GetPackage().GetFile(file))
			if err != nil {
				continue
			}
			source := sourceText{file: file, text: string(data), firstLine: 1}
			if !isOwn {
				source.file = string(q.GetPackage().Name) + "/" + file
			}
			if file == q.File || isTranslation || !isNative {
				_, bodyOffset, _ := schema.SplitFrontMatter(source.text)
				source.isTrusted, source.firstLine = isOwn, 1+strings.Count(source.text[:bodyOffset], "\n")
				if source.text = source.text[bodyOffset:]; strings.ContainsAny(source.text, "!@#]") {
					getPattern := getImportedPlaceholderPattern
					if isNative {
						getPattern = getNativeTagPattern
					}
					source.text = getPattern().ReplaceAllLiteralString(source.text, formatSentinel(0))
				}
			}
			sources = append(sources, source)
		}
	}
	return sources
}

// listEscapeNotes locates in the source files the escapeCount directives that were escaped in
// the rendered text of p. It also reports those in the descriptions of p's arguments.
func listEscapeNotes(p *prompt.Prompt, escapeCount int, scope Scope, directives []directive) (notes []Note) {
	if escapeCount == 0 {
		return nil
	}
	for _, source := range listSourceTexts(p, false) {
		var values []prompt.Span
		for _, match := range getSentinelPattern().FindAllStringIndex(source.text, -1) {
			values = append(values, prompt.Span{Start: match[0], End: match[1]})
		}
		sourceScope := scope
		sourceScope.AllowShell = scope.AllowShell && source.isTrusted
		for _, note := range describeEscapes("escaped", source.file, source.text, source.firstLine, findEscapes(source.text, values, sourceScope, directives)) {
			note.NeedsShell = !scope.AllowShell && source.isTrusted
			notes = append(notes, note)
		}
	}
	for _, a := range p.Arguments {
		if text := a.FormatDescription(); escapeDirectives(text, scope, directives) != text {
			notes = append(notes, Note{File: p.File, Lines: indexKeyLines(p)["arguments"], Message: "escaped a directive in the description of argument " + a.Name})
		}
	}
	if notes == nil { // the directives span several files or tags
		return []Note{{File: p.File, Message: "escaped " + schema.FormatCount(escapeCount, "directive")}}
	}
	return notes
}

// ListWithheld returns the directives and settings that the author of p evidently intended,
// and that some host would act on if scope.AllowShell were set.
func ListWithheld(p *prompt.Prompt, scope Scope) (notes []Note) {
	if scope.AllowShell {
		return nil
	}
	if settings, _ := p.GetOriginalSource(); settings != nil {
		text := decodeSourceFile(p, p.File)
		trimmed := strings.TrimLeft(string(text), whitespace)
		_, removals := removePrivilegedSettings(p.File, trimmed, 1+strings.Count(string(text[:len(text)-len(trimmed)]), "\n"))
		for _, note := range removals {
			if key, ok := strings.CutPrefix(note.Message, "removed setting "); ok {
				note.Message = "withheld setting " + key
				notes = append(notes, note)
			}
		}
	}
	// Skip compilation if no template can contain a directive.
	if _, body := p.GetOriginalSource(); !slices.ContainsFunc(append(p.ListTemplates(), body), mayHaveDirective) {
		return notes
	}
	for _, source := range listSourceTexts(p, true) {
		if source.isTrusted {
			notes = append(notes, describeEscapes("withheld", source.file, source.text, source.firstLine, findIntentionalDirectives(source.text, scope))...)
		}
	}
	return notes
}

func mayHaveDirective(text string) bool {
	return slices.ContainsFunc([]string{"!`", "`!", "!{", "@", "#file:", "#tool:"}, func(opening string) bool { return strings.Contains(text, opening) })
}

// findIntentionalDirectives returns the directives of any host that start a word. In a code block, a mention is code.
func findIntentionalDirectives(text string, scope Scope) (intentional []occurrence) {
	directives := slices.Concat(claudeSkillDirectives, geminiCommandDirectives, []directive{vscodeMention})
	fenceCount, previousStart := 0, 0
	for _, o := range sortByOffset(newResolver(scope).findDirectives(text, directives)) {
		if o.start > previousStart {
			fenceCount, previousStart = fenceCount+strings.Count(text[previousStart:o.start], "```"), o.start
		}
		previous, _ := utf8.DecodeLastRuneInString(text[:o.start])
		startsWord := o.start == 0 || isSpace(previous)
		isCommand := o.kind == shellKind && text[o.offset] != 0 && (startsWord || strings.ContainsRune(`("'`, previous))
		if o.end <= len(text) && (isCommand || o.kind != shellKind && startsWord && fenceCount%2 == 0) {
			intentional = append(intentional, o)
		}
	}
	return intentional
}

func hasIntentionalDirective(text string) bool {
	return findIntentionalDirectives(text, Scope{}) != nil
}
