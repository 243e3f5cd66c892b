package prompt

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A function is a template builtin. Its main operand is last, so that a pipe can supply it.
type function struct {
	usage                    string
	minOperands, maxOperands int
	compileCall              func(c *compiler, operands []expression) expression
	formatPhrase             func(operands []value) string // describes a call with symbolic operands; nil for an effect
}

var functions = map[string]function{
	"role":     {`"user" or "assistant"`, 1, 1, (*compiler).compileRole, nil},
	"resource": {"FILE [FALLBACK]", 1, 2, newEmbedCompiler(Resource), nil},
	"image":    {"FILE [FALLBACK]", 1, 2, newEmbedCompiler(Image), nil},
	"audio":    {"FILE [FALLBACK]", 1, 2, newEmbedCompiler(Audio), nil},
	"include":  {`"_partial"`, 1, 1, (*compiler).compileInclude, nil},
	"lookup":   {"TABLE KEY", 2, 2, (*compiler).compileLookup, newPhraseFormatter("the entry for %[2]s in %[1]s")},
	"default":  {"FALLBACK VALUE", 2, 2, (*compiler).compileDefault, formatDefaultPhrase},
	"lower":    {"TEXT", 1, 1, newTransformCompiler(strings.ToLower), newPhraseFormatter("%s in lower case")},
	"upper":    {"TEXT", 1, 1, newTransformCompiler(strings.ToUpper), newPhraseFormatter("%s in upper case")},
	"trim":     {"TEXT", 1, 1, newTransformCompiler(strings.TrimSpace), newPhraseFormatter("%s, trimmed")},
	"split":    {"SEPARATOR TEXT", 2, 2, (*compiler).compileSplit, newPhraseFormatter("%[2]s split at %[1]s")},
	"join":     {"SEPARATOR LIST", 2, 2, (*compiler).compileJoin, newPhraseFormatter("%[2]s joined by %[1]s")},
	"eq":       {"A B...", 2, math.MaxInt, (*compiler).compileEqual, newPhraseFormatter("%s is %s")},
	"ne":       {"A B", 2, 2, (*compiler).compileNotEqual, newPhraseFormatter("%s is not %s")},
	"and":      {"A B...", 2, math.MaxInt, newLogicCompiler(false), newLogicFormatter("", " and ")},
	"or":       {"A B...", 2, math.MaxInt, newLogicCompiler(true), newPhraseFormatter("%s or else %s")},
	"not":      {"A", 1, 1, (*compiler).compileNot, newLogicFormatter("it is not so that ", "")},
}

func (c *compiler) compileRole(operands []expression) expression {
	role := Role(operands[0].literal)
	if role != User && role != Assistant {
		return c.rejectExpression(operands[0].offset, `the role must be the literal "user" or "assistant"`)
	}
	return expression{applyEffect: func(frame *renderFrame) { frame.StartMessage(role) }}
}

func (c *compiler) compileLookup(operands []expression) expression {
	table, key := operands[0], c.convertToText(operands[1])
	return expression{valueType: c.getElementType(table, tablePrefix, "lookup needs a table first"), computeValue: func(frame *renderFrame) value {
		return frame.evaluateExpression(table).table[frame.evaluateExpression(key).text]
	}}
}

func (c *compiler) compileDefault(operands []expression) expression {
	fallback, input := operands[0], operands[1]
	if input.isLiteral && !fallback.isLiteral {
		return c.rejectExpression(input.offset, "the fallback comes first: write {{default FALLBACK VALUE}}")
	}
	exprType := input.valueType
	if fallback.valueType != exprType {
		exprType, fallback, input = textType, c.convertToText(fallback), c.convertToText(input)
	}
	return expression{valueType: exprType, computeValue: func(frame *renderFrame) value {
		if evaluated := frame.evaluateExpression(input); !evaluated.isEmpty() {
			return evaluated
		}
		return frame.evaluateExpression(fallback)
	}}
}

