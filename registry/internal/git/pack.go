package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

var errCorrupt = errors.New("the git data is corrupt")

// objectOverheadBytes approximates the memory overhead of one object, in bytes.
const objectOverheadBytes = 256

// A packEntry is an object or a delta.
type packEntry struct {
	object
	offset int64
	base   deltaBase
}

// A deltaBase identifies the base object of a delta by offset or by id.
type deltaBase struct {
	offset int64
	id     Hash
}

// inflateObject charges the declared size to the quota before it allocates a buffer for writeContent.
func (q *quota) inflateObject(size int64, writeContent func(io.Writer) error) ([]byte, error) {
	if size < 0 {
		return nil, errCorrupt
	}
	if err := q.chargeBytes(max(size, objectOverheadBytes)); err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, size))
	// Hide ReadFrom, which would grow the buffer before it detects EOF.
	if err := writeContent(struct{ io.Writer }{data}); err != nil {
		return nil, err
	}
	if int64(data.Len()) != size {
		return nil, errCorrupt
	}
	return data.Bytes(), nil
}

// readEntry reads the entry whose header the scanner has just returned.
func (q *quota) readEntry(scanner *packfile.Scanner, h *packfile.ObjectHeader) (packEntry, error) {
	if _, err := plumbing.ParseObjectType(h.Type.String()); err != nil {
		return packEntry{}, errCorrupt
	}
	data, err := q.inflateObject(h.Length, func(w io.Writer) error {
		_, _, err := scanner.NextObject(w)
		return err
	})
	return packEntry{object{h.Type, data}, h.Offset, deltaBase{h.OffsetReference, h.Reference}}, err
}

// applyDelta applies a delta, which starts with the sizes of its base and its result.
func (q *quota) applyDelta(base object, delta []byte) (object, error) {
	_, n := binary.Uvarint(delta)
	size, m := binary.Uvarint(delta[max(n, 0):])
	if n <= 0 || m <= 0 || size > math.MaxInt64 {
		return object{}, errCorrupt
	}
	// The result replaces the delta, which is already charged.
	if err := q.chargeBytes(max(int64(size)-int64(len(delta)), 0)); err != nil {
		return object{}, err
	}
	data, err := packfile.PatchDelta(base.data, delta)
	if err != nil {
		return object{}, errCorrupt
	}
	if cap(data) > len(data)+len(data)/4 { // release excess capacity
		data = bytes.Clone(data)
	}
	return object{base.objectType, data}, nil
}

// readPack parses a pack as it arrives.
func readPack(r io.Reader, maxBytes int64, reportProgress func(int)) (*Objects, error) {
	in := &stickyReader{r: readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if n > 0 && reportProgress != nil {
			reportProgress(n)
		}
		return n, err
	})}
	objects, err := scanPack(packfile.NewScanner(in), &quota{maxBytes: maxBytes})
	if err != nil && !errors.Is(err, ErrTooLarge) && !errors.Is(err, errCorrupt) {
		err = in.findCause(err, errCorrupt)
	}
	return objects, err
}

// scanPack replaces go-git's Parser, which has no limit on the total inflated size.
func scanPack(scanner *packfile.Scanner, q *quota) (*Objects, error) {
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	objects, byOffset, pending := NewObjects(), map[int64]object{}, map[deltaBase][]packEntry{}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		e, err := q.readEntry(scanner, header)
		if err != nil {
			return nil, err
		}
		// A delta that precedes its base stays pending until the base is read.
		for resolvable := []packEntry{e}; len(resolvable) > 0; {
			e, resolvable = resolvable[0], resolvable[1:]
			if e.objectType.IsDelta() {
				base, ok := byOffset[e.base.offset]
				if e.objectType == plumbing.REFDeltaObject {
					base, ok = objects.byID[e.base.id]
				}
				if !ok {
					pending[e.base] = append(pending[e.base], e)
					continue
				}
				if e.object, err = q.applyDelta(base, e.data); err != nil {
					return nil, err
				}
			}
			byOffset[e.offset] = e.object
			for _, key := range [...]deltaBase{{offset: e.offset}, {id: objects.addObject(e.object)}} {
				resolvable = append(resolvable, pending[key]...)
				delete(pending, key)
			}
		}
	}
	if len(pending) > 0 {
		return nil, fmt.Errorf("%w: a delta has no base", errCorrupt)
	}
	_, err = scanner.Checksum()
	return objects, err
}

// writePack writes all the objects as a pack without deltas.
func (o *Objects) writePack(w io.Writer) error {
	store := memory.NewStorage()
	for id, obj := range o.byID {
		store.Objects[id] = obj.toEncodedObject()
	}
	_, err := packfile.NewEncoder(w, store, false).Encode(slices.Collect(maps.Keys(o.byID)), 0)
	return err
}
