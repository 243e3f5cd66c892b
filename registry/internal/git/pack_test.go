package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// buildPack builds a pack whose deltas name their bases by id.
func buildPack(entries ...packEntry) []byte {
	pack := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(entries))))
	z := zlib.NewWriter(pack)
	for _, e := range entries {
		if pack.Write(encodeEntryHeader(e.objectType, len(e.data))); e.objectType.IsDelta() {
			pack.Write(e.base.id[:])
		}
		z.Reset(pack)
		requireValue(z.Write(e.data))
		z.Close()
	}
	return appendChecksum(pack.Bytes())
}

func appendChecksum(body []byte) []byte {
	sum := sha1.Sum(body)
	return slices.Concat(body, sum[:])
}

func encodeEntryHeader(objectType plumbing.ObjectType, size int) []byte {
	return binary.AppendUvarint([]byte{0x80 | byte(objectType)<<4 | byte(size&15)}, uint64(size>>4))
}

func encodePack(objects *Objects) []byte {
	var pack bytes.Buffer
	return requireValue(&pack, objects.writePack(&pack)).Bytes()
}

func newBlobEntry(data []byte) packEntry { return packEntry{object: object{plumbing.BlobObject, data}} }

func newDeltaEntry(base packEntry, delta []byte) packEntry {
	return packEntry{object: object{plumbing.REFDeltaObject, delta}, base: deltaBase{id: base.computeID()}}
}

// buildReversedDeltaChain has each delta before its base.
func buildReversedDeltaChain() (pack []byte, last object) {
	a, b, c := newBlobEntry([]byte("first")), newBlobEntry([]byte("second")), newBlobEntry([]byte("third"))
	return buildPack(newDeltaEntry(b, packfile.DiffDelta(b.data, c.data)), newDeltaEntry(a, packfile.DiffDelta(a.data, b.data)), a), c.object
}

func TestDeltasMayPrecedeTheirBases(t *testing.T) {
	pack, last := buildReversedDeltaChain()
	if err := requireValue(readPack(bytes.NewReader(pack), 1<<20, nil)).requireObjects(last.computeID()); err != nil {
		t.Error(err)
	}
	for n := range pack {
		if _, err := readPack(bytes.NewReader(pack[:n]), 1<<20, nil); err == nil {
			t.Errorf("accepted a pack truncated to %d of %d bytes", n, len(pack))
		}
	}
	_, err := readPack(bytes.NewReader(buildPack(newDeltaEntry(newBlobEntry(nil), []byte{0, 0}))), 1<<20, nil)
	assertErrorContains(t, err, "no base")
}

func TestInflatedSizeIsBounded(t *testing.T) {
	base := newBlobEntry(make([]byte, 1<<16))
	// newCopyDelta returns a delta that declares declaredCount copies of base, and contains n.
	newCopyDelta := func(declaredCount, n int) packEntry {
		sizes := binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), uint64(declaredCount)<<16)
		return newDeltaEntry(base, append(sizes, bytes.Repeat([]byte{0x80}, n)...))
	}
	understated := buildPack(newBlobEntry(make([]byte, 16<<20)))
	understated = slices.Replace(understated, 12, 12+len(encodeEntryHeader(plumbing.BlobObject, 16<<20)), encodeEntryHeader(plumbing.BlobObject, 1)...)
	for name, c := range map[string]struct {
		pack     []byte
		expected error
	}{
		"a blob of zeros":      {buildPack(newBlobEntry(make([]byte, 16<<20))), ErrTooLarge},
		"a 64 GiB delta":       {buildPack(base, newCopyDelta(1<<20, 1<<20-1<<17)), ErrTooLarge},
		"many small deltas":    {buildPack(append([]packEntry{base}, slices.Repeat([]packEntry{newCopyDelta(4, 4)}, 200)...)...), ErrTooLarge},
		"an understated blob":  {understated, errCorrupt},
		"an understated delta": {buildPack(base, newCopyDelta(1, 1<<16)), errCorrupt},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readPack(bytes.NewReader(c.pack), 1<<20, nil)
		runtime.ReadMemStats(&after)
		if allocatedBytes := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, c.expected) || allocatedBytes > 8<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, allocatedBytes)
		}
	}
}

