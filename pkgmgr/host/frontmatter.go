package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// portableKeys are the settings that every export represents in some form.
var portableKeys = []string{"", "name", "title", "description", "argument-hint", "arguments"}

// buildDescription returns the description of a generated file. It needs no escape, since no host acts on one.
func (f *fileFormat) buildDescription(s Source) (string, []Note) {
	const maxSkillDescriptionLength = 1024 // in characters
	description := cmp.Or(s.Description, s.Name)
	if f.sourceFormat != schema.FormatSkill || utf8.RuneCountInString(description) <= maxSkillDescriptionLength {
		return description, nil
	}
	message := fmt.Sprintf("truncated the description to %d characters, the limit for a skill", maxSkillDescriptionLength)
	return fmt.Sprintf("%.*s", maxSkillDescriptionLength, description), []Note{{File: s.File, Lines: indexKeyLines(s.Prompt)["description"], Message: message}}
}

// buildFrontMatter generates the settings in f.frontMatterKeys. The notes name the settings of s that are lost.
func (f *fileFormat) buildFrontMatter(s Source, description string) (text string, notes []Note) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range f.frontMatterKeys {
		if value := generateSetting(key, s, description); value != nil {
			root.Content = append(root.Content, newTextNode(key), value)
		}
	}
	// In the shared directory, Codex's settings file makes a generated skill manual.
	isManual := slices.Contains(f.frontMatterKeys, "disable-model-invocation") || f.directory.IsShared()
	var keyLines map[string][]int
	originalSettings, _ := s.GetOriginalSource()
	for _, setting := range originalSettings {
		if slices.Contains(portableKeys, setting.Key) || isManual && isManualSetting(setting) {
			continue
		}
		if keyLines == nil {
			keyLines = indexKeyLines(s.Prompt)
		}
		notes = append(notes, Note{File: s.File, Lines: keyLines[setting.Key], Message: "setting " + setting.Key + " is excluded"})
	}
	encoded, _ := yaml.Marshal(root) // every node is a string
	return escapeDelimiters(string(encoded)), notes
}

var getKeyLinePattern = schema.CompileLazily(`^\s*["']?(\w[\w .-]*?)["']?[ \t]*[:=]`)

// indexKeyLines returns the first line of each YAML or TOML key in the file of p.
func indexKeyLines(p *prompt.Prompt) map[string][]int {
	text := decodeSourceFile(p, p.File)
	keyLines := map[string][]int{}
	for index, line := range strings.Split(string(text), "\n") {
		if match := getKeyLinePattern().FindStringSubmatch(line); match != nil && keyLines[match[1]] == nil {
			keyLines[match[1]] = []int{index + 1}
		}
	}
	return keyLines
}

func newTextNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: schema.CollapseWhitespace(text)}
	if strings.Contains(text, "---") { // for escapeDelimiters
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// generateSetting returns the value of key for s, or nil to omit the key.
func generateSetting(key string, s Source, description string) *yaml.Node {
	var hints []string
	for _, a := range s.Arguments {
		hint := "[" + a.Name + "=…]"
		if a.Required {
			hint = "<" + a.Name + ">"
		} else if s.Format != schema.FormatNative || len(s.Arguments) == 1 {
			hint = "[" + a.Name + "]"
		}
		hints = append(hints, hint)
	}
	switch {
	case key == "name":
		return newTextNode(s.Name)
	case key == "description":
		return newTextNode(description)
	case key == "argument-hint" && hints != nil:
		return newTextNode(strings.Join(hints, " "))
	case key == "disable-model-invocation": // only the user invokes a prompt
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "true"}
	}
	return nil
}

// parseSettingValue parses s as YAML, and falls back to a string as hosts do.
func parseSettingValue(s prompt.Setting) *yaml.Node {
	_, rawValue, _ := strings.Cut(s.Text, ":")
	var root yaml.Node
	if s.Key == "argument-hint" && !strings.ContainsAny(rawValue, `"'`) || yaml.Unmarshal([]byte("key:"+rawValue), &root) != nil || len(root.Content[0].Content) < 2 {
		return newTextNode(rawValue)
	}
	return root.Content[0].Content[1]
}
