package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
)

// A Config is the JSON or JSONC file that lists a host's MCP servers.
type Config struct {
	Location
	WorkspaceVariable string // the host's variable for the project directory, if servers start in another

	alternatePaths []string            // relative to the file's directory; the last that exists takes precedence
	serversKey     string              // the top-level key of the server list
	nestedSection  string              // a key in section that is used instead, if present
	entryType      string              // the value of an entry's "type", or "" to omit the key
	commandIsArray bool                // "command" includes the arguments, and there is no "args"
	hiddenSkills   *hiddenSkillSetting // nil if the host needs none
}

// FindFile returns the config path in projectDirectory, or the user-level path if that is "".
func (c *Config) FindFile(projectDirectory string) string {
	file := c.ResolvePath(projectDirectory)
	for _, alternatePath := range c.alternatePaths {
		if alternatePath = filepath.Join(filepath.Dir(file), alternatePath); pathExists(alternatePath) {
			file = alternatePath
		}
	}
	return file
}

// AddServer returns text with an entry for command under the first unused of names.
// It preserves other entries, comments and formatting. An existing entry for the
// same project is replaced only if its executable is an absolute path that no longer exists.
// Of a customized entry, only the executable is replaced.
func (c *Config) AddServer(text []byte, command []string, names ...string) ([]byte, error) {
	f, err := parseConfig(text)
	if err != nil {
		return nil, err
	}
	f.ensureMember(f.rootObject, 1, c.serversKey)
	servers, depth := c.findServers(f.rootObject, command)
	if servers == nil {
		return nil, errors.New(c.serversKey + " is not a JSON object")
	}
	if i := findServerIndex(servers, command); i >= 0 {
		if existingCommand := parseCommand(servers.Members[i].Value); !filepath.IsAbs(existingCommand[0]) || pathExists(existingCommand[0]) {
			return text, nil
		}
		if entry := &servers.Members[i].Value; isCustomized(*entry) {
			cmp.Or(entry.Find("/command/0"), entry.Find("/command"), new(hujson.Value)).Value = hujson.String(command[0])
			return f.encodeJSON(), nil
		}
		removeMember(servers, i)
	}
	for _, name := range names {
		if findMember(servers, name) == nil {
			f.addMember(servers, depth, name, c.formatEntry(command))
			return f.encodeJSON(), nil
		}
	}
	return nil, errors.New("a different server is already named " + names[0])
}

// RemoveServer returns text without the entry for command's project, and without a
// section that [Config.AddServer] created for it. It keeps a customized entry.
// isEmpty reports that only [emptyConfig] remains.
func (c *Config) RemoveServer(text []byte, command []string) (edited []byte, isEmpty bool, err error) {
	f, err := parseConfig(text)
	if err != nil {
		return nil, false, err
	}
	servers, _ := c.findServers(f.rootObject, command)
	if servers == nil {
		return text, false, nil
	}
	entryCount := len(servers.Members)
	for i, m := range slices.Backward(servers.Members) {
		if servesSameProject(m.Value, command) && !isCustomized(m.Value) {
			removeMember(servers, i)
		}
	}
	if len(servers.Members) == entryCount {
		return text, false, nil
	}
	f.removeEmptySection(c.serversKey)
	return f.encodeJSON(), f.isEmpty(), nil
}

// FindServerName returns the name of the entry for command's project in text, or "".
func (c *Config) FindServerName(text []byte, command []string) string {
	f, err := parseConfig(text)
	if err != nil {
		return ""
	}
	if servers, _ := c.findServers(f.rootObject, command); servers != nil {
		if i := findServerIndex(servers, command); i >= 0 {
			return servers.Members[i].Name.Value.(hujson.Literal).String()
		}
	}
	return ""
}

