package host

var codex = &Host{
	Name: "codex", Title: "Codex", executable: "codex",
	ExportReason: "it has no MCP prompts", Approval: "trust the directory",
	skillDirectory: sharedSkillDirectory,
}
