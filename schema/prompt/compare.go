package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// A Difference is a change in how a package is called or included.
type Difference struct {
	Level  schema.Level `json:"level"`
	Reason string       `json:"reason"`
}

// ComparePackages returns the additions to and breaking changes in a package's interface.
// It ignores prompt text.
func ComparePackages(previous, current *Package) (differences []Difference) {
	for _, previousPrompt := range slices.Concat(previous.Prompts, previous.Partials) {
		addDifference := func(level schema.Level, format string, args ...any) {
			differences = append(differences, Difference{level, previousPrompt.Name + ": " + fmt.Sprintf(format, args...)})
		}
		if currentPrompt := current.byName[previousPrompt.Name]; currentPrompt == nil {
			addDifference(schema.Major, "it was removed or renamed")
		} else {
			compareArguments(previousPrompt, currentPrompt, addDifference)
		}
	}
	for _, p := range slices.Concat(current.Prompts, current.Partials) {
		if previous.byName[p.Name] == nil {
			differences = append(differences, Difference{schema.Minor, p.Name + ": it is new"})
		}
	}
	return differences
}

type differenceRecorder func(level schema.Level, format string, args ...any)

func compareArguments(previous, current *Prompt, addDifference differenceRecorder) {
	// A prompt that includes a partial must declare each of its arguments that has no default.
	isMandatory := func(argument Argument) bool {
		return argument.Required || current.isPartial() && argument.Default == ""
	}
	position := 0
	for _, previousArgument := range previous.Arguments {
		i := findArgumentIndex(current.Arguments, previousArgument.Name)
		if i < 0 {
			addDifference(schema.Major, "the argument %s was removed or renamed", previousArgument.Name)
			continue
		}
		// The implicit locale argument is always last, so adding an argument shifts it.
		if i != position && !current.isPartial() && (previousArgument.Name != localeArgument || i != len(current.Arguments)-1) {
			addDifference(schema.Major, "the argument %s has moved, and hosts pass arguments by position", previousArgument.Name)
		}
		position++
		currentArgument := current.Arguments[i]
		switch {
		case isMandatory(currentArgument) && !isMandatory(previousArgument) || currentArgument.Required && !previousArgument.Required:
			addDifference(schema.Major, "the argument %s is now required", previousArgument.Name)
		case previousArgument.Required && !currentArgument.Required:
			addDifference(schema.Minor, "the argument %s is now optional", previousArgument.Name)
		}
		compareValues(previousArgument, currentArgument, current.isPartial(), addDifference)
	}
	for _, argument := range current.Arguments {
		switch {
		case findArgumentIndex(previous.Arguments, argument.Name) >= 0:
		case isMandatory(argument):
			addDifference(schema.Major, "the required argument %s is new", argument.Name)
		default:
			addDifference(schema.Minor, "the argument %s is new", argument.Name)
		}
	}
}

func compareValues(previous, current Argument, isPartial bool, addDifference differenceRecorder) {
	if previous.Type != current.Type {
		level := schema.Major
		if current.Type == String && previous.Type != File && !isPartial {
			level = schema.Minor
		}
		addDifference(level, "the argument %s was a %s, and is now a %s", previous.Name, previous.Type, current.Type)
	}
	switch removed, added := listRejectedValues(current, previous.ListChoices()), listRejectedValues(previous, current.ListChoices()); {
	case previous.ListChoices() == nil && current.Enum != nil:
		addDifference(schema.Major, "the argument %s now takes only %s", previous.Name, formatAlternatives(current.Enum))
	case removed != nil:
		addDifference(schema.Major, "the argument %s no longer takes %s", previous.Name, formatAlternatives(removed))
	case previous.Enum != nil && current.ListChoices() == nil:
		addDifference(schema.Minor, "the argument %s now takes any value", previous.Name)
	case added != nil:
		addDifference(schema.Minor, "the argument %s now also takes %s", previous.Name, strings.Join(added, ", "))
	}
}

func listRejectedValues(argument Argument, values []string) (rejected []string) {
	for _, v := range values {
		if _, err := argument.parseValue(v); err != nil {
			rejected = append(rejected, v)
		}
	}
	return rejected
}
