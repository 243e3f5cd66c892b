package format

// The digest of an unsigned repository depends on these lists, so a change needs a new selection version.
var (
	// PluginComponents are the standard top-level entries of a plugin.
	PluginComponents = []string{
		".claude-plugin", ".lsp.json", ".mcp.json", "agents", "bin", "commands", "hooks", "monitors", "output-styles", "scripts", "settings.json", "skills", "themes",
	}
	// AuxiliaryDirectories hold tests, documentation and media, which no host loads.
	AuxiliaryDirectories = []string{
		".github", "__tests__", "assets", "benchmarks", "doc", "docs", "e2e", "evals", "examples", "fixtures", "images", "media", "test", "testdata", "tests", "website",
	}
)
