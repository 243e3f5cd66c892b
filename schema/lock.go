package schema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// LockFile is the file name of the lock, which is in the manifest's directory.
const LockFile = "prompts.lock"

const (
	// LatestSelectionVersion identifies the rules by which a new lock entry selects the files of
	// an unsigned repository. The digest depends on them, so an entry keeps its version.
	LatestSelectionVersion = 2

	lockFormat     = 2 // adds the selection key to format 1
	conflictMarker = "<<<<<<<"
)

var errNewerSelection = errors.New("newer than this program reads")

// A Lock pins every package of a project to exact content.
type Lock struct {
	Packages map[Name]LockEntry
	Records  []Checkpoint
}

// LockEntry is one pinned package.
type LockEntry struct {
	Version      Version // zero for a ref of an unsigned repository
	Registry     string
	Object       string // git object ID of the tag, or of the commit if unsigned; used to fetch, not to verify
	Digest       Digest
	Signer       Signer
	Unsigned     *Selection // set instead of Signer
	Dependencies []Name

	SelectionVersion int // of an unsigned repository; 0 for version 1, which the lock does not record
}

// FormatVersion returns the version, or else the ref and its commit.
func (l LockEntry) FormatVersion() string {
	switch {
	case l.Unsigned == nil || l.Unsigned.Ref == "" || l.Object == "":
		return l.Version.String()
	case l.Unsigned.Ref == l.Object:
		return l.Object[:10]
	}
	return l.Unsigned.Ref + "@" + l.Object[:10]
}

// A Checkpoint is the newest revision seen of a scope's signer record in one
// registry. A record that lacks it was rolled back or forked.
type Checkpoint struct {
	Scope      string
	Registry   string
	RootSigner Signer
	Revision   int
	Digest     Digest
}

// ParseLock parses the content of a prompts.lock.
func ParseLock(data []byte) (*Lock, error) {
	text, err := decodeFile(LockFile, data, MaxLockBytes)
	if err != nil {
		return new(Lock), Errorf("%w", err).WithCode(CodeInvalidLock)
	}
	return parseLockText(text)
}

func parseLockText(text string) (*Lock, error) {
	lock := new(Lock)
	var format int
	decoders := fieldDecoders{
		"format":   newPositiveIntDecoder(&format),
		"packages": newMapDecoder(&lock.Packages, ParseName, newLockEntryDecoder),
		"records":  newListDecoder(&lock.Records, newCheckpointDecoder),
	}
	err := decodeYAML(LockFile, text, MaxLockBytes, func(node *yaml.Node) error {
		// Check the format first, because a newer format may have unknown keys.
		i := findKeyIndex(node, "format")
		if node.Kind != yaml.MappingNode || i < 0 {
			return errors.New("it has no format version")
		}
		if decoders["format"](node.Content[i+1]) == nil && format > lockFormat {
			return Errorf("format %d is newer than this program reads (%d)", format, lockFormat).WithHint("upgrade prompts")
		}
		return decoders.decodeMapping(node)
	})
	if err != nil && format <= lockFormat && !errors.Is(err, errNewerSelection) {
		err = Errorf("%w", err).WithCode(CodeInvalidLock)
	}
	return lock, err
}

func newLockEntryDecoder(entry *LockEntry) decoder {
	return func(node *yaml.Node) error {
		var (
			selection  Selection
			isUnsigned bool
		)
		decoders := selection.buildDecoders(&isUnsigned)
		maps.Copy(decoders, fieldDecoders{
			"version":      newScalarDecoder(&entry.Version, ParseVersion),
			"registry":     newStringDecoder(&entry.Registry),
			"object":       newStringDecoder(&entry.Object),
			"digest":       newScalarDecoder(&entry.Digest, ParseDigest),
			"signer":       newScalarDecoder(&entry.Signer, ParseSigner),
			"selection":    newPositiveIntDecoder(&entry.SelectionVersion),
			"dependencies": newListDecoder(&entry.Dependencies, requireScalar(ParseName)),
		})
		err := decoders.decodeMapping(node)
		if isUnsigned {
			entry.Unsigned = &selection
		}
		switch version := entry.SelectionVersion; {
		case version > LatestSelectionVersion:
			return Errorf("selection %d is %w (%d)", version, errNewerSelection, LatestSelectionVersion).WithHint("upgrade prompts")
		case version > 0 && !isUnsigned && err == nil:
			return errors.New("selection is for an unsigned repository")
		case version == 1:
			entry.SelectionVersion = 0
		}
		if err == nil && (entry.Version.IsZero() != (isUnsigned && selection.Ref != "") || entry.Registry == "" || !isHex(entry.Object, 40) || entry.Digest == "" || (entry.Signer == "") != isUnsigned) {
			return errors.New("a package needs a version, registry, object, digest and signer")
		}
		return err
	}
}

