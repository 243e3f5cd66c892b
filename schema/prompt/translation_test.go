package prompt_test

import (
	"fmt"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"
)

func TestLocaleSelectsTranslation(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{
		"p.md":        "---\narguments: [{name: a, default: x}]\ndata: {hi: Hello, bye: Bye}\n---\n{{hi}} {{a}} {{bye}} {{include \"_tone\"}}",
		"p.es.md":     "---\narguments: [{name: a, default: x, description: Algo}]\ndata: {hi: Hola}\n---\n{{hi}} {{a}} {{bye}} {{include \"_tone\"}}",
		"p.pt-BR.md":  `Olá {{a}} {{locale}} {{include "_tone"}}`,
		"_tone.md":    "calm",
		"_tone.pt.md": "calmo",
	})
	locale := p.Arguments[len(p.Arguments)-1]
	prompttest.AssertEqual(t, fmt.Sprintln(locale.Name, locale.Required, locale.Enum), "locale false [es pt-BR]\n")
	prompttest.AssertEqual(t, renderToString(p, nil), "Hello x Bye calm")
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"locale": "es"}), "Hola x Bye calm")
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"locale": "PT-br"}), "Olá x pt-BR calmo")
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"locale": "fr"}), `argument error: argument "locale" must be es or pt-BR, not "fr"`)
}

func TestDeclaredLocaleFallsBackToClosestTranslation(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{"p.md": "---\narguments: [{name: locale}]\n---\nHello", "p.es.md": "Hola", "p.es-AR.md": "Che"})
	for locale, expected := range map[string]string{"en": "Hello", "est": "Hello", "es-MX": "Hola", "es-ar": "Che"} {
		prompttest.AssertEqual(t, renderToString(p, argumentValues{"locale": locale}), expected)
	}
	prompttest.AssertEqual(t, fmt.Sprint(len(p.Arguments)), "1")
}

func TestNonLocaleSuffixIsPartOfPromptName(t *testing.T) {
	pkg := loadPackage(fileTree{
		"notes.md": "x", "notes.v2.md": "x", "notes.new.md": "x", "notes.go.md": "x", "alone.es.md": "x",
		"notes.v2.de.md": "x", "notes.zh-Hant.md": "x", "notes.es-419.md": "x",
	})
	prompttest.AssertEqual(t, prompttest.FormatNames(pkg.Prompts), "alone.es notes notes.go notes.new notes.v2")
	prompttest.AssertEqual(t, fmt.Sprint(pkg.Prompts[1].Arguments[0].Enum, pkg.Prompts[4].Arguments[0].Enum), "[es-419 zh-Hant] [de]")
}

func TestInvalidTranslationDoesNotAffectOriginal(t *testing.T) {
	pkg := loadPackage(fileTree{
		"p.md":    "---\narguments: [{name: locale, enum: [en, de]}]\n---\nHello",
		"p.de.md": "{{oops}}",
		"p.es.md": "---\narguments: [{name: b}]\n---\nHola",
		"p.fr.md": "Salut",
	})
	prompttest.AssertEqual(t, renderToString(pkg.Prompts[0], nil), "Hello")
	prompttest.AssertEqual(t, prompttest.FormatDiagnostics(pkg.Validate()), `prompts/p.de.md:1:3: "oops" is not declared in arguments or data
prompts/p.es.md:2:13: argument "b" differs from its declaration in prompts/p.md; a translation can omit arguments
prompts/p.fr.md: prompts/p.md can't select this translation: argument "locale" must be en or de, not "fr"`)
}
