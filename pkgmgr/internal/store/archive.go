package store

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// encodeArchive appends the files to prefix as a tar archive.
func encodeArchive(prefix []byte, files schema.Files) ([]byte, error) {
	out := bytes.NewBuffer(prefix)
	size := 1024
	for _, data := range files {
		size += 1024 + len(data)
	}
	out.Grow(size)
	w := tar.NewWriter(out)
	for _, path := range files.ListPaths() {
		if err := w.WriteHeader(&tar.Header{Name: path, Mode: 0o644, Size: int64(len(files[path]))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(files[path]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

// decodeArchive returns an archive's files if they have the digest. They share the
// archive's memory.
func decodeArchive(archive []byte, digest schema.Digest) (schema.Files, error) {
	files := schema.Files{}
	rest := bytes.NewReader(archive)
	for r := tar.NewReader(rest); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) && files.ComputeDigest() == digest {
			return files, nil
		}
		if err != nil || header.Size > int64(rest.Len()) || strings.Contains(header.Name, "\n") {
			return nil, errCorrupt
		}
		files[header.Name] = archive[len(archive)-rest.Len():][:header.Size:header.Size]
	}
}
