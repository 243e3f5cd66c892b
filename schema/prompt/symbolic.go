package prompt

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Some hosts substitute arguments after rendering. A value that depends on such an
// argument is symbolic, and template logic that uses it is rendered as an instruction to
// the model, in square brackets. The phrases are part of exported files.

func (a Argument) newSymbolicValue(text string) value {
	if a.Type == Boolean {
		return value{text: text, symbol: "<" + a.Name + "> is true", isPhrase: true}
	}
	return value{text: text, symbol: a.Name}
}

// newPhraseValue returns the symbolic value that phrase describes.
func (r *renderState) newPhraseValue(phrase string) value {
	if r.isDeferred = true; !r.reserveBytes(len(phrase)) {
		return value{}
	}
	return value{text: "[" + phrase + "]", symbol: phrase, isPhrase: true}
}

// inheritValue passes inherited to a partial. If inherited is symbolic and may be empty, the result
// includes the partial's default.
func (r *renderState) inheritValue(inherited value, outerArgument, partialArgument Argument) value {
	if inherited.symbol == "" || outerArgument.Required || outerArgument.Default != "" || partialArgument.Default == "" {
		return inherited
	}
	return r.newPhraseValue(formatDefaultPhrase([]value{{text: partialArgument.Default}, {symbol: outerArgument.Name}}))
}

var formatDefaultPhrase = newPhraseFormatter("%[2]s or, if that is empty, %[1]s")

// formatOperand returns the representation of v in a phrase.
func (v value) formatOperand() string {
	var parts []string
	switch {
	case v.isPhrase:
		return "(" + v.symbol + ")"
	case v.symbol != "":
		return "<" + v.symbol + ">"
	case v.table != nil:
		for _, key := range slices.Sorted(maps.Keys(v.table)) {
			parts = append(parts, key+": "+v.table[key].formatOperand())
		}
		return "{" + strings.Join(parts, "; ") + "}"
	case v.items != nil:
		for _, item := range v.items {
			parts = append(parts, item.formatOperand())
		}
		return "the list " + strings.Join(parts, ", ")
	}
	return strconv.Quote(v.text)
}

// formatCondition returns the condition under which the symbolic value v is true.
func (v value) formatCondition() string {
	if v.isPhrase {
		return v.symbol
	}
	return v.formatOperand() + " is given"
}

// wrapSymbolicCall makes call return its phrase if an operand is symbolic.
func (fn function) wrapSymbolicCall(call expression, operands []expression) expression {
	computeConcrete := call.computeValue
	call.computeValue = func(frame *renderFrame) value {
		if !frame.hasSymbolicArguments {
			return computeConcrete(frame)
		}
		values := make([]value, len(operands))
		for i, expr := range operands {
			values[i] = frame.evaluateExpression(expr)
		}
		if !slices.ContainsFunc(values, func(operand value) bool { return operand.symbol != "" }) {
			return computeConcrete(frame)
		}
		return frame.newPhraseValue(fn.formatPhrase(values))
	}
	return call
}

// newPhraseFormatter applies format to the first operand and to the others joined by "or".
func newPhraseFormatter(format string) func([]value) string {
	return func(operands []value) string {
		if len(operands) == 1 {
			return fmt.Sprintf(format, operands[0].formatOperand())
		}
		var remainingOperands []string
		for _, operand := range operands[1:] {
			remainingOperands = append(remainingOperands, operand.formatOperand())
		}
		return fmt.Sprintf(format, operands[0].formatOperand(), strings.Join(remainingOperands, " or "))
	}
}

// newLogicFormatter formats the operands as conditions, joined by separator.
func newLogicFormatter(prefix, separator string) func([]value) string {
	return func(operands []value) string {
		var parts []string
		for _, operand := range operands {
			if operand.symbol != "" && !operand.isPhrase {
				parts = append(parts, operand.formatCondition())
			} else {
				parts = append(parts, operand.formatOperand())
			}
		}
		return prefix + strings.Join(parts, separator)
	}
}

// writeSymbolicBlock writes both branches of a block, with instructions instead of its tags.
func (f *renderFrame) writeSymbolicBlock(openingPhrase, elsePhrase, closingPhrase string, runThen, runElse step, hasElse bool) {
	f.WriteText(f.newPhraseValue(openingPhrase).text)
	if runThen(f); hasElse {
		f.WriteText(f.newPhraseValue(elsePhrase).text)
		runElse(f)
	}
	f.WriteText(f.newPhraseValue(closingPhrase).text)
}
