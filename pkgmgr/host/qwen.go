package host

var qwen = &Host{
	Name: "qwen", Title: "Qwen Code", clientPrefix: "qwen-cli", executable: "qwen",
	Config: &Config{
		Project: ".qwen/settings.json", ResolveUserPath: newHomeResolver("QWEN_HOME", ".qwen", "settings.json"),
		serversKey: "mcpServers", hiddenSkills: &disabledSkillList,
	},
	ExportReason: quotedResultReason, IgnoresParentDirectories: true,
	singleMessage: true, skillDirectives: qwenSkillDirectives,
	skillDirectory: Location{".qwen/skills", newHomeResolver("QWEN_HOME", ".qwen", "skills")},
	commandFormat: &fileFormat{
		directory: Location{".qwen/commands", newHomeResolver("QWEN_HOME", ".qwen", "commands")},
		extension: ".md", encodeFile: encodeMarkdown,
		frontMatterKeys: []string{"description", "argument-hint", "disable-model-invocation"},
		placeholders:    qwenPlaceholders,
		directives:      qwenCommandDirectives,
	},
}
