package command

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/cmd/prompts/internal/terminal"
	"github.com/promptspm/prompts/pkgmgr"
	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
)

func (o *commonOptions) printPreservedFiles(results ...*pkgmgr.ExportResult) {
	for _, result := range results {
		for _, preserved := range result.Preserved {
			reason, hint := "it was edited", "to use the package's version, delete it and run "+o.formatInstallCommand()
			switch {
			case !preserved.Edited:
				reason = "it is not an exported file"
			case preserved.IsReleased:
				hint = "it is no longer exported, so it is yours to keep or delete"
			case path.Base(preserved.File) == host.SkillFile:
				reason += ", so the skill's other files are neither updated nor restored"
			}
			o.term.PrintNotice(terminal.Warning, schema.Notice{Message: preserved.File + " was preserved: " + reason, Hint: hint})
		}
	}
}

func (o *commonOptions) printExportResult(result *pkgmgr.ExportResult) {
	hosts := strings.Join(append([]string{result.Host}, result.OtherHosts...), ", ")
	switch {
	case len(result.Directories) == 0:
		o.term.PrintLine("There are no prompts to export for %s", hosts)
	case len(result.Files) == 0:
		o.term.PrintLine("Removed %s for %s from %s", schema.FormatCount(len(result.Removed), "file"), hosts, strings.Join(result.Directories, ", "))
	default:
		o.term.PrintLine("Exported for %s in %s: %s written, %d removed", hosts, strings.Join(result.Directories, ", "), schema.FormatCount(len(result.Written), "file"), len(result.Removed))
	}
	o.printExportNotes(result.Notes)
}

// formatLocation returns "file:4,7-9".
func formatLocation(file string, lines []int) string {
	location, separator := []byte(file), ":"
	for i, line := range lines {
		switch isContinuation := i > 0 && lines[i-1] == line-1; {
		case !isContinuation:
			location, separator = fmt.Append(location, separator, line), ","
		case i+1 == len(lines) || lines[i+1] != line+1:
			location = fmt.Append(location, "-", line)
		}
	}
	return string(location)
}

// printExportNotes prints a line for each message, with the files or prompts that it is about.
func (o *commonOptions) printExportNotes(notes []pkgmgr.ExportNote) {
	type group struct{ prefix, message string }
	var groups []group
	var needsShell []schema.Name
	subjects := map[group][]string{}
	for _, note := range notes {
		key, subject := group{message: note.Message}, note.Prompt
		if note.File != "" {
			key.prefix, subject = strings.TrimPrefix(string(note.Package)+" ", " "), formatLocation(note.File, note.Lines)
		}
		if subjects[key] == nil {
			groups = append(groups, key)
		}
		subjects[key] = append(subjects[key], subject)
		if note.NeedsShell && note.Package != "" && !slices.Contains(needsShell, note.Package) {
			needsShell = append(needsShell, note.Package)
		}
	}
	for _, key := range groups {
		const maxListLength = 100 // in bytes, for one line
		listed := slices.Compact(subjects[key])
		if list := strings.Join(listed, ", "); len(listed) == 1 || len(list) <= maxListLength {
			o.term.PrintStyled(terminal.Yellow, "  %s%s: %s", key.prefix, list, key.message)
			continue
		}
		o.term.PrintStyled(terminal.Yellow, "  %s%s: %s", key.prefix, schema.FormatCount(len(listed), "file"), key.message)
		for _, subject := range listed {
			o.term.PrintLine("    %s", subject)
		}
	}
	for _, name := range needsShell {
		o.term.PrintLine("  If you trust %s with your shell, %s keeps its commands and settings", name, o.formatInstallCommand(string(name), "--allow-shell"))
	}
}

// printEscapedPrompts skips a package for which the notes of an export are more exact.
func (o *commonOptions) printEscapedPrompts(result *pkgmgr.InstallResult) {
	isReported := map[schema.Name]bool{}
	for _, exported := range result.Exported {
		for _, note := range exported.Notes {
			isReported[note.Package] = isReported[note.Package] || note.NeedsShell
		}
	}
	for _, escaped := range result.Escaped {
		if isReported[escaped.Name] {
			continue
		}
		var files []string
		linesByFile := map[string][]int{}
		for _, note := range escaped.Notes {
			files, linesByFile[note.File] = append(files, note.File), append(linesByFile[note.File], note.Lines...)
		}
		slices.Sort(files)
		files = slices.Compact(files)
		for i, file := range files {
			files[i] = formatLocation(file, slices.Compact(slices.Sorted(slices.Values(linesByFile[file]))))
		}
		separator := " "
		if len(files) > 1 {
			separator = "\n  "
		}
		o.term.PrintNotice(terminal.Note, schema.Notice{
			Message: fmt.Sprintf("hosts will not run the commands, read the files or grant the tools that %s names in%s", escaped.Name, separator+strings.Join(files, separator)),
			Hint:    fmt.Sprintf("if you trust %s with your shell, run %s", escaped.Name, o.formatInstallCommand(string(escaped.Name), "--allow-shell")),
		})
	}
}

// formatInstallCommand returns an install command for the project that o selects.
func (o *commonOptions) formatInstallCommand(args ...string) string {
	if o.global {
		args = append(args, "--global")
	}
	return "`" + strings.Join(append([]string{"prompts install"}, args...), " ") + "`"
}
