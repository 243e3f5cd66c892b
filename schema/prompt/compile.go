package prompt

import (
	"strings"
	"text/template/parse"
)

// A step is a compiled piece of a template.
type step func(*renderFrame)

// A compiler type-checks one template and compiles it to a step.
type compiler struct {
	Report
	source  templateSource
	prompt  *Prompt
	doc     *document
	program *program

	itemType  valueType // of the innermost loop
	inLoop    bool
	isBody    bool // only a body has messages
	hasOutput bool
}

func compileProgram(p *Prompt, doc *document) *program {
	compiled := &program{writeDescription: newLiteralStep(doc.description)}
	newCompiler := func(s templateSource) *compiler {
		return &compiler{File: s.file, source: s, prompt: p, doc: doc, program: compiled}
	}
	if doc.resultDescription.text != "" {
		c := newCompiler(doc.resultDescription.getSource())
		compiled.writeDescription = c.compileBlock(c.parseTemplate())
		compiled.diagnostics = c.Diagnostics
	}
	c := newCompiler(doc.getBodySource())
	compiled.writeBody = c.compileBody()
	compiled.diagnostics = append(compiled.diagnostics, c.Diagnostics...)
	return compiled
}

func (c *compiler) reportErrorf(offset int, format string, args ...any) {
	if !c.isFull() {
		c.AddDiagnostic(c.source.getPosition(offset), format, args...)
	}
}

func (c *compiler) compileBody() (body step) {
	if c.isBody = true; c.doc.isTemplate {
		body = c.compileBlock(c.parseTemplate())
	} else {
		text := TrimBlankLines(c.source.text)
		body, c.hasOutput = newLiteralStep(text), text != ""
	}
	if !c.hasOutput && len(c.Diagnostics) == 0 && !c.prompt.isPartial() {
		c.reportErrorf(0, "the prompt is empty")
	}
	return body
}

// TrimBlankLines removes leading blank lines and trailing whitespace. It keeps the first
// line's indentation, which is significant in Markdown.
func TrimBlankLines(text string) string {
	text = strings.TrimRight(text, whitespace)
	leadingSpace := text[:len(text)-len(strings.TrimLeft(text, whitespace))]
	return text[strings.LastIndexByte(leadingSpace, '\n')+1:]
}

func newLiteralStep(text string) step { return func(frame *renderFrame) { frame.WriteText(text) } }

func (c *compiler) compileBlock(list *parse.ListNode) step {
	if list == nil {
		return func(*renderFrame) {}
	}
	var steps []step
	followsControlTag := true // the tag that opened the block
	for _, node := range list.Nodes {
		var runStep step
		isControl := true
		switch n := node.(type) {
		case *parse.TextNode:
			runStep = c.compileText(string(n.Text), followsControlTag)
		case *parse.IfNode:
			runStep = c.compileIf(n)
		case *parse.RangeNode:
			runStep = c.compileRange(n)
		case *parse.ActionNode:
			runStep, isControl = c.compileAction(n.Pipe)
		case *parse.CommentNode:
		default:
			c.reportErrorf(int(n.Position()), "this tag is not supported")
		}
		if followsControlTag = isControl; runStep != nil {
			steps = append(steps, runStep)
		}
	}
	return func(frame *renderFrame) {
		for _, runStep := range steps {
			if frame.err != nil {
				return
			}
			runStep(frame)
		}
	}
}

// compileText compiles the text between tags. A newline after a control tag is written
// only if the line has output.
func (c *compiler) compileText(text string, followsControlTag bool) step {
	literal := newTextLiteral(text)
	c.hasOutput = c.hasOutput || !literal.isBlank()
	if tail, rest, ok := strings.Cut(text, "\n"); ok && followsControlTag && strings.Trim(tail, indentation) == "" {
		rest := newTextLiteral(rest)
		return func(frame *renderFrame) {
			frame.endLine()
			frame.writeLiteral(rest)
		}
	}
	return func(frame *renderFrame) { frame.writeLiteral(literal) }
}

func (c *compiler) compileIf(n *parse.IfNode) step {
	condition, runThen, runElse := c.compilePipeline(n.Pipe), c.compileBlock(n.List), c.compileBlock(n.ElseList)
	return wrapOverridableStep(condition, false, func(frame *renderFrame) {
		switch evaluated := frame.evaluateExpression(condition); {
		case evaluated.symbol != "":
			frame.writeSymbolicBlock("if "+evaluated.formatCondition(), "otherwise", "end if", runThen, runElse, n.ElseList != nil)
		case evaluated.isTrue():
			runThen(frame)
		default:
			runElse(frame)
		}
	})
}

func (c *compiler) compileRange(n *parse.RangeNode) step {
	list := c.compilePipeline(n.Pipe)
	outerItemType, outerInLoop := c.itemType, c.inLoop
	c.itemType, c.inLoop = c.getElementType(list, listPrefix, "range needs a list"), true
	runBody := c.compileBlock(n.List)
	c.itemType, c.inLoop = outerItemType, outerInLoop
	runElse := c.compileBlock(n.ElseList)
	return wrapOverridableStep(list, false, func(frame *renderFrame) {
		listValue, outer := frame.evaluateExpression(list), frame.item
		items := listValue.items
		if listValue.symbol != "" {
			frame.item = value{text: "<item>", symbol: "item"}
			frame.writeSymbolicBlock("for each <item> of "+listValue.formatOperand(), "if there are none", "end for", runBody, runElse, n.ElseList != nil)
		} else if len(items) == 0 {
			runElse(frame)
		}
		for i := 0; i < len(items) && frame.canContinue(); i++ {
			frame.item = items[i]
			runBody(frame)
		}
		frame.item = outer
	})
}

// compileAction compiles a tag that has an effect or prints a value.
func (c *compiler) compileAction(pipe *parse.PipeNode) (_ step, isControl bool) {
	expr := c.compileStatement(pipe)
	if expr.applyEffect != nil {
		return expr.applyEffect, true
	}
	c.hasOutput = true
	expr = c.convertToText(expr)
	return wrapOverridableStep(expr, true, func(frame *renderFrame) { frame.WriteValue(frame.evaluateExpression(expr).text) }), false
}
