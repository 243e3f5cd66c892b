package schema

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func newSampleLock(version string) *Lock {
	signer := Signer("SHA256:" + strings.Repeat("A", 43))
	return &Lock{
		Packages: map[Name]LockEntry{
			"acme/a": {Version: mustSucceed(ParseVersion(version)), Registry: "C:\\a b: #c", Object: strings.Repeat("1", 40), Digest: ComputeDigest(nil), Signer: signer, Dependencies: []Name{"acme/b"}},
			"acme/b": {Version: mustSucceed(ParseVersion("0.1.0-rc.1")), Registry: "git@git.example:p.git", Object: strings.Repeat("e", 40), Digest: ComputeDigest(nil), Signer: "https://issuer.example#me@example.com"},
		},
		Records: []Checkpoint{{"1", "../r", signer, 3, ComputeDigest(nil)}},
	}
}

func TestLockRoundTripsThroughEncode(t *testing.T) {
	expected := newSampleLock("1.10.0")
	if actual, err := ParseLock(expected.Encode()); !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %+v, %v from\n%s", actual, err, expected.Encode())
	}
}

func TestLockConflictParsesAsTwoLocks(t *testing.T) {
	const line = "    version: 1.0.0\n"
	text := strings.Replace(string(newSampleLock("1.0.0").Encode()), line,
		"<<<<<<< ours\n    version: 1.1.0\n||||||| base\n"+line+"=======\n    version: 1.2.0\n>>>>>>> theirs\n", 1)
	actual, err := ParseLockSides([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
	if !reflect.DeepEqual(actual, []*Lock{newSampleLock("1.1.0"), newSampleLock("1.2.0")}) {
		t.Errorf("actual %v, %v", actual, err)
	}
}

func TestInvalidLocksAreRejected(t *testing.T) {
	validText := string(newSampleLock("1.0.0").Encode())
	for _, test := range [][3]string{
		{"format: 1", "format: 3\nnew: 1", "format 3 is newer"},
		{"    signer:", "    selection: 2\n    signer:", "selection is for an unsigned repository"},
		{"format: 1", "", "no format version"},
		{"digest: sha256:", "digest: sha256:../", "not a digest"},
		{"object: 1", "object: ../", "needs a version"},
		{"revision: 3", "revision: -3", "positive number"},
	} {
		_, err := ParseLock([]byte(strings.Replace(validText, test[0], test[1], 1)))
		assertErrorContains(t, err, test[2])
	}
}

func TestLockFormatIsTheLowestThatItsEntriesNeed(t *testing.T) {
	for version, formatLine := range map[int]string{0: "\nformat: 1\n", 2: "\nformat: 2\n"} {
		expected := newSampleLock("1.0.0")
		expected.Packages["acme/c"] = LockEntry{Registry: "r", Object: strings.Repeat("a", 40), Digest: ComputeDigest(nil), Unsigned: &Selection{Ref: "main"}, SelectionVersion: version}
		text := string(expected.Encode())
		if actual, err := ParseLock([]byte(text)); !reflect.DeepEqual(actual, expected) || !strings.Contains(text, formatLine) {
			t.Errorf("actual %+v, %v from\n%s", actual, err, text)
		}
		_, err := ParseLock([]byte(strings.Replace(strings.Replace(text, "    selection: 2\n", "", 1), "    ref:", "    selection: 3\n    ref:", 1)))
		if assertErrorContains(t, err, "selection 3 is newer"); FindRemedy(err).Hint != "upgrade prompts" {
			t.Errorf("actual remedy %+v", FindRemedy(err))
		}
	}
}

func TestLongValuesStayOnOneLine(t *testing.T) {
	path, patterns := strings.Repeat("a directory/", 30)+"end", slices.Repeat([]string{"a pattern"}, 30)
	selection := &Selection{Ref: "main", Path: path, Only: patterns}
	encoded := (&Lock{Packages: map[Name]LockEntry{"acme/a": {Registry: path, Object: strings.Repeat("a", 40), Digest: ComputeDigest(nil), Unsigned: selection}}}).Encode()
	if lock, err := ParseLock(encoded); err != nil || lock.Packages["acme/a"].Registry != path || !lock.Packages["acme/a"].Unsigned.HasSameFiles(selection) {
		t.Errorf("parsing returned %v for:\n%s", err, encoded)
	}
	if manifest, err := setYAMLEntry(nil, FormatYAMLList(patterns...), "files"); err != nil || strings.Count(string(manifest), "\n") != 1 {
		t.Errorf("the manifest is %q, %v", manifest, err)
	}
}
