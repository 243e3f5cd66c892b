package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// MaxArguments is the limit on the number of arguments of one prompt.
const MaxArguments = 256

const (
	maxChoices   = 1_000
	maxListItems = 10_000
)

// A Type determines how an argument's text is parsed.
type Type string

// The types of argument.
const (
	String  Type = "string"
	Boolean Type = "boolean"
	Number  Type = "number"
	List    Type = "list" // comma-separated
	File    Type = "file" // the path of one of the user's files
)

// An Argument is an input that a prompt declares.
type Argument struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Type        Type     `json:"type"`
	Required    bool     `json:"required"`
	Enum        []string `json:"enum,omitempty"` // for a list, the choices for each item
	Default     string   `json:"default,omitempty"`
}

// ListChoices returns the values to offer for completion, if they are known.
func (a Argument) ListChoices() []string {
	if a.Type == Boolean {
		return []string{"true", "false"}
	}
	return a.Enum
}

// FormatDescription returns the description followed by the choices, type and default.
func (a Argument) FormatDescription() string {
	details := make([]string, 0, 3)
	if choices := a.ListChoices(); len(choices) > 0 {
		details = append(details, strings.Join(choices, ", "))
	}
	switch a.Type {
	case List:
		details = append(details, "comma-separated")
	case File:
		details = append(details, "a file in the project")
	default:
	}
	if a.Default != "" {
		details = append(details, "default "+a.Default)
	}
	if len(details) == 0 {
		return a.Description
	}
	return strings.TrimSpace(a.Description + " (" + strings.Join(details, "; ") + ")")
}

// An ArgumentError reports a missing, unknown or invalid argument: an error of the caller,
// not of the package.
type ArgumentError struct {
	Argument string     // the name of the first such argument
	Missing  []Argument // the required arguments that have no value, if that is the error
	cause    error
}

// ArgumentErrorf returns an [*ArgumentError].
func ArgumentErrorf(name, format string, args ...any) error {
	return &ArgumentError{Argument: name, cause: fmt.Errorf(format, args...)}
}

// Error returns a single line, even if a path or a choice contains newlines.
func (e *ArgumentError) Error() string { return strings.ReplaceAll(e.cause.Error(), "\n", " ") }
func (e *ArgumentError) Unwrap() error { return e.cause }

// bindArguments returns a value for each declared argument.
func bindArguments(declared []Argument, provided, symbolicArguments map[string]string) ([]value, error) {
	if err := rejectUnknownArguments(declared, provided); err != nil {
		return nil, err
	}
	values := make([]value, len(declared))
	var missing []Argument
	for i, argument := range declared {
		if text, ok := symbolicArguments[argument.Name]; ok {
			values[i] = argument.newSymbolicValue(text)
			continue
		}
		var err error
		if values[i], err = argument.parseValue(provided[argument.Name]); err == nil && values[i].isEmpty() {
			values[i], err = argument.parseValue(argument.Default)
		}
		if err != nil {
			return nil, err
		}
		if argument.Required && values[i].isEmpty() {
			missing = append(missing, argument)
		}
	}
	if len(missing) > 0 {
		return nil, newMissingArgumentError(missing...)
	}
	return values, nil
}

func rejectUnknownArguments(declared []Argument, provided map[string]string) error {
	var unknown []string
	for name, text := range provided {
		if text != "" && findArgumentIndex(declared, name) < 0 {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	var names []string
	for _, argument := range declared {
		names = append(names, argument.Name)
	}
	name := slices.Min(unknown)
	return ArgumentErrorf(name, "unknown argument %.80q%s; the prompt takes %s",
		name, schema.FormatSuggestion(name, names), cmp.Or(strings.Join(names, ", "), "no arguments"))
}

func newMissingArgumentError(missing ...Argument) error {
	names := make([]string, len(missing))
	for i, argument := range missing {
		names[i] = fmt.Sprintf("%q", argument.Name)
		if choices := argument.ListChoices(); choices != nil {
			names[i] += " (" + formatAlternatives(choices) + ")"
		}
	}
	noun := "argument"
	if len(missing) > 1 {
		noun += "s"
	}
	return &ArgumentError{missing[0].Name, missing, fmt.Errorf("missing required %s %s", noun, strings.Join(names, ", "))}
}

var getDecimalPattern = schema.CompileLazily(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// parseValue validates text against a's type and choices. Unconstrained text is not modified.
func (a Argument) parseValue(text string) (value, error) {
	switch {
	case text == "":
		return value{}, nil
	case a.Type == List:
		return a.parseList(text)
	case a.ListChoices() != nil:
		choice, err := a.matchChoice(strings.TrimSpace(text))
		return value{text: choice, isFalse: a.Type == Boolean && choice == "false"}, err
	case a.Type == Number:
		if text = strings.TrimSpace(text); !getDecimalPattern().MatchString(text) {
			return value{}, a.newInvalidValueError(text, "a number")
		}
	}
	return value{text: text}, nil
}

func (a Argument) parseList(text string) (list value, err error) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		if len(list.items) == maxListItems {
			return value{}, ArgumentErrorf(a.Name, "argument %q has more than %d items, the limit", a.Name, maxListItems)
		}
		if a.Enum != nil {
			if item, err = a.matchChoice(item); err != nil {
				return value{}, err
			}
		}
		list.text, list.items = text, append(list.items, value{text: item})
	}
	return list, nil
}

// matchChoice returns the choice that equals text, ignoring case.
func (a Argument) matchChoice(text string) (string, error) {
	for _, choice := range a.ListChoices() {
		if strings.EqualFold(choice, text) {
			return choice, nil
		}
	}
	return "", a.newInvalidValueError(text, formatAlternatives(a.ListChoices()))
}

func (a Argument) newInvalidValueError(text, allowed string) error {
	return ArgumentErrorf(a.Name, "argument %q must be %s, not %.80q", a.Name, allowed, text)
}

func (a Argument) getValueType() valueType {
	switch a.Type {
	case Number:
		return numberType
	case List:
		return listPrefix + textType
	case File:
		return fileType
	default:
		return textType
	}
}

func findArgumentIndex(arguments []Argument, name string) int {
	return slices.IndexFunc(arguments, func(argument Argument) bool { return argument.Name == name })
}

// formatAlternatives returns "a, b or c".
func formatAlternatives(alternatives []string) string {
	last := len(alternatives) - 1
	if last == 0 {
		return alternatives[0]
	}
	return strings.Join(alternatives[:last], ", ") + " or " + alternatives[last]
}
