package main

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/gittest"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// A maliciousRegistry contains a valid acme/a 1.0.0 until a test adds to it.
type maliciousRegistry struct {
	memoryLimitedUser
	url, path string
}

func newMaliciousRegistry(t *testing.T, opts ...gittest.Option) maliciousRegistry {
	server := gittest.NewHTTP(t, opts...)
	url, err := server.CreateRepository("r")
	r := maliciousRegistry{newMemoryLimitedUser(t), url, server.GetRepositoryPath("r")}
	r.assertNoError(err)
	r.writeFile(schema.ManifestFile, "name: acme/a\nversion: 1.0.0\ndescription: For tests\n")
	r.writeFile("prompts/p.md", "Hello")
	r.assertOutcome("", "publish", "--to", r.path)
	return r
}

// assertInstallOutcomes installs the latest release as signed, and then its tag as an unsigned repository.
func (r maliciousRegistry) assertInstallOutcomes(signedError, unsignedError string) {
	r.Helper()
	newMemoryLimitedUser(r.T).assertOutcome(signedError, "install", "acme/a", "--from", r.url)
	newMemoryLimitedUser(r.T).assertOutcome(unsignedError, "install", "acme/a", "--from", r.url, "--allow-unsigned", "--ref", "acme/a/v1.0.0")
}

// writeObject writes a loose object, without the checks that git would run.
func (r maliciousRegistry) writeObject(kind plumbing.ObjectType, data []byte) registry.Hash {
	id := plumbing.ComputeHash(kind, data)
	path := filepath.Join(r.path, "objects", id.String()[:2], id.String()[2:])
	r.assertNoError(os.MkdirAll(filepath.Dir(path), 0o700))
	r.assertNoError(os.WriteFile(path, compressZlib(append(fmt.Appendf(nil, "%s %d\x00", kind, len(data)), data...)), 0o600))
	return id
}

func compressZlib(data []byte) []byte {
	var compressed bytes.Buffer
	compressor, _ := zlib.NewWriterLevel(&compressed, zlib.BestSpeed)
	_, _ = compressor.Write(data) // to memory
	compressor.Close()
	return compressed.Bytes()
}

// writeTree writes a tree with count entries for one object, named by a pattern such as "100644 %d.md".
func (r maliciousRegistry) writeTree(id registry.Hash, count int, pattern string) registry.Hash {
	var data []byte
	for i := range count {
		data = append(fmt.Appendf(data, pattern+"\x00", i), id[:]...)
	}
	return r.writeObject(plumbing.TreeObject, data)
}

func (r maliciousRegistry) writeTag(name string, tree registry.Hash, message string) {
	const identity = "Test <test@localhost> 0 +0000"
	commit := r.writeObject(plumbing.CommitObject, fmt.Appendf(nil, "tree %s\nauthor %s\ncommitter %[2]s\n\nx\n", tree, identity))
	id := r.writeObject(plumbing.TagObject, fmt.Appendf(nil, "object %s\ntype commit\ntag %s\ntagger %s\n\n%s\n", commit, name, identity, message))
	r.assertNoError(os.WriteFile(filepath.Join(r.path, "refs/tags", name), fmt.Appendln(nil, id), 0o600))
}

func TestOversizedTreesAreRejected(t *testing.T) {
	t.Parallel()
	const filePattern, directoryPattern = "100644 p%05d.prompt.md", "40000 d%d"
	r := newMaliciousRegistry(t)
	smallBlob, largeBlob := r.writeObject(plumbing.BlobObject, []byte("x")), r.writeObject(plumbing.BlobObject, bytes.Repeat([]byte("x"), 1<<20))
	nestTrees := func(id registry.Hash, depth int) registry.Hash {
		for range depth {
			id = r.writeTree(id, 2, directoryPattern)
		}
		return id
	}
	for _, tt := range []struct {
		name                       string
		tree                       registry.Hash
		message                    string
		signedError, unsignedError string
	}{
		{"10,000 files", r.writeTree(smallBlob, schema.MaxPackageFiles, filePattern), "", "no signature", ""},
		{"10,001 files", r.writeTree(smallBlob, schema.MaxPackageFiles+1, filePattern), "", "more than 10000 files", "more than 10000 files"},
		{"64 MiB", r.writeTree(largeBlob, 64, filePattern), "", "no signature", ""},
		{"65 MiB", r.writeTree(largeBlob, 65, filePattern), "", "larger than 64 MiB", "larger than 64 MiB"},
		{"2^60 files", nestTrees(r.writeTree(smallBlob, 1, filePattern), 60), "", "more than 10000 files", "too large"},
		{"2^60 directories", nestTrees(r.writeTree(smallBlob, 0, filePattern), 60), "", "more than 40000 directories", "too large"},
		{"oversized tag", r.writeTree(smallBlob, 1, filePattern), strings.Repeat("\n", 4<<20), "larger than 4 MiB", ""}, // an unsigned install skips the tag object
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := maliciousRegistry{memoryLimitedUser{t, r.dir}, r.url, r.path}
			r.writeTag("acme/a/v1.0.0", tt.tree, tt.message)
			r.assertInstallOutcomes(tt.signedError, tt.unsignedError)
		})
	}
}

