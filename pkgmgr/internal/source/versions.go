package source

import (
	"slices"
	"strings"

	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A VersionInfo is a version that a source lists.
type VersionInfo struct {
	Version schema.Version `json:"version"`
	Yanked  string         `json:"yanked,omitempty"`  // the reason
	Refused string         `json:"refused,omitempty"` // the reason; a listing does not set it, since it verifies no release
	Object  registry.Hash  `json:"-"`                 // its tag, or in an unsigned repository its commit
}

// Versions are the versions of a package, highest first.
type Versions []VersionInfo

func sortTags(tags map[schema.Version]registry.Hash) Versions {
	versions := make(Versions, 0, len(tags))
	for version, object := range tags {
		versions = append(versions, VersionInfo{Version: version, Object: object})
	}
	versions.SortDescending()
	return versions
}

// SortDescending sorts v in place, highest first.
func (v Versions) SortDescending() {
	slices.SortFunc(v, func(a, b VersionInfo) int { return b.Version.Compare(a.Version) })
}

// FindVersion returns the entry for a version, or the zero VersionInfo.
func (v Versions) FindVersion(version schema.Version) VersionInfo {
	if i := slices.IndexFunc(v, func(info VersionInfo) bool { return info.Version == version }); i >= 0 {
		return v[i]
	}
	return VersionInfo{}
}

// ExcludeYanked returns the versions that are not yanked.
func (v Versions) ExcludeYanked() Versions {
	return slices.DeleteFunc(slices.Clone(v), func(info VersionInfo) bool { return info.Yanked != "" })
}

// FindHighest returns the highest version in a range, or the zero Version. v may be in any order.
func (v Versions) FindHighest(versionRange schema.Range) (highest schema.Version) {
	for _, info := range v {
		if (highest.IsZero() || info.Version.Compare(highest) > 0) && versionRange.Allows(info.Version) {
			highest = info.Version
		}
	}
	return highest
}

// FindLatest returns the highest release that is not yanked, else the highest
// such prerelease, else the zero Version.
func (v Versions) FindLatest() schema.Version {
	unyanked := v.ExcludeYanked()
	if latest := unyanked.FindHighest(schema.AnyRelease); !latest.IsZero() || len(unyanked) == 0 {
		return latest
	}
	return unyanked[0].Version
}

// FindNearest returns the highest release that shares the longest prefix with
// the text of a range. v must not be empty.
func (v Versions) FindNearest(rangeText string) schema.Version {
	rangeText = strings.TrimLeft(rangeText, "^~<>=v ")
	for length := len(rangeText); length >= 0; length-- {
		for _, info := range v {
			if strings.HasPrefix(info.Version.String(), rangeText[:length]) && (!info.Version.IsPrerelease() || length == len(rangeText)) {
				return info.Version
			}
		}
	}
	return v[0].Version
}
