package registry

import (
	"context"

	"github.com/promptspm/prompts/registry/internal/git"
)

type (
	// A Client holds the configuration, credentials and connections that registries share.
	Client = git.Client
	// A Hash is a git object id.
	Hash = git.Hash
	// IgnoredPaths are the untracked files and directories that git ignores.
	IgnoredPaths = git.IgnoredPaths
	// An IndexEntry is git's view of a tracked path.
	IndexEntry = git.IndexEntry
	// A Snapshot is one directory of a commit, whose files are fetched on demand.
	Snapshot = git.Snapshot
	// A Tag is an annotated git tag.
	Tag = git.Tag
)

// The errors of the git transport that callers match with errors.Is.
var (
	ErrTagExists    = git.ErrRefExists
	ErrNoRepository = git.ErrNoRepository
)

// ParseHash parses a full object id.
func ParseHash(text string) (Hash, error) { return git.ParseHash(text) }

// ParseTag parses a tag object.
func ParseTag(raw []byte) (*Tag, error) { return git.ParseTag(raw) }

// InitBare creates an empty registry at path.
func InitBare(path string) error { return git.InitBare(path) }

// InspectWorkTree returns the git status of paths, which are relative to directory.
func InspectWorkTree(ctx context.Context, directory string, paths []string) (git.WorkTree, error) {
	return git.InspectWorkTree(ctx, directory, paths)
}

// ReadIndex returns git's entries for paths, which are relative to directory.
func ReadIndex(ctx context.Context, directory string, paths []string) (map[string]IndexEntry, error) {
	return git.ReadIndex(ctx, directory, paths)
}

// FindIgnoredPaths returns what git ignores at or below paths, which are relative to directory.
func FindIgnoredPaths(ctx context.Context, directory string, paths []string) (IgnoredPaths, error) {
	return git.FindIgnoredPaths(ctx, directory, paths)
}

// HasFileModes reports whether the file system of directory has an executable bit.
func HasFileModes(directory string) bool { return git.HasFileModes(directory) }

// CheckURL reports, without any I/O, whether url is safe and has a known scheme.
func CheckURL(url string) error { return git.CheckURL(url) }

// IsLocal reports whether url is a path or a file:// URL.
func IsLocal(url string) bool { return git.IsLocal(url) }

// StripCredentials returns url without its password or token.
func StripCredentials(url string) string { return git.StripCredentials(url) }

// NormalizeURL removes the differences that git hosts ignore: the kind of path
// separator, trailing separators and the .git suffix.
func NormalizeURL(url string) string { return git.NormalizeURL(url) }

// IsSameRepository reports whether two URLs differ only in scheme, user or what
// [NormalizeURL] removes, as the read and write URLs of one repository do.
func IsSameRepository(a, b string) bool {
	return git.IdentifyRepository(a) == git.IdentifyRepository(b)
}
