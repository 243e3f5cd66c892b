package git

import (
	"fmt"
	"io"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// limitReader returns a reader that fails with [ErrTooLarge] after more than limit bytes.
func limitReader(r io.Reader, limit int64) io.Reader {
	budget := quota{maxBytes: limit}
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if quotaErr := budget.chargeBytes(int64(n)); quotaErr != nil {
			return 0, quotaErr
		}
		return n, err
	})
}

// A quota counts bytes against a limit.
type quota struct{ maxBytes, usedBytes int64 }

func (q *quota) chargeBytes(n int64) error {
	if n < 0 || n > q.maxBytes-q.usedBytes {
		if q.maxBytes < 1<<20 {
			return fmt.Errorf("the download is %w: over %d bytes", ErrTooLarge, q.maxBytes)
		}
		return fmt.Errorf("the download is %w: over %d MiB", ErrTooLarge, q.maxBytes>>20)
	}
	q.usedBytes += n
	return nil
}
