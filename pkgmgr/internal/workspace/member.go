package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/promptspm/prompts/schema"
)

// A Member is a package in the same repository. It substitutes for its release
// until that is published.
type Member struct {
	Directory string
	Manifest  *schema.Manifest
	Version   schema.Version // the manifest's, or the one that it will be published as
}

// Members are the packages of a repository, by name.
type Members map[schema.Name]Member

// readMember returns nil for a directory without a named package.
func readMember(directory string) (*Member, error) {
	document, err := ReadDocument(directory)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", directory, err)
	}
	if manifest := document.GetManifest(); manifest.Name != "" {
		return &Member{directory, manifest, manifest.Version}, nil
	}
	return nil, nil
}

// FindSiblingMembers returns the readable packages in the children of the project's parent directory.
func (p *Project) FindSiblingMembers() Members {
	members := Members{}
	entries, _ := os.ReadDir(filepath.Dir(p.Dir))
	for _, entry := range entries {
		if member, _ := readMember(filepath.Join(filepath.Dir(p.Dir), entry.Name())); member != nil {
			members[member.Manifest.Name] = *member
		}
	}
	return members
}

// FindDescendantMembers returns the packages in and below the project's directory.
func (p *Project) FindDescendantMembers() (Members, error) {
	members := Members{}
	return members, filepath.WalkDir(p.Dir, func(directory string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case directory != p.Dir && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "testdata", "vendor"}, entry.Name())):
			return fs.SkipDir
		}
		member, err := readMember(directory)
		if member == nil {
			return err
		}
		if other, exists := members[member.Manifest.Name]; exists {
			return fmt.Errorf("both %s and %s contain the package %s", other.Directory, directory, member.Manifest.Name)
		}
		members[member.Manifest.Name] = *member
		return nil
	})
}
