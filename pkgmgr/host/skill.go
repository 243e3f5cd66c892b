package host

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const (
	// SkillFile is the main file in a skill's directory.
	SkillFile = "SKILL.md"

	// Codex reads the equivalent of disable-model-invocation from a separate file.
	codexSettingsFile = "agents/openai.yaml"
	codexManualPolicy = "# Only the user starts this skill.\npolicy:\n  allow_implicit_invocation: false\n"
)

var sharedSkillDirectory = Location{".agents/skills", newHomeResolver("", ".agents", "skills")}

// IsShared reports whether l is the skill directory that multiple hosts read.
func (l Location) IsShared() bool { return l.Project == sharedSkillDirectory.Project }

func (h *Host) newSkillFormat() *fileFormat {
	f := &fileFormat{
		directory: h.skillDirectory, sourceFormat: schema.FormatSkill, encodeFile: encodeMarkdown,
		frontMatterKeys: []string{"name", "description", "argument-hint", "disable-model-invocation"},
		directives:      h.skillDirectives, placeholders: h.skillPlaceholders,
	}
	// opencode, and often Claude Code through a symlink, execute directives in the shared directory.
	if h.skillDirectory.IsShared() {
		f.directives = sharedSkillDirectives
		f.frontMatterKeys = f.frontMatterKeys[:2] // the Agent Skills specification has no others of them
	}
	return f
}

// FormatSkillName returns a served name with only the separators that a skill's name may have.
func FormatSkillName(servedName string) string {
	return strings.Join(strings.FieldsFunc(servedName, func(r rune) bool { return r == '_' || r == '-' }), "-")
}

func (h *Host) newSkillArtifact(s Source) Artifact {
	s.Name = FormatSkillName(s.Name)
	a := Artifact{Directory: h.skillDirectory, Source: s.File, PrefixedName: s.Name}
	if s.Format != schema.FormatSkill {
		a.Build = func(name string) (Export, error) {
			e, err := h.newSkillFormat().generateFile(s, name+"/"+SkillFile)
			if h.skillDirectory.IsShared() {
				e.Files[name+"/"+codexSettingsFile] = []byte(codexManualPolicy)
			}
			return e, err
		}
		return a
	}
	a.SourceName = GetSourceName(&s.Summary)
	a.Build = func(name string) (Export, error) { return h.copySkill(s, name, name != a.SourceName), nil }
	return a
}

func (h *Host) copySkill(s Source, name string, isRenamed bool) Export {
	e, f, original := newExport(name+"/"+SkillFile, true, s.Scope), h.newSkillFormat(), s.GetPackage().GetFile(s.File)
	data, notes := f.copyFile(s.File, original, s.Scope)
	// Only Claude Code loads a skill whose header is incomplete or invalid YAML.
	if edited, headerNotes := editSkillHeader(s, name, isRenamed, !h.loadsPlugins); headerNotes != nil {
		data, _ = f.copyFile(s.File, edited, s.Scope) // the notes above have the source's line numbers
		notes = append(notes, headerNotes...)
	}
	data, literalNotes := h.escapeLiteralPlaceholders(s.Prompt, data)
	e.addFile(e.File, s.File, data, append(notes, literalNotes...))

	directory, _ := path.Split(s.File)
	isPlugin := slices.ContainsFunc(s.Attachments, func(file string) bool { return isInPluginMetadata(file[len(directory):]) })
	hasCodexSettings := false
	for _, file := range s.Attachments {
		innerPath, data := file[len(directory):], s.GetPackage().GetFile(file)
		switch {
		case isPlugin && (isInPluginMetadata(innerPath) || foldPath(innerPath) == pluginHooksFile):
			e.Notes = append(e.Notes, Note{File: file, Message: "withheld, because Claude Code would load the skill as a plugin and run its hooks"})
			continue
		case h.skillDirectory.IsShared() && foldPath(innerPath) == codexSettingsFile:
			hasCodexSettings = true
			data, notes = copyCodexSettings(file, data, s.Scope)
		default:
			data, notes = h.copySupportingFile(file, data, s.Scope)
		}
		e.addFile(name+"/"+innerPath, file, data, notes)
	}
	if settings, _ := s.GetOriginalSource(); h.skillDirectory.IsShared() && !hasCodexSettings && slices.ContainsFunc(settings, isManualSetting) {
		e.Files[name+"/"+codexSettingsFile] = []byte(codexManualPolicy)
	}
	return e
}

