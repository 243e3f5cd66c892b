package sign

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/promptspm/prompts/schema"
)

func TestConcurrentEnsureKeyCreatesOneKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys", "signing-key")
	if _, err := LoadKey(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("a missing key returned %v", err)
	}
	var (
		wg           sync.WaitGroup
		createdCount atomic.Int32
		ids          [8]schema.Signer
	)
	for i := range ids {
		wg.Go(func() {
			key, created, err := EnsureKey(path)
			if err != nil {
				t.Error(err)
				return
			}
			if ids[i] = key.ID(); created {
				createdCount.Add(1)
			}
		})
	}
	wg.Wait()
	for _, id := range ids {
		if id != ids[0] {
			t.Errorf("actual both %s and %s", ids[0], id)
		}
	}
	if files, err := os.ReadDir(filepath.Dir(path)); len(files) != 1 || createdCount.Load() != 1 {
		t.Errorf("%d goroutines created a key; files: %v (%v)", createdCount.Load(), files, err)
	}
}
