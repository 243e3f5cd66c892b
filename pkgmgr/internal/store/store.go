// Package store keeps downloaded packages, for all of a user's projects.
//
//	v1/content/<digest>.tar   a package's files
//	v1/tags/<object id>       a release's tag, which holds its signature
//	v1/records/<key>          the newest signer record seen of a scope in a registry
//	v1/receipts/<name>        the verification cache entry of a release
//	v1/index/<key>            a registry's search index
//	v1/projects/<key>         the directory of a project that uses the store
//
// Every entry is one file, renamed into place, so processes need no lock to
// share it. Every read is checked against the entry's hash. That is also why
// nothing is synced: an entry truncated by a power failure is fetched again.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

const (
	contentDirectory = "content"
	tagDirectory     = "tags"
	recordDirectory  = "records"
	cacheDirectory   = "receipts"
	indexDirectory   = "index"
	projectDirectory = "projects"
)

// A Store is a directory, which need not exist yet.
type Store string

// ErrMissing reports an entry that the store does not have.
var ErrMissing = errors.New("it is not in the store")

var errCorrupt = schema.Refusef("its copy in the store is corrupt")

func (s Store) getPath(directory, name string) string {
	return filepath.Join(string(s), "v1", directory, name)
}

// GetSigstoreDirectory returns the directory for the cached Sigstore root.
func (s Store) GetSigstoreDirectory() string { return s.getPath("sigstore", "") }

// GetRecordDirectory returns a directory that changes whenever a signer record is stored.
func (s Store) GetRecordDirectory() string { return s.getPath(recordDirectory, "") }

func (s Store) readEntry(directory, name string) ([]byte, error) {
	data, err := os.ReadFile(s.getPath(directory, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMissing
	}
	return data, err
}

func (s Store) writeEntry(directory, name string, data []byte) error {
	// Packages may be private, so only their owner may enter the store.
	if err := fsutil.WriteAtomic(s.getPath(directory, name), data, fsutil.WriteOptions{Mode: 0o600}); err != nil {
		return fmt.Errorf("writing to the store: %w", err)
	}
	return nil
}

// ReadContent returns the files that have this digest.
func (s Store) ReadContent(digest schema.Digest) (schema.Files, error) {
	data, err := s.readEntry(contentDirectory, digest.Hex()+".tar")
	if err != nil {
		return nil, err
	}
	return decodeArchive(data, digest)
}

// HasContent reports whether there is an entry for a digest, without reading it.
func (s Store) HasContent(digest schema.Digest) bool {
	_, err := os.Stat(s.getPath(contentDirectory, digest.Hex()+".tar"))
	return err == nil
}

// ReadCacheEntry returns a verification cache entry. The caller authenticates it.
func (s Store) ReadCacheEntry(name string) ([]byte, error) { return s.readEntry(cacheDirectory, name) }

// WriteCacheEntry stores a verification cache entry.
func (s Store) WriteCacheEntry(name string, data []byte) error {
	return s.writeEntry(cacheDirectory, name, data)
}

// WriteContent stores files under their digest.
func (s Store) WriteContent(digest schema.Digest, files schema.Files) error {
	archive, err := encodeArchive(nil, files)
	if err != nil {
		return err
	}
	return s.writeEntry(contentDirectory, digest.Hex()+".tar", archive)
}

// ReadRelease returns a release's tag and files.
func (s Store) ReadRelease(id registry.Hash) (*registry.TaggedFiles, error) {
	raw, err := s.readEntry(tagDirectory, id.String())
	if err != nil {
		return nil, err
	}
	tag, err := registry.ParseTag(raw)
	if err != nil || tag.ID != id {
		return nil, errCorrupt
	}
	digest, err := registry.ParseClaimedDigest(tag)
	if err != nil {
		return nil, ErrMissing
	}
	files, err := s.ReadContent(digest)
	if err != nil {
		return nil, err
	}
	return &registry.TaggedFiles{Tag: tag, Files: files, Digest: digest}, nil
}

// WriteRelease stores a release.
func (s Store) WriteRelease(t *registry.TaggedFiles) error {
	if err := s.WriteContent(t.Digest, t.Files); err != nil {
		return err
	}
	return s.writeEntry(tagDirectory, t.Tag.ID.String(), t.Tag.Raw)
}

func hashKey(text string) string { return schema.ComputeDigest([]byte(text)).Hex() }

// ReadSearchIndex returns a registry's search index.
func (s Store) ReadSearchIndex(url string) ([]byte, error) {
	data, err := s.readEntry(indexDirectory, hashKey(url))
	if digest, index, _ := bytes.Cut(data, []byte("\n")); err != nil || string(digest) == string(schema.ComputeDigest(index)) {
		return index, err
	}
	return nil, errCorrupt
}

// WriteSearchIndex stores a registry's search index.
func (s Store) WriteSearchIndex(url string, index []byte) error {
	return s.writeEntry(indexDirectory, hashKey(url), append([]byte(schema.ComputeDigest(index)+"\n"), index...))
}

// ReadRecord returns the revisions last seen of a scope's record in a registry.
func (s Store) ReadRecord(url, scope string) ([]*registry.TaggedFiles, error) {
	data, err := s.readEntry(recordDirectory, hashKey(scope+" "+url))
	if err != nil {
		return nil, err
	}
	digest, archive, _ := bytes.Cut(data, []byte("\n"))
	files, err := decodeArchive(archive, schema.Digest(digest))
	if err != nil {
		return nil, err
	}
	chain := make([]*registry.TaggedFiles, len(files)/2)
	for i := range chain {
		tag, err := registry.ParseTag(files[strconv.Itoa(i+1)+".tag"])
		if err != nil {
			return nil, errCorrupt
		}
		chain[i] = registry.NewTaggedFiles(tag, schema.Files{registry.RecordFile: files[strconv.Itoa(i+1)+".json"]})
	}
	return chain, nil
}

// WriteRecord stores a record's revisions and replaces those stored before.
func (s Store) WriteRecord(url, scope string, chain []*registry.TaggedFiles) error {
	files := schema.Files{}
	for i, t := range chain {
		files[strconv.Itoa(i+1)+".tag"], files[strconv.Itoa(i+1)+".json"] = t.Tag.Raw, t.Files[registry.RecordFile]
	}
	data, err := encodeArchive([]byte(files.ComputeDigest()+"\n"), files)
	if err != nil {
		return err
	}
	return s.writeEntry(recordDirectory, hashKey(scope+" "+url), data)
}
