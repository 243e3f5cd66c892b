package prompt

import (
	"fmt"
	"time"

	"github.com/promptspm/prompts/schema"
)

// The memory overhead that is counted for each list item, message and span.
const (
	itemOverheadBytes    = 96
	messageOverheadBytes = 128
	spanOverheadBytes    = 16
)

// getElapsedTime is a variable so that tests can replace the clock.
var getElapsedTime = time.Since

// A budget enforces the time and memory limits of a render. After the first error all work
// is a no-op, so steps need not return errors.
type budget struct {
	file           string
	startTime      time.Time
	allocatedBytes int // for intermediate values, which may not be in the result
	err            error
}

// recordError keeps the first non-nil error.
func (b *budget) recordError(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *budget) recordLimitError(format string, args ...any) {
	if b.err == nil {
		b.err = &Diagnostic{File: b.file, Message: fmt.Sprintf(format, args...) + ", the limit"}
	}
}

// canContinue checks the timeout, and reports whether there is no error.
func (b *budget) canContinue() bool {
	if getElapsedTime(b.startTime) > schema.MaxRenderTime {
		b.recordLimitError("rendering takes longer than %v", schema.MaxRenderTime)
	}
	return b.err == nil
}

// reserveBytes reports whether n more bytes may be allocated.
func (b *budget) reserveBytes(n int) bool {
	if b.allocatedBytes += n; b.allocatedBytes > schema.MaxResultBytes {
		b.recordLimitError("rendering allocates more than %d MiB", schema.MaxResultBytes>>20)
	}
	return b.err == nil
}