func TestOversizedSignerRecordsAreRejected(t *testing.T) {
	t.Parallel()
	r := newMaliciousRegistry(t)
	writeRevision := func(size int) registry.Hash {
		return r.writeTree(r.writeObject(plumbing.BlobObject, make([]byte, size)), 1, "100644 %d.json")
	}
	r.writeTag("acme/_signers/2", writeRevision(8<<20), "")
	newMemoryLimitedUser(t).assertOutcome("larger than 8 MiB, the limit", "install", "acme/a", "--from", r.url)
	revisionTree := writeRevision(7 << 20)
	for n := 2; n < 100; n++ {
		r.writeTag(fmt.Sprint("acme/_signers/", n), revisionTree, "")
	}
	newMemoryLimitedUser(t).assertOutcome("larger than 128 MiB, the limit", "install", "acme/a", "--from", r.url)
}

// overrideResponse makes the server respond to one protocol v2 command by calling writeBody.
func overrideResponse(command string, writeBody func(io.Writer)) gittest.Option {
	return gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte("command="+command)) {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
			writeBody(w)
		})
	})
}

func writeUntilError(w io.Writer, chunk []byte) {
	for err := error(nil); err == nil; {
		_, err = w.Write(chunk)
	}
}

// serveInfinitePack responds to a fetch with firstEntry, followed by repeatedEntry indefinitely.
func serveInfinitePack(firstEntry, repeatedEntry []byte) gittest.Option {
	return overrideResponse("fetch", func(w io.Writer) {
		_ = pktline.NewEncoder(w).EncodeString("packfile\n")
		pack := sideband.NewMuxer(sideband.Sideband64k, w)
		_, _ = pack.Write(append([]byte("PACK\x00\x00\x00\x02\xff\xff\xff\xff"), firstEntry...))
		writeUntilError(pack, bytes.Repeat(repeatedEntry, 100))
	})
}

func encodePackEntry(kind plumbing.ObjectType, base, data []byte) []byte {
	header := binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(len(data)&15)}, uint64(len(data)>>4))
	return slices.Concat(header, base, compressZlib(data))
}

func TestOversizedResponsesAreRejected(t *testing.T) {
	t.Parallel()
	zeros := make([]byte, 1<<16)
	blob, base := encodePackEntry(plumbing.BlobObject, nil, zeros), plumbing.ComputeHash(plumbing.BlobObject, zeros)
	// Each byte of this delta copies all of its base.
	const copyCount = 900 << 4
	delta := append(binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), copyCount<<16), bytes.Repeat([]byte{0x80}, copyCount)...)
	infiniteRefs := overrideResponse("ls-refs", func(w io.Writer) {
		line := fmt.Sprintln(base, "refs/tags/acme/a/v1.0.0")
		writeUntilError(w, bytes.Repeat(fmt.Appendf(nil, "%04x%s", len(line)+4, line), 1000))
	})
	for _, tt := range []struct {
		name                       string
		option                     gittest.Option
		signedError, unsignedError string
	}{
		{"900 MiB in a small delta", serveInfinitePack(blob, encodePackEntry(plumbing.REFDeltaObject, base[:], delta)), "larger than 64 MiB", "too large"},
		{"infinite zeros", serveInfinitePack(nil, blob), "larger than 64 MiB", "too large"},
		{"infinite empty objects", serveInfinitePack(nil, encodePackEntry(plumbing.BlobObject, nil, nil)), "larger than 64 MiB", "too large"},
		{"infinite refs", infiniteRefs, "too large", "too large"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			newMaliciousRegistry(t, tt.option).assertInstallOutcomes(tt.signedError, tt.unsignedError)
		})
	}
}

func TestGraphSizeLimit(t *testing.T) {
	t.Parallel()
	r := newMaliciousRegistry(t)
	key, err := sign.LoadKey(getKeyPath(filepath.Join(r.dir, ".home/prompts")))
	r.assertNoError(err)
	var tags []*registry.SignedTag
	version, _ := schema.ParseVersion("1.0.0")
	formatName := func(n int) schema.Name { return schema.Name(fmt.Sprint("acme/p", n)) }
	for n := range schema.MaxGraphPackages {
		metadata := registry.ReleaseMetadata{Name: formatName(n), Version: version}
		for child := 10*n + 1; child <= 10*n+10 && child < schema.MaxGraphPackages; child++ {
			metadata.Dependencies = append(metadata.Dependencies, registry.Dependency{Name: formatName(child), Range: schema.AnyRelease, Signer: key.ID()})
		}
		tag, err := registry.SignRelease(t.Context(), key, metadata, "For tests", schema.Files{"prompts/p.md": []byte("Hello")})
		r.assertNoError(err)
		tags = append(tags, tag)
	}
	r.assertNoError(registry.Open(new(registry.Client), r.path).CreateTags(t.Context(), tags...))
	u := newMemoryLimitedUser(t)
	u.assertOutcome("", "install", "acme/p0", "--from", r.url)
	u.assertOutcome("more than 5000 packages, the limit", "install", "acme/a")
}