func TestEmptyObjectsCountAgainstQuota(t *testing.T) {
	_, err := readPack(bytes.NewReader(buildPack(slices.Repeat([]packEntry{newBlobEntry(nil)}, 500)...)), 100_000, nil)
	assertErrorContains(t, err, "too large")
}

func TestDeltaIsChargedOnce(t *testing.T) {
	base, result := newBlobEntry([]byte("base")), make([]byte, 900<<10)
	delta := binary.AppendUvarint([]byte{4}, uint64(len(result)))
	for part := range slices.Chunk(result, 127) {
		delta = append(append(delta, byte(len(part))), part...)
	}
	objects, err := readPack(bytes.NewReader(buildPack(base, newDeltaEntry(base, delta))), 1<<20, nil)
	if err != nil || objects.requireObjects(newBlobEntry(result).computeID()) != nil {
		t.Errorf("900 KiB within a limit of 1 MiB: %v", err)
	}
}

func FuzzPack(f *testing.F) {
	_, objects := buildReleases("one", "v1")
	chain, _ := buildReversedDeltaChain()
	for _, pack := range [][]byte{encodePack(objects), chain} {
		f.Add(pack[:len(pack)-sha1.Size])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		const limit = 1 << 16
		objects, err := readPack(bytes.NewReader(appendChecksum(body)), limit, nil)
		if err != nil {
			return
		}
		total := 0
		for id, obj := range objects.byID {
			if total += len(obj.data); total > limit || id != plumbing.ComputeHash(obj.objectType, obj.data) {
				t.Fatalf("object %s has the wrong id, or exceeds the limit at %d bytes", id, total)
			}
			if files, err := objects.ReadFiles(id); err == nil && files.Validate() != nil {
				t.Fatalf("commit %s returned unsafe files", id)
			}
		}
	})
}

func TestReadV0Advertisement(t *testing.T) {
	var response packetWriter
	response.writeLine(fmt.Sprint(Hash{1}, " HEAD\x00shallow filter"))
	response.writeLine(fmt.Sprint(Hash{2}, " refs/tags/a"))
	response.writeLine(fmt.Sprint(Hash{1}, " refs/tags/a^{}"))
	response.writeLine(fmt.Sprint("shallow ", Hash{1}))
	caps, refs, err := readAdvertisement(bytes.NewBufferString(response.String()+flushPacket), prefixSet{"refs/"}, false)
	if !caps.hasCapability("filter") || !slices.Equal(refs, []Ref{{"refs/tags/a", Hash{2}, Hash{1}}}) {
		t.Errorf("actual %v, %v, %v", caps, refs, err)
	}
}

func FuzzListing(f *testing.F) {
	var v0Response, v2Response packetWriter
	v0Response.writeLine("# service=git-upload-pack")
	v0Response.WriteString(flushPacket)
	v0Response.writeLine(fmt.Sprint(Hash{1}, " refs/tags/a\x00shallow filter"))
	v0Response.writeLine(fmt.Sprint(Hash{2}, " refs/tags/a^{}"))
	v0Response.writeLine(fmt.Sprint("shallow ", Hash{3}))
	v2Response.writeLine(fmt.Sprint(Hash{1}, " refs/tags/a peeled:", Hash{2}))
	f.Add(v0Response.String()+flushPacket, "refs/tags/")
	f.Add(v2Response.String()+flushPacket, "refs/tags/a")
	f.Fuzz(func(t *testing.T, response, prefix string) {
		prefixes := newPrefixSet([]string{prefix, "HEAD"})
		_, advertised, _ := readAdvertisement(bytes.NewBufferString(response), prefixes, false)
		listed, _ := readRefs(bytes.NewBufferString(response), prefixes)
		for _, ref := range append(advertised, listed...) {
			if ref.Name != "HEAD" && !bytes.HasPrefix([]byte(ref.Name), []byte(prefix)) {
				t.Fatalf("%q was listed for %q", ref.Name, prefix)
			}
		}
	})
}

func BenchmarkReadPack(b *testing.B) {
	objects := NewObjects()
	for i := range 5000 {
		objects.addObject(object{plumbing.BlobObject, fmt.Appendf(nil, "Prompt %d: summarize the incident for the on-call engineer.", i)})
	}
	pack := encodePack(objects)
	b.ReportAllocs()
	for b.Loop() {
		requireValue(readPack(bytes.NewReader(pack), 1<<30, nil))
	}
}
