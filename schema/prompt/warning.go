package prompt

import (
	"slices"

	"github.com/promptspm/prompts/schema"
)

const maxRecommendedArguments = 12

// ListWarnings returns sorted diagnostics for likely errors that do not prevent rendering.
func (p *Package) ListWarnings() (warnings []*Diagnostic) {
	for _, prompt := range slices.Concat(p.Prompts, p.Partials) {
		addWarning := func(position Position, format string, args ...any) {
			warnings = append(warnings, newDiagnostic(prompt.File, position, format, args...))
		}
		if prompt.Description == "" && !prompt.isPartial() {
			addWarning(Position{1, 1}, "it has no description, which is all that a host's menu shows")
		}
		if n := len(prompt.Arguments); n > maxRecommendedArguments {
			addWarning(Position{1, 1}, "it has %d arguments, and hosts ask for each; consider several prompts", n)
		}
		for i, argument := range prompt.Arguments {
			usesArgument := func(v *variant) bool {
				return len(v.getProgram().diagnostics) > 0 || slices.Contains(v.getProgram().usedArguments, i)
			}
			selectsTranslation := argument.Name == localeArgument && len(prompt.ListLocales()) > 0
			if prompt.Format == schema.FormatNative && !selectsTranslation && !slices.ContainsFunc(prompt.variants, usesArgument) {
				addWarning(prompt.argumentPositions[argument.Name], "the argument %q is never used", argument.Name)
			}
		}
	}
	sortDiagnostics(warnings)
	return warnings
}
