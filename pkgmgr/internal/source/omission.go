package source

import (
	"maps"
	"slices"

	"github.com/promptspm/prompts/schema"
)

const maxListedPaths = 10

// An omissionCause explains why files are not in a package, and what the user can do about it.
type omissionCause struct {
	reason, hint string
	code         schema.Code
}

var (
	causeCredentials    = omissionCause{reason: "credential file"}
	causeReservedName   = omissionCause{reason: "the name is reserved for the generated list of executable files"}
	causeUnsafePath     = omissionCause{reason: "the path is not valid on every operating system"}
	causeUnprintable    = omissionCause{reason: "the name has an unprintable character"}
	causeHiddenText     = omissionCause{reason: "it has characters that make the displayed text differ from what a model receives"}
	causeLFSPointer     = omissionCause{reason: "Git LFS pointer instead of the content", hint: "clone the repository with Git LFS, and make that directory a local package"}
	causeSymlink        = omissionCause{reason: "symlink to a path that is missing, outside the repository, or its own parent directory"}
	causeOuterSymlink   = omissionCause{reason: "symlink to a path outside the directory"}
	causeSubmodule      = omissionCause{reason: "submodule", hint: "to get its prompts, install the submodule's own repository"}
	causeRepositoryOnly = omissionCause{reason: "configuration of the repository, not of the skill at its root"}
	causeTooLarge       = omissionCause{reason: "the package would exceed the size or file count limit"}
	causeExtraPrompt    = omissionCause{reason: "it would be loaded as an additional prompt"}
	causeDeselected     = omissionCause{reason: "referenced, but a prompt that is not selected", code: schema.CodeReferenceNotSelected}
	causeOutsidePath    = omissionCause{reason: "referenced, but outside the selected path", code: schema.CodeReferenceNotSelected}
)

// omissions are the paths that were excluded from a package, each with its first cause.
type omissions map[string]omissionCause

func (o omissions) addPaths(cause omissionCause, paths ...string) {
	for _, file := range paths {
		if _, ok := o[file]; !ok {
			o[file] = cause
		}
	}
}

// removePaths returns the sorted paths that have cause, and removes them.
func (o omissions) removePaths(cause omissionCause) (paths []string) {
	for _, file := range slices.Sorted(maps.Keys(o)) {
		if o[file] == cause {
			paths = append(paths, file)
			delete(o, file)
		}
	}
	return paths
}

// listErrors returns one error for each cause.
func (o omissions) listErrors() (errs []error) {
	var causes []omissionCause
	pathsByCause := map[omissionCause][]string{}
	for _, file := range slices.Sorted(maps.Keys(o)) {
		cause := o[file]
		if pathsByCause[cause] == nil {
			causes = append(causes, cause)
		}
		pathsByCause[cause] = append(pathsByCause[cause], file)
	}
	for _, cause := range causes {
		err := schema.Errorf("skipped %s (%s)", schema.FormatTruncatedList(pathsByCause[cause], maxListedPaths), cause.reason)
		if cause.hint != "" {
			err = err.WithHint("%s", cause.hint)
		} else if cause.code != 0 {
			err = err.WithCode(cause.code)
		}
		errs = append(errs, err)
	}
	return errs
}
