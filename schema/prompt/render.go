package prompt

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Options configure a call of [Prompt.Render].
type Options struct {
	// ReadFile reads a file argument, and must restrict the paths that it allows. If it is
	// nil, a file argument is an [ArgumentError].
	//
	// An error that wraps [ErrUnreadable] makes the template's fallback text
	// apply. With no fallback, and for any other error, the result is an
	// [ArgumentError] that wraps it.
	ReadFile func(path string) (uri string, data []byte, err error)

	// SymbolicArguments has the placeholder text of each argument that a host substitutes
	// later. These are not validated, and logic that depends on them is rendered as
	// instructions.
	SymbolicArguments map[string]string
	// OverridableArguments has the names of optional arguments that a user may pass to the model
	// instead. They are rendered with their defaults, and [Result.Overrides] has what a value changes.
	OverridableArguments []string
}

// A Result is a rendered prompt.
type Result struct {
	Description string
	Messages    []Message
	// HasDeferredLogic is true if logic was rendered as instructions, which refer to an argument as <name>.
	HasDeferredLogic bool
	Overrides        []Override // in the order of the text
}

// A Role is the sender of a message.
type Role string

// The roles that MCP defines.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Kind is the content type of a message.
type Kind string

// The kinds of message.
const (
	Text     Kind = "text"
	Resource Kind = "resource"
	Image    Kind = "image"
	Audio    Kind = "audio"
)

// A Message is a piece of text or one embedded file.
type Message struct {
	Role       Role
	Kind       Kind
	Text       string // of a text message or a text resource
	Data       []byte // of an image, audio or a binary resource
	URI        string // of a file
	MIMEType   string // of a file
	ValueSpans []Span // the spans of Text that are values or come from another package
}

// FormatHeading returns a separator line with the message's role and kind.
func (m Message) FormatHeading() string {
	if m.Kind == Text {
		return fmt.Sprintf("--- %s ---", m.Role)
	}
	return fmt.Sprintf("--- %s: %s %s ---", m.Role, m.Kind, m.URI)
}

// FormatAsText returns the message for a reader that accepts only text.
func (m Message) FormatAsText() string {
	switch {
	case m.Kind == Text:
		return m.Text
	case m.Data != nil:
		return fmt.Sprintf("[The file %s (%s) is left out: only text can be passed here.]", m.URI, m.MIMEType)
	}
	return fmt.Sprintf("<file uri=%q>\n%s\n</file>", m.URI, strings.TrimSuffix(m.Text, "\n"))
}

// A Span is the byte range [Start, End) of a text.
type Span struct{ Start, End int }

// Render returns the prompt's messages for args. The error is an [*ArgumentError] if args
// is invalid, and otherwise a [*Diagnostic]. It is safe for concurrent use.
func (p *Prompt) Render(args map[string]string, options Options) (*Result, error) {
	values, err := bindArguments(p.Arguments, args, options.SymbolicArguments)
	if err != nil {
		return nil, err
	}
	if err := readFileArguments(p.Arguments, values, options); err != nil {
		return nil, err
	}
	r := &renderState{prompt: p, hasSymbolicArguments: len(options.SymbolicArguments) > 0, MessageBuilder: MessageBuilder{role: User, isAtStart: true, budget: budget{file: p.File}}}
	if i := findArgumentIndex(p.Arguments, localeArgument); i >= 0 && values[i].symbol == "" {
		r.locale = values[i].text
	}
	compiled := r.selectProgram(p)
	if r.err != nil {
		return nil, r.err
	}

	r.startTime = time.Now()
	frame := &renderFrame{renderState: r, args: values, generalArgs: bindOverridableArguments(p.Arguments, values, options.OverridableArguments)}
	compiled.writeBody(frame)
	r.endMessage()
	isDeferred := r.isDeferred
	frame.generalArgs = nil // the description has no overrides
	compiled.writeDescription(frame)
	switch {
	case r.err != nil:
		return nil, r.err
	case !slices.ContainsFunc(r.messages, func(message Message) bool { return message.Text != "" || len(message.Data) > 0 }):
		return nil, &Diagnostic{File: p.File, Message: "the prompt is empty with these arguments"}
	}
	return &Result{Description: r.flushText(), Messages: r.messages, HasDeferredLogic: isDeferred, Overrides: r.overrides}, nil
}

// A renderState is the state of one call of Render.
type renderState struct {
	MessageBuilder
	prompt *Prompt
	locale string

	hasSymbolicArguments, isDeferred bool
	overrides                        []Override
}

// selectProgram returns the program of p for r.locale, and records its first compile error.
func (r *renderState) selectProgram(p *Prompt) *program {
	compiled := p.selectVariant(r.locale).getProgram()
	if len(compiled.diagnostics) > 0 {
		r.recordError(r.prompt.pkg.qualifyDiagnostic(p.pkg, compiled.diagnostics[0]))
	}
	return compiled
}

// A renderFrame is the state of one template within a render.
type renderFrame struct {
	*renderState
	args  []value
	item  value // of the innermost loop
	depth int   // of includes
	// generalArgs is args with each overridable argument symbolic, or nil if no overrides are recorded.
	generalArgs []value
}

func (f *renderFrame) evaluateExpression(expr expression) value {
	if !f.canContinue() {
		return value{}
	}
	return expr.computeValue(f)
}
