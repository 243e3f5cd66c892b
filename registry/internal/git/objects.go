package git

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/promptspm/prompts/schema"
)

// Objects is a set of git objects in memory, safe for concurrent reads. Its byte slices are shared with callers,
// and must not be modified.
type Objects struct {
	// Tagger is the tagger, author and committer of what [Objects.AddRelease] adds.
	Tagger Identity
	byID   map[Hash]object
}

type object struct {
	objectType plumbing.ObjectType
	data       []byte
}

// NewObjects returns an empty set.
func NewObjects() *Objects { return &Objects{byID: map[Hash]object{}} }

func (obj object) computeID() Hash { return plumbing.ComputeHash(obj.objectType, obj.data) }

func (obj object) toEncodedObject() plumbing.EncodedObject {
	encoded := new(plumbing.MemoryObject)
	encoded.SetType(obj.objectType)
	_, _ = encoded.Write(obj.data) // a write to memory cannot fail
	return encoded
}

func (o *Objects) addObject(obj object) Hash {
	id := obj.computeID()
	o.byID[id] = obj
	return id
}

func newMissingObjectError(id Hash) error { return fmt.Errorf("git object %s is missing", id) }

func (o *Objects) requireObjects(ids ...Hash) error {
	for _, id := range ids {
		if _, ok := o.byID[id]; !ok {
			return newMissingObjectError(id)
		}
	}
	return nil
}

func (o *Objects) readObject(id Hash, objectType plumbing.ObjectType) ([]byte, error) {
	obj, ok := o.byID[id]
	if !ok {
		return nil, newMissingObjectError(id)
	}
	if obj.objectType != objectType {
		return nil, fmt.Errorf("git object %s is a %s, not a %s", id, obj.objectType, objectType)
	}
	return obj.data, nil
}

// Decoding allocates several times an object's size.
var maxDecodedBytes = map[plumbing.ObjectType]int{plumbing.TagObject: 4 << 20, plumbing.TreeObject: 16 << 20}

// decodeObject reads the object with the given id into a value of its type.
func (o *Objects) decodeObject(id Hash, target gitobject.Object) error {
	data, err := o.readObject(id, target.Type())
	if err != nil {
		return err
	}
	if limit := maxDecodedBytes[target.Type()]; limit > 0 && len(data) > limit {
		return fmt.Errorf("%s %s is larger than %d MiB, the limit", target.Type(), id, limit>>20)
	}
	if target.Type() == plumbing.CommitObject {
		// Only the leading tree and parent lines are used, and go-git takes quadratic time on a long header.
		data = data[:min(len(data), 64<<10)]
	}
	if err := target.Decode(object{target.Type(), data}.toEncodedObject()); err != nil {
		return fmt.Errorf("%w: %s %s: %s", errCorrupt, target.Type(), id, sanitizeMessage(err.Error()))
	}
	return nil
}

// encodeObject adds a commit, tree or tag.
func (o *Objects) encodeObject(value gitobject.Object) (Hash, error) {
	var encoded plumbing.MemoryObject
	if err := value.Encode(&encoded); err != nil {
		return Hash{}, err
	}
	r, err := encoded.Reader()
	if err != nil {
		return Hash{}, err
	}
	data, err := io.ReadAll(r)
	return o.addObject(object{value.Type(), data}), err
}

// AddRelease adds the files, a parentless commit of them, and an annotated tag
// on it, whose id it returns. The tag's name is given without "refs/tags/".
func (o *Objects) AddRelease(tagName, message string, files schema.Files, timestamp time.Time) (tag Hash, err error) {
	if err := checkRefName("refs/tags/" + tagName); err != nil {
		return Hash{}, err
	}
	if strings.ContainsRune(message, 0) {
		return Hash{}, errors.New("a tag message must not contain a NUL byte")
	}
	if err := files.Validate(); err != nil {
		return Hash{}, err
	}
	tree, err := o.addTree(files, files.FindExecutables(), "", files.ListPaths())
	if err != nil {
		return Hash{}, err
	}
	author := o.Tagger.toSignature(timestamp)
	subject, _, _ := strings.Cut(message, "\n")
	commit, err := o.encodeObject(&gitobject.Commit{TreeHash: tree, Author: author, Committer: author, Message: subject + "\n"})
	if err != nil {
		return Hash{}, err
	}
	if _, err := o.ReadFiles(commit); err != nil { // apply the limits that an install applies
		return Hash{}, err
	}
	if tag, err = o.encodeObject(&gitobject.Tag{Target: commit, TargetType: plumbing.CommitObject, Name: tagName, Tagger: author, Message: message}); err == nil {
		_, err = o.ReadTag(tag)
	}
	return tag, err
}

// A Tag is an annotated tag on a commit.
type Tag struct {
	ID, Commit    Hash
	Name, Message string
	Raw           []byte
}

// ReadTag returns the annotated tag with the given id.
func (o *Objects) ReadTag(id Hash) (*Tag, error) {
	var tag gitobject.Tag
	if err := o.decodeObject(id, &tag); err != nil {
		return nil, err
	}
	if tag.TargetType != plumbing.CommitObject {
		return nil, fmt.Errorf("git object %s is not an annotated tag on a commit", id)
	}
	// go-git splits a message at any line that resembles the start of a signature.
	return &Tag{ID: id, Commit: tag.Target, Name: tag.Name, Message: tag.Message + tag.PGPSignature, Raw: o.byID[id].data}, nil
}

// ParseTag reads the content of a tag object, as kept in [Tag.Raw].
func ParseTag(raw []byte) (*Tag, error) {
	o := NewObjects()
	return o.ReadTag(o.addObject(object{plumbing.TagObject, raw}))
}
