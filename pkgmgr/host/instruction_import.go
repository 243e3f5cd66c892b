package host

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/promptspm/prompts/schema"
)

// When a model reads a file, Claude Code and Gemini CLI add the instruction files of the
// directories above it, and the files that those import with @path, recursively.

var instructionFileNames = []string{"agents.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md"}

func isInstructionFile(file string) bool {
	file = foldPath("/" + file)
	return slices.Contains(instructionFileNames, path.Base(file)) || strings.Contains(file, "/.claude/rules/")
}

// getImportPattern matches wherever a Markdown text token can start, which is more than any host does.
var getImportPattern = schema.CompileLazily(`(?:^|[^\w'"])@([\w./~\\$][^\s@]*)`)

// maxImportLength bounds the work on one import. A longer one is escaped.
const maxImportLength = 160

// An importIndex tells whether an import of a package's file could lead to a file of the user's.
// It has every file by folded path, with a function that reports whether the file has imports.
type importIndex map[string]func() bool

func newImportIndex(files schema.Files) importIndex {
	index := importIndex{}
	for file, data := range files {
		index[foldPath(file)] = sync.OnceValue(func() bool {
			return index.findImports(file, string(data), func(string) bool { return true }) != nil
		})
	}
	return index
}

// findImports returns the imports in text that may leave the package, and those of a package file that isUnsafe accepts.
func (x importIndex) findImports(file, text string, isUnsafe func(foldedPath string) bool) (imports []occurrence) {
	for _, match := range getImportPattern().FindAllStringSubmatchIndex(text, -1) {
		target, isMatch := text[match[2]:match[3]], false
		switch {
		case target[0] == '/' && text[match[0]] == '`': // usually a module alias in a code span
			_, err := os.Lstat(target[:indexOrLength(target, func(r rune) bool { return r == '`' || r == '#' })])
			isMatch = err == nil
		case target[0] == '/' || target[0] == '~' || strings.Contains(target, "..") || strings.ContainsAny(target, `\:$`) || len(target) > maxImportLength:
			isMatch = true
		default: // a host may end the path at any punctuation
			for end := range len(target) + 1 {
				if end == len(target) || !isWordCharacter(rune(target[end])) {
					candidate := foldPath(path.Join(path.Dir(file), target[:end]))
					isMatch = isMatch || x[candidate] != nil && isUnsafe(candidate)
				}
			}
		}
		if isMatch {
			imports = append(imports, occurrence{kind: fileKind, offset: match[2]})
		}
	}
	return imports
}

// escapeImports keeps only the imports of package files that import nothing.
func escapeImports(file string, data []byte, scope Scope) ([]byte, []Note) {
	if scope.AllowShell || !bytes.Contains(data, []byte("@")) {
		return data, nil
	}
	index, text := scope.getImportIndex(), string(data)
	imports := index.findImports(file, text, func(foldedPath string) bool { return index[foldedPath]() })
	return []byte(insertSpaces(text, imports)), describeEscapes("escaped", file, text, 1, imports)
}
