package prompt_test

import (
	"fmt"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const emptyHeader = "---\n---\n"

func formatInclude(name string) string { return fmt.Sprintf("%s{{include %q}}", emptyHeader, name) }

func TestPartialsRenderWithInheritedArguments(t *testing.T) {
	assertRenderCases(t, fileTree{
		"_plain.md":    "\n{{brief}}\n\n",
		"_maybe.md":    "---\narguments: [{name: a}]\n---\n{{if a}}\n{{a}}!\n{{end}}\n",
		"_preset.md":   "---\narguments: [{name: a, default: A}, {name: extra, default: E}, {name: on, type: boolean, default: true}]\n---\n{{a}}{{extra}} {{on}}",
		"_strict.md":   "---\narguments: [{name: a, required: true, enum: [One]}]\n---\n{{a}}",
		"_turn.md":     emptyHeader + "{{role \"assistant\"}}\nSure.\n",
		"sub/_near.md": formatInclude("./_far"),
		"sub/_far.md":  formatInclude("../_plain"),
	}, []renderCase{
		{`Be {{include "_plain"}}.`, nil, "Be {{brief}}."},
		{`{{include "sub/_near"}}`, nil, "{{brief}}"},
		{"1\n{{include \"_maybe\"}}\n2", nil, "1\n2"},
		{"1\n{{include \"_maybe\"}}\n2", argumentValues{"a": "x"}, "1\nx!\n2"},
		{`1 {{include "_maybe"}} {{include "_maybe"}} 2`, argumentValues{"a": "x"}, "1 x! x! 2"},
		{`{{include "_preset"}}`, nil, "AE true"},
		{`{{include "_preset"}}`, argumentValues{"a": "x", "on": "false"}, "xE false"},
		{`{{include "_strict"}}`, argumentValues{"a": "one"}, "One"},
		{`{{include "_strict"}}`, argumentValues{"a": "two"}, `argument error: argument "a" must be One, not "two"`},
		{`{{include "_strict"}}`, nil, `argument error: missing required argument "a" (One)`},
		{"A long question\n{{include \"_turn\"}}\nMore", nil, "A long question | assistant: Sure.\nMore"},
	})
}

func loadLinkedPackage(name schema.Name, files fileTree, dependencies ...*prompt.Package) *prompt.Package {
	pkg := loadPackage(files)
	pkg.Name, pkg.Dependencies = name, map[schema.Name]*prompt.Package{}
	for _, d := range dependencies {
		pkg.Dependencies[d.Name] = d
	}
	return pkg
}

func TestIncludeResolvesDirectDependenciesOnly(t *testing.T) {
	base := loadLinkedPackage("acme/base", fileTree{"_deep.md": emptyHeader + `{{resource "prompts/x.txt"}}`, "x.txt": "deep"})
	style := loadLinkedPackage("acme/style", fileTree{"_tone.md": formatInclude("_own"), "_own.md": formatInclude("acme/base/_deep"), "_bad.md": emptyHeader + "{{oops}}"}, base)
	app := loadLinkedPackage("acme/app", fileTree{
		"a.md":    formatInclude("acme/style/_tone"),
		"a.es.md": `{{include "acme/app/_own"}}`,
		"b.md":    formatInclude("acme/base/_deep"),
		"c.md":    formatInclude("acme/style/_bad"),
		"_own.md": "mine",
	}, style)
	base.Dependencies[app.Name] = app

	a := app.Prompts[0]
	prompttest.AssertEqual(t, renderToString(a, nil), "resource prompts://acme/base/prompts/x.txt text/plain deep")
	prompttest.AssertEqual(t, renderToString(a, argumentValues{"locale": "es"}), "mine")
	var visited []string
	for _, p := range a.ListIncludes() {
		visited = append(visited, fmt.Sprint(p.GetPackage().Name, "/", p.Name))
	}
	prompttest.AssertEqual(t, fmt.Sprint(visited), "[acme/style/_tone acme/style/_own acme/base/_deep acme/app/_own]")

	const dependencyDiagnostic = `acme/style/prompts/_bad.md:3:3: "oops" is not declared in arguments or data`
	prompttest.AssertEqual(t, renderToString(app.Prompts[2], nil), "error: "+dependencyDiagnostic)
	prompttest.AssertEqual(t, prompttest.FormatDiagnostics(app.Validate()), dependencyDiagnostic+"\n"+`prompts/b.md:3:11: no partial "acme/base/_deep": acme/base is not a direct dependency`)
}

func TestInvalidIncludesAreReported(t *testing.T) {
	for _, tt := range []struct {
		files    fileTree
		expected string
	}{
		{fileTree{"_y.md": ""}, `p.md:15:11: no partial "_x" (did you mean "_y"?)`},
		{fileTree{"sub/_x.md": ""}, `p.md:15:11: no partial "_x" (did you mean "sub/_x"?)`},
		{fileTree{"_x.md": formatInclude("q"), "q.md": "x"}, `_x.md:3:11: "q" is not a partial: a partial's file name starts with _`},
		{fileTree{"_x.md": emptyHeader + "{{a}}"}, `_x.md:3:3: "a" is not declared in arguments or data`},
		{fileTree{"_x.md": "---\narguments: [{name: c}]\n---\n"}, `p.md:15:11: _x takes the argument "c", which is not declared here`},
		{fileTree{"_x.md": "---\narguments: [{name: a, type: file}]\n---\n"}, `p.md:15:11: _x takes "a" as a file, but here it is a string`},
		{fileTree{"_x.md": "---\narguments: [{name: level, enum: [low]}]\n---\n"}, `p.md:15:11: _x does not accept every enum value declared here: argument "level" must be low, not "High"`},
		{fileTree{"_x.md": formatInclude("_y"), "_y.md": formatInclude("_x")}, `_y.md:3:11: the includes form a cycle: _x → _y → _x`},
		{fileTree{"_x.md": "---\n"}, "_x.md:1:1: the front matter has no closing ---\n" +
			`prompts/p.md:15:11: no partial "_x": prompts/_x.md:1:1: the front matter has no closing ---`},
	} {
		tt.files["p.md"] = sampleHeader + `{{include "_x"}}`
		pkg := loadPackage(tt.files)
		prompttest.AssertEqual(t, prompttest.FormatDiagnostics(pkg.Validate()), "prompts/"+tt.expected)
		prompttest.AssertPrefix(t, renderToString(pkg.Prompts[0], nil), "error: prompts/")
	}
}

func TestIncludeDepthIsLimited(t *testing.T) {
	loadIncludeChain := func(depth int) *prompt.Package {
		files := fileTree{"p.md": formatInclude("_1"), fmt.Sprintf("_%d.md", depth): "bottom"}
		for i := 1; i < depth; i++ {
			files[fmt.Sprintf("_%d.md", i)] = formatInclude(fmt.Sprint("_", i+1))
		}
		return loadPackage(files)
	}
	atDepthLimit, overDepthLimit := loadIncludeChain(schema.MaxIncludeDepth), loadIncludeChain(schema.MaxIncludeDepth+1)
	prompttest.AssertEqual(t, prompttest.FormatDiagnostics(atDepthLimit.Validate()), "")
	prompttest.AssertEqual(t, renderToString(atDepthLimit.Prompts[0], nil), "bottom")
	prompttest.AssertEqual(t, prompttest.FormatDiagnostics(overDepthLimit.Validate()), "prompts/p.md:3:11: includes nest more than 16 deep, the limit")
	prompttest.AssertEqual(t, renderToString(overDepthLimit.Prompts[0], nil), "error: prompts/_16.md:3:11: includes nest more than 16 deep, the limit")
}
