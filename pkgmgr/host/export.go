package host

import (
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Source is a prompt to export.
type Source struct {
	*prompt.Prompt
	Name string // the served name
	Scope
}

// An Artifact is one entry of a host's directory: a command file, or the directory of a skill or a plugin.
type Artifact struct {
	Directory Location
	// SourceName is the entry's name in its package, or "" if its files are generated.
	// PrefixedName has the package's prefix, so no other package uses it.
	SourceName, PrefixedName string
	// Source is the prompt's file, or the plugin's manifest, in the package.
	Source   string
	IsPlugin bool
	// Build returns the artifact's files under one of these names.
	Build func(name string) (Export, error)
}

// An Export is the files of an artifact, by path relative to its directory.
type Export struct {
	File    string // the one that makes the host load the others
	Files   schema.Files
	Sources map[string]string // for each of Files, the package file that it is made from, if any
	// IsCopy is set if the files keep their format, so that they can replace their sources as link targets.
	IsCopy bool
	Notes  []Note

	scope Scope
}

func newExport(mainFile string, isCopy bool, scope Scope) Export {
	return Export{File: mainFile, Files: schema.Files{}, Sources: map[string]string{}, IsCopy: isCopy, scope: scope}
}

func (e *Export) addFile(file, source string, data []byte, notes []Note) {
	if isInNestedPlugin(file) {
		e.Notes = append(e.Notes, Note{File: source, Message: "withheld, because Claude Code would load its directory as a plugin"})
		return
	}
	if isInstructionFile(file) {
		var importNotes []Note
		data, importNotes = escapeImports(source, data, e.scope)
		notes = append(notes, importNotes...)
	}
	e.Files[file], e.Sources[file], e.Notes = data, source, append(e.Notes, notes...)
}

// A fileFormat describes a host's command files or skill files.
type fileFormat struct {
	directory       Location
	sourceFormat    schema.Format // prompts in this format are copied
	extension       string
	isFlat          bool     // the host does not search subdirectories
	frontMatterKeys []string // the keys to generate
	directives      []directive
	placeholders    placeholderSyntax
	encodeFile      func(document) string
}

// A document is the content of a generated file.
type document struct{ description, frontMatter, body string }

func encodeMarkdown(d document) string { return "---\n" + d.frontMatter + "---\n" + d.body + "\n" }

// ListDirectories returns the directories from which the host reads prompt files, if any.
func (h *Host) ListDirectories() (directories []Location) {
	if h.skillDirectory.ResolveUserPath != nil {
		directories = append(directories, h.skillDirectory)
	}
	if h.commandFormat != nil {
		directories = append(directories, h.commandFormat.directory)
	}
	return directories
}

// GetSourceName returns the name that a copy of p has, or "" if no host reads its format.
func GetSourceName(p *prompt.Summary) string {
	switch directory := path.Dir(p.File); {
	case p.Format == schema.FormatSkill && directory != ".":
		return path.Base(directory)
	case p.Format == schema.FormatSkill, slices.ContainsFunc(All, func(h *Host) bool { return h.commandFormat != nil && h.commandFormat.sourceFormat == p.Format }):
		return p.Name
	}
	return ""
}

// ListArtifacts returns the artifacts that deliver s to the host.
func (h *Host) ListArtifacts(s Source) []Artifact {
	switch {
	case h.commandFormat == nil || s.Format == schema.FormatSkill:
		return []Artifact{h.newSkillArtifact(s)}
	case h.alwaysExportSkills:
		return []Artifact{h.newCommandArtifact(s), h.newSkillArtifact(s)}
	}
	return []Artifact{h.newCommandArtifact(s)}
}

func (h *Host) newCommandArtifact(s Source) Artifact {
	f := h.commandFormat
	a := Artifact{Directory: f.directory, Source: s.File, PrefixedName: s.Name + f.extension}
	if s.Format != f.sourceFormat {
		a.Build = func(name string) (Export, error) { return f.generateFile(s, name) }
		return a
	}
	if a.SourceName = GetSourceName(&s.Summary) + f.extension; f.isFlat {
		a.SourceName = strings.ReplaceAll(a.SourceName, "/", "-")
	}
	a.Build = func(name string) (Export, error) {
		e := newExport(name, true, s.Scope)
		data, notes := f.copyFile(s.File, s.GetPackage().GetFile(s.File), s.Scope)
		data, literalNotes := h.escapeLiteralPlaceholders(s.Prompt, data)
		e.addFile(name, s.File, data, append(notes, literalNotes...))
		return e, nil
	}
	return a
}

// generateFile converts s to f's format.
func (f *fileFormat) generateFile(s Source, file string) (Export, error) {
	e := newExport(file, false, s.Scope)
	s.sourceFile = s.File
	body, err := f.renderBody(s)
	if err != nil {
		return e, err
	}
	description, descriptionNotes := f.buildDescription(s)
	frontMatter, settingNotes := f.buildFrontMatter(s, description)
	notes := listEscapeNotes(s.Prompt, body.escapeCount, s.Scope, f.directives)
	for _, message := range body.notes {
		notes = append(notes, Note{Message: message})
	}
	notes = slices.Concat(notes, body.literalNotes, descriptionNotes, settingNotes)
	e.addFile(file, s.File, []byte(f.encodeFile(document{description, frontMatter, body.text})), notes)
	return e, nil
}

func (f *fileFormat) renderBody(s Source) (body exportTemplate, err error) {
	_, original := s.GetOriginalSource()
	if body, err = f.placeholders.renderTemplate(s.Prompt, s.Scope, f.directives); err != nil {
		return body, err
	}
	if body.escapeCount == 0 && hasIntentionalDirective(original) {
		body.notes = append(body.notes, "shell commands and file references remain in "+string(s.Format)+" syntax")
	}
	for _, a := range s.Arguments {
		if variable := "${" + a.Name + "}"; s.Format == schema.FormatCopilot && strings.Contains(original, variable) {
			body.notes = append(body.notes, "editor variable "+variable+" is exported as an argument")
		}
	}
	return body, nil
}

// copySupportingFile returns the bytes to export for a file that is not an artifact's main file.
// They are data, unless it is a SKILL.md, which hosts find at any depth.
func (h *Host) copySupportingFile(file string, data []byte, scope Scope) ([]byte, []Note) {
	if foldPath(path.Base(file)) == "skill.md" {
		return h.newSkillFormat().copyFile(file, data, scope)
	}
	return data, nil
}

// CopyReferencedFile returns the bytes to export for a file of scope's package that is outside every artifact.
func (h *Host) CopyReferencedFile(file string, scope Scope) (data []byte, notes []Note, isWithheld bool) {
	e := newExport(file, true, scope)
	data, notes = h.copySupportingFile(file, scope.packageFiles[file], scope)
	e.addFile(file, file, data, notes)
	return e.Files[file], e.Notes, len(e.Files) == 0
}
