package prompt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"golang.org/x/text/encoding/unicode"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

func TestLoadListsPromptsAndSkipsInvalidFiles(t *testing.T) {
	pkg := loadPackage(fileTree{
		"b.md": "x", "a-b.md": "x", "a.md": "x", "ops/handover.md": "x", "ops/_list.md": "x", "_tone.md": "x",
		"uncompiled.md": sampleHeader + "{{oops",
		"notes.txt":     "x", "._a.md": "\x00", ".drafts/x.md": "x", "a.MD": "x",
		"bad.md": "---\nnope\n---\n", "bad.es.md": "x", "binary.md": "x\n\xff", "huge.md": strings.Repeat("x", schema.MaxPromptBytes+1),
	})
	prompttest.AssertEqual(t, prompttest.FormatNames(pkg.Prompts), "a a-b b ops/handover uncompiled")
	prompttest.AssertEqual(t, prompttest.FormatNames(pkg.Partials), "_tone ops/_list")
	prompttest.AssertEqual(t, pkg.Prompts[3].File, "prompts/ops/handover.md")
	prompttest.AssertEqual(t, prompttest.FormatDiagnostics(pkg.Diagnostics), `prompts/a.MD: the same prompt as prompts/a.md; remove one of them
prompts/bad.md:2:1: the front matter must be a mapping
prompts/binary.md: line 2 is not UTF-8 text; save the file as UTF-8
prompts/huge.md: the file is larger than 1 MiB, the limit for a prompt`)
	prompttest.AssertEqual(t, prompttest.FormatNames(prompt.Load(schema.Files{"README.md": []byte("x")}).Prompts), "")
}

func TestNativeFilesLoadInEveryEncoding(t *testing.T) {
	const normalized = "---\ntitle: Tí\ndescription: |\n  One\n  two\narguments: [{name: a}]\n---\n{{if a}}\nHé {{a}}\n{{end}}\nBye\n"
	crlf := strings.ReplaceAll(normalized, "\n", "\r\n")
	encodeUTF16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, files := range map[string]fileTree{
		"LF":              {"p.md": normalized},
		"BOM":             {"p.md": "\ufeff" + normalized},
		"CRLF":            {"p.md": crlf},
		"UTF-16LE":        {"p.md": encodeUTF16(unicode.LittleEndian)},
		"UTF-16BE":        {"p.md": encodeUTF16(unicode.BigEndian)},
		"upper case":      {"p.MD": normalized},
		"blank lines":     {"p.md": "\n \t\n" + normalized},
		"trailing spaces": {"p.md": strings.ReplaceAll(normalized, "---", "--- \t")},
	} {
		t.Run(name, func(t *testing.T) {
			p := loadFirstPrompt(t, files)
			prompttest.AssertEqual(t, strings.Join([]string{p.Name, p.Title, p.Description, renderToString(p, argumentValues{"a": "x"})}, "|"), "p|Tí|One\ntwo|Hé x\nBye")
		})
	}
}

func BenchmarkLoad10000(b *testing.B) {
	files := schema.Files{}
	for i := range 10_000 {
		files[fmt.Sprintf("prompts/p%d.md", i)] = []byte(triageTemplate)
	}
	for b.Loop() {
		if pkg := prompt.Load(files); len(pkg.Prompts) != len(files) {
			b.Fatal(prompttest.FormatDiagnostics(pkg.Diagnostics))
		}
	}
}
