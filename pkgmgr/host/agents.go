package host

var agents = &Host{
	Name: "agents", Title: "Any Agent Skills client",
	ExportReason:   "it reads .agents/skills",
	skillDirectory: sharedSkillDirectory,
}
