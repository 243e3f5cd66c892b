package prompt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

func nestText(depth int, open, inner, end string) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

func TestRenderEnforcesResourceLimits(t *testing.T) {
	const (
		resultSizeError = "the result is larger than 8 MiB"
		allocationError = "rendering allocates more than 8 MiB"
		timeoutError    = "rendering takes longer than 1s"
	)
	nestLoops := func(inner string) string { return nestText(8, "{{range xs}}", inner, "{{end}}") }
	provided := argumentValues{"xs": strings.Repeat("x,", 100), "a": strings.Repeat("a", 1<<20), "log": "f"}
	for name, tt := range map[string]struct{ body, expected string }{
		"values":        {nestLoops("{{a}}"), resultSizeError},
		"literal text":  {nestLoops(strings.Repeat("text", 100)), resultSizeError},
		"whitespace":    {"x" + nestLoops(strings.Repeat(" ", 400)), resultSizeError},
		"files":         {nestLoops(`{{resource "./big.txt"}}`), resultSizeError},
		"messages":      {nestLoops(`{{role "user"}}x`), allocationError},
		"doubling":      {"{{" + nestText(60, "(join ", "a", " pair)") + "}}", allocationError},
		"squaring":      {`{{join a (split "" a)}}`, allocationError},
		"unused values": {"x" + nestLoops("{{if upper a}}{{end}}"), allocationError},
		"empty loops":   {"x" + nestLoops(""), timeoutError},
	} {
		t.Run(name, func(t *testing.T) {
			prompt.UseSteppingClock(t)
			p := loadFirstPrompt(t, fileTree{"p.md": sampleHeader + tt.body, "big.txt": provided["a"]})
			prompttest.AssertAllocationLimit(t, func() {
				prompttest.AssertEqual(t, renderToString(p, provided), "error: prompts/p.md: "+tt.expected+", the limit")
			})
		})
	}
}

func TestExponentialIncludesTimeOut(t *testing.T) {
	files := fileTree{"p.md": formatInclude("_1"), "_16.md": ""}
	for i := 1; i < 16; i++ {
		files[fmt.Sprintf("_%d.md", i)] = emptyHeader + strings.Repeat(fmt.Sprintf(`{{include "_%d"}}`, i+1), 20)
	}
	prompt.UseSteppingClock(t)
	pkg := loadPackage(files)
	prompttest.AssertAllocationLimit(t, func() { prompttest.AssertEqual(t, prompttest.FormatDiagnostics(pkg.Validate()), "") })
	prompttest.AssertEqual(t, renderToString(pkg.Prompts[0], nil), "error: prompts/p.md: rendering takes longer than 1s, the limit")
}

func TestResultSizeLimitIsInclusive(t *testing.T) {
	p, maxText := loadFirstPrompt(t, fileTree{"p.md": sampleHeader + "{{a}}"}), strings.Repeat("a", schema.MaxResultBytes)
	prompttest.AssertEqual(t, renderToString(p, argumentValues{"a": maxText}), maxText)
	prompttest.AssertPrefix(t, renderToString(p, argumentValues{"a": maxText + "a"}), "error: ")
}

func TestExcessiveAliasExpansionIsRejected(t *testing.T) {
	exponentialAliases := "  l0: &l0 [ha]\n"
	for i := 1; i < 12; i++ {
		exponentialAliases += fmt.Sprintf("  l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 9))
	}
	for _, data := range []string{
		exponentialAliases,
		"  loop: &loop [*loop]\n",
		"  long: &long " + strings.Repeat("x", 100_000) + "\n  many: [" + strings.Repeat("*long,", 1000) + "]\n",
	} {
		prompttest.AssertAllocationLimit(t, func() {
			prompttest.AssertEqual(t, prompttest.FormatDiagnostics(loadPackage(fileTree{"p.md": "---\ndata:\n" + data + "---\nx"}).Diagnostics),
				"prompts/p.md:2:1: the front matter is nested too deeply, or its aliases make it too large")
		})
	}
}

func TestAliasedDataIsNotCopied(t *testing.T) {
	data := "  one: &one [" + strings.Repeat("[],", 50_000) + "]\n  many: [" + strings.Repeat("*one,", 40) + "]\n"
	prompttest.AssertAllocationLimit(t, func() {
		prompttest.AssertEqual(t, renderToString(loadFirstPrompt(t, fileTree{"p.md": "---\ndata:\n" + data + "---\nx"}), nil), "x")
	})
}

func TestLargeTemplatesValidateWithinAllocationLimit(t *testing.T) {
	for body, expected := range map[string]string{
		nestText(20_000, "{{if a}}", "x", "{{end}}"):                      "blocks nest more than 200 deep",
		"{{if a}}" + strings.Repeat("{{else if a}}", 20_000) + "x{{end}}": "blocks nest more than 200 deep",
		"{{a" + strings.Repeat("|trim", 1000) + "}}":                      "more than 200 stages",
		strings.Repeat("{{/*}}", 20_000):                                  "has no }}",
		strings.Repeat("{{oops}}", 20_000):                                "is not declared",
	} {
		prompttest.AssertAllocationLimit(t, func() {
			diagnostics := loadPackage(fileTree{"p.md": sampleHeader + body}).Validate()
			if len(diagnostics) > 50 || !strings.Contains(prompttest.FormatDiagnostics(diagnostics), expected) {
				t.Errorf("actual %.200q, expected up to 50 diagnostics with %q", prompttest.FormatDiagnostics(diagnostics), expected)
			}
		})
	}
}
