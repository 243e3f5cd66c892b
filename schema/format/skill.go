package format

import (
	"cmp"
	"path"
	"strings"

	"github.com/promptspm/prompts/schema"
)

var skillImporter = &importer{
	format:           schema.FormatSkill,
	extensions:       []string{".md"},
	matchFileName:    matchSkillFile,
	parseFile:        parseMarkdown,
	findPlaceholders: dollarSyntax{mayBeLiteral: true}.findPlaceholders,
	isDirectory:      true,
	hasAttachments:   true,
}

// matchSkillFile accepts a lowercase skill.md only where it cannot be a command or a documentation page.
func matchSkillFile(info pathInfo) (name string, ok bool) {
	parent := info.getParent()
	return parent, info.stem == "SKILL" ||
		info.lowerStem == "skill" && info.commandIndex < 0 && parent != "prompts" && !info.isInside(documentationDirectories)
}

// deriveSkillName names a skill at the repository root, which has no directory name.
func deriveSkillName(settings header) string {
	return cmp.Or(strings.Trim(getNonWordPattern().ReplaceAllString(settings.getText("name"), "-"), "-"), "skill")
}

// findSkills returns the skills by directory.
func (l Layout) findSkills(paths []string) map[string]*entry {
	skills := map[string]*entry{}
	for _, file := range paths {
		directory, base := path.Split(file)
		if strings.EqualFold(base, "skill.md") && (skills[directory] == nil || file < skills[directory].file) {
			if candidate := l.classifyPath(file); candidate.format == schema.FormatSkill && !candidate.isFallback {
				skills[directory] = candidate
			}
		}
	}
	return skills
}

// attachToSkill adds file to the innermost skill that contains it, unless the file
// is excluded. It returns false if file must still be classified.
func (l Layout) attachToSkill(file string, skills map[string]*entry) bool {
	for directory := file; directory != "" && len(skills) > 0; {
		directory, _ = path.Split(strings.TrimSuffix(directory, "/"))
		skill, innerPath := skills[directory], "/"+file[len(directory):]
		switch {
		case skill == nil:
			continue
		case strings.Contains(innerPath, "/.") && directory == "" && (l.omitsHiddenFiles || l.Root == "" && IsRepositoryConfig(file) || l.classifyPath(file).format != ""):
			return false // a repository that is one skill may also have .claude/commands
		case strings.Contains(innerPath, "/.") && l.omitsHiddenFiles:
		case file == skill.file, strings.Contains(innerPath, "/node_modules/"):
		case file == schema.ManifestFile, file == schema.LockFile:
		case l.Root == "" && !strings.Contains(file, "/") && getReadmeOrLicensePattern().MatchString(file):
		default:
			skill.companionFiles = append(skill.companionFiles, file)
		}
		return true
	}
	return false
}

// IsRepositoryConfig reports whether file configures the repository, and not a skill at
// its root: it is one of git's files, or in a top-level hidden directory such as .github.
func IsRepositoryConfig(file string) bool {
	topLevel, _, isDirectory := strings.Cut(file, "/")
	return strings.HasPrefix(topLevel, ".git") || isDirectory && strings.HasPrefix(topLevel, ".") && topLevel != path.Dir(PluginManifest)
}
