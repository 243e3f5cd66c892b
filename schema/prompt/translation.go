package prompt

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/promptspm/prompts/schema"
)

const localeArgument = "locale"

// Most three-letter language codes are excluded, because they include "new", "bak" and "alt".
var getLocalePattern = schema.CompileLazily(`(?i)^\.([a-z]{2}|fil|yue)([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?$`)

// cutLocale splits "triage.pt-BR" into name and locale. locale is "" if the suffix is not
// a known language.
func cutLocale(name string) (base, locale string) {
	suffix := path.Ext(name)
	if !getLocalePattern().MatchString(suffix) {
		return name, ""
	}
	tag, err := language.Raw.Parse(suffix[1:])
	if err != nil {
		return name, ""
	}
	return strings.TrimSuffix(name, suffix), tag.String()
}

// addLocaleArgument adds the argument that selects a translation. If the prompt already
// declares it, the result reports each translation that the declaration does not allow.
func (p *Prompt) addLocaleArgument() (diagnostics []*Diagnostic) {
	translations := p.variants[1:]
	if len(translations) == 0 || p.isPartial() {
		return nil
	}
	if i := findArgumentIndex(p.Arguments, localeArgument); i >= 0 {
		for _, variant := range translations {
			if _, err := p.Arguments[i].parseValue(variant.locale); err != nil {
				diagnostics = append(diagnostics, &Diagnostic{File: variant.file, Message: fmt.Sprintf("%s can't select this translation: %v", p.File, err)})
			}
		}
		return diagnostics
	}
	locale := Argument{Name: localeArgument, Description: "The translation to use; leave it out for the original", Type: String, Enum: p.ListLocales()}
	p.Arguments = append(slices.Clip(p.Arguments), locale)
	return nil
}

// selectVariant returns the closest translation: for pt-BR that one, else pt,
// else the original.
func (p *Prompt) selectVariant(locale string) *variant {
	best := p.variants[0]
	for _, v := range p.variants[1:] {
		n := len(v.locale)
		isMatch := n <= len(locale) && strings.EqualFold(locale[:n], v.locale) && (n == len(locale) || locale[n] == '-')
		if isMatch && n > len(best.locale) {
			best = v
		}
	}
	return best
}
