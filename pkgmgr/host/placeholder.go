package host

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// A placeholderSyntax describes how a host substitutes the user's input into a text.
// The zero value is that of a host that passes the input as a separate message.
type placeholderSyntax struct {
	fullInput  string                    // the placeholder for the entire input, or ""
	formatWord func(position int) string // the placeholder for a word of the input, from 1; may be nil
	formatName func(name string) string  // the placeholder for a named value; may be nil
	// joinsLines is set if fullInput has a space for each run of white space. The host
	// appends the input unchanged to a text that lacks fullInput.
	joinsLines bool

	escapeText func(text string) string // escapes literal text that matches the syntax; may be nil
	// getAlteredPattern matches the literal text that does not arrive unchanged, as alteration describes; may be nil.
	getAlteredPattern func() *regexp.Regexp
	alteration        string
}

var (
	claudePlaceholders = placeholderSyntax{
		fullInput: "$ARGUMENTS", escapeText: escapeClaudePlaceholders,
		formatWord:        func(position int) string { return "$ARGUMENTS[" + strconv.Itoa(position-1) + "]" },
		getAlteredPattern: schema.CompileLazily(`\\\$(?:\d|ARGUMENTS)`),
		alteration:        `\$1 loses its backslash and \\$1 is written as \\$ 1, because Claude Code has no escape for them`,
	}
	opencodePlaceholders = placeholderSyntax{
		fullInput: "$ARGUMENTS", formatWord: formatOpencodeWord, escapeText: escapeOpencodePlaceholders,
		getAlteredPattern: getDollarPlaceholderPattern,
		alteration:        "a literal $1 or $ARGUMENTS gets a space after the $ (in shell code, $1 becomes ${1}), because opencode would replace it",
	}
	geminiPlaceholders = newBracePlaceholders(true)
	qwenPlaceholders   = newBracePlaceholders(false)
	vscodePlaceholders = placeholderSyntax{formatName: func(name string) string { return "${input:" + name + "}" }}
)

func newBracePlaceholders(joinsLines bool) placeholderSyntax {
	return placeholderSyntax{
		fullInput: "{{args}}", joinsLines: joinsLines,
		escapeText:        func(text string) string { return strings.ReplaceAll(text, "{{args}}", "{{ args }}") },
		getAlteredPattern: schema.CompileLazily(`\{\{args\}\}`),
		alteration:        "a literal {{args}} is written as {{ args }}, because the host would replace it",
	}
}

var (
	getDollarPlaceholderPattern = schema.CompileLazily(`\$(\d|ARGUMENTS)`)
	// The groups are the backslashes, the name, and a suffix after which Claude Code does not replace a digit.
	getClaudePlaceholderPattern = schema.CompileLazily(`(\\*)\$(ARGUMENTS|\d(\w|\.\d|,\d{3}\b)?)`)
	getShellBlockPattern        = schema.CompileLazily("(?s)```(?:sh|bash|shell|zsh|nginx)\n.*?```")
	// Single quotes in a shell command contain another language, such as awk.
	getShellParameterPattern = schema.CompileLazily(`\B'[^'\n]*'|\$\d`)
)

func escapeClaudePlaceholders(text string) string {
	return getClaudePlaceholderPattern().ReplaceAllStringFunc(text, func(match string) string {
		groups := getClaudePlaceholderPattern().FindStringSubmatch(match)
		switch backslashes, name, suffix := groups[1], groups[2], groups[3]; {
		case suffix != "" || backslashes == `\`:
			return match
		case backslashes != "": // one more backslash would not be removed
			return backslashes + "$ " + name
		}
		return `\` + match
	})
}

func formatOpencodeWord(position int) string { return "$" + strconv.Itoa(position) }

// escapeOpencodePlaceholders keeps the meaning of shell code. opencode has no escape.
func escapeOpencodePlaceholders(text string) string {
	if !getDollarPlaceholderPattern().MatchString(text) {
		return text
	}
	text = getShellBlockPattern().ReplaceAllStringFunc(text, func(block string) string {
		return getShellParameterPattern().ReplaceAllStringFunc(block, func(match string) string {
			if digit, isParameter := strings.CutPrefix(match, "$"); isParameter {
				return "${" + digit + "}"
			}
			return match
		})
	})
	return getDollarPlaceholderPattern().ReplaceAllString(text, "$$ $1")
}
