package host

import (
	"github.com/promptspm/prompts/schema"
)

var vscode = &Host{
	Name: "vscode", Title: "VS Code", clientPrefix: "visual-studio-code", executable: "code",
	Config:         &Config{Project: ".vscode/mcp.json", ResolveUserPath: func() string { return resolveUserConfigPath("Code/User/mcp.json") }, serversKey: "servers", entryType: "stdio"},
	skillDirectory: Location{".github/skills", newHomeResolver("COPILOT_HOME", ".copilot", "skills")}, alwaysExportSkills: true,
	commandFormat: &fileFormat{
		directory:    Location{".github/prompts", func() string { return resolveUserConfigPath("Code/User/prompts") }},
		sourceFormat: schema.FormatCopilot, extension: ".prompt.md", isFlat: true, encodeFile: encodeMarkdown,
		frontMatterKeys: []string{"description", "argument-hint"},
		directives:      vscodePromptDirectives,
		placeholders:    vscodePlaceholders,
	},
}