func newCheckpointDecoder(checkpoint *Checkpoint) decoder {
	return func(node *yaml.Node) error {
		err := fieldDecoders{
			"scope":    newScalarDecoder(&checkpoint.Scope, ParseScope),
			"registry": newStringDecoder(&checkpoint.Registry),
			"founder":  newScalarDecoder(&checkpoint.RootSigner, ParseSigner),
			"revision": newPositiveIntDecoder(&checkpoint.Revision),
			"digest":   newScalarDecoder(&checkpoint.Digest, ParseDigest),
		}.decodeMapping(node)
		if err == nil && (checkpoint.Scope == "" || checkpoint.Registry == "" || checkpoint.RootSigner == "" || checkpoint.Revision == 0 || checkpoint.Digest == "") {
			return errors.New("a record needs a scope, registry, founder, revision and digest")
		}
		return err
	}
}

// Encode returns the canonical text of the lock. Constant lines separate the entries, so
// that git can merge updates of different packages.
func (l *Lock) Encode() []byte {
	var output bytes.Buffer
	format := 1 // older programs can read a lock that needs nothing newer
	for _, entry := range l.Packages {
		if entry.SelectionVersion > 0 {
			format = lockFormat
		}
	}
	fmt.Fprintf(&output, "# Written by prompts. Commit this file; do not edit it.\nformat: %d\n\npackages:\n", format)
	quoted := map[string]string{}
	writeField := func(key, value string) {
		if value == "" {
			return
		}
		if _, ok := quoted[value]; !ok {
			quoted[value] = QuoteYAML(value)
		}
		fmt.Fprintf(&output, "    %s: %s\n", key, quoted[value])
	}
	for _, name := range slices.Sorted(maps.Keys(l.Packages)) {
		entry := l.Packages[name]
		fmt.Fprintf(&output, "\n  %s:\n", name)
		if !entry.Version.IsZero() {
			fmt.Fprintf(&output, "    version: %s\n", entry.Version)
		}
		writeField("registry", entry.Registry)
		fmt.Fprintf(&output, "    object: %s\n    digest: %s\n", entry.Object, entry.Digest)
		writeField("signer", string(entry.Signer))
		if entry.Unsigned != nil {
			output.WriteString("    unsigned: true\n")
			if entry.SelectionVersion > 0 {
				fmt.Fprintf(&output, "    selection: %d\n", entry.SelectionVersion)
			}
			writeField("ref", entry.Unsigned.Ref)
			writeField("path", entry.Unsigned.Path)
			writeField("format", string(entry.Unsigned.Format))
			writeList(&output, "only", entry.Unsigned.Only, QuoteYAML)
			writeList(&output, "except", entry.Unsigned.Except, QuoteYAML)
		}
		writeList(&output, "dependencies", slices.Sorted(slices.Values(entry.Dependencies)), func(name Name) string { return string(name) })
	}
	output.WriteString("\nrecords:\n")
	for _, checkpoint := range slices.SortedFunc(slices.Values(l.Records), func(a, b Checkpoint) int {
		return cmp.Or(strings.Compare(a.Scope, b.Scope), strings.Compare(a.Registry, b.Registry))
	}) {
		fmt.Fprintf(&output, "\n  - scope: %s\n", QuoteYAML(checkpoint.Scope))
		writeField("registry", checkpoint.Registry)
		writeField("founder", string(checkpoint.RootSigner))
		fmt.Fprintf(&output, "    revision: %d\n    digest: %s\n", checkpoint.Revision, checkpoint.Digest)
	}
	return output.Bytes()
}

func writeList[T any](output *bytes.Buffer, key string, items []T, formatItem func(T) string) {
	if len(items) > 0 {
		fmt.Fprintf(output, "    %s:\n", key)
	}
	for _, item := range items {
		fmt.Fprintf(output, "      - %s\n", formatItem(item))
	}
}

// ParseLockSides parses a lock that may contain git conflict markers. It returns
// one lock for each side of the conflict, or a single lock if there is none.
func ParseLockSides(data []byte) ([]*Lock, error) {
	if err := checkSize(LockFile, len(data), MaxLockBytes); err != nil {
		return nil, err
	}
	text, err := DecodeText(data)
	if err != nil {
		return nil, Errorf("%s: %w", LockFile, err).WithCode(CodeInvalidLock)
	}
	var locks []*Lock
	for _, side := range splitConflict(string(text)) {
		lock, err := parseLockText(side)
		if err != nil {
			return nil, err
		}
		locks = append(locks, lock)
	}
	return locks, nil
}

// splitConflict returns our and their version of text, or only text if it has no conflict.
func splitConflict(text string) []string {
	if !strings.HasPrefix(text, conflictMarker) && !strings.Contains(text, "\n"+conflictMarker) {
		return []string{text}
	}
	var ours, theirs strings.Builder
	isOurLine, isTheirLine := true, true
	for line := range strings.Lines(text) {
		switch line[:min(len(line), len(conflictMarker))] {
		case conflictMarker:
			isTheirLine = false
		case "|||||||":
			isOurLine = false
		case "=======":
			isOurLine, isTheirLine = false, true
		case ">>>>>>>":
			isOurLine = true
		default:
			if isOurLine {
				ours.WriteString(line)
			}
			if isTheirLine {
				theirs.WriteString(line)
			}
		}
	}
	return []string{ours.String(), theirs.String()}
}
