package command

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the reference in docs/commands.md")

func TestCommandReferenceMatchesHelpText(t *testing.T) {
	const pagePath, heading = "../../../../docs/commands.md", "## Reference\n"
	text, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	intro, _, _ := strings.Cut(string(text), heading)
	expected := intro + heading + formatReference("prompts", newApp(new(terminal.Terminal), "").Commands)
	if *updateDocs {
		err = os.WriteFile(pagePath, []byte(expected), 0o600)
	} else if string(text) != expected {
		t.Error("docs/commands.md is out of date: run go test ./cmd/prompts/internal/command -run Reference -update-docs")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func formatReference(parentName string, commands []*cli.Command) (text string) {
	for _, command := range commands {
		if text += formatReference(parentName+" "+command.Name, command.Subcommands); len(command.Subcommands) > 0 {
			continue
		}
		text += fmt.Sprintf("\n### `%s`\n\n%s.\n", strings.TrimSpace(parentName+" "+command.Name+" "+command.ArgsUsage), strings.ToUpper(command.Usage[:1])+command.Usage[1:])
		var rows string
		for _, f := range command.Flags {
			name, usage, _ := strings.Cut(f.String(), "\t")
			name, _, _ = strings.Cut(name, " [ ")
			if !regexp.MustCompile(`^--(dir|global|offline|json)\b`).MatchString(name) {
				rows += fmt.Sprintf("- `%s`: %s\n", name, usage)
			}
		}
		if rows != "" {
			text += "\n" + rows
		}
	}
	return text
}
