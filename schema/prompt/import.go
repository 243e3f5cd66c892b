package prompt

import "slices"

// InputArgument is the name of the free-text argument of an imported prompt.
const InputArgument = "input"

// An Import is a prompt that schema/format parsed from another host's format.
type Import struct {
	Summary
	Text           string    // the decoded file
	Settings       []Setting // its header
	Body           string    // its messages, separated by blank lines
	CompanionFiles []string  // the other files that belong to the prompt
	Positions      []int     // for each of Arguments, the 1-based index of its word in the input, or 0
	AppendsInput   bool      // the input has no placeholder, and follows the text

	// ListPlaceholders returns the candidate placeholders of Text, in source order.
	ListPlaceholders func() []Placeholder
	// WriteMessages renders the prompt. values has one element for each of Arguments.
	WriteMessages func(builder *MessageBuilder, values []string)
}

// A Placeholder is one occurrence of placeholder syntax in an imported file, and its classification.
type Placeholder struct {
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"` // 1-based; 0 if it is not written verbatim in File
	Offset   int    `json:"-"`              // in the decoded file, if Line is set
	Text     string `json:"text"`
	Argument string `json:"argument,omitempty"` // the argument that replaces it, or "" if it is literal text
	Reason   string `json:"reason,omitempty"`   // why it is literal text
}

// A Setting is one top-level entry of an imported file's header.
type Setting struct {
	Key  string // without quotes; "" for lines that do not start with a key
	Text string // the source lines, with their line endings
}

func newImportedPrompt(pkg *Package, imported *Import) *Prompt {
	writeBody := func(frame *renderFrame) {
		values := make([]string, len(frame.args))
		for i, argument := range frame.args {
			values[i] = argument.text
		}
		imported.WriteMessages(&frame.MessageBuilder, values)
	}
	compiled := &program{writeBody: writeBody, writeDescription: newLiteralStep(imported.Description), embeddedFiles: imported.CompanionFiles}
	original := &variant{file: imported.File, text: imported.Text, getProgram: func() *program { return compiled }}
	return &Prompt{Summary: imported.Summary, imported: imported, pkg: pkg, variants: []*variant{original}}
}

// ListPlaceholders returns the candidate placeholders of an imported prompt, in source order.
func (p *Prompt) ListPlaceholders() []Placeholder {
	if p.imported == nil {
		return nil
	}
	return p.imported.ListPlaceholders()
}

// GetWordPosition returns the 1-based index of the word that the argument at index receives, or
// 0 if it is not a positional argument of an imported prompt.
func (p *Prompt) GetWordPosition(index int) int {
	if p.imported == nil {
		return 0
	}
	return p.imported.Positions[index]
}

// AppendsInput reports whether p is an imported prompt whose input follows its text.
func (p *Prompt) AppendsInput() bool { return p.imported != nil && p.imported.AppendsInput }

// GetOriginalSource returns the header and body of an imported prompt, with its
// placeholders unexpanded. Both are empty for a native prompt.
func (p *Prompt) GetOriginalSource() (settings []Setting, body string) {
	if p.imported == nil {
		return nil, ""
	}
	return slices.Clone(p.imported.Settings), p.imported.Body
}
