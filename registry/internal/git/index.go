package git

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

// An IndexEntry is git's view of a tracked path.
type IndexEntry struct {
	mode       filemode.FileMode
	indexEOL   string // "lf", "crlf", "mixed", "none" or "-text"
	workEOL    string
	attributes []string
}

// IsExecutable reports whether the entry has mode 100755.
func (e IndexEntry) IsExecutable() bool { return e.mode == filemode.Executable }

// IsSymlink reports whether the entry is a symlink, which a checkout may have written as a text file.
func (e IndexEntry) IsSymlink() bool { return e.mode == filemode.Symlink }

// IsSubmodule reports whether the entry is a submodule.
func (e IndexEntry) IsSubmodule() bool { return e.mode == filemode.Submodule }

// RestoreLineEndings returns the file's data without the conversion that depends on
// the user's configuration: as it is committed, or as its eol attribute requires.
func (e IndexEntry) RestoreLineEndings(data []byte) []byte {
	if e.indexEOL != "lf" || e.workEOL == "-text" || slices.Contains(e.attributes, "-text") {
		return data
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	if slices.Contains(e.attributes, "eol=crlf") {
		return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data
}

// HasFileModes reports whether the file system of directory has an executable bit. It does not run git.
func HasFileModes(directory string) bool {
	if runtime.GOOS == "windows" {
		return false
	}
	r := findEnclosingRepository(directory)
	if r == nil {
		return true
	}
	// git init probes the file system, and writes the result to the repository's own config.
	cfg := gitconfig.New()
	_ = gitconfig.NewDecoder(strings.NewReader(readTrimmedFile(r.joinPath("config")))).Decode(cfg)
	return !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(cfg.Section("core").Option("filemode")))
}

// ReadIndex returns the entries for paths, and possibly others, by path relative to directory.
// It includes the files of initialized submodules. Outside a repository it does not run git.
func ReadIndex(ctx context.Context, directory string, paths []string) (map[string]IndexEntry, error) {
	records, err := listFiles(ctx, directory, paths, "--stage", "--eol")
	entries := make(map[string]IndexEntry, len(records))
	for _, record := range records {
		// MODE ID STAGE <tab> i/EOL w/EOL attr/ATTRIBUTES <tab> PATH
		columns := strings.SplitN(record, "\t", 3)
		if len(columns) < 3 {
			continue
		}
		modeText, _, _ := strings.Cut(columns[0], " ")
		mode, _ := filemode.New(modeText)
		eolText, attributes, _ := strings.Cut(columns[1], "attr/")
		indexEOL, workEOL, _ := strings.Cut(strings.TrimPrefix(eolText, "i/"), "w/")
		entries[columns[2]] = IndexEntry{mode, strings.TrimSpace(indexEOL), strings.TrimSpace(workEOL), strings.Fields(attributes)}

		// With --recurse-submodules, git does not report the line endings in a submodule's index.
		if submodule := filepath.Join(directory, columns[2]); mode == filemode.Submodule && openRepositoryAt(filepath.Join(submodule, ".git")) != nil {
			innerEntries, err := ReadIndex(ctx, submodule, listInnerPaths(paths, columns[2]))
			if err != nil {
				return nil, err
			}
			for file, entry := range innerEntries {
				entries[path.Join(columns[2], file)] = entry
			}
		}
	}
	return entries, err
}

// listInnerPaths returns the paths that are below directory, relative to it.
func listInnerPaths(paths []string, directory string) (innerPaths []string) {
	for _, file := range paths {
		if innerPath, ok := strings.CutPrefix(file, directory+"/"); ok {
			innerPaths = append(innerPaths, innerPath)
		}
	}
	return innerPaths
}

// IgnoredPaths are the untracked files and directories that git ignores.
type IgnoredPaths map[string]bool

// ContainsPath reports whether file, or a directory above it, is ignored.
func (p IgnoredPaths) ContainsPath(file string) bool {
	for len(p) > 0 && !p[file] && file != path.Dir(file) {
		file = path.Dir(file)
	}
	return p[file]
}

// FindIgnoredPaths returns what git ignores at or below paths, relative to directory. Outside a repository it does not run git.
func FindIgnoredPaths(ctx context.Context, directory string, paths []string) (IgnoredPaths, error) {
	records, err := listFiles(ctx, directory, paths, "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil && strings.Contains(err.Error(), "directory entry not superset of prefix") {
		return IgnoredPaths{".": true}, nil // git fails in this way if it ignores a parent of directory
	}
	ignored := IgnoredPaths{}
	for _, record := range records {
		ignored[path.Clean(record)] = true
	}
	return ignored, err
}

// listFiles runs git ls-files on the top-level entries that contain paths.
func listFiles(ctx context.Context, directory string, paths []string, options ...string) ([]string, error) {
	if len(paths) == 0 || findEnclosingRepository(directory) == nil {
		return nil, nil
	}
	var pathspecs []string
	for _, file := range paths {
		topLevel, _, _ := strings.Cut(file, "/")
		pathspecs = append(pathspecs, topLevel)
	}
	const maxPathspecs = 100 // a command line is limited to 32 KiB on Windows
	if pathspecs = slices.Compact(slices.Sorted(slices.Values(pathspecs))); len(pathspecs) > maxPathspecs {
		pathspecs = nil
	}
	// core.fsmonitor names a program, which reading a package must not start.
	args := slices.Concat([]string{"--literal-pathspecs", "-c", "core.fsmonitor=false", "ls-files", "-z"}, options, []string{"--"}, pathspecs)
	output, err := (&Client{Dir: directory}).runGit(ctx, "", args...)
	if err != nil && !strings.Contains(err.Error(), "not a git repository") { // beyond GIT_CEILING_DIRECTORIES
		return nil, fmt.Errorf("listing the files of %s: %w", directory, err)
	}
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), nil
}
