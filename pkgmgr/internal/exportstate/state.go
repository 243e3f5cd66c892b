// Package exportstate reads and writes the record of which files in a host's
// directories were exported. A file that it does not list belongs to the user.
package exportstate

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
)

const (
	// FileName is the state file, in the parent of a host's directories.
	FileName = ".prompts-export"

	currentFormat = 2
	maxStateBytes = 256 << 20
)

// A Mode says which prompts a host gets as files.
type Mode string

// The modes. Their values are keys in the state file.
const (
	ModeNone      Mode = ""
	ModeAll       Mode = "export"
	ModePreferred Mode = "connect" // those that a file carries better than MCP
)

// A State is the content of a state file.
type State struct {
	// IsLegacy is set for format 1, which has no other field: its files have markers.
	IsLegacy bool
	Project  string // the owner's directory, relative to the state file's
	Hosts    map[string]Mode
	// Files has the versions of each file, by path: one, or several during an export.
	Files map[string][]Entry
}

// An Entry is one version of an exported file.
type Entry struct {
	Digest schema.Digest
	// Packages is the file's package, then those whose partials it contains. The project itself is "".
	Packages []schema.Name
}

// New returns an empty state.
func New() *State { return &State{Hosts: map[string]Mode{}, Files: map[string][]Entry{}} }

// Read returns the state in directory, or nil if it has none. It ignores git's conflict
// markers, so that after a merge the files of both sides are recognized.
func Read(directory string) (*State, error) {
	path := filepath.Join(directory, FileName)
	data, err := fsutil.ReadIfExists(path, maxStateBytes)
	if err != nil || data == nil {
		return nil, err
	}
	if data, err = schema.DecodeText(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	state := New()
	state.IsLegacy = true
	for line := range strings.Lines(string(data)) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(fields) == 3 && fs.ValidPath(fields[0]) && strings.Contains(fields[0], "/") {
			state.AddEntry(fields[0], Entry{schema.Digest(fields[1]), parsePackages(fields[2])})
			continue
		}
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "format":
			if format, _ := strconv.Atoi(value); format != currentFormat {
				return nil, schema.Errorf("%s has format %s, and this program reads %d", path, value, currentFormat).WithHint("upgrade prompts")
			}
			state.IsLegacy = false
		case "project":
			state.Project = value
		case string(ModeAll), string(ModePreferred):
			state.Hosts[value] = Mode(key)
		}
	}
	return state, nil
}

func parsePackages(field string) (names []schema.Name) {
	for name := range strings.SplitSeq(field, ",") {
		names = append(names, schema.Name(strings.TrimPrefix(name, ".")))
	}
	return names
}

// AddEntry adds a version of file, or replaces the one with the same digest.
func (s *State) AddEntry(file string, entry Entry) {
	others := slices.DeleteFunc(slices.Clone(s.Files[file]), func(other Entry) bool { return other.Digest == entry.Digest })
	s.Files[file] = append(others, entry)
}

// Encode returns the text of the state file.
func (s *State) Encode() []byte {
	text := fmt.Appendf(nil, "# Written by prompts: the files that it exported here. Commit it if you commit them.\nformat: %d\nproject: %s\n", currentFormat, s.Project)
	for _, name := range slices.Sorted(maps.Keys(s.Hosts)) {
		text = fmt.Appendf(text, "%s: %s\n", s.Hosts[name], name)
	}
	for _, file := range slices.Sorted(maps.Keys(s.Files)) {
		for _, entry := range s.Files[file] {
			text = fmt.Appendf(text, "%s\t%s", file, entry.Digest)
			separator := byte('\t')
			for _, name := range entry.Packages {
				if name == "" {
					name = "."
				}
				text, separator = append(append(text, separator), name...), ','
			}
			text = append(text, '\n')
		}
	}
	return text
}

// HasDigest reports whether a version of file has digest.
func (s *State) HasDigest(file string, digest schema.Digest) bool {
	return slices.ContainsFunc(s.Files[file], func(entry Entry) bool { return entry.Digest == digest })
}

// HasContent reports whether data is a version of file, apart from line endings that git converted.
func (s *State) HasContent(file string, data []byte) bool {
	if s.Files[file] == nil {
		return false
	}
	if s.HasDigest(file, schema.ComputeDigest(data)) {
		return true
	}
	data = NormalizeLineEndings(data)
	return s.HasDigest(file, schema.ComputeDigest(data)) || s.HasDigest(file, schema.ComputeDigest(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))))
}

// NormalizeLineEndings converts CRLF to LF, as git does.
func NormalizeLineEndings(data []byte) []byte {
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// DeleteExportedFiles deletes from the files of the package in directory those that
// were exported into it. They belong to other packages, unless they were edited.
func DeleteExportedFiles(directory string, files schema.Files) {
	states := map[string]*State{}
	for _, file := range files.ListPaths() {
		parent, innerPath, _ := strings.Cut(file, "/")
		state, isRead := states[parent]
		if !isRead {
			state, _ = Read(filepath.Join(directory, parent)) // an export reports an invalid state
			states[parent] = state
		}
		if state != nil && !state.IsLegacy {
			if innerPath == FileName || state.HasContent(innerPath, files[file]) {
				delete(files, file)
			}
		} else if marker := ParseMarker(file, files[file]); marker != nil && !marker.IsEdited {
			maps.DeleteFunc(files, func(other string, _ []byte) bool { return other == file || marker.SupportingFiles[other] != "" })
		}
	}
}
