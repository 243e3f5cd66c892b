package format

import "github.com/promptspm/prompts/schema"

var cursorImporter = &importer{
	format:           schema.FormatCursor,
	extensions:       []string{".md"},
	hostDirectories:  [][2]string{{"cursor", "commands"}},
	parseFile:        parseMarkdown,
	findPlaceholders: func(*document, string) []placeholder { return nil },
}
