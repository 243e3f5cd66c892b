package host

import (
	"github.com/pelletier/go-toml/v2"

	"github.com/promptspm/prompts/schema"
)

const quotedResultReason = "over MCP it drops words and sends the text as a JSON string"

var gemini = &Host{
	Name: "gemini", Title: "Gemini CLI", clientPrefix: "gemini-cli", executable: "gemini",
	Config: &Config{
		Project: ".gemini/settings.json", ResolveUserPath: newHomeResolver("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
		serversKey: "mcpServers", hiddenSkills: &disabledSkillList,
	},
	ExportReason: quotedResultReason, Approval: "trust the directory", IgnoresParentDirectories: true,
	adaptArguments: requireLineArgument, parseArguments: parseLineArgument, singleMessage: true, skillDirectives: geminiSkillDirectives,
	skillDirectory: Location{".gemini/skills", newHomeResolver("GEMINI_CLI_HOME", "", ".gemini/skills")},
	commandFormat: &fileFormat{
		directory:    Location{".gemini/commands", newHomeResolver("GEMINI_CLI_HOME", "", ".gemini/commands")},
		sourceFormat: schema.FormatGemini, extension: ".toml", encodeFile: encodeTOML,
		directives:   geminiCommandDirectives,
		placeholders: geminiPlaceholders,
	},
}

func encodeTOML(d document) string {
	encoded, _ := toml.Marshal(struct { // string fields always encode
		Description string `toml:"description"`
		Prompt      string `toml:"prompt,multiline"`
	}{d.description, d.body + "\n"})
	return string(encoded)
}
