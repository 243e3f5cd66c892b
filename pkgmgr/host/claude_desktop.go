package host

import (
	"os"
	"path/filepath"
	"runtime"
)

var claudeDesktop = &Host{
	Name: "claude-desktop", Title: "Claude Desktop", clientPrefix: "claude-ai",
	Config: &Config{ResolveUserPath: findClaudeDesktopConfig, serversKey: "mcpServers"},
}

func findClaudeDesktopConfig() string {
	const file = "Claude/claude_desktop_config.json"
	// The Windows installer gives the application a private copy of the config directory.
	if matches, _ := filepath.Glob(filepath.Join(os.Getenv("LOCALAPPDATA"), "Packages/Claude_*/LocalCache/Roaming")); runtime.GOOS == "windows" && len(matches) > 0 {
		return filepath.Join(matches[0], file)
	}
	return resolveUserConfigPath(file)
}
