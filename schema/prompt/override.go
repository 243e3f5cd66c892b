package prompt

import (
	"slices"
	"strings"
	"unicode"
)

// An Override is a part of a result that differs if an overridable argument is given.
type Override struct {
	Preceding   string // the end of the message's text before the part
	Default     string // the part, as it is in the result; may be empty
	Replacement string // the part for any value, with logic as instructions
}

// maxPrecedingBytes is the limit on the length of [Override.Preceding].
const maxPrecedingBytes = 120

// bindOverridableArguments returns values with a symbolic value for each of names, or nil if there are none.
func bindOverridableArguments(declared []Argument, values []value, names []string) []value {
	if len(names) == 0 {
		return nil
	}
	general := slices.Clone(values)
	for i, argument := range declared {
		if slices.Contains(names, argument.Name) {
			general[i] = argument.newSymbolicValue("<" + argument.Name + ">")
		}
	}
	return general
}

// wrapOverridableStep makes runStep record an [Override] if input depends on an overridable argument.
// printsInput is set if runStep only writes the value of input.
func wrapOverridableStep(input expression, printsInput bool, runStep step) step {
	return func(frame *renderFrame) {
		if frame.generalArgs == nil {
			runStep(frame)
		} else {
			frame.runOverridableStep(input, printsInput, runStep)
		}
	}
}

func (f *renderFrame) runOverridableStep(input expression, printsInput bool, runStep step) {
	scratch := &renderState{prompt: f.prompt, locale: f.locale, hasSymbolicArguments: true, role: f.role, isAtStart: true, budget: f.budget}
	general := &renderFrame{renderState: scratch, args: f.generalArgs, item: f.item, depth: f.depth}
	defaultValue := f.evaluateExpression(input)
	if general.evaluateExpression(input).symbol == defaultValue.symbol {
		runStep(f)
		return
	}
	runStep(general)
	replacement := scratch.flushText()
	if f.budget = scratch.budget; !f.reserveBytes(len(replacement) + maxPrecedingBytes) {
		return
	}
	// The step is written for any value if there is no default to show, or if it has a role or a file.
	if defaultValue.symbol != "" || printsInput && defaultValue.isEmpty() || len(scratch.messages) > 0 || scratch.role != f.role {
		general.renderState = f.renderState
		runStep(general)
		return
	}
	start, messageCount := f.contentEnd, len(f.messages)
	preceding := string(f.text[max(start-maxPrecedingBytes, 0):start])
	if start > maxPrecedingBytes { // the first word may be incomplete
		preceding = strings.TrimLeftFunc(preceding, func(char rune) bool { return !unicode.IsSpace(char) })
	}
	runStep(&renderFrame{renderState: f.renderState, args: f.args, item: f.item, depth: f.depth})
	if len(f.messages) > messageCount {
		start = 0
	}
	f.overrides = append(f.overrides, Override{preceding, strings.TrimSpace(string(f.text[start:])), replacement})
}
