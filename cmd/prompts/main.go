// Prompts publishes, installs and serves signed, versioned prompt packages.
package main

import (
	"context"
	"os"

	_ "github.com/promptspm/prompts/cmd/prompts/internal/ballast"
	"github.com/promptspm/prompts/cmd/prompts/internal/command"
	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
)

// version is set by release builds.
var version string

// SIGINT keeps its default action: every command is safe to kill at any point.
func main() {
	os.Exit(command.Run(context.Background(), terminal.New(os.Stdin, os.Stdout, os.Stderr), version, os.Args[1:]))
}
