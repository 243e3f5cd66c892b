package host_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

type (
	argumentMap = map[string]string
	fileTree    = map[string]string
)

// A testingT is a [testing.T] or a rapid.T.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loadPackage(name schema.Name, files fileTree) *prompt.Package {
	content := schema.Files{}
	for path, text := range files {
		content[path] = []byte(text)
	}
	pkg := format.Layout{}.LoadPackage(content)
	pkg.Name, pkg.Dependencies = name, map[schema.Name]*prompt.Package{}
	return pkg
}

// loadSinglePrompt loads a package that must have exactly one prompt.
func loadSinglePrompt(t testingT, files fileTree) *prompt.Prompt {
	t.Helper()
	pkg := loadPackage("acme/kit", files)
	if len(pkg.Prompts) != 1 {
		t.Fatalf("expected 1 prompt, loaded %d; diagnostics: %v", len(pkg.Prompts), pkg.Diagnostics)
	}
	return pkg.Prompts[0]
}

// loadNativePrompt loads a native prompt. arguments is the content of a YAML flow sequence.
func loadNativePrompt(t testingT, arguments, body string) *prompt.Prompt {
	t.Helper()
	return loadSinglePrompt(t, fileTree{"prompts/p.md": "---\narguments: [" + arguments + "]\n---\n" + body})
}

func stubReadFile(content string) prompt.Options {
	return prompt.Options{ReadFile: func(path string) (string, []byte, error) { return "file:///" + path, []byte(content), nil }}
}

func joinMessageText(r *prompt.Result) string {
	var texts []string
	for _, m := range r.Messages {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

func renderForHost(hostName string, p *prompt.Prompt, values argumentMap, allowShell bool) string {
	return joinMessageText(requireValue(host.FindByName(hostName).Render(p, values, stubReadFile("content"), host.Scope{AllowShell: allowShell})))
}

func exportForHost(hostName string, p *prompt.Prompt, allowShell bool) []host.Export {
	var exports []host.Export
	for _, a := range host.FindByName(hostName).ListArtifacts(host.Source{Prompt: p, Name: "kit_p", AllowShell: allowShell}) {
		exports = append(exports, requireValue(a.Build(cmp.Or(a.SourceName, a.PrefixedName))))
	}
	return exports
}

// formatNotes returns each note as "file:[lines] message", or as its message if it has no file.
func formatNotes(notes []host.Note) (texts []string) {
	for _, note := range notes {
		if note.File != "" {
			note.Message = fmt.Sprintf("%s:%v %s", note.File, note.Lines, note.Message)
		}
		texts = append(texts, note.Message)
	}
	return texts
}

// buildSymbolicArguments returns the placeholders that opencode sends as values.
func buildSymbolicArguments(p *prompt.Prompt) argumentMap {
	values := argumentMap{}
	for i, a := range p.Arguments {
		values[a.Name] = "$" + strconv.Itoa(i+1)
	}
	return values
}

func splitWords(input string) (words []string) {
	for _, word := range regexp.MustCompile(`"[^"]*"|[^\s"]+`).FindAllString(input, -1) {
		words = append(words, strings.Trim(word, `"`))
	}
	return append(words, make([]string, 10)...)
}

// substituteClaudeArguments follows Claude Code's documentation.
func substituteClaudeArguments(text string, names []string, input string) string {
	return regexp.MustCompile(`\\?\$\w+\[?`).ReplaceAllStringFunc(text, func(match string) string {
		_, name, _ := strings.Cut(match, "$")
		i, err := strconv.Atoi(name)
		if err != nil {
			i = slices.Index(names, name)
		}
		switch {
		case name != "ARGUMENTS" && i < 0:
			return match
		case match[0] == '\\':
			return match[1:]
		case name == "ARGUMENTS":
			return input
		}
		return splitWords(input)[min(i, 9)]
	})
}

// substituteOpencodeArguments follows opencode's source code: the highest $N receives the remaining words.
func substituteOpencodeArguments(text, input string) string {
	placeholderPattern, highestPosition := regexp.MustCompile(`\$\d+`), 0
	for _, match := range placeholderPattern.FindAllString(text, -1) {
		highestPosition = max(highestPosition, requireValue(strconv.Atoi(match[1:])))
	}
	text = placeholderPattern.ReplaceAllStringFunc(text, func(match string) string {
		n := requireValue(strconv.Atoi(match[1:]))
		rest := splitWords(input)[min(max(n-1, 0), 9):]
		if n == highestPosition {
			return strings.TrimSpace(strings.Join(rest, " "))
		}
		return rest[0]
	})
	return strings.ReplaceAll(text, "$ARGUMENTS", input)
}
