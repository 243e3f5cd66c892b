package host

import (
	"strings"

	"github.com/promptspm/prompts/schema"
)

var copilot = &Host{
	Name: "copilot", Title: "Copilot CLI", clientPrefix: "copilot-cli", executable: "copilot",
	ExportReason: "it has no MCP prompts", Approval: "trust the directory",
	skillDirectory:    copilotSkillDirectory,
	skillPlaceholders: placeholderSyntax{fullInput: "$ARGUMENTS", formatWord: claudePlaceholders.formatWord, escapeText: escapeCopilotPlaceholders},
}

// copilotSkillDirectory takes precedence over the shared directory, so a skill in both is listed once.
var copilotSkillDirectory = Location{".github/skills", newHomeResolver("COPILOT_HOME", ".copilot", "skills")}

// Copilot CLI replaces $ before any digit, also in $5.00, and removes one backslash before any $.
var getCopilotPlaceholderPattern = schema.CompileLazily(`\\\$|\$(?:\d|ARGUMENTS)`)

func escapeCopilotPlaceholders(text string) string {
	return getCopilotPlaceholderPattern().ReplaceAllStringFunc(text, func(match string) string { return strings.Replace(match, "$", `\$`, 1) })
}
