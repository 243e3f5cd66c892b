package host

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Scope has the facts that determine which directives are escaped.
type Scope struct {
	AllowShell bool // the package's own directives are kept
	// ProjectDirectory is where the host resolves a mention, or "" if that may be any directory.
	ProjectDirectory string

	// A link to one of packageFiles needs no escape, because the export rewrites it to the exported copy.
	packageFiles      schema.Files
	getImportIndex    func() importIndex
	sourceFile        string // the file in packageFiles that is being exported
	hasNamedArguments bool   // any $name may be a placeholder
	isOpenEnded       bool   // text that the package can influence is appended
}

// WithPackage returns the scope for exporting the package that has files.
func (s Scope) WithPackage(files schema.Files) Scope {
	s.packageFiles, s.getImportIndex = files, sync.OnceValue(func() importIndex { return newImportIndex(files) })
	return s
}

// maxEscapePasses limits the rescans of a text, which keeps escaping linear.
const maxEscapePasses = 8

// findEscapes returns the directives to escape, by ascending offset. With AllowShell
// they are only those that overlap one of values, or that are incomplete.
func findEscapes(text string, values []prompt.Span, scope Scope, directives []directive) (escapes []occurrence) {
	r := newResolver(scope)
	// An inserted space can form another directive, as in @a/@.env, so the result is scanned again.
	for range maxEscapePasses {
		previous := escapes
		mapToSource := func(index int) int {
			return index - sort.Search(len(previous), func(i int) bool { return previous[i].offset+i >= index })
		}
		escapes = slices.Clone(previous)
		for _, o := range r.findDirectives(insertSpaces(text, previous), directives) {
			o.start, o.offset, o.end = mapToSource(o.start), mapToSource(o.offset), mapToSource(o.end)
			if !scope.AllowShell || o.end > len(text) || overlapsSpan(values, o) {
				escapes = append(escapes, o)
			}
		}
		if escapes = sortByOffset(escapes); len(escapes) == len(previous) {
			return escapes
		}
	}
	for _, match := range getTriggerPattern().FindAllStringIndex(text, -1) {
		escapes = append(escapes, occurrence{kind: shellKind, offset: match[0]}, occurrence{kind: shellKind, offset: match[1]})
	}
	return sortByOffset(escapes)
}

// getTriggerPattern matches every character that can start a directive. Surrounding each with spaces is the last resort.
var getTriggerPattern = schema.CompileLazily(`[!@#\]]`)

func sortByOffset(occurrences []occurrence) []occurrence {
	slices.SortStableFunc(occurrences, func(a, b occurrence) int { return cmp.Compare(a.offset, b.offset) })
	return slices.CompactFunc(occurrences, func(a, b occurrence) bool { return a.offset == b.offset })
}

func overlapsSpan(spans []prompt.Span, o occurrence) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > o.start })
	return i < len(spans) && spans[i].Start < o.end
}

func insertSpaces(text string, escapes []occurrence) string {
	if len(escapes) == 0 {
		return text
	}
	var escaped strings.Builder
	escaped.Grow(len(text) + len(escapes))
	previous := 0
	for _, o := range escapes {
		escaped.WriteString(text[previous:o.offset])
		escaped.WriteByte(' ')
		previous = o.offset
	}
	escaped.WriteString(text[previous:])
	return escaped.String()
}

// escapeDirectives returns text with every directive escaped, even if scope.AllowShell is set.
func escapeDirectives(text string, scope Scope, directives []directive) string {
	scope.AllowShell = false
	return insertSpaces(text, findEscapes(text, nil, scope, directives))
}

var uriEscaper = strings.NewReplacer("@", "%40", "!", "%21", "$", "%24", "`", "%60")

// escapeMessages escapes messages in place, and counts the directives that changed. The
// host receives them as one text, so a directive may start in one message and end in another.
func escapeMessages(messages []prompt.Message, scope Scope, directives []directive) (escapeCount int) {
	if len(directives) == 0 {
		return 0
	}
	var joined strings.Builder
	var values []prompt.Span
	starts := make([]int, len(messages))
	for i := range messages {
		m := &messages[i]
		m.URI = uriEscaper.Replace(m.URI)
		text := m.FormatAsText()
		if starts[i] = joined.Len(); m.Kind != prompt.Text {
			values = append(values, prompt.Span{Start: starts[i], End: starts[i] + len(text)})
			starts[i] += strings.IndexByte(text, '\n') + 1 // after the line that names the file
		}
		for _, span := range m.ValueSpans {
			values = append(values, prompt.Span{Start: starts[i] + span.Start, End: starts[i] + span.End})
		}
		joined.WriteString(text + "\n\n")
	}
	escapes := findEscapes(joined.String(), values, scope, directives)
	for i, m := range messages {
		var own []occurrence
		for ; len(escapes) > 0 && escapes[0].offset <= starts[i]+len(m.Text); escapes = escapes[1:] {
			if offset := escapes[0].offset - starts[i]; offset >= 0 {
				own = append(own, occurrence{offset: offset})
			}
		}
		messages[i].Text, escapeCount = insertSpaces(m.Text, own), escapeCount+len(own)
	}
	return escapeCount
}

// describeEscapes returns a note for each kind in escapes. text starts at firstLine of file.
func describeEscapes(verb, file, text string, firstLine int, escapes []occurrence) (notes []Note) {
	for _, kind := range []directiveKind{shellKind, fileKind, agentKind, toolKind} {
		var lines []int
		line, previous := firstLine, 0
		for _, o := range escapes {
			if o.kind == kind {
				line, previous = line+strings.Count(text[previous:o.offset], "\n"), o.offset
				lines = append(lines, line)
			}
		}
		if lines != nil {
			message := verb + " " + schema.FormatCount(len(lines), string(kind))
			notes = append(notes, Note{File: file, Lines: slices.Compact(lines), Message: message, NeedsShell: true})
		}
	}
	return notes
}
