package host

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// AdaptsArguments reports whether [Host.ListArguments] differs from the declared arguments.
func (h *Host) AdaptsArguments() bool { return h.adaptArguments != nil }

// ListArguments returns the arguments to advertise to the host for p.
func (h *Host) ListArguments(p *prompt.Summary) []prompt.Argument {
	if h.adaptArguments == nil || len(p.Arguments) == 0 {
		return p.Arguments
	}
	return h.adaptArguments(p)
}

// selectPositionalArguments returns the candidates that receive the text which is not key=value.
func selectPositionalArguments(p *prompt.Summary, candidates []prompt.Argument) []prompt.Argument {
	if required := slices.DeleteFunc(slices.Clone(candidates), func(a prompt.Argument) bool { return !a.Required }); len(required) > 0 {
		return required
	}
	if p.Format != schema.FormatNative {
		if i := findArgumentIndex(candidates, prompt.InputArgument); i >= 0 {
			return candidates[i : i+1]
		}
		return candidates
	}
	i := max(slices.IndexFunc(candidates, func(a prompt.Argument) bool { return a.Default == "" && !takesOneWord(a) }), 0)
	return candidates[i:min(i+1, len(candidates))]
}

// findMainIndex returns the index of the one argument that receives the entire input of a command file, or -1.
// An argument with a default does not, because an empty input would leave a gap instead of the default.
func findMainIndex(p *prompt.Summary) int {
	positional := selectPositionalArguments(p, p.Arguments)
	if len(positional) != 1 || positional[0].Default != "" || !positional[0].Required && len(p.Arguments) > 1 && takesOneWord(positional[0]) {
		return -1
	}
	return findArgumentIndex(p.Arguments, positional[0].Name)
}

func findArgumentIndex(arguments []prompt.Argument, name string) int {
	return slices.IndexFunc(arguments, func(a prompt.Argument) bool { return a.Name == name })
}

// hasSymbolicArguments reports whether args has at least one placeholder and no other value.
func (h *Host) hasSymbolicArguments(p *prompt.Prompt, args map[string]string) (found bool) {
	for i, a := range p.Arguments {
		if value := args[a.Name]; value == h.symbolicArguments.formatWord(i+1) {
			found = true
		} else if value != "" {
			return false
		}
	}
	return found
}

// maxListedWords is the number of arguments that are listed for Claude Code, which passes one word
// for each and discards the rest. It displays their names, so the list cannot be much longer.
const maxListedWords = 32

// getSpareArguments returns the arguments that only receive a word.
var getSpareArguments = sync.OnceValue(func() []prompt.Argument {
	arguments := make([]prompt.Argument, maxListedWords)
	for i := range arguments {
		arguments[i].Name = "+" + strconv.Itoa(i+1)
	}
	return arguments
})

// listWordArguments returns one argument for each word of the input. The first names show the usage,
// and none is a declared name, so values that are sent by name are not parsed as words.
func listWordArguments(p *prompt.Summary) []prompt.Argument {
	positional := selectPositionalArguments(p, p.Arguments)
	arguments := make([]prompt.Argument, 0, maxListedWords)
	for _, a := range positional {
		arguments = append(arguments, prompt.Argument{Name: formatReference(a), Description: a.FormatDescription()})
	}
	for _, a := range p.Arguments {
		if findArgumentIndex(positional, a.Name) < 0 {
			arguments = append(arguments, prompt.Argument{Name: a.Name + "=", Description: a.FormatDescription()})
		}
	}
	return append(arguments, getSpareArguments()[:max(maxListedWords-len(arguments), 1)]...)
}

// parseWordArguments parses the values of [listWordArguments] as one line.
func parseWordArguments(p *prompt.Summary, args map[string]string) (map[string]string, error) {
	if len(p.Arguments) == 0 || countDeclared(p, args) == len(args) {
		return args, nil
	}
	listed, named := listWordArguments(p), maps.Clone(args)
	if last := listed[len(listed)-1].Name; args[last] != "" {
		return nil, prompt.ArgumentErrorf(last, "the input has more than %d words, and Claude Code discards the rest; put the text in double quotes", len(listed)-1)
	}
	var words []word
	for _, a := range listed {
		words = append(words, newUnquotedWord(args[a.Name]))
		delete(named, a.Name)
	}
	for len(words) > 0 && words[len(words)-1].value == "" {
		words = words[:len(words)-1]
	}
	return assignWords(p, words, named)
}

func countDeclared(p *prompt.Summary, args map[string]string) (count int) {
	for _, a := range p.Arguments {
		if _, ok := args[a.Name]; ok {
			count++
		}
	}
	return count
}

// lineArgument is the listed argument whose value is the entire input.
const lineArgument = "arguments"

// combineArguments lists one argument, because Zed hides a prompt that has more.
func combineArguments(p *prompt.Summary) []prompt.Argument {
	if len(p.Arguments) == 1 {
		return p.Arguments
	}
	var usages []string
	isRequired := false
	for _, a := range p.Arguments {
		values := "…"
		if choices := a.ListChoices(); choices != nil {
			values = strings.Join(choices, "|")
		}
		usages, isRequired = append(usages, a.Name+"="+values), isRequired || a.Required
	}
	return []prompt.Argument{{Name: lineArgument, Description: strings.Join(usages, " "), Required: isRequired}}
}

// requireLineArgument lists exactly one required argument, because only then Gemini CLI passes every
// word to it, or "" if there is none. The optional ones are set with --name=value.
func requireLineArgument(p *prompt.Summary) []prompt.Argument {
	arguments := slices.Clone(combineArguments(p))
	arguments[0].Required = true
	for _, a := range p.Arguments {
		if a.Required = false; a.Name != arguments[0].Name {
			arguments = append(arguments, a)
		}
	}
	return arguments
}

// parseLineArgument parses a value such as "positional text name=two words other=x".
func parseLineArgument(p *prompt.Summary, args map[string]string) (map[string]string, error) {
	line, ok := args[lineArgument]
	if !ok || len(p.Arguments) <= 1 || len(args) > 1 && findArgumentIndex(p.Arguments, lineArgument) >= 0 {
		return args, nil
	}
	named := maps.Clone(args)
	delete(named, lineArgument)
	return assignWords(p, splitWords(line), named)
}
