package host

import (
	"bytes"
	"encoding/json/v2"
	"path"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/promptspm/prompts/schema"
)

// descriptivePluginKeys are the keys of a plugin's manifest that load nothing.
var descriptivePluginKeys = []string{
	"$schema", "name", "displayName", "version", "description", "author", "homepage", "repository", "license",
	"keywords", "category", "tags", "metadata", "userConfig",
}

// A pluginManifest is a parsed plugin.json.
type pluginManifest struct {
	name string // "" if the file is invalid
	// locations has the files and directories of commands, agents and skills, by key. They are
	// relative to the plugin, and in [foldPath] form.
	locations map[string][]string
	data      []byte // with only the keys that start no process
	notes     []Note
}

// parsePluginManifest also sets the name in the result's data to newName, unless that is "".
func parsePluginManifest(file string, data []byte, newName string) (m pluginManifest) {
	text, _ := schema.DecodeUnicode(data)
	root, err := hujson.Parse(text)
	object, isObject := root.Value.(*hujson.Object)
	if err != nil || !isObject || !root.IsStandard() {
		return m
	}
	m.locations = map[string][]string{"commands": nil, "skills": {"skills"}, "agents": nil}
	for i, member := range slices.Backward(object.Members) {
		key := member.Name.Value.(hujson.Literal).String()
		addNote := func(message string) {
			m.notes = append(m.notes, Note{File: file, Lines: []int{bytes.Count(text[:member.Name.StartOffset], []byte("\n")) + 1}, Message: message})
		}
		_, isLocationKey := m.locations[key]
		switch values := parseStringList(member.Value); {
		case key == "name" && len(values) == 1:
			if m.name = values[0]; newName != "" && newName != m.name {
				object.Members[i].Value.Value = hujson.String(newName)
				addNote("renamed the plugin to " + newName)
			}
		case isLocationKey && values != nil:
			for _, location := range values {
				m.locations[key] = append(m.locations[key], foldPath(path.Clean(location)))
			}
		case !slices.Contains(descriptivePluginKeys, key):
			removeMember(object, i)
			addNote("removed " + key + ", which could start a process")
		}
	}
	if m.locations["commands"] == nil {
		m.locations["commands"] = []string{"commands"}
	}
	slices.Reverse(m.notes)
	m.data = root.Pack()
	return m
}

// parseStringList returns a JSON string or a list of strings, and nil for any other value.
func parseStringList(value hujson.Value) (values []string) {
	data := value.Pack()
	if value.Value.Kind() == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if json.Unmarshal(data, &values) != nil {
		return nil
	}
	return values
}