// isCustomized reports whether a server entry has a key or a flag that only a user writes.
func isCustomized(entry hujson.Value) bool {
	object, isObject := entry.Value.(*hujson.Object)
	return !isObject || slices.ContainsFunc(object.Members, func(m hujson.ObjectMember) bool {
		return !slices.Contains([]string{"type", "command", "args"}, m.Name.Value.(hujson.Literal).String())
	}) || slices.ContainsFunc(parseCommand(entry), func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return strings.HasPrefix(flag, "-") && !slices.Contains([]string{"--host", "--dir", "--global", "-g"}, flag)
	})
}

// FindConnectedProject returns the nearest of directory and its parents that is a project whose
// config starts the server, or "". A host that starts in a subdirectory reads that config too.
func (c *Config) FindConnectedProject(directory string) string {
	if c == nil || c.Project == "" {
		return ""
	}
	for previous := ""; directory != previous; previous, directory = directory, filepath.Dir(directory) {
		file := c.FindFile(directory)
		if file == c.FindFile("") || !pathExists(filepath.Join(directory, schema.ManifestFile)) {
			continue
		}
		text, _ := fsutil.ReadIfExists(file, math.MaxInt32) // an unreadable config starts no server
		if c.FindServerName(text, []string{"prompts", "serve"}) != "" {
			return directory
		}
	}
	return ""
}

// findServers returns the object that lists the servers, or nil, and the nesting depth of its members.
func (c *Config) findServers(rootObject *hujson.Object, command []string) (servers *hujson.Object, depth int) {
	servers, _ = findMember(rootObject, c.serversKey).(*hujson.Object)
	if servers != nil && c.nestedSection != "" && findServerIndex(servers, command) < 0 {
		if nested, ok := findMember(servers, c.nestedSection).(*hujson.Object); ok && findMember(nested, "type") == nil {
			return nested, 3
		}
	}
	return servers, 2
}

func (c *Config) formatEntry(command []string) hujson.Literal {
	formatArray := func(args []string) string {
		quoted := make([]string, len(args))
		for i, arg := range args {
			quoted[i] = string(hujson.String(arg))
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	fields := `"command": ` + string(hujson.String(command[0])) + `, "args": ` + formatArray(command[1:])
	if c.commandIsArray {
		fields = `"command": ` + formatArray(command)
	}
	if c.entryType != "" {
		fields = `"type": "` + c.entryType + `", ` + fields
	}
	return hujson.Literal("{" + fields + "}")
}

// findServerIndex returns the index of the entry that serves the same project as command, or -1.
func findServerIndex(servers *hujson.Object, command []string) int {
	return slices.IndexFunc(servers.Members, func(m hujson.ObjectMember) bool { return servesSameProject(m.Value, command) })
}

func servesSameProject(entry hujson.Value, command []string) bool {
	args := parseCommand(entry)
	if len(args) < 2 || !strings.HasPrefix(args[1], "serve") || parseProjectFlag(args) != parseProjectFlag(command) {
		return false
	}
	return args[0] == command[0] || strings.TrimSuffix(path.Base(strings.ReplaceAll(args[0], `\`, "/")), ".exe") == "prompts"
}

func parseProjectFlag(command []string) string {
	for i, arg := range command {
		directory, hasDirectory := strings.CutPrefix(arg, "--dir=")
		if arg == "--dir" && i+1 < len(command) {
			directory, hasDirectory = command[i+1], true
		}
		switch {
		case arg == "--global" || arg == "-g":
			return "--global"
		case hasDirectory && directory != "." && directory != "${workspaceFolder}" && !strings.HasPrefix(directory, "${CLAUDE_PROJECT_DIR"):
			return directory
		}
	}
	return ""
}

func parseCommand(entry hujson.Value) []string {
	entry = entry.Clone()
	entry.Standardize()
	var separateForm struct {
		Command string
		Args    []string
	}
	if json.Unmarshal(entry.Pack(), &separateForm) == nil {
		return append([]string{separateForm.Command}, separateForm.Args...)
	}
	var arrayForm struct{ Command []string }
	_ = json.Unmarshal(entry.Pack(), &arrayForm) // an entry of any other shape has no command
	return arrayForm.Command
}
