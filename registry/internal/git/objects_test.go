package git

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/schema"
)

func TestAddReleaseWritesValidGitObjects(t *testing.T) {
	directory := newBareRepository(t)
	refs, objects := buildReleases("one", "a/b/v1")
	tag := requireValue(objects.ReadTag(refs[0].Hash))
	if tag.Name != "a/b/v1" || tag.Message != "a/b/v1\n\nbody\n" || tag.ID != refs[0].Hash || !reflect.DeepEqual(requireValue(ParseTag(tag.Raw)), tag) {
		t.Errorf("the tag was parsed as %+v", tag)
	}
	expected := fmt.Sprint(tag.Commit, " [] prompts <prompts@localhost> a/b/v1")
	if actual := gittest.RunGit(t, directory, "log", "--format=%H [%P] %an <%ae> %B", "a/b/v1"); actual != expected {
		t.Errorf("git logs %q, expected %q", actual, expected)
	}
	_, err := objects.ReadTag(tag.Commit)
	assertErrorContains(t, err, "not a tag")
	_, err = ParseTag([]byte(strings.Replace(string(tag.Raw), "type commit", "type blob", 1)))
	assertErrorContains(t, err, "not an annotated tag on a commit")
	_, err = objects.AddRelease("a\ntagger x", "m", nil, time.Now())
	assertErrorContains(t, err, "not a valid ref name")
	_, err = objects.AddRelease("v1", "m", schema.Files{"../x": nil}, time.Now())
	assertErrorContains(t, err, "unsafe path")
}

func TestReadFilesRejectsUnsafeTrees(t *testing.T) {
	o := NewObjects()
	addTree := func(id Hash, entries ...string) Hash {
		var data []byte
		for _, entry := range entries {
			data = fmt.Appendf(data, "%s\x00%s", entry, id[:])
		}
		return o.addObject(object{plumbing.TreeObject, data})
	}
	nestTrees := func(id Hash, levels int, entries ...string) Hash {
		for range levels {
			id = addTree(id, entries...)
		}
		return id
	}
	blob, empty := o.addObject(object{plumbing.BlobObject, nil}), addTree(Hash{})
	large := o.addObject(object{plumbing.BlobObject, make([]byte, 1<<20)})
	for expectedError, root := range map[string]Hash{
		"symlink":           addTree(blob, "120000 a"),
		"submodule":         addTree(blob, "160000 a"),
		`"a" twice`:         addTree(blob, "100644 a", "100755 a"),
		`"d" twice`:         addTree(empty, "40000 d", "40000 d"),
		"corrupt":           addTree(blob, "100644 a/b"),
		"unsafe path":       addTree(addTree(blob, "100644 a"), "40000 .."),
		"the same path":     addTree(blob, "100644 A", "100644 a"),
		"missing":           addTree(Hash{1}, "100644 a"),
		"not a blob":        addTree(empty, "100644 a"),
		"longer than":       addTree(blob, "100644 "+strings.Repeat("a", 2000)),
		"deep":              nestTrees(empty, 100, "40000 d"),
		"40000 directories": nestTrees(empty, 60, "40000 a", "40000 b"),
		"10000 files":       nestTrees(addTree(blob, "100644 f"), 60, "40000 a", "40000 b"),
		"larger than 64 ":   nestTrees(addTree(large, "100644 f"), 10, "40000 a", "40000 b"),
	} {
		_, err := o.ReadFiles(o.addObject(object{plumbing.CommitObject, fmt.Appendf(nil, "tree %s\n\nm\n", root)}))
		assertErrorContains(t, err, expectedError)
	}
}

func TestTagMessagePreservesSignatureBlock(t *testing.T) {
	const message = "subject\n\n-----BEGIN SSH SIGNATURE-----\nx\n-----END SSH SIGNATURE-----\nend"
	o := NewObjects()
	if actual := requireValue(o.ReadTag(requireValue(o.AddRelease("v1", message, newTestFiles("one"), time.Unix(1e9, 0))))).Message; actual != message {
		t.Errorf("the message was parsed as %q", actual)
	}
}
