// Package format discovers the prompt files in a file tree, and imports those of
// other hosts into the model of schema/prompt.
//
//	pkg := format.Layout{NoManifest: true}.LoadPackage(files)
//
// An imported file is never a template: its placeholders are found once, and the
// rest is literal text. The formats are described in docs/existing-prompts.md.
package format

import (
	"slices"

	"github.com/promptspm/prompts/schema"
)

// importers has one row for each imported format in [schema.Formats]. An earlier row
// keeps its name in a collision, and is the default format for its extensions.
var importers = []*importer{
	claudeImporter,
	copilotImporter,
	geminiImporter,
	cursorImporter,
	codexImporter,
	opencodeImporter,
	fabricImporter,
	githubModelsImporter,
	skillImporter,
}

// An importer describes how to discover and parse the files of one format.
type importer struct {
	format     schema.Format
	extensions []string

	// hostDirectories contain the format's Markdown files: {"claude", "commands"} is .claude/commands.
	hostDirectories [][2]string
	// matchFileName, if set, returns the prompt name for a file whose name identifies the format.
	matchFileName func(p pathInfo) (name string, ok bool)

	parseFile        func(doc *document, text string)
	findPlaceholders func(doc *document, text string) []placeholder // in source order

	isDirectory    bool // a prompt is a directory, in which other Markdown files are not prompts
	hasAttachments bool // companion files are attachments instead of messages
	appendsInput   bool // the input is appended even if the prompt has other arguments
	skipsHeadings  bool // a heading is not used as the default description
}

var importersByExtension, formatsByHostDirectory = indexImporters()

func indexImporters() (map[string][]*importer, map[[2]string]schema.Format) {
	byExtension, byHostDirectory := map[string][]*importer{}, map[[2]string]schema.Format{}
	for _, row := range importers {
		for _, extension := range row.extensions {
			byExtension[extension] = append(byExtension[extension], row)
		}
		for _, directory := range row.hostDirectories {
			byHostDirectory[directory] = row.format
		}
	}
	return byExtension, byHostDirectory
}

// findImporter returns nil for the native format and for an unsupported one.
func findImporter(format schema.Format) *importer {
	if i := slices.IndexFunc(importers, func(row *importer) bool { return row.format == format }); i >= 0 {
		return importers[i]
	}
	return nil
}
