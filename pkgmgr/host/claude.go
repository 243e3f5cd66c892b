package host

import (
	"github.com/promptspm/prompts/schema"
)

var claude = &Host{
	Name: "claude", Title: "Claude Code", clientPrefix: "claude-code", executable: "claude",
	Config:       &Config{Project: ".mcp.json", ResolveUserPath: newHomeResolver("CLAUDE_CONFIG_DIR", "", ".claude.json"), serversKey: "mcpServers", entryType: "stdio"},
	ExportReason: "over MCP it splits the input at spaces", hasMCPFallback: true,
	Approval:       "trust the directory and approve the MCP server",
	adaptArguments: listWordArguments, parseArguments: parseWordArguments, dropsRoles: true,
	skillDirectives: claudeSkillDirectives, loadsPlugins: true,
	skillDirectory: Location{".claude/skills", newHomeResolver("CLAUDE_CONFIG_DIR", ".claude", "skills")},
	commandFormat: &fileFormat{
		directory:    Location{".claude/commands", newHomeResolver("CLAUDE_CONFIG_DIR", ".claude", "commands")},
		sourceFormat: schema.FormatClaude, extension: ".md", encodeFile: encodeMarkdown,
		frontMatterKeys: []string{"description", "argument-hint", "disable-model-invocation"},
		directives:      claudeCommandDirectives,
		placeholders:    claudePlaceholders,
	},
}
