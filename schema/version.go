package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/Masterminds/semver/v3"
)

// A Version is a semantic version without build metadata. The zero Version means no
// version. Versions are comparable with ==.
type Version struct{ parsed semver.Version }

const (
	maxVersionNumber = 1<<53 - 1 // npm's limit; Increment cannot overflow
	maxRangeBytes    = 512
)

// ParseVersion parses x.y.z or x.y.z-pre, with or without a leading "v".
func ParseVersion(text string) (Version, error) {
	v, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	if err != nil || max(v.Major(), v.Minor(), v.Patch()) > maxVersionNumber {
		return Version{}, Errorf("%q is not a version", text).WithHint("a version has three numbers, such as 1.2.0 or 2.0.0-rc.1")
	}
	if v.Metadata() != "" {
		return Version{}, Errorf("version %q has +build metadata, which does not order versions", text).WithHint("remove the + suffix")
	}
	return Version{*v}, nil
}

func (v Version) String() string { return v.parsed.Original() }

// IsZero reports whether v is the zero Version.
func (v Version) IsZero() bool { return v == Version{} }

// IsPrerelease reports whether v has a -pre part.
func (v Version) IsPrerelease() bool { return v.parsed.Prerelease() != "" }

// Compare orders versions by semver precedence.
func (v Version) Compare(w Version) int { return v.parsed.Compare(&w.parsed) }

func (v Version) getCoreNumbers() [3]uint64 {
	return [3]uint64{v.parsed.Major(), v.parsed.Minor(), v.parsed.Patch()}
}

// MarshalText implements [encoding.TextMarshaler].
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = ParseVersion(string(text))
	return err
}

// SortVersions sorts versions in descending order.
func SortVersions(versions []Version) {
	slices.SortFunc(versions, func(a, b Version) int { return b.Compare(a) })
}

// A Range is a set of versions in npm's notation. The zero Range allows
// everything, prereleases included.
type Range struct {
	text         string
	alternatives []alternative
}

// An alternative is one operand of "||".
type alternative struct {
	constraints *semver.Constraints
	prereleases [][3]uint64 // the x.y.z of each prerelease in the operand
}

var (
	prereleasePattern = regexp.MustCompile(`\d+\.\d+\.\d+-[0-9A-Za-z.-]+`)
	// The library reads ~0.0.0 as any version; npm stops below 0.1.0.
	tildeZeroPattern = regexp.MustCompile(`~>?\s*v?(0\.0\.0(?:-[0-9A-Za-z.-]+)?)(\s|,|$)`)
)

// AnyRelease is the range of all versions but prereleases.
var AnyRelease, _ = ParseRange("*")

// ParseRange parses a range such as "1.2", "^1.0" or ">=1.2.0 <2 || 3".
func ParseRange(text string) (Range, error) {
	if r, ok := rangeCache.Load(text); ok {
		return r.(Range), nil
	}
	versionRange, err := parseUncachedRange(text)
	if err == nil && rangeCacheCount.Add(1) <= maxCachedRanges {
		rangeCache.Store(text, versionRange)
	}
	return versionRange, err
}

// Parsing a range is slow, and a graph has few distinct ranges.
var (
	rangeCache      sync.Map
	rangeCacheCount atomic.Int64
)

const maxCachedRanges = 1024

func parseUncachedRange(s string) (Range, error) {
	versionRange := Range{text: strings.TrimSpace(s)}
	if len(versionRange.text) > maxRangeBytes {
		return Range{}, fmt.Errorf("the range %.20q… is longer than %d bytes, the limit", versionRange.text, maxRangeBytes)
	}
	if strings.Contains(s, "+") {
		return Range{}, Errorf("range %q has +build metadata, which does not order versions", s).WithHint("remove the + suffix")
	}
	for part := range strings.SplitSeq(versionRange.text, "||") {
		constraints, err := semver.NewConstraint(tildeZeroPattern.ReplaceAllString(part, ">=$1 <0.1.0$2"))
		if err != nil {
			return Range{}, Errorf("%q is not a version range", s).WithHint("write a range as npm does: 1.2, ^1.2.0, ~1.2.3 or \">=1.2 <2\"")
		}
		// The library includes all prereleases or none, so Allows filters them.
		constraints.IncludePrerelease = true
		a := alternative{constraints: constraints}
		for _, prerelease := range prereleasePattern.FindAllString(part, -1) {
			if version, err := ParseVersion(prerelease); err == nil {
				a.prereleases = append(a.prereleases, version.getCoreNumbers())
			}
		}
		versionRange.alternatives = append(versionRange.alternatives, a)
	}
	return versionRange, nil
}

// NewCaretRange returns the range of version and the later versions compatible with it.
func NewCaretRange(version Version) Range {
	versionRange, err := ParseRange("^" + version.String())
	if err != nil {
		panic(fmt.Sprintf("schema: no range for version %q", version))
	}
	return versionRange
}

// Allows reports whether version is in the range. A prerelease matches only if the range
// contains a prerelease of the same x.y.z.
func (r Range) Allows(version Version) bool {
	return r.IsZero() || slices.ContainsFunc(r.alternatives, func(a alternative) bool {
		return (!version.IsPrerelease() || slices.Contains(a.prereleases, version.getCoreNumbers())) && a.constraints.Check(&version.parsed)
	})
}

// IsZero reports whether no range was given.
func (r Range) IsZero() bool { return r.text == "" }

func (r Range) String() string { return r.text }

// MarshalText implements [encoding.TextMarshaler].
func (r Range) MarshalText() ([]byte, error) { return []byte(r.text), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *Range) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRange(string(text))
	return err
}
