package format

import (
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const inputVariable = "ARGUMENTS"

var (
	getHintKeyPattern      = schema.CompileLazily(`(?:^|[\s\[])([A-Z][A-Z\d_]*)=("[^"]*"|<[^>]*>|[^\s\]]*)`)
	getHintArgumentPattern = schema.CompileLazily(`\[[^\]]*\]|<[^>]*>|\|.*`)
)

// A dollarSyntax is one host's variant of the $ARGUMENTS, $1 and $NAME placeholders.
type dollarSyntax struct {
	isOneBased        bool // $1 is always the first word, and needs no declaration
	hasUppercaseNames bool // an undeclared $NAME is a parameter
	mayBeLiteral      bool // a file that declares no input may document placeholders or list prices
}

func (s dollarSyntax) findPlaceholders(doc *document, text string) []placeholder {
	tokens := findDollarTokens(text)
	if len(tokens) == 0 {
		return nil
	}
	byName := map[string]placeholder{}
	for _, match := range getHintKeyPattern().FindAllStringSubmatch(doc.argumentHint, prompt.MaxArguments) {
		byName[match[1]] = placeholder{name: match[1], description: strings.Trim(match[2], `"<>`)}
	}
	for _, argument := range doc.declaredArguments {
		byName[argument.name] = argument
	}
	for _, token := range tokens {
		if _, ok := byName[token.name]; !ok && s.hasUppercaseNames && token.literalReason == "" && token.block == nil && isUppercaseName(token.name) {
			byName[token.name] = placeholder{name: token.name}
		}
	}
	byName[inputVariable] = placeholder{parameter: inputParameter}

	positional := doc.listPositionalArguments()
	isStrict := s.mayBeLiteral && doc.argumentHint == "" && positional == nil
	listsPrices := isStrict && getPricePattern().MatchString(text)
	var positions map[string]int
	if !listsPrices {
		positions = s.assignPositions(tokens, len(positional), isStrict)
	}
	placeholders := make([]placeholder, 0, len(tokens))
	for _, token := range tokens {
		occurrence, ok := byName[token.name]
		if !ok { // $FILE-old is $FILE followed by text
			token.name, _, _ = strings.Cut(token.name, "-")
			occurrence, ok = byName[token.name]
		}
		switch position := positions[token.name]; {
		case !ok && !token.isPositional():
			continue
		case token.literalReason != "":
			occurrence = placeholder{literalReason: token.literalReason}
		case position > len(positional):
			occurrence = placeholder{position: position}
		case position > 0:
			occurrence = positional[position-1]
		case !ok:
			occurrence = placeholder{literalReason: token.explainUnassigned(listsPrices)}
		}
		occurrence.Start, occurrence.End = token.Start, token.Start+len("$")+len(token.name)
		occurrence.isRemovedIfEmpty = occurrence.parameter == inputParameter && (!isStrict || !token.isInCode)
		placeholders = append(placeholders, occurrence)
	}
	return placeholders
}

func isUppercaseName(name string) bool {
	return name[0] >= 'A' && name[0] <= 'Z' && name == strings.ToUpper(name) && !strings.ContainsAny(name, "[-")
}

func isDigit(char byte) bool { return char >= '0' && char <= '9' }

// listPositionalArguments returns the declared arguments, or else those in the
// argument hint: file and level for "<file> [level] [--fix] | --all".
func (d *document) listPositionalArguments() (arguments []placeholder) {
	if len(d.declaredArguments) > 0 {
		return d.declaredArguments
	}
	for _, match := range getHintArgumentPattern().FindAllString(d.argumentHint, prompt.MaxArguments) {
		if name := strings.Trim(match, "[]<> "); match[0] != '|' && !strings.HasPrefix(name, "-") && !strings.Contains(name, "=") {
			if name, _, _ = strings.Cut(name, ":"); strings.Count(name, " ") > 2 {
				name = "" // a sentence is not usable as a name
			}
			arguments = append(arguments, placeholder{name: name, position: len(arguments) + 1, description: match})
		}
	}
	return arguments
}

// assignPositions returns the 1-based position of each $N and $ARGUMENTS[N] that
// is a placeholder. If isStrict, tokens in code are ignored.
func (s dollarSyntax) assignPositions(tokens []dollarToken, declaredCount int, isStrict bool) map[string]int {
	positions := map[string]int{}
	if s.isOneBased {
		declaredCount = max(declaredCount, 1)
	}
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(token dollarToken) bool { return token.literalReason != "" })
	usesInput := slices.ContainsFunc(tokens, func(token dollarToken) bool { return token.name == inputVariable })
	hasReference := slices.ContainsFunc(tokens, func(token dollarToken) bool { return token.isReference })
	isPlaceholder := func(digit string, position int, hasPredecessor bool) bool {
		return slices.ContainsFunc(tokens, func(token dollarToken) bool {
			switch {
			case token.name != digit || isStrict && token.isInCode:
				return false
			case token.isReference && token.block == nil:
				return position <= declaredCount || hasPredecessor
			case token.block != nil:
				return position <= declaredCount && digit != "0" && !usesInput && slices.Contains(shellLanguages, token.block.language)
			case position <= declaredCount && hasPredecessor && digit != "0":
				return true
			case token.isInCode && position > declaredCount:
				return hasPredecessor && token.isOperand
			}
			return (position <= declaredCount || hasPredecessor) && (!token.hasCurrencyContext || hasReference && digit != "0")
		})
	}
	// Claude Code is 0-based, but a file without $0 is treated as 1-based.
	firstDigit := 1
	if !s.isOneBased && isPlaceholder("0", 1, declaredCount > 0 || isPlaceholder("1", 2, true)) {
		firstDigit = 0
	}
	for _, token := range tokens {
		if index, ok := strings.CutPrefix(token.name, inputVariable+"["); ok && (!isStrict || !token.isInCode) {
			positions[token.name], firstDigit = int(index[0]-'0')+1, 0
		}
	}
	for n, hasPredecessor := firstDigit, true; n <= 9; n++ {
		digit, position := string(rune('0'+n)), n-firstDigit+1
		if hasPredecessor = isPlaceholder(digit, position, hasPredecessor); hasPredecessor {
			positions[digit] = position
		}
	}
	return positions
}
