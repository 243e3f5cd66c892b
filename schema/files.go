package schema

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/module"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Files is a package's content, by slash-separated path.
type Files map[string][]byte

// ListPaths returns the paths in byte order.
func (f Files) ListPaths() []string { return slices.Sorted(maps.Keys(f)) }

// ListPathsBelow returns those of sortedPaths that are at or below entry.
func ListPathsBelow(sortedPaths []string, entry string) []string {
	if i, isFile := slices.BinarySearch(sortedPaths, entry); isFile {
		return sortedPaths[i : i+1]
	}
	start, _ := slices.BinarySearch(sortedPaths, entry+"/")
	end, _ := slices.BinarySearch(sortedPaths, entry+"0") // the character after the slash
	return sortedPaths[start:end]
}

// FormatChecksums returns what sha256sum prints for the files in byte order of path.
func (f Files) FormatChecksums() []byte {
	var list bytes.Buffer
	for _, filePath := range f.ListPaths() {
		fmt.Fprintf(&list, "%x  %s\n", sha256.Sum256(f[filePath]), filePath)
	}
	return list.Bytes()
}

// ComputeDigest returns the content digest: the SHA-256 of [Files.FormatChecksums].
func (f Files) ComputeDigest() Digest { return ComputeDigest(f.FormatChecksums()) }

// Validate returns an error if the files exceed a limit or cannot be written safely on
// every operating system.
func (f Files) Validate() error {
	var budget SizeBudget
	type entry struct {
		path  string
		isDir bool
	}
	seen, foldCaser := make(map[string]entry, len(f)), cases.Fold()
	for _, filePath := range f.ListPaths() {
		if err := budget.AddFile(int64(len(f[filePath]))); err != nil {
			return err
		}
		if err := CheckPath(filePath); err != nil {
			return err
		}
		for e := (entry{path: filePath}); e.path != "."; e = (entry{path.Dir(e.path), true}) {
			key := foldCaser.String(norm.NFC.String(e.path))
			if other, ok := seen[key]; ok {
				if other != e {
					return Errorf("%q and %q are the same path on macOS and Windows", other.path, e.path).WithHint("rename one of them")
				}
				break
			}
			seen[key] = e
		}
	}
	return nil
}

// CheckPath returns an error unless filePath is a safe relative path on every operating system.
func CheckPath(filePath string) error {
	// module.CheckFilePath rejects device names and unsafe elements, but also valid symbols, so replace those.
	sanitizedPath := strings.Map(func(r rune) rune {
		if r == '\'' || r == ';' || r > unicode.MaxASCII && r != utf8.RuneError && unicode.IsGraphic(r) {
			return '_'
		}
		return r
	}, filePath)
	if err := module.CheckFilePath(sanitizedPath); err != nil {
		_, reason, _ := strings.Cut(err.Error(), `": `)
		return fmt.Errorf("unsafe path %q: %s", filePath, reason)
	}
	for part := range strings.SplitSeq(filePath, "/") {
		if strings.EqualFold(part, ".git") || strings.EqualFold(part, "git~1") {
			return fmt.Errorf("unsafe path %q: it contains the .git directory", filePath)
		}
		if strings.HasSuffix(part, " ") {
			return fmt.Errorf("unsafe path %q: trailing space in path element", filePath)
		}
	}
	return nil
}

// ErrPackageTooLarge reports a package larger than [MaxPackageBytes].
var ErrPackageTooLarge = fmt.Errorf("the package is larger than %d MiB, the limit", MaxPackageBytes>>20)

// A SizeBudget counts a package's files against the limits before they are read.
type SizeBudget struct{ fileCount, byteCount int64 }

// AddFile accounts for one more file of the given size.
func (b *SizeBudget) AddFile(size int64) error {
	b.fileCount++
	b.byteCount += size
	switch {
	case b.fileCount > MaxPackageFiles:
		return fmt.Errorf("the package has more than %d files, the limit", MaxPackageFiles)
	case b.byteCount > MaxPackageBytes:
		return ErrPackageTooLarge
	}
	return nil
}

// A Digest is "sha256:" and 64 lower-case hexadecimal digits.
type Digest string

// ComputeDigest returns the digest of data.
func ComputeDigest(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest("sha256:" + hex.EncodeToString(sum[:]))
}

// ParseDigest validates the syntax of a digest.
func ParseDigest(text string) (Digest, error) {
	if digits, ok := strings.CutPrefix(text, "sha256:"); !ok || !isHex(digits, 64) {
		return "", Refusef("%q is not a digest", text)
	}
	return Digest(text), nil
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

// Hex returns the digest without its algorithm prefix.
func (d Digest) Hex() string { return strings.TrimPrefix(string(d), "sha256:") }
