package git

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// An objectDatabase reads the objects of a local repository within a quota. go-git's storage cannot enforce one,
// because it resolves deltas before it exposes their size.
type objectDatabase struct {
	quota
	directories []string // objects, and its alternates
	packs       []*diskPack
}

type diskPack struct {
	basePath    string
	index, data *os.File
	scanner     *packfile.Scanner
	fanout      [256]uint32
	objectCache map[int64]object // by offset, since deltas share bases
}

const maxDeltaDepth = 5000 // git's maximum is 4095

func openDatabase(r *repository, maxBytes int64) *objectDatabase {
	db := &objectDatabase{quota: quota{maxBytes: maxBytes}, directories: []string{r.joinPath("objects")}}
	for i := 0; i < len(db.directories) && i < 16; i++ {
		for line := range strings.Lines(readTrimmedFile(filepath.Join(db.directories[i], "info", "alternates"))) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				db.directories = append(db.directories, resolvePath(db.directories[i], line))
			}
		}
	}
	return db
}

func (db *objectDatabase) close() {
	for _, p := range db.packs {
		p.close()
	}
}

func getLoosePath(directory string, id Hash) string {
	hexID := id.String()
	return filepath.Join(directory, hexID[:2], hexID[2:])
}

func (db *objectDatabase) readObject(id Hash) (object, error) {
	for {
		for _, p := range db.packs {
			if offset, err := p.findOffset(id); err != nil {
				return object{}, err
			} else if offset > 0 {
				return db.readPacked(p, offset, 0)
			}
		}
		for _, directory := range db.directories {
			if obj, err := db.readLoose(getLoosePath(directory, id)); !isNotExist(err) {
				return obj, err
			}
		}
		// Opening packs last also finds those that a concurrent git gc has created.
		packCount := len(db.packs)
		if err := db.openPacks(); err != nil {
			return object{}, err
		}
		if len(db.packs) == packCount {
			return object{}, newMissingObjectError(id)
		}
	}
}

func (db *objectDatabase) readLoose(path string) (object, error) {
	file, err := os.Open(path)
	if err != nil {
		return object{}, err
	}
	defer file.Close()
	in := &io.LimitedReader{R: file, N: 64 << 10} // go-git would read a header of any length
	r, err := objfile.NewReader(in)
	if err != nil {
		return object{}, fmt.Errorf("%w: %s", errCorrupt, path)
	}
	defer r.Close()
	objectType, size, err := r.Header()
	if err != nil {
		return object{}, fmt.Errorf("%w: %s", errCorrupt, path)
	}
	in.N = math.MaxInt64
	data, err := db.inflateObject(size, func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(r, size+1))
		return err
	})
	if err != nil {
		return object{}, fmt.Errorf("reading %s: %w", path, err)
	}
	return object{objectType, data}, nil
}

func (db *objectDatabase) readPacked(p *diskPack, offset int64, deltaDepth int) (object, error) {
	if obj, ok := p.objectCache[offset]; ok {
		return obj, nil
	}
	if offset <= 0 || deltaDepth > maxDeltaDepth {
		return object{}, fmt.Errorf("%w: %s.pack", errCorrupt, p.basePath)
	}
	var e packEntry
	header, err := p.scanner.SeekObjectHeader(offset)
	if err == nil {
		e, err = db.readEntry(p.scanner, header)
	}
	if err == nil && e.objectType == plumbing.REFDeltaObject {
		e.base.offset, err = p.findOffset(e.base.id)
	}
	if err != nil {
		return object{}, fmt.Errorf("reading %s.pack: %w", p.basePath, err)
	}
	if e.objectType.IsDelta() {
		base, err := db.readPacked(p, e.base.offset, deltaDepth+1)
		if err != nil {
			return object{}, err
		}
		if e.object, err = db.applyDelta(base, e.data); err != nil {
			return object{}, err
		}
	}
	p.objectCache[offset] = e.object
	return e.object, nil
}

func (db *objectDatabase) openPacks() error {
	for _, directory := range db.directories {
		entries, err := os.ReadDir(filepath.Join(directory, "pack"))
		if err != nil && !isNotExist(err) {
			return err
		}
		for _, entry := range entries {
			name, isIndex := strings.CutSuffix(filepath.Join(directory, "pack", entry.Name()), ".idx")
			if !isIndex || slices.ContainsFunc(db.packs, func(p *diskPack) bool { return p.basePath == name }) {
				continue
			}
			p := &diskPack{basePath: name, objectCache: map[int64]object{}}
			if err := p.openFiles(); err == nil {
				db.packs = append(db.packs, p)
			} else if p.close(); !isNotExist(err) {
				return err
			}
		}
	}
	return nil
}

const indexSignature = "\xfftOc\x00\x00\x00\x02"

func (p *diskPack) openFiles() (err error) {
	if p.index, err = os.Open(p.basePath + ".idx"); err != nil {
		return err
	}
	if p.data, err = os.Open(p.basePath + ".pack"); err != nil {
		return err
	}
	p.scanner = packfile.NewScanner(p.data)
	var signature [len(indexSignature)]byte
	if _, err := io.ReadFull(p.index, signature[:]); err != nil || string(signature[:]) != indexSignature {
		return fmt.Errorf("%s.idx is not a version 2 pack index", p.basePath)
	}
	return binary.Read(p.index, binary.BigEndian, p.fanout[:])
}

func (p *diskPack) close() {
	p.index.Close()
	p.data.Close()
}

// findOffset returns the offset of id in the pack, or zero. After the fan-out table, an index has tables of ids,
// checksums, offsets and large offsets. go-git's idxfile loads all of them, which for 50,000 releases adds at
// least 10 ms to a 2.5 ms list and fetch.
func (p *diskPack) findOffset(id Hash) (offset int64, err error) {
	const idSize, idsStart = int64(len(id)), int64(len(indexSignature) + 4*256)
	var buf Hash
	readAt := func(position, size int64) []byte {
		if _, readErr := p.index.ReadAt(buf[:size], position); readErr != nil {
			err = fmt.Errorf("reading %s.idx: %w", p.basePath, readErr)
		}
		return buf[:size]
	}
	startIndex, endIndex, objectCount := int64(0), int64(p.fanout[id[0]]), int64(p.fanout[255])
	if id[0] > 0 {
		startIndex = int64(p.fanout[id[0]-1])
	}
	i, found := sort.Find(int(endIndex-startIndex), func(i int) int { return bytes.Compare(id[:], readAt(idsStart+(startIndex+int64(i))*idSize, idSize)) })
	if !found {
		return 0, err
	}
	offsetsStart := idsStart + objectCount*(idSize+4)
	offset = int64(binary.BigEndian.Uint32(readAt(offsetsStart+(startIndex+int64(i))*4, 4)))
	if largeIndex := offset - 1<<31; largeIndex >= 0 {
		offset = int64(binary.BigEndian.Uint64(readAt(offsetsStart+objectCount*4+largeIndex*8, 8)))
	}
	return offset, err
}
