package format

import (
	"strings"

	"github.com/promptspm/prompts/schema"
)

var copilotImporter = &importer{
	format:           schema.FormatCopilot,
	extensions:       []string{".md"},
	hostDirectories:  [][2]string{{"github", "prompts"}},
	matchFileName:    matchPromptSuffix,
	parseFile:        parseMarkdown,
	findPlaceholders: findCopilotPlaceholders,
	appendsInput:     true,
}

var getCopilotPattern = schema.CompileLazily(`\$\{(?:input:([^:|{}\n]+)(?:[:|]([^{}\n]*))?|(\w+))\}`)

// editorVariables has the argument descriptions, which are written to exported files.
var editorVariables = map[string]string{
	"selection": "The selected text", "selectedText": "The selected text",
	"file": "The path of the file to work on", "fileBasename": "The file's name", "fileDirname": "The file's folder",
	"fileBasenameNoExtension": "The file's name without extension",
	"workspaceFolder":         "The project's folder", "workspaceFolderBasename": "The name of the project's folder",
}

// findCopilotPlaceholders ignores an editor variable such as ${file} that occurs
// only in code blocks, where it is a variable of the script.
func findCopilotPlaceholders(_ *document, text string) (placeholders []placeholder) {
	scanner, isArgument := &codeBlockScanner{text: text}, map[parameter]bool{}
	for _, match := range getCopilotPattern().FindAllStringIndex(text, -1) {
		groups := getCopilotPattern().FindStringSubmatch(text[match[0]:match[1]])
		name, hint, variable := strings.TrimSpace(groups[1]), strings.TrimSpace(groups[2]), groups[3]
		if name == "" {
			name, hint = variable, editorVariables[variable]
		}
		if name == variable && hint == "" {
			continue
		}
		occurrence := placeholder{Start: match[0], End: match[1], name: name, description: hint}
		isArgument[occurrence.parameter] = isArgument[occurrence.parameter] || variable == "" || scanner.findBlock(occurrence.Start) == nil
		placeholders = append(placeholders, occurrence)
	}
	for i, occurrence := range placeholders {
		if !isArgument[occurrence.parameter] {
			placeholders[i].literalReason = reasonCodeBlock
		}
	}
	return placeholders
}
