package format

import "github.com/promptspm/prompts/schema"

var codexImporter = &importer{
	format:           schema.FormatCodex,
	extensions:       []string{".md"},
	hostDirectories:  [][2]string{{"codex", "prompts"}},
	parseFile:        parseMarkdown,
	findPlaceholders: dollarSyntax{isOneBased: true, hasUppercaseNames: true}.findPlaceholders,
}
