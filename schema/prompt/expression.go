package prompt

import (
	"maps"
	"slices"
	"text/template/parse"

	"github.com/promptspm/prompts/schema"
)

// An expression is a compiled operand or call. The zero expression represents an error
// that is already reported, and passes every later check.
type expression struct {
	offset       int
	valueType    valueType
	computeValue func(*renderFrame) value
	isLiteral    bool
	literal      string
	applyEffect  step // set instead of computeValue for a function that modifies the messages
}

func newConstant(exprType valueType, evaluated value) expression {
	return expression{valueType: exprType, computeValue: func(*renderFrame) value { return evaluated }}
}

func newLiteral(exprType valueType, evaluated value) expression {
	expr := newConstant(exprType, evaluated)
	expr.isLiteral, expr.literal = true, evaluated.text
	return expr
}

// rejectExpression reports an error and returns the zero expression.
func (c *compiler) rejectExpression(offset int, format string, args ...any) expression {
	c.reportErrorf(offset, format, args...)
	return expression{}
}

// compileStatement compiles a pipeline that may end in an effect.
func (c *compiler) compileStatement(pipe *parse.PipeNode) (expr expression) {
	if len(pipe.Decl) > 0 {
		return c.rejectExpression(int(pipe.Decl[0].Pos), "variables are not supported; a loop's item is {{.}}")
	}
	if len(pipe.Cmds) > maxNestingDepth {
		return c.rejectExpression(int(pipe.Pos), "the pipeline has more than %d stages, the limit", maxNestingDepth)
	}
	for i, cmd := range pipe.Cmds {
		var operands []expression
		for _, n := range cmd.Args[1:] {
			operands = append(operands, c.compileOperand(n))
		}
		if i > 0 {
			operands = append(operands, c.requireValue(expr))
		}
		if len(operands) == 0 {
			expr = c.compileOperand(cmd.Args[0])
		} else {
			expr = c.compileCall(cmd.Args[0], operands)
		}
	}
	return expr
}

// compilePipeline compiles a pipeline that must return a value.
func (c *compiler) compilePipeline(pipe *parse.PipeNode) expression {
	return c.requireValue(c.compileStatement(pipe))
}

func (c *compiler) requireValue(expr expression) expression {
	if expr.applyEffect != nil {
		return c.rejectExpression(expr.offset, "this function returns no value; put it in a separate tag")
	}
	return expr
}

func (c *compiler) compileOperand(node parse.Node) (expr expression) {
	if c.isFull() {
		return expression{}
	}
	offset := int(node.Position())
	switch n := node.(type) {
	case *parse.PipeNode:
		return c.compilePipeline(n)
	case *parse.IdentifierNode:
		expr = c.compileIdentifier(n.Ident, offset)
	case *parse.StringNode:
		if err := schema.CheckHiddenCharacters(n.Text); err != nil {
			return c.rejectExpression(offset, "%v", err)
		}
		expr = newLiteral(textType, value{text: n.Text})
	case *parse.BoolNode:
		expr = newLiteral(textType, newBoolValue(n.True))
	case *parse.NumberNode:
		if !getDecimalPattern().MatchString(n.Text) {
			return c.rejectExpression(offset, "%s is not a decimal number; text goes in double quotes", n.Text)
		}
		expr = newLiteral(numberType, value{text: n.Text})
	case *parse.DotNode:
		if !c.inLoop {
			return c.rejectExpression(offset, "{{.}} is a loop's item, and this is not in a range")
		}
		expr = expression{valueType: c.itemType, computeValue: func(frame *renderFrame) value { return frame.item }}
	case *parse.FieldNode:
		return c.rejectExpression(offset, "write %s without a dot, or use lookup for a table's entry", n.Ident[0])
	case *parse.ChainNode:
		return c.rejectExpression(int(n.Node.Position()), "write (lookup %s %q) for a table's entry", n.Node, n.Field[0])
	default:
		return c.rejectExpression(offset, "%s is not supported", n)
	}
	expr.offset = offset
	return expr
}

// compileIdentifier compiles a name that has no operands, and so is never a function.
func (c *compiler) compileIdentifier(name string, offset int) expression {
	if entry, ok := c.doc.data[name]; ok {
		return newConstant(entry.valueType, entry.value)
	}
	arguments := c.prompt.Arguments
	if i := findArgumentIndex(arguments, name); i >= 0 {
		c.program.usedArguments = append(c.program.usedArguments, i)
		if arguments[i].Type == Boolean {
			return expression{valueType: textType, computeValue: func(frame *renderFrame) value {
				if frame.args[i].isEmpty() {
					return newBoolValue(false)
				}
				return frame.args[i]
			}}
		}
		return expression{valueType: arguments[i].getValueType(), computeValue: func(frame *renderFrame) value { return frame.args[i] }}
	}
	if fn, ok := functions[name]; ok {
		return c.rejectExpression(offset, "%q is not declared; the function is written {{%s %s}}", name, name, fn.usage)
	}
	declared := slices.Collect(maps.Keys(c.doc.data))
	for _, argument := range arguments {
		declared = append(declared, argument.Name)
	}
	return c.rejectExpression(offset, "%q is not declared in arguments or data%s", name, schema.FormatSuggestion(name, declared))
}

func (c *compiler) compileCall(node parse.Node, operands []expression) expression {
	offset := int(node.Position())
	name, ok := node.(*parse.IdentifierNode)
	if !ok {
		return c.rejectExpression(offset, "only a function takes operands")
	}
	fn, ok := functions[name.Ident]
	switch {
	case !ok:
		return c.rejectExpression(offset, "%q is not a function%s", name.Ident, schema.FormatSuggestion(name.Ident, slices.Collect(maps.Keys(functions))))
	case len(operands) < fn.minOperands || len(operands) > fn.maxOperands:
		return c.rejectExpression(offset, "wrong number of operands; write {{%s %s}}", name.Ident, fn.usage)
	case slices.ContainsFunc(operands, func(expr expression) bool { return expr.valueType == invalidType }):
		return expression{}
	}
	expr := fn.compileCall(c, slices.Clone(operands))
	if expr.computeValue != nil {
		expr = fn.wrapSymbolicCall(expr, operands)
	}
	if expr.offset = offset; expr.applyEffect != nil && !c.isBody {
		return c.rejectExpression(offset, "%s can't be used in result_description", name.Ident)
	}
	return expr
}

// convertToText returns expr as text. The items of a list are joined with commas.
func (c *compiler) convertToText(expr expression) expression {
	switch {
	case expr.valueType == invalidType || expr.valueType.isScalar():
		return expr
	case expr.valueType == listPrefix+textType:
		return c.compileJoin([]expression{newLiteral(textType, value{text: ", "}), expr})
	default:
		return c.rejectExpression(expr.offset, "a %s is not text; use lookup on a table and range on a list", expr.valueType)
	}
}

// getElementType returns the element type of expr, whose type must have the prefix container.
func (c *compiler) getElementType(expr expression, container valueType, requirement string) valueType {
	elementType, ok := expr.valueType.cutContainer(container)
	if ok {
		return elementType
	}
	if expr.valueType != invalidType {
		c.reportErrorf(expr.offset, "%s, not %s", requirement, expr.valueType)
	}
	return invalidType
}
