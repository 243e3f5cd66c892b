package format

import "github.com/promptspm/prompts/schema"

var opencodeImporter = &importer{
	format:           schema.FormatOpencode,
	extensions:       []string{".md"},
	hostDirectories:  [][2]string{{"opencode", "command"}, {"opencode", "commands"}},
	parseFile:        parseMarkdown,
	findPlaceholders: dollarSyntax{isOneBased: true}.findPlaceholders,
}