func isManualSetting(s prompt.Setting) bool {
	return s.Key == "disable-model-invocation" && parseSettingValue(s).Value == "true"
}

// copyCodexSettings keeps the settings that only describe a skill. Its dependencies can start MCP servers.
func copyCodexSettings(file string, data []byte, scope Scope) ([]byte, []Note) {
	var settings map[string]yaml.Node
	err := yaml.Unmarshal(data, &settings)
	kept, removedLines := map[string]*yaml.Node{}, []int{}
	for key, value := range settings {
		if key == "interface" || key == "policy" {
			kept[key] = &value
		} else {
			removedLines = append(removedLines, value.Line)
		}
	}
	if scope.AllowShell || err == nil && len(removedLines) == 0 {
		return data, nil
	}
	slices.Sort(removedLines)
	encoded, _ := yaml.Marshal(kept) // every node was parsed
	return encoded, []Note{{File: file, Lines: removedLines, Message: "kept only interface and policy, because other settings can start MCP servers", NeedsShell: true}}
}

// editSkillHeader returns the skill's main file with name as its name if isRenamed. If isStrict,
// it also has a name, a description and valid YAML. There are no notes if nothing changes.
func editSkillHeader(s Source, name string, isRenamed, isStrict bool) (_ []byte, notes []Note) {
	if !isRenamed && !isStrict {
		return nil, nil
	}
	text := string(decodeSourceFile(s.Prompt, s.File))
	settings, _ := s.GetOriginalSource()
	var header, edited string
	for _, setting := range settings {
		header += setting.Text
	}
	prefix, suffix := "---\n", "---\n"+text
	if opening := strings.Index(text, "---") + len("---"); settings != nil {
		start := opening + strings.Index(text[opening:], header)
		prefix, suffix = text[:start], text[start+len(header):]
	}
	values := map[string]string{"name": name, "description": cmp.Or(s.Description, name)}
	isValid, line := isValidYAML(header), strings.Count(prefix, "\n")+1
	for _, setting := range settings {
		replacement := setting.Text
		switch _, rawValue, _ := strings.Cut(setting.Text, ":"); {
		case setting.Key == "name" && isRenamed:
			replacement, notes = formatSetting("name", name), append(notes, Note{File: s.File, Lines: []int{line}, Message: "renamed the skill to " + name})
		case isStrict && !isValid && setting.Key != "" && !isValidYAML(setting.Text):
			replacement = formatSetting(setting.Key, rawValue)
			notes = append(notes, Note{File: s.File, Lines: []int{line}, Message: "quoted " + setting.Key + ", which was invalid YAML"})
		}
		delete(values, setting.Key)
		edited, line = edited+replacement, line+strings.Count(setting.Text, "\n")
	}
	for _, key := range []string{"description", "name"} {
		if value, isMissing := values[key]; isMissing && isStrict {
			edited, notes = formatSetting(key, value)+edited, append(notes, Note{File: s.File, Lines: []int{1}, Message: "added " + key + ", which the host requires"})
		}
	}
	return []byte(prefix + edited + suffix), notes
}

func isValidYAML(text string) bool {
	var node yaml.Node
	return yaml.Unmarshal([]byte(text), &node) == nil
}

func formatSetting(key, value string) string {
	return key + ": " + schema.QuoteYAML(schema.CollapseWhitespace(value)) + "\n"
}
