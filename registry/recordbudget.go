package registry

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/promptspm/prompts/registry/internal/git"
)

const (
	maxRevisionBytes = 8 << 20
	maxRecordsBytes  = 128 << 20
)

var errRevisionTooLarge = fmt.Errorf("it is larger than %d MiB, the limit", maxRevisionBytes>>20)

// A recordBudget limits the total size of the record revisions fetched from a registry. The server controls their
// number, and all are in memory before any is verified.
type recordBudget struct {
	mu           sync.Mutex
	chargedBytes map[git.Hash]int // by listed revision; zero until it is fetched
	usedBytes    int
}

func (b *recordBudget) registerRevisions(index *Index) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, revisions := range index.Revisions {
		for _, id := range revisions {
			if _, isRegistered := b.chargedBytes[id]; !isRegistered {
				b.chargedBytes[id] = 0
			}
		}
	}
}

// chargeDownload returns download, or a failed one if it exceeds maxRevisionBytes. It fails if the total exceeds
// maxRecordsBytes.
func (b *recordBudget) chargeDownload(id git.Hash, download Download) (Download, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	previousCost, isRevision := b.chargedBytes[id]
	if !isRevision {
		return download, nil
	}
	cost := maxRevisionBytes // an invalid revision is charged the maximum
	switch {
	case download.Err != nil:
	case download.TaggedFiles.computeSize() > maxRevisionBytes:
		download = Download{Err: errRevisionTooLarge}
	case len(download.TaggedFiles.Files) == 1:
		cost = download.TaggedFiles.computeSize()
	}
	b.chargedBytes[id] = cost
	if b.usedBytes += cost - previousCost; b.usedBytes > maxRecordsBytes {
		return Download{}, fmt.Errorf("the registry's signer records are corrupt or larger than %d MiB, the limit", maxRecordsBytes>>20)
	}
	return download, nil
}

func (t *TaggedFiles) computeSize() int {
	size := cmp.Or(len(t.Tag.Raw), maxTagHeaderBytes+len(t.Tag.Message)) // an unpublished tag has no Raw
	for _, data := range t.Files {
		size += len(data)
	}
	return size
}
