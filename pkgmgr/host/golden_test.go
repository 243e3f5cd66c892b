package host_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/promptspm/prompts/examples"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func loadExamplePrompts() (sources []host.Source) {
	var style *prompt.Package
	for _, directory := range []string{"style", "incident", "dev"} {
		files := fileTree{}
		for _, file := range requireValue(fs.Glob(examples.FS, directory+"/prompts/*.md")) {
			files[strings.TrimPrefix(file, directory+"/")] = string(requireValue(examples.FS.ReadFile(file)))
		}
		pkg := loadPackage(schema.Name("acme/"+directory), files)
		if pkg.Dependencies["acme/style"] = style; style == nil {
			style = pkg
		}
		for _, p := range pkg.Prompts {
			sources = append(sources, host.Source{Prompt: p, Name: directory + "_" + p.Name})
		}
	}
	return sources
}

// requestAsHost requests p as h would, with a value for each required argument and file.
func requestAsHost(h *host.Host, p *prompt.Prompt) (text string) {
	values, line := argumentMap{}, ""
	for _, a := range p.Arguments {
		if a.Required || a.Type == prompt.File {
			values[a.Name] = "my-" + a.Name
			line += a.Name + "=my-" + a.Name + " "
		}
	}
	listed := h.ListArguments(&p.Summary)
	if h.Name == "opencode" {
		values = buildSymbolicArguments(p)
	} else if len(listed) < len(p.Arguments) {
		values = argumentMap{listed[0].Name: line}
	}
	for _, m := range requireValue(h.Render(p, values, stubReadFile("A line of the file.\n"), host.Scope{})).Messages {
		text += m.FormatHeading() + "\n" + strings.TrimSuffix(m.Text, "\n") + "\n"
	}
	return text
}

// A section that repeats an earlier one is written as a reference to its file.
func TestExamplesMatchGoldenFiles(t *testing.T) {
	firstFileByText := map[string]string{}
	for _, h := range host.All {
		var actual strings.Builder
		writeSection := func(title, text string) {
			if firstFileByText[text] != "" {
				fmt.Fprintf(&actual, "== %s: as in %s\n", title, firstFileByText[text])
			} else {
				fmt.Fprintf(&actual, "== %s\n%s", title, text)
				firstFileByText[text] = h.Name + ".txt"
			}
		}
		for _, s := range loadExamplePrompts() {
			if h.Config != nil {
				title := "get " + s.Name
				for _, a := range h.ListArguments(&s.Summary) {
					title += map[bool]string{true: " <" + a.Name + ">", false: " [" + a.Name + "]"}[a.Required]
				}
				writeSection(title, requestAsHost(h, s.Prompt))
			}
			if len(h.ListDirectories()) == 0 {
				continue
			}
			for _, a := range h.ListArtifacts(s) {
				e := requireValue(a.Build(a.PrefixedName))
				for _, file := range e.Files.ListPaths() {
					writeSection(a.Directory.Project+"/"+file, string(e.Files[file]))
				}
				if e.Notes != nil {
					fmt.Fprintf(&actual, "== notes: %s\n", strings.Join(formatNotes(e.Notes), "; "))
				}
			}
		}
		file := "testdata/" + h.Name + ".txt"
		if *update {
			if err := os.WriteFile(file, []byte(actual.String()), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if expected := string(requireValue(os.ReadFile(file))); expected != actual.String() {
			t.Errorf("run with -update if this change is intended:\n%s", udiff.Unified(file, "actual", expected, actual.String()))
		}
	}
}
