package schema

import (
	"fmt"
	"testing"
)

func TestDigestHashesSortedChecksumList(t *testing.T) {
	// From: printf a >a; mkdir d; : >d/b; sha256sum a d/b | sha256sum
	const expected = "sha256:83cc0704d396961e999ceb6778760e1fa72271dbe1eb5d4688bc271501cc4e7a"
	if actual := (Files{"d/b": nil, "a": []byte("a")}).ComputeDigest(); actual != expected {
		t.Errorf("actual %s", actual)
	}
}

func TestUnsafeAndCollidingPathsAreRejected(t *testing.T) {
	for _, path := range []string{"../a", "/a", "a//b", `a\b`, "a/.git/b", ".GIT", "git~1/a", "nul", "a/COM1.md", "a:b", "a.", "a ", "a\nb", "a\u202Eb", ""} {
		if CheckPath(path) == nil {
			t.Errorf("%q was accepted", path)
		}
	}
	for _, path := range []string{"a b/c's.md", ".claude/x.md", "é/日本語 🙂.md"} {
		if err := CheckPath(path); err != nil {
			t.Error(err)
		}
	}
	for _, pair := range [][2]string{{"a.md", "A.md"}, {"d/a", "D/b"}, {"a", "a/b"}, {"é", "e\u0301"}} {
		assertErrorContains(t, Files{pair[0]: nil, pair[1]: nil}.Validate(), "the same path")
	}
}

func TestValidateEnforcesPackageLimits(t *testing.T) {
	maxFiles := Files{}
	for i := range MaxPackageFiles {
		maxFiles[fmt.Sprint(i)] = nil
	}
	for expected, files := range map[string]Files{"10000 files": maxFiles, "64 MiB": {"big": make([]byte, MaxPackageBytes)}} {
		if err := files.Validate(); err != nil {
			t.Error(err)
		}
		files["more"] = []byte("x")
		assertErrorContains(t, files.Validate(), expected)
	}
}
