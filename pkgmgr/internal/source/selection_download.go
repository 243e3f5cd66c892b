package source

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// acceptPath reports whether a package may have file, and records the cause if not.
func (s *selector) acceptPath(file string) bool {
	switch {
	case schema.IsMetadataFile(file), s.rejectUnprintable(file):
	case schema.IsCredentialFile(file):
		s.omitted.addPaths(causeCredentials, file)
	case isReservedName(file):
		s.omitted.addPaths(causeReservedName, file)
	default:
		return true
	}
	return false
}

// addRequiredFiles fails if the files exceed the limits. It keeps a text file with hidden characters, which the caller refuses.
func (s *selector) addRequiredFiles(paths []string, prompts []format.PromptFiles) error {
	files, err := s.snapshot.FetchFiles(s.ctx, paths)
	isPrompt := map[string]bool{}
	for _, p := range prompts {
		isPrompt[p.File] = true
	}
	_ = s.budget.AddFile(0) // for [schema.ExecutablesFile]
	for file, data := range files {
		_ = s.budget.AddFile(int64(len(data))) // FetchFiles has applied the limits
		s.visited[file] = true
		s.addFile(file, data, !isPrompt[file] && bytes.IndexByte(data, 0) >= 0 && !isUnicodeText(data))
	}
	return err
}

func isUnicodeText(data []byte) bool {
	_, err := schema.DecodeUnicode(data)
	return err == nil
}

func (s *selector) addFile(file string, data []byte, skipsHiddenText bool) {
	switch {
	case schema.IsLFSPointer(data):
		s.omitted.addPaths(causeLFSPointer, file)
	case skipsHiddenText && (schema.Files{file: data}).CheckHiddenCharacters() != nil:
		s.omitted.addPaths(causeHiddenText, file)
	default:
		s.files[file] = data
	}
}

// addOptionalFiles adds the files of each priority together, or none of them. The result
// depends only on the sizes of the files, which a server does not send in advance.
func (s *selector) addOptionalFiles(paths []string) error {
	var groups [priorityUnused + 1][]string
	for _, file := range paths {
		if s.visited[file] {
			continue
		}
		if s.visited[file] = true; !s.acceptPath(file) {
			continue
		} else if schema.CheckPath(file) != nil {
			s.omitted.addPaths(causeUnsafePath, file)
			continue
		}
		directory, _ := s.plugins.FindRoot(file)
		level := getPriority(file[len(directory):])
		groups[level] = append(groups[level], file)
	}
	// Save requests if there are several groups and all of them fit.
	all := slices.Concat(groups[:]...)
	if s.maxPriority == priorityUnused && !slices.ContainsFunc(groups[:], func(group []string) bool { return len(group) == len(all) }) {
		if isAdded, err := s.addFilesWithinLimits(all); isAdded || err != nil {
			return err
		}
	}
	for level, group := range groups {
		if len(group) > 0 && priority(level) <= s.maxPriority {
			if isAdded, err := s.addFilesWithinLimits(group); err != nil {
				return err
			} else if isAdded {
				continue
			}
			s.maxPriority = priority(level) - 1
		}
		for _, file := range group {
			s.omitted.addPaths(causeTooLarge, s.abbreviatePath(file))
		}
	}
	return nil
}

func (s *selector) addFilesWithinLimits(paths []string) (isAdded bool, err error) {
	if len(s.files)+len(paths) >= schema.MaxPackageFiles {
		return false, nil
	}
	files, err := s.snapshot.FetchFiles(s.ctx, paths)
	if errors.Is(err, schema.ErrPackageTooLarge) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	budget, isWithinLimits := s.budget, true
	for _, data := range files {
		isWithinLimits = budget.AddFile(int64(len(data))) == nil // the budget only grows, so the last result decides
	}
	if !isWithinLimits {
		return false, nil
	}
	s.budget = budget
	for file, data := range files {
		s.addFile(file, data, true)
	}
	return true, nil
}

// abbreviatePath returns the top-level directory of file in its plugin, if that is one that no host loads.
func (s *selector) abbreviatePath(file string) string {
	directory, _ := s.plugins.FindRoot(file)
	if topLevel, _, ok := strings.Cut(file[len(directory):], "/"); ok && slices.Contains(format.AuxiliaryDirectories, strings.ToLower(topLevel)) {
		return directory + topLevel + "/"
	}
	return file
}
