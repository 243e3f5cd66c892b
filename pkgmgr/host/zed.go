package host

import (
	"runtime"
)

var zed = &Host{
	Name: "zed", Title: "Zed", clientPrefix: "zed", executable: "zed", Approval: "trust the directory",
	Config:         &Config{Project: ".zed/settings.json", ResolveUserPath: findZedConfig, serversKey: "context_servers"},
	adaptArguments: combineArguments, parseArguments: parseLineArgument, dropsResources: true,
	skillDirectory: sharedSkillDirectory,
}

func findZedConfig() string {
	if runtime.GOOS == "windows" {
		return resolveUserConfigPath("Zed/settings.json")
	}
	return newHomeResolver("XDG_CONFIG_HOME", ".config", "zed/settings.json")()
}
