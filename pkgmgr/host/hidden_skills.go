package host

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
)

const denyAction = "deny"

// A hiddenSkillSetting is the config entry section.key, which names skills that a host must not offer to its
// model. It is needed where the host honors nothing in a skill's own files that the Agent Skills validator allows.
type hiddenSkillSetting struct {
	section, key string
	// isPermission is set for an object that maps each name to "deny", and leaves the user's
	// command. Otherwise the value is an array of names, which removes the command too.
	isPermission bool
	sourceHosts  []string // those whose skill directories the host reads, and which may have user-invoked skills
}

var (
	disabledSkillList = hiddenSkillSetting{section: "skills", key: "disabled", sourceHosts: []string{"agents"}}
	// The key is a pattern, because "skill" would replace a rule of that name in the user's config.
	skillPermissions = hiddenSkillSetting{section: "permission", key: "skill*", isPermission: true, sourceHosts: []string{"agents", "claude", "opencode"}}
)

// ListSkillSources returns the hosts whose exported skills h may have to hide.
func (h *Host) ListSkillSources() (sources []*Host) {
	if h.Config != nil && h.Config.hiddenSkills != nil {
		for _, name := range h.Config.hiddenSkills.sourceHosts {
			sources = append(sources, FindByName(name))
		}
	}
	return sources
}

var getManualSettingPattern = schema.CompileLazily(`\A---.*\n(?:(?:[^-\n].*|-[^-].*)?\n)*?disable-model-invocation:[ \t"']*(?i:true)`)

// ShouldHideSkill reports whether the skill in directory is user-invoked, and the user can invoke it once it is hidden.
func (c *Config) ShouldHideSkill(directory string) bool {
	readText := func(file string) []byte {
		data, _ := fsutil.ReadIfExists(filepath.Join(directory, file), schema.MaxResultBytes) // a host skips an unreadable skill too
		text, _ := schema.DecodeText(data)
		return text
	}
	if getManualSettingPattern().Match(readText(SkillFile)) {
		return c.hiddenSkills.isPermission
	}
	// A generated skill has only the Codex policy. The host gets the same prompt as a command.
	return string(readText(codexSettingsFile)) == codexManualPolicy
}

// HideSkills returns text with names among the hidden skills, and without the other previousNames.
// It preserves the user's entries, comments and formatting, and removes a section that it created once that is empty.
// isEmpty reports that only [emptyConfig] remains.
func (c *Config) HideSkills(text []byte, names, previousNames []string) (edited []byte, isEmpty bool, err error) {
	f, err := parseConfig(text)
	if err != nil {
		return nil, false, err
	}
	setting := c.hiddenSkills
	sectionValue := f.ensureMember(f.rootObject, 1, setting.section)
	if action, isLiteral := sectionValue.Value.(hujson.Literal); isLiteral && setting.isPermission {
		sectionValue.Value = f.expandAction(action)
	}
	section, isObject := sectionValue.Value.(*hujson.Object)
	if !isObject {
		return nil, false, fmt.Errorf("%s is not a JSON object", setting.section)
	}
	listValue := f.ensureMember(section, 2, setting.key)
	list := convertToObject(listValue.Value)
	if list == nil {
		return nil, false, fmt.Errorf("%s.%s is not a list of names", setting.section, setting.key)
	}
	if !f.updateNames(list, names, previousNames) {
		return text, false, nil
	}
	if listValue.Value = list; !setting.isPermission {
		listValue.Value = convertToArray(list)
	}
	if len(list.Members) == 0 && bytes.Equal(list.AfterExtra, f.formatNewline(2)) {
		removeMember(section, findMemberIndex(section, setting.key))
		if action, isLiteral := findMember(section, "*").(hujson.Literal); isLiteral && setting.isPermission &&
			bytes.Equal(hujson.Value{Value: section}.Pack(), hujson.Value{Value: f.expandAction(action)}.Pack()) {
			sectionValue.Value = action
		}
		f.removeEmptySection(setting.section)
	}
	return f.encodeJSON(), f.isEmpty(), nil
}

// expandAction returns the object that one action for all tools is short for. Its member is on the
// line of the opening brace, which distinguishes it from an object that the user or a formatter wrote.
func (f *jsonFile) expandAction(action hujson.Literal) *hujson.Object {
	expanded := &hujson.Object{AfterExtra: f.formatNewline(1)}
	f.addMember(expanded, 2, "*", action)
	expanded.Members[0].Name.BeforeExtra = nil
	return expanded
}

// updateNames adds the missing names to list, removes the other previousNames unless the
// user gave them another action, and reports whether list changed.
func (f *jsonFile) updateNames(list *hujson.Object, names, previousNames []string) (isChanged bool) {
	isExpected, isPresent := map[string]bool{}, map[string]bool{}
	for _, name := range previousNames {
		isExpected[name] = false
	}
	for _, name := range names {
		isExpected[name] = true
	}
	for i, member := range slices.Backward(list.Members) {
		name := member.Name.Value.(hujson.Literal).String()
		action, _ := member.Value.Value.(hujson.Literal)
		isDenied := member.Value.Value == nil || action.String() == denyAction // an array element has no value
		if expected, isManaged := isExpected[name]; isManaged && !expected && isDenied {
			removeMember(list, i)
			isChanged = true
		}
		isPresent[name] = true
	}
	for _, name := range names {
		if !isPresent[name] {
			f.addMember(list, 3, name, hujson.String(denyAction))
			isChanged, isPresent[name] = true, true
		}
	}
	return isChanged
}
