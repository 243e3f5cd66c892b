package schema

import (
	"strconv"
	"strings"
)

// A Level is the version component that a change must increment.
type Level int

// The levels, in ascending order.
const (
	Patch Level = iota
	Minor
	Major
)

func (l Level) String() string { return [...]string{"patch", "minor", "major"}[l] }

// MarshalText implements [encoding.TextMarshaler].
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Increment returns the lowest valid version after v for a change. Below 1.0.0, a major
// change increments the minor number. For a prerelease, it returns the next prerelease.
func (v Version) Increment(change Level) Version {
	switch {
	case v.IsPrerelease():
		suffixOffset := strings.LastIndexAny(v.String(), ".-") + 1
		text := v.String() + ".1"
		if n, err := strconv.ParseUint(v.String()[suffixOffset:], 10, 32); err == nil {
			text = v.String()[:suffixOffset] + strconv.FormatUint(n+1, 10)
		}
		if next, err := ParseVersion(text); err == nil {
			return next
		}
		return v.StripPrerelease()
	case change == Major && v.parsed.Major() > 0:
		return Version{v.parsed.IncMajor()}
	case change > Patch:
		return Version{v.parsed.IncMinor()}
	}
	return Version{v.parsed.IncPatch()}
}

// StripPrerelease returns v without its -pre part.
func (v Version) StripPrerelease() Version {
	if v.IsPrerelease() {
		return Version{v.parsed.IncPatch()} // for a prerelease, IncPatch only removes the suffix
	}
	return v
}
