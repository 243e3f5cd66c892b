package schema

import (
	"strings"
	"testing"
)

func mustSucceed[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func assertErrorContains(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("actual error %v, expected one with %q", err, text)
	}
}

func TestRangesFollowNpmSemantics(t *testing.T) {
	for _, test := range []struct{ rangeText, allowed, rejected string }{
		{"1.2", "1.2.0 1.2.9", "1.1.9 1.3.0 1.2.6-rc.1"},
		{"1.10", "1.10.0", "1.1.0"},
		{"v1", "1.0.0 1.9.0", "2.0.0 2.0.0-rc.1"},
		{"1.2.3", "1.2.3", "1.2.4 1.2.3-rc.1"},
		{"^1.2", "1.2.0 1.9.9", "1.1.0 2.0.0"},
		{"^0.2.3", "0.2.3 0.2.9", "0.3.0"},
		{"^0.0.3", "0.0.3", "0.0.4"},
		{"~1.2.3", "1.2.3 1.2.9", "1.3.0"},
		{"~0.0.0", "0.0.0 0.0.9", "0.1.0 1.0.0"},
		{">=1.2 <2 || 3.x", "1.2.0 3.4.0", "2.0.0 4.0.0"},
		{"1.0 - 1.2", "1.0.0 1.2.9", "1.3.0"},
		{"*", "0.0.1 9.0.0", "9.0.0-rc.1"},
		{"^1.2.6-rc.1", "1.2.6-rc.1 1.2.6-rc.2 1.2.6 1.3.0", "1.2.6-beta 1.2.7-rc.1"},
		{"^1 || 2.0.0-rc.1", "2.0.0-rc.1", "1.5.0-rc.1 2.0.0-rc.2"},
	} {
		versionRange := mustSucceed(ParseRange(test.rangeText))
		for expected, versions := range map[bool]string{true: test.allowed, false: test.rejected} {
			for v := range strings.FieldsSeq(versions) {
				if versionRange.Allows(mustSucceed(ParseVersion(v))) != expected {
					t.Errorf("%q allows %s: expected %t", versionRange, v, expected)
				}
			}
		}
	}
}

func TestMalformedVersionsAndNamesAreRejected(t *testing.T) {
	for _, text := range []string{"", "1.2", "01.2.3", "1.2.3+build", "latest"} {
		if _, err := ParseVersion(text); err == nil {
			t.Errorf("%q was accepted as a version", text)
		}
	}
	for _, text := range []string{"", "1.2.3+build", "one", "1 ||"} {
		if _, err := ParseRange(text); err == nil {
			t.Errorf("%q was accepted as a range", text)
		}
	}
	for _, text := range []string{"", "acme", "a/b/c", "a/", "a/b_c", "a/..", "-a/b", "a/b c", "a/é"} {
		if _, err := ParseName(text); err == nil {
			t.Errorf("%q was accepted as a name", text)
		}
	}
}
