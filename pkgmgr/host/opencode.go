package host

import (
	"github.com/promptspm/prompts/schema"
)

var opencode = &Host{
	Name: "opencode", Title: "opencode", clientPrefix: "opencode", executable: "opencode",
	Config: &Config{
		Project: "opencode.json", ResolveUserPath: newHomeResolver("XDG_CONFIG_HOME", ".config", "opencode/opencode.json"),
		alternatePaths: []string{"opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		serversKey:     "mcp", entryType: "local", commandIsArray: true,
		nestedSection: "servers", // since opencode 2
		hiddenSkills:  &skillPermissions,
	},
	symbolicArguments: &opencodePlaceholders,
	singleMessage:     true, resultDirectives: opencodeDirectives, skillDirectives: opencodeDirectives,
	skillDirectory: Location{".opencode/skills", newHomeResolver("XDG_CONFIG_HOME", ".config", "opencode/skills")},
	commandFormat: &fileFormat{
		directory:    Location{".opencode/commands", newHomeResolver("XDG_CONFIG_HOME", ".config", "opencode/commands")},
		sourceFormat: schema.FormatOpencode, extension: ".md", encodeFile: encodeMarkdown,
		frontMatterKeys: []string{"description"},
		directives:      opencodeDirectives,
		placeholders:    opencodePlaceholders,
	},
}
