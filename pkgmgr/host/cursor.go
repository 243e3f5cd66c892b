package host

import "github.com/promptspm/prompts/schema"

var cursor = &Host{
	Name: "cursor", Title: "Cursor", clientPrefix: "cursor", executable: "cursor",
	Config:         &Config{Project: ".cursor/mcp.json", ResolveUserPath: newHomeResolver("", ".cursor", "mcp.json"), serversKey: "mcpServers", entryType: "stdio", WorkspaceVariable: "${workspaceFolder}"},
	skillDirectory: Location{".cursor/skills", newHomeResolver("", ".cursor", "skills")},
	commandFormat: &fileFormat{
		directory:    Location{".cursor/commands", newHomeResolver("", ".cursor", "commands")},
		sourceFormat: schema.FormatCursor, extension: ".md",
		encodeFile: func(d document) string { return d.body + "\n" }, // Cursor has no front matter
	},
}
