package format

import "github.com/promptspm/prompts/schema"

var claudeImporter = &importer{
	format:           schema.FormatClaude,
	extensions:       []string{".md"},
	hostDirectories:  [][2]string{{"claude", "commands"}},
	parseFile:        parseMarkdown,
	findPlaceholders: dollarSyntax{}.findPlaceholders,
}
