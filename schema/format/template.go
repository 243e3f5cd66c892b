package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

var (
	getNonWordPattern = schema.CompileLazily(`\W+`)
	getWordPattern    = schema.CompileLazily(`"([^"]*)"|'([^']*)'|(\S+)`)
)

// A template is the messages of an imported prompt, with one argument for each parameter.
type template struct {
	messages        []message
	arguments       []prompt.Argument
	parameters      []parameter // parallel to arguments
	argumentIndexes map[parameter]int
	appendIndex     int // of the message that the input is appended to, or -1
}

func newTemplate(doc *document) *template {
	t := &template{messages: doc.messages, argumentIndexes: map[parameter]int{}, appendIndex: -1}
	descriptions, hasText := map[parameter]string{}, false
	for i := range t.messages {
		source := &t.messages[i]
		source.placeholders = slices.DeleteFunc(doc.importer.findPlaceholders(doc, source.text), func(occurrence placeholder) bool {
			if occurrence.literalReason != "" {
				source.literals = append(source.literals, occurrence)
			}
			return occurrence.literalReason != ""
		})
		end := 0
		for _, occurrence := range source.placeholders {
			if _, seen := descriptions[occurrence.parameter]; !seen && occurrence.parameter != inputParameter && len(t.parameters) < prompt.MaxArguments-1 {
				t.parameters = append(t.parameters, occurrence.parameter)
			}
			descriptions[occurrence.parameter] = cmp.Or(descriptions[occurrence.parameter], occurrence.description)
			hasText = hasText || !occurrence.isRemovedIfEmpty || strings.TrimSpace(source.text[end:occurrence.Start]) != ""
			end = occurrence.End
		}
		hasText = hasText || end < len(source.text)
	}
	// Some hosts pass arguments by position, so positional parameters come first.
	slices.SortStableFunc(t.parameters, func(a, b parameter) int {
		return cmp.Or(a.position, prompt.MaxArguments+1) - cmp.Or(b.position, prompt.MaxArguments+1)
	})

	_, hasInput := descriptions[inputParameter]
	if !hasInput && t.acceptsExtraInput(doc) {
		hasInput, t.appendIndex = true, 0
		for i, source := range t.messages {
			if source.role == prompt.User {
				t.appendIndex = i
			}
		}
	}
	usedNames := map[string]bool{prompt.InputArgument: hasInput}
	for i, param := range t.parameters {
		name := allocateName(param.name, cmp.Or(param.position, i+1), usedNames)
		t.argumentIndexes[param], t.arguments = i, append(t.arguments, prompt.Argument{Name: name, Description: descriptions[param], Type: prompt.String})
	}
	if hasInput {
		description := cmp.Or(doc.argumentHint, descriptions[inputParameter], "Text for the prompt to work on")
		t.arguments = append(t.arguments, prompt.Argument{Name: prompt.InputArgument, Description: description, Type: prompt.String, Required: !hasText})
		t.argumentIndexes[inputParameter], t.parameters = len(t.parameters), append(t.parameters, inputParameter)
	}
	return t
}

// acceptsExtraInput reports whether a user may pass text that no parameter consumes.
func (t *template) acceptsExtraInput(doc *document) bool {
	return len(t.parameters) == 0 || doc.importer.appendsInput ||
		t.parameters[0].position > 0 && len(t.parameters) != len(doc.listPositionalArguments())
}

// allocateName returns a unique name that every host accepts, and adds it to usedNames.
func allocateName(sourceName string, number int, usedNames map[string]bool) string {
	base := strings.Trim(getNonWordPattern().ReplaceAllString(sourceName, "_"), "_")
	if base == "" || isDigit(base[0]) || len(base) > prompt.MaxNameLength-len("_256") {
		base = fmt.Sprint("arg", number)
	}
	name := base
	for suffix := 2; usedNames[name]; suffix++ {
		name = fmt.Sprint(base, "_", suffix)
	}
	usedNames[name] = true
	return name
}

func (t *template) listPositions() []int {
	positions := make([]int, len(t.parameters))
	for i, param := range t.parameters {
		positions[i] = param.position
	}
	return positions
}

// listPlaceholders locates each candidate placeholder in fileText. A message that was decoded from
// TOML or YAML has other offsets than the file, so its placeholders are searched for in order.
func (t *template) listPlaceholders(file, fileText string) (located []prompt.Placeholder) {
	messageOffset := -1
	if len(t.messages) == 1 {
		messageOffset = strings.LastIndex(fileText, t.messages[0].text)
	}
	end, line := 0, 1
	for _, source := range t.messages {
		occurrences := slices.Concat(source.placeholders, source.literals)
		slices.SortFunc(occurrences, func(a, b placeholder) int { return a.Start - b.Start })
		for _, occurrence := range occurrences {
			next := prompt.Placeholder{File: file, Text: source.text[occurrence.Start:occurrence.End], Reason: occurrence.literalReason}
			if i, ok := t.argumentIndexes[occurrence.parameter]; ok && next.Reason == "" {
				next.Argument = t.arguments[i].Name
			} else if next.Reason == "" {
				next.Reason = "too many arguments"
			}
			distance := messageOffset + occurrence.Start - end
			if messageOffset < 0 {
				distance = strings.Index(fileText[end:], next.Text)
			}
			if distance < 0 {
				end = len(fileText)
			} else {
				line += strings.Count(fileText[end:end+distance], "\n")
				next.Line, next.Offset = line, end+distance
				end = next.Offset + len(next.Text)
			}
			located = append(located, next)
		}
	}
	return located
}

// completeValues derives the input from the positional values, or those from the
// input, as the command line of a host does.
func (t *template) completeValues(values []string) {
	var words []string
	for i, value := range values {
		if t.parameters[i].position > 0 && value != "" {
			words = append(words, value)
		}
	}
	if i, ok := t.argumentIndexes[inputParameter]; ok && values[i] == "" && t.appendIndex < 0 {
		values[i] = strings.Join(words, " ")
	} else if ok && words == nil && t.parameters[0].position > 0 {
		matches := getWordPattern().FindAllStringSubmatch(values[i], prompt.MaxArguments)
		for j, param := range t.parameters {
			if param.position > 0 && param.position <= len(matches) {
				values[j] = cmp.Or(matches[param.position-1][1:]...)
			}
		}
	}
}

func (t *template) writeMessages(builder *prompt.MessageBuilder, values []string) {
	t.completeValues(values)
	for i, source := range t.messages {
		builder.StartMessage(source.role)
		end := 0
		for _, occurrence := range source.placeholders {
			if j, ok := t.argumentIndexes[occurrence.parameter]; ok && (values[j] != "" || occurrence.isRemovedIfEmpty) {
				builder.WriteText(source.text[end:occurrence.Start])
				builder.WriteValue(values[j])
				end = occurrence.End
			}
		}
		builder.WriteText(source.text[end:])
		if i == t.appendIndex && values[t.argumentIndexes[inputParameter]] != "" {
			builder.WriteText("\n\n")
			builder.WriteValue(values[t.argumentIndexes[inputParameter]])
		}
	}
}
