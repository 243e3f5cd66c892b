package schema

import (
	"bytes"
	"strings"
)

// ExecutablesFile lists a package's executable files, one path on each line. As a file of
// the package it is in the digest, so it is signed, and it survives storage that has no modes.
const ExecutablesFile = "prompts.executables"

// FindExecutables returns the set of executable files: those that [ExecutablesFile]
// lists, or in a package without it, those that start with "#!".
func (f Files) FindExecutables() map[string]bool {
	executables := map[string]bool{}
	if list, ok := f[ExecutablesFile]; ok {
		for line := range strings.Lines(string(list)) {
			executables[strings.TrimSuffix(line, "\n")] = true
		}
		return executables
	}
	for file, data := range f {
		if bytes.HasPrefix(data, []byte("#!")) {
			executables[file] = true
		}
	}
	return executables
}

// SetExecutables records which files are executable. It replaces any [ExecutablesFile],
// and omits that file if the default is correct for every file.
func (f Files) SetExecutables(isExecutable func(file string) bool) {
	delete(f, ExecutablesFile)
	list, defaults, isNeeded := []byte{}, f.FindExecutables(), false
	for _, file := range f.ListPaths() {
		if isExecutable(file) {
			list = append(list, file+"\n"...)
		}
		isNeeded = isNeeded || isExecutable(file) != defaults[file]
	}
	if isNeeded {
		f[ExecutablesFile] = list
	}
}
