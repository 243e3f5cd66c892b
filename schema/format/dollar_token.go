package format

import (
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const (
	contextBytes = 80 // of the line on each side of a $1, used to classify it

	// Matching the context of a $1 is slow, so the number of checks is proportional
	// to the length of the text. Later tokens reuse the last result.
	minContextChecks     = 256
	bytesPerContextCheck = 512
)

// The reasons that a candidate placeholder is literal text.
const (
	reasonEscaped       = "escaped"
	reasonAmount        = "an amount"
	reasonSQL           = "an SQL parameter"
	reasonField         = "an awk, sed or Perl variable"
	reasonBackreference = "a regular expression group"
	reasonScript        = "a script's parameter"
	reasonCodeBlock     = "in a code block"
	reasonInlineCode    = "in inline code"
	reasonUndeclared    = "a lower position is unused"
)

var (
	getDollarPattern          = schema.CompileLazily(`\$(?:ARGUMENTS\[\d\]|\d+|[A-Za-z_][\w-]*)`)
	getAmountSuffixPattern    = schema.CompileLazily(`(?i)^([a-z+]|[-–.,]\d| ?[-–] ?\$\d\d|/(h|hr|hour|day|week|mo|month|yr|year|user|seat|gb)\b| (per|each|a (day|month|year)|[mb]illion|usd)\b)`)
	getPricePattern           = schema.CompileLazily(`\$\d[.,]?\d`)
	getCurrencyContextPattern = schema.CompileLazily(`(?i)\$\d[.,]?\d|\b(bill|budget|charg|cheap|cost|dollar|fees?\b|free\b|pa(y|id)s?\b|pric|sav(ings?|es)\b|spen[dt]|worth)`)
	getScriptPattern          = schema.CompileLazily(`(?m)^\s*(#!/|function |[\w-]+ ?\(\) ?\{)`)
	// getOperandPattern matches inline code up to a command's operand or a path segment, such as "`gh issue view ".
	getOperandPattern = schema.CompileLazily("(?:!`[^`]*|`[a-z.][\\w./-]* [^`=]*(?:-[\\w-]+=\"?)?|`[\\w./-]+/)$")
	// getLiteralPrefixPattern matches the line before a $1 that is literal text. Each group has an entry in prefixReasons.
	getLiteralPrefixPattern = schema.CompileLazily(
		`(\b(?:awk|sed|perl)\b[^']*'[^']*|\{ ?print[^}]*)$` +
			`|(\b(?:WHERE|VALUES|SET|AND|SELECT)\b.*[=(,<>] ?'?|\b(?:LIMIT|OFFSET|I?LIKE|BETWEEN) |\b(?:where [\w.]+ ?[=<>]+ ?|values ?\([^)]*)` +
			`|(?i:parameteri[sz]ed|prepared statement|(?:bind|query|sql) (?:param|placeholder|variable))[^.]*[(,` + "`" + `] ?)$` +
			`|((?:\.replace(?:All)?\(|\((?:\.|\\[dwS]|\[[^\]]*\])[*+]\??\)|\b(?:proxy_pass|RewriteRule|rewrite [\^/]|return 30\d |(?i:capture group|backreference)))(?:[^.]|\.\S)*\.?)$` +
			`|(\bcosts )$`)
	prefixReasons = []string{reasonField, reasonSQL, reasonBackreference, reasonAmount}

	reasonsByLanguage = map[string]string{
		"sql": reasonSQL, "psql": reasonSQL, "pgsql": reasonSQL, "plpgsql": reasonSQL, "postgres": reasonSQL, "postgresql": reasonSQL,
		"nginx": reasonBackreference, "apache": reasonBackreference, "apacheconf": reasonBackreference, "htaccess": reasonBackreference,
		"awk": reasonField, "perl": reasonField,
	}
	shellLanguages = []string{"", "!", "bash", "sh", "shell", "zsh", "console", "text"}
)

// A dollarToken is a $ followed by a name or a digit: a candidate placeholder.
type dollarToken struct {
	prompt.Span
	digitContext
	name        string
	block       *codeBlock
	isInCode    bool
	isReference bool // it is written #$1, as the number of an issue is
}

// A digitContext is the classification of a $1 by the line that contains it.
type digitContext struct {
	literalReason      string // set if the token is literal text whatever the header declares
	hasCurrencyContext bool
	isOperand          bool // of a command in inline code
}

func (t dollarToken) isPositional() bool {
	return isDigit(t.name[0]) || strings.HasPrefix(t.name, inputVariable+"[")
}

// explainUnassigned returns the reason that the positional token t was given no position.
func (t dollarToken) explainUnassigned(listsPrices bool) string {
	switch {
	case t.block != nil:
		return reasonCodeBlock
	case t.isInCode:
		return reasonInlineCode
	case t.hasCurrencyContext || listsPrices:
		return reasonAmount
	}
	return reasonUndeclared
}

// findDollarTokens returns the tokens of text. One that is escaped, a currency amount or a
// parameter of another program has a literalReason.
func findDollarTokens(text string) []dollarToken {
	scanner, blockReasons := &codeBlockScanner{text: text}, map[codeBlock]string{}
	remainingChecks, context := minContextChecks+len(text)/bytesPerContextCheck, digitContext{}
	matches := getDollarPattern().FindAllStringIndex(text, -1)
	tokens := make([]dollarToken, len(matches))
	for i, match := range matches {
		token := &tokens[i]
		*token = dollarToken{Start: match[0], End: match[1], name: text[match[0]+1 : match[1]], block: scanner.findBlock(match[0])}
		before := text[max(token.Start-contextBytes, 0):token.Start]
		before = before[strings.LastIndexByte(before, '\n')+1:]
		after, _, _ := strings.Cut(text[token.End:min(token.End+contextBytes, len(text))], "\n")
		token.isInCode = token.block != nil || scanner.isInInlineCode(token.Start)
		switch {
		case strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "$"):
			token.literalReason = reasonEscaped
		case !isDigit(token.name[0]):
		case len(token.name) > 1 || getAmountSuffixPattern().MatchString(after):
			token.literalReason = reasonAmount
		case token.block != nil && classifyBlock(text, *token.block, blockReasons) != "":
			token.literalReason = blockReasons[*token.block]
		default:
			if remainingChecks--; remainingChecks >= 0 {
				context = classifyDigit(before, after, token.isInCode)
			}
			token.digitContext, token.isReference = context, strings.HasSuffix(before, "#")
		}
	}
	return tokens
}

// classifyBlock returns the reason that every $1 in block is literal text, or "". It caches the result in reasons.
func classifyBlock(text string, block codeBlock, reasons map[codeBlock]string) string {
	reason, seen := reasons[block]
	if !seen {
		if reason = reasonsByLanguage[strings.ToLower(block.language)]; reason == "" && getScriptPattern().MatchString(text[block.Start:block.End]) {
			reason = reasonScript
		}
		reasons[block] = reason
	}
	return reason
}

// classifyDigit classifies a $1 by the parts of its line that are before and after it.
func classifyDigit(before, after string, isInCode bool) digitContext {
	if getLiteralPrefixPattern().MatchString(before) {
		groups := getLiteralPrefixPattern().FindStringSubmatch(before)[1:]
		return digitContext{literalReason: prefixReasons[slices.IndexFunc(groups, func(group string) bool { return group != "" })]}
	}
	if strings.HasPrefix(after, "::") {
		return digitContext{literalReason: reasonSQL}
	}
	return digitContext{
		hasCurrencyContext: getCurrencyContextPattern().MatchString(before + " " + after),
		isOperand:          isInCode && getOperandPattern().MatchString(before) && !strings.Contains(before, "`echo "),
	}
}
