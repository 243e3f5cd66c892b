package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/internal/yamlreader"
)

// maxDiagnostics is the limit for one file.
const maxDiagnostics = 50

// A Diagnostic is an error or a warning in a prompt file.
type Diagnostic struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"` // 1-based; 0 for the whole file
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

func (d *Diagnostic) Error() string {
	if d.Line == 0 {
		return d.File + ": " + d.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", d.File, d.Line, d.Column, d.Message)
}

// A Position is a 1-based line and column, in characters. The zero Position is the whole file.
type Position struct{ Line, Column int }

func computePosition(text string, offset int) Position {
	before := text[:min(offset, len(text))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return Position{strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1}
}

func newDiagnostic(file string, position Position, format string, args ...any) *Diagnostic {
	return &Diagnostic{file, position.Line, position.Column, fmt.Sprintf(format, args...)}
}

// A Report collects the diagnostics of one prompt file, of any format.
type Report struct {
	File        string
	Diagnostics []*Diagnostic
}

// AddDiagnostic adds a diagnostic, unless the limit for one file is reached.
func (r *Report) AddDiagnostic(position Position, format string, args ...any) {
	if !r.isFull() {
		r.Diagnostics = append(r.Diagnostics, newDiagnostic(r.File, position, format, args...))
	}
}

func (r *Report) isFull() bool { return len(r.Diagnostics) >= maxDiagnostics }

// DecodeFile returns data as text. If data is too large or not text, it adds a diagnostic and returns "".
func (r *Report) DecodeFile(data []byte) string {
	if len(data) > schema.MaxPromptBytes {
		r.AddDiagnostic(Position{}, "the file is larger than %d MiB, the limit for a prompt", schema.MaxPromptBytes>>20)
		return ""
	}
	text, err := schema.DecodeText(data)
	if err != nil {
		r.AddDiagnostic(Position{}, "%v; save the file as UTF-8", err)
	}
	return string(text)
}

// NewYAMLReader returns a reader that adds its errors to r, and rejects escaped hidden characters.
func (r *Report) NewYAMLReader() yamlreader.Reader {
	return yamlreader.Reader{CheckEscapes: schema.CheckHiddenCharacters, ReportError: func(err *yamlreader.Error) {
		r.AddDiagnostic(Position{err.Line, err.Column}, "%v", err.Err)
	}}
}

func sortDiagnostics(diagnostics []*Diagnostic) {
	slices.SortStableFunc(diagnostics, func(a, b *Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}
