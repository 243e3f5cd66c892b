package format

import (
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/internal/yamlreader"
	"github.com/promptspm/prompts/schema/prompt"
)

var githubModelsImporter = &importer{
	format:           schema.FormatGitHubModels,
	extensions:       []string{".yml", ".yaml"},
	matchFileName:    matchPromptSuffix,
	parseFile:        parseGitHubModelsPrompt,
	findPlaceholders: findBracePlaceholders,
}

// MCP has no system role, so system and developer messages become user messages.
var githubModelsRoles = map[string]prompt.Role{"system": prompt.User, "developer": prompt.User, "user": prompt.User, "assistant": prompt.Assistant}

func parseGitHubModelsPrompt(doc *document, text string) {
	reader := doc.NewYAMLReader()
	if root := reader.ParseExpanded(text, "the file"); root != nil {
		for key, node := range reader.ReadPairs(root, "the file") {
			switch key.Value {
			case "name":
				doc.title = strings.TrimSpace(reader.ReadOptionalText(node, key.Value))
			case "description":
				doc.description = strings.TrimSpace(reader.ReadOptionalText(node, key.Value))
			case "messages":
				for _, item := range reader.ReadItems(node, key.Value) {
					roleName, _ := yamlreader.FindText(item, "role")
					content, isText := yamlreader.FindText(item, "content")
					role, ok := githubModelsRoles[strings.ToLower(roleName)]
					if !isText || !ok {
						reader.ReportErrorf(item, "a message must have a role (system, user or assistant) and text as its content")
					}
					doc.addMessage(role, content)
				}
			}
		}
	}
	if len(doc.messages) == 0 && len(doc.Diagnostics) == 0 {
		doc.AddDiagnostic(prompt.Position{}, `the file has no "messages", which a GitHub Models prompt needs`)
	}
}