func newTransformCompiler(transformText func(string) string) func(*compiler, []expression) expression {
	return func(c *compiler, operands []expression) expression {
		input := c.convertToText(operands[0])
		return expression{valueType: textType, computeValue: func(frame *renderFrame) value {
			text := frame.evaluateExpression(input).text
			if !frame.reserveBytes(len(text)) {
				return value{}
			}
			return value{text: transformText(text)}
		}}
	}
}

func (c *compiler) compileSplit(operands []expression) expression {
	separator, input := c.convertToText(operands[0]), c.convertToText(operands[1])
	if input.isLiteral && !separator.isLiteral {
		return c.rejectExpression(input.offset, "the separator comes first: write {{split SEPARATOR TEXT}}")
	}
	return expression{valueType: listPrefix + textType, computeValue: func(frame *renderFrame) (list value) {
		separatorText, text := frame.evaluateExpression(separator).text, frame.evaluateExpression(input).text
		n := strings.Count(text, separatorText) + 1
		if text == "" || !frame.reserveBytes(n*itemOverheadBytes) {
			return value{}
		}
		list.items = make([]value, 0, n)
		for item := range strings.SplitSeq(text, separatorText) {
			list.items = append(list.items, value{text: item})
		}
		return list
	}}
}

func (c *compiler) compileJoin(operands []expression) expression {
	separator, list := c.convertToText(operands[0]), operands[1]
	if list.valueType != listPrefix+textType {
		return c.rejectExpression(list.offset, "join needs a list of text last, not %s", list.valueType)
	}
	return expression{valueType: textType, computeValue: func(frame *renderFrame) value {
		separatorText, listValue := frame.evaluateExpression(separator).text, frame.evaluateExpression(list)
		if listValue.symbol != "" { // the host substitutes a symbolic list as one string
			return listValue
		}
		var joined strings.Builder
		for i, item := range listValue.items {
			if !frame.reserveBytes(len(separatorText) + len(item.text)) {
				return value{}
			}
			if i > 0 {
				joined.WriteString(separatorText)
			}
			joined.WriteString(item.text)
		}
		return value{text: joined.String()}
	}}
}

// compileEqual tests whether the first operand equals any other.
func (c *compiler) compileEqual(operands []expression) expression {
	for i, expr := range operands {
		operands[i] = c.convertToText(expr)
	}
	first, remainingOperands := operands[0], operands[1:]
	return expression{valueType: textType, computeValue: func(frame *renderFrame) value {
		a := frame.evaluateExpression(first).text
		return newBoolValue(slices.ContainsFunc(remainingOperands, func(other expression) bool {
			b := frame.evaluateExpression(other).text
			return a == b || first.valueType == numberType && other.valueType == numberType && isSameNumber(a, b)
		}))
	}}
}

func isSameNumber(a, b string) bool {
	y, err := strconv.ParseFloat(b, 64)
	if err != nil {
		return false
	}
	x, err := strconv.ParseFloat(a, 64)
	return err == nil && x == y
}

func (c *compiler) compileNotEqual(operands []expression) expression {
	return c.compileNot([]expression{c.compileEqual(operands)})
}

func (c *compiler) compileNot(operands []expression) expression {
	return expression{valueType: textType, computeValue: func(frame *renderFrame) value { return newBoolValue(!frame.evaluateExpression(operands[0]).isTrue()) }}
}

// newLogicCompiler implements "or" and "and", which return the first operand whose truth
// value is stopValue, or else the last. If the operands have no common type, the result is
// a boolean.
func newLogicCompiler(stopValue bool) func(*compiler, []expression) expression {
	return func(_ *compiler, operands []expression) expression {
		expr := expression{valueType: operands[0].valueType, computeValue: func(frame *renderFrame) (evaluated value) {
			for _, operand := range operands {
				if evaluated = frame.evaluateExpression(operand); evaluated.isTrue() == stopValue {
					break
				}
			}
			return evaluated
		}}
		for _, operand := range operands {
			switch {
			case operand.valueType == expr.valueType:
			case operand.valueType.isScalar() && expr.valueType.isScalar():
				expr.valueType = textType
			default:
				return expression{valueType: textType, computeValue: func(frame *renderFrame) value { return newBoolValue(frame.evaluateExpression(expr).isTrue()) }}
			}
		}
		return expr
	}
}
