package host

import (
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// formatReference returns the name by which instructions refer to a.
func formatReference(a prompt.Argument) string { return "<" + a.Name + ">" }

// formatInstructions tells the model about the arguments whose values the host does not substitute into text.
// isInputAppended is set if the host adds the command line after the instructions.
func (plan *argumentPlan) formatInstructions(text string, result *prompt.Result, isInputAppended bool) string {
	texts := []string{text}
	for _, o := range result.Overrides {
		texts = append(texts, plan.convertToReferences(o.Replacement))
	}
	references := strings.Join(texts, "\n")
	var inputs, options []string
	for i, a := range plan.prompt.Arguments {
		switch {
		case slices.Contains(plan.overridable, a.Name) && a.Default == "" && strings.Contains(text, formatReference(a)):
			options = append(options, "- "+formatReference(a)+formatArgumentDetails(a)+" It is empty by default.")
		case slices.Contains(plan.overridable, a.Name):
			options = append(options, "- "+a.Name+formatArgumentDetails(a))
		case plan.isAppendedByHost(i):
		case plan.placeholders[i] == "" || strings.Contains(references, formatReference(a)):
			line := "- " + formatReference(a) + formatArgumentDetails(a)
			if a.Required {
				line += " Ask for it if it is missing."
			}
			if plan.formatName != nil {
				line += " Given: " + formatSentinel(i)
			}
			inputs = append(inputs, line)
		}
	}

	var lines []string
	if len(inputs) == 1 {
		lines = append(lines, "Take this from the user's input:", inputs[0])
	} else if inputs != nil {
		lines = append(append(lines, "Take these from the user's input, in this order or as key=value:"), inputs...)
	}
	if options != nil {
		lines = append(append(lines, "The text above has the defaults. A key=value in the user's input overrides one:"), options...)
	}
	lines = append(lines, plan.formatOverrides(result.Overrides)...)
	if result.HasDeferredLogic {
		lines = append(lines, "Square brackets hold directions. Apply them before you act on the text.")
	}
	hasInput := strings.Contains(text, formatSentinel(plan.mainIndex)) && !strings.Contains(references, formatReference(plan.prompt.Arguments[plan.mainIndex]))
	switch {
	case len(plan.placeholders) == 0 || plan.fullInput == "" || hasInput:
	case !isInputAppended:
		lines = append(lines, "The user's input: "+formatSentinel(len(plan.placeholders)))
	case lines != nil:
		lines = append(lines, "The user's input follows the command name:")
	}
	if lines == nil {
		return ""
	}
	return "\n\n---\n" + strings.Join(lines, "\n")
}

func formatArgumentDetails(a prompt.Argument) string {
	if description := a.FormatDescription(); description != "" {
		return ": " + strings.TrimSuffix(schema.CollapseWhitespace(description), ".") + "."
	}
	return "."
}

var getReferencePattern = schema.CompileLazily(`^<[\pL\pN_]+>$`)

// isLogicOverride reports whether o does more than put a value where its default is.
func isLogicOverride(o prompt.Override) bool {
	return !getReferencePattern().MatchString(o.Replacement)
}

// formatOverrides returns an instruction for each part of the text that a key=value changes in a way that is not evident.
func (plan *argumentPlan) formatOverrides(overrides []prompt.Override) (lines []string) {
	const maxQuotedWords = 8
	seen := map[string]bool{}
	for _, o := range overrides {
		var line string
		words, preceding := strings.Fields(plan.convertToReferences(o.Default)), strings.Fields(plan.convertToReferences(o.Preceding))
		switch {
		case len(words) > 0 && !isLogicOverride(o):
			continue
		case len(words) > maxQuotedWords:
			line = `instead of "` + strings.Join(words[:maxQuotedWords/2], " ") + " … " + strings.Join(words[len(words)-maxQuotedWords/2:], " ") + `"`
		case len(words) > 0:
			line = `instead of "` + strings.Join(words, " ") + `"`
		case len(preceding) > 0:
			line = `after "` + strings.Join(preceding[max(len(preceding)-maxQuotedWords/2, 0):], " ") + `"`
		default:
			line = "at the start"
		}
		separator := " "
		if strings.Contains(o.Replacement, "\n") {
			separator = "\n"
		}
		if line = "With an override, " + line + ":" + separator + plan.convertToReferences(o.Replacement); !seen[line] {
			seen[line], lines = true, append(lines, line)
		}
	}
	return lines
}
