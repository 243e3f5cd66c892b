package store

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/promptspm/prompts/schema"
)

func TestArchiveRoundTripsAndDetectsCorruption(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := schema.Files(rapid.MapOfN(rapid.StringMatching(`[a-zé]{1,120}(/[a-z]{1,9})?`), rapid.SliceOfN(rapid.Byte(), 1, 600), 1, 5).Draw(t, "files"))
		archive, err := encodeArchive(nil, files)
		if err != nil {
			t.Fatal(err)
		}
		if decoded, err := decodeArchive(archive, files.ComputeDigest()); err != nil || !maps.EqualFunc(decoded, files, bytes.Equal) {
			t.Fatalf("decoded %v, %v", decoded, err)
		}
		archive[rapid.IntRange(0, len(archive)-1).Draw(t, "offset")] ^= 1
		// A flipped padding byte does not change the content.
		if decoded, err := decodeArchive(archive, files.ComputeDigest()); !schema.IsRefusal(err) && !maps.EqualFunc(decoded, files, bytes.Equal) {
			t.Fatalf("a corrupt archive decoded to %v, %v", decoded, err)
		}
	})
}

func TestGarbageCollectionKeepsOnlyLockedContent(t *testing.T) {
	store, locked, unused := Store(t.TempDir()), schema.Files{"a": []byte("locked")}, schema.Files{"a": []byte("unused")}
	if err := errors.Join(store.WriteContent(locked.ComputeDigest(), locked), store.WriteContent(unused.ComputeDigest(), unused), store.RegisterProject("/project")); err != nil {
		t.Fatal(err)
	}
	if _, err := store.CollectGarbage(t.Context(), func(string) ([]*schema.Lock, error) { return nil, os.ErrPermission }); err == nil || !store.HasContent(unused.ComputeDigest()) {
		t.Fatalf("content was removed although a lock is unreadable: %v", err)
	}
	result, err := store.CollectGarbage(t.Context(), func(string) ([]*schema.Lock, error) {
		return []*schema.Lock{{Packages: map[schema.Name]schema.LockEntry{"acme/a": {Digest: locked.ComputeDigest()}}}}, nil
	})
	if _, readErr := store.ReadContent(unused.ComputeDigest()); err != nil || result.Removed != 1 || !errors.Is(readErr, ErrMissing) || !store.HasContent(locked.ComputeDigest()) {
		t.Errorf("the result is %+v, %v; reading the unused content returned %v", result, err, readErr)
	}
}
