package prompt

import (
	"bytes"
	"strings"

	"github.com/promptspm/prompts/schema"
)

const (
	indentation = " \t"
	whitespace  = " \t\n"
)

// A MessageBuilder accumulates the messages of a render, within its budget. It trims
// whitespace that comes from the template, and never whitespace in a value.
type MessageBuilder struct {
	budget
	messages     []Message
	messageBytes int // of messages

	role              Role
	text              []byte // of the current message
	valueSpans        []Span // of text
	isExternalPartial bool   // another package's partial is being written
	contentEnd        int    // text[contentEnd:] is trimmable whitespace
	isAtStart         bool   // of a message or a partial, where template whitespace is dropped
}

// A textLiteral is template text. text[start:end] excludes leading and trailing whitespace.
type textLiteral struct {
	text       string
	start, end int
}

func newTextLiteral(text string) textLiteral {
	return textLiteral{text, len(text) - len(strings.TrimLeft(text, whitespace)), len(strings.TrimRight(text, whitespace))}
}

func (p textLiteral) isBlank() bool { return p.end == 0 }

// hasCapacity reports whether n more bytes keep the result within its size limit.
func (b *MessageBuilder) hasCapacity(n int) bool {
	if b.messageBytes+len(b.text)+n > schema.MaxResultBytes {
		b.recordLimitError("the result is larger than %d MiB", schema.MaxResultBytes>>20)
	}
	return b.err == nil
}

// WriteText appends source text without trimming it.
func (b *MessageBuilder) WriteText(text string) { b.appendText(text, b.isExternalPartial) }

// WriteValue appends an argument value, and records its span in [Message.ValueSpans].
func (b *MessageBuilder) WriteValue(text string) { b.appendText(text, true) }

func (b *MessageBuilder) appendText(text string, isValue bool) {
	if text == "" || !b.hasCapacity(len(text)) {
		return
	}
	start := len(b.text)
	b.text = append(b.text, text...)
	b.contentEnd, b.isAtStart = len(b.text), false
	switch last := len(b.valueSpans) - 1; {
	case !isValue:
	case last >= 0 && b.valueSpans[last].End == start:
		b.valueSpans[last].End = b.contentEnd
	case b.reserveBytes(spanOverheadBytes):
		b.valueSpans = append(b.valueSpans, Span{start, b.contentEnd})
	}
}

// writeWhitespace appends whitespace that is trimmed at either end of a message.
func (b *MessageBuilder) writeWhitespace(text string) {
	if !b.isAtStart && b.hasCapacity(len(text)) {
		b.text = append(b.text, text...)
	}
}

func (b *MessageBuilder) writeLiteral(literal textLiteral) {
	b.writeWhitespace(literal.text[:literal.start])
	if !literal.isBlank() {
		b.WriteText(literal.text[literal.start:literal.end])
		b.writeWhitespace(literal.text[literal.end:])
	}
}

// endLine ends the current line, or removes it if it contains only indentation.
func (b *MessageBuilder) endLine() {
	if b.isAtStart || b.err != nil {
		return
	}
	end := b.contentEnd + len(bytes.TrimRight(b.text[b.contentEnd:], indentation))
	if b.text[end-1] == '\n' {
		b.text = b.text[:end]
	} else {
		b.writeWhitespace("\n")
	}
}

// runTrimmed calls writeContent, and trims the template whitespace around its output.
func (b *MessageBuilder) runTrimmed(writeContent func()) {
	start, messageCount, wasAtStart := len(b.text), len(b.messages), b.isAtStart
	b.isAtStart = true
	if writeContent(); b.err != nil {
		return
	}
	if len(b.messages) > messageCount {
		start = 0
	} else if b.isAtStart { // nothing was written
		b.isAtStart = wasAtStart
	}
	b.text = b.text[:max(start, b.contentEnd)]
}

// flushText returns the text of the current message and resets the buffer.
func (b *MessageBuilder) flushText() string {
	text := string(b.text[:b.contentEnd])
	b.text, b.contentEnd, b.isAtStart = b.text[:0], 0, true
	return text
}

// StartMessage ends the current message and sets the role of the next.
func (b *MessageBuilder) StartMessage(role Role) {
	b.endMessage()
	b.role = role
}

func (b *MessageBuilder) endMessage() {
	if text := b.flushText(); text != "" {
		b.appendMessage(Message{Kind: Text, Text: text, ValueSpans: b.valueSpans})
	}
	b.valueSpans = nil
}

func (b *MessageBuilder) appendMessage(message Message) {
	if size := len(message.Text) + len(message.Data); b.hasCapacity(size) && b.reserveBytes(messageOverheadBytes) {
		message.Role = b.role
		b.messages, b.messageBytes = append(b.messages, message), b.messageBytes+size
	}
}
