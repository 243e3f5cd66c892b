package host

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// An exportTemplate is a prompt as a single text with a host's placeholders.
type exportTemplate struct {
	text        string
	notes       []string // differences from rendering with concrete arguments
	escapeCount int
	// literalNotes locate the literal text that resembles a placeholder and does not arrive unchanged.
	literalNotes []Note
}

// formatSentinel returns the temporary token for an argument index. NUL cannot occur in a text file.
func formatSentinel(index int) string { return fmt.Sprintf("\x00%d;", index) }

var (
	getSentinelPattern = schema.CompileLazily(`\x00\d+;`)
	// In these positions, a host would parse a $ placeholder as escaped or as a different one.
	getAmbiguousSentinelPattern = schema.CompileLazily(`\\\x00\d+;|\x00\d+;\[?\d`)
)

// An argumentPlan determines how each argument of a prompt reaches the model from a template.
type argumentPlan struct {
	*placeholderSyntax
	prompt       *prompt.Prompt
	mainIndex    int      // of the argument that receives the entire input, or -1
	placeholders []string // by argument index; "" if the model takes the value from the input
	overridable  []string // the names of the arguments that are rendered with their defaults
}

func (s *placeholderSyntax) planArguments(p *prompt.Prompt) *argumentPlan {
	plan := &argumentPlan{placeholderSyntax: s, prompt: p, mainIndex: findMainIndex(&p.Summary), placeholders: make([]string, len(p.Arguments))}
	for i, a := range p.Arguments {
		switch position := p.GetWordPosition(i); {
		case i == plan.mainIndex && s.fullInput != "":
			plan.placeholders[i] = s.fullInput
		case i != plan.mainIndex && !a.Required && p.Format == schema.FormatNative:
			plan.overridable = append(plan.overridable, a.Name)
		case position > 0 && s.formatWord != nil:
			plan.placeholders[i] = s.formatWord(position)
		case s.formatName != nil:
			plan.placeholders[i] = s.formatName(a.Name)
		}
	}
	return plan
}

// isAppendedByHost reports whether the argument at index is an input that the host itself adds after the text.
func (plan *argumentPlan) isAppendedByHost(index int) bool {
	return index == plan.mainIndex && plan.fullInput == "" && plan.prompt.AppendsInput()
}

// renderMessages renders a sentinel for each argument that has a placeholder, and <name> for a required one that has none.
func (plan *argumentPlan) renderMessages() (*prompt.Result, error) {
	symbols := map[string]string{}
	for i, a := range plan.prompt.Arguments {
		switch {
		case plan.isAppendedByHost(i):
		case plan.placeholders[i] != "":
			symbols[a.Name] = formatSentinel(i)
		case !slices.Contains(plan.overridable, a.Name):
			symbols[a.Name] = formatReference(a)
		}
	}
	result, err := plan.prompt.Render(nil, prompt.Options{SymbolicArguments: symbols, OverridableArguments: plan.overridable})
	if err == nil || plan.overridable == nil {
		return result, err
	}
	// The prompt is empty or invalid unless an optional argument is given.
	for _, name := range plan.overridable {
		symbols[name] = formatReference(prompt.Argument{Name: name})
	}
	plan.overridable = nil
	return plan.prompt.Render(nil, prompt.Options{SymbolicArguments: symbols})
}

func (s *placeholderSyntax) renderTemplate(p *prompt.Prompt, scope Scope, directives []directive) (t exportTemplate, err error) {
	plan := s.planArguments(p)
	result, err := plan.renderMessages()
	if err != nil {
		return t, err
	}
	scope.isOpenEnded = len(p.Arguments) > 0 // the instructions about them follow
	t.escapeCount = escapeMessages(result.Messages, scope, directives)
	t.text, t.notes = flattenMessages(result.Messages)

	// An assistant prefill must remain last.
	body, prefill := t.text, ""
	if i := strings.LastIndex(body, "\n\n[assistant]\n"); i >= 0 && result.Messages[len(result.Messages)-1].Role == prompt.Assistant {
		body, prefill = body[:i], body[i:]
	}
	body, prefill = plan.removeAmbiguousSentinels(body), plan.removeAmbiguousSentinels(prefill)
	isInputAppended := false
	if s.joinsLines && prefill == "" {
		body, isInputAppended = plan.removeInputBlock(body)
	}
	instructions := plan.formatInstructions(body+prefill, result, isInputAppended)
	escapedInstructions := escapeDirectives(instructions, scope, directives)
	t.text = body + escapedInstructions + prefill

	t.escapeCount += len(escapedInstructions) - len(instructions)
	if result.HasDeferredLogic || slices.ContainsFunc(result.Overrides, isLogicOverride) {
		t.notes = append(t.notes, "conditionals are exported as instructions")
	}
	if locales := p.ListLocales(); locales != nil {
		t.notes = append(t.notes, "translations ("+strings.Join(locales, ", ")+") are excluded")
	}
	if s.escapeText != nil {
		if s.getAlteredPattern != nil && s.getAlteredPattern().MatchString(t.text) {
			t.literalNotes = s.locateAlteredLiterals(p)
		}
		t.text = s.escapeText(t.text)
	}
	t.text = replaceSentinels(t.text, func(index int) string {
		if index < len(p.Arguments) {
			return plan.placeholders[index]
		}
		return s.fullInput
	})
	return t, nil
}

func replaceSentinels(text string, getReplacement func(index int) string) string {
	return getSentinelPattern().ReplaceAllStringFunc(text, func(sentinel string) string {
		index, _ := strconv.Atoi(sentinel[1 : len(sentinel)-1])
		return getReplacement(index)
	})
}

// convertToReferences replaces each sentinel with <name>.
func (plan *argumentPlan) convertToReferences(text string) string {
	return replaceSentinels(text, func(index int) string { return formatReference(plan.prompt.Arguments[index]) })
}

func (plan *argumentPlan) removeAmbiguousSentinels(text string) string {
	if !strings.HasPrefix(plan.fullInput, "$") {
		return text
	}
	return getAmbiguousSentinelPattern().ReplaceAllStringFunc(text, plan.convertToReferences)
}

// removeInputBlock removes the input's placeholder if it is a line of its own, where a user pastes
// code or a diff, so that the host appends the input with its line breaks. Inside a sentence it remains.
func (plan *argumentPlan) removeInputBlock(text string) (_ string, isInputAppended bool) {
	sentinel := formatSentinel(plan.mainIndex)
	switch count := strings.Count(text, sentinel); {
	case count == 0:
		return text, len(plan.placeholders) > 0
	case count == 1 && strings.HasSuffix(text, "\n"+sentinel):
		return strings.TrimRight(strings.TrimSuffix(text, sentinel), "\n"), true
	case count == strings.Count("\n"+text+"\n", "\n"+sentinel+"\n"):
		return plan.convertToReferences(text), true
	}
	return text, false
}
