package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/promptspm/prompts/schema"
)

const (
	defaultMinBytes   = 1 << 10
	lowSpeedLimitHint = "check your network, or lower http.lowSpeedLimit"
	// The kernel and ssh accept up to about maxBufferedBytes of a request before the server receives any of it, so
	// each bufferedBytesPerWindow of a request extends the window by its own length.
	maxBufferedBytes       = 4 << 20
	bufferedBytesPerWindow = 256 << 10
)

var errTimeout = errors.New("timed out")

// A minimumRate requires minBytes in each window. The zero value requires nothing.
type minimumRate struct {
	minBytes int64
	window   time.Duration
	// isConfigured is true if minBytes comes from http.lowSpeedLimit, from which a keep-alive packet is not exempt.
	isConfigured bool
}

func (c *Client) getDefaultRate() minimumRate {
	return minimumRate{minBytes: defaultMinBytes, window: c.getTimeout()}
}

// getHTTPRate applies http.lowSpeedLimit and http.lowSpeedTime for u to the default rate. As in git, a value of zero
// disables the check.
func (c *Client) getHTTPRate(cfg config, u *url.URL) (minimumRate, error) {
	bytesPerSecond, hasLimit, limitErr := lookupInteger(cfg, "http.lowSpeedLimit", u, "GIT_HTTP_LOW_SPEED_LIMIT")
	seconds, hasTime, timeErr := lookupInteger(cfg, "http.lowSpeedTime", u, "GIT_HTTP_LOW_SPEED_TIME")
	switch {
	case limitErr != nil:
		return minimumRate{}, limitErr
	case timeErr != nil:
		return minimumRate{}, timeErr
	case hasLimit && bytesPerSecond <= 0, hasTime && seconds <= 0:
		return minimumRate{}, nil
	}
	rate := c.getDefaultRate()
	if hasTime {
		rate.window = time.Duration(min(seconds, 1<<24)) * time.Second // multiples of the window must not overflow
	}
	if hasLimit {
		rate.minBytes, rate.isConfigured = int64(float64(min(bytesPerSecond, 1<<32))*rate.window.Seconds()), true
	}
	return rate, nil
}

// lookupInteger parses the value of variable or key as a git integer, which may have the suffix k, m or g.
func lookupInteger(cfg config, key string, u *url.URL, variable string) (value int64, isSet bool, err error) {
	text, isSet := cfg.lookupValue(strings.ToLower(key), u, variable)
	if !isSet {
		return 0, false, nil
	}
	digits, shift := strings.ToLower(strings.TrimSpace(text)), 0
	if index := strings.IndexAny(digits, "kmg"); index > 0 && index == len(digits)-1 {
		digits, shift = digits[:index], 10*(1+strings.IndexByte("kmg", digits[index]))
	}
	if value, err = strconv.ParseInt(digits, 0, 32); err != nil {
		return 0, false, schema.Errorf("%s or %s is %q, which is not a 32-bit integer", key, variable, text)
	}
	return value << shift, true, nil
}

// A watchdog is a context that is canceled when a transfer falls below a minimum rate.
type watchdog struct {
	context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	rate   minimumRate

	mu           sync.Mutex
	windowBytes  int64 // transferred since the window started
	requestBytes int64
	isSuspended  bool
}

func newWatchdog(ctx context.Context, rate minimumRate) *watchdog {
	w := &watchdog{rate: rate}
	w.Context, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(time.Hour, func() { w.cancel(w.newTimeoutError()) })
	w.restartWindow()
	return w
}

func (w *watchdog) newTimeoutError() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := schema.Errorf("%w: the server sent no data for %v", errTimeout, w.rate.window)
	if w.windowBytes > 0 {
		err = schema.Errorf("%w: %d bytes were transferred in %v, and the minimum is %d", errTimeout, w.windowBytes, w.rate.window, w.rate.minBytes)
	}
	if w.rate.isConfigured {
		return err.WithHint(lowSpeedLimitHint)
	}
	return err.WithHint("check your network and any proxy, then try again")
}

func (w *watchdog) releaseTimer() {
	w.timer.Stop()
	w.cancel(nil)
}

// suspendTimer stops the timer until the next byte, for the duration of a terminal prompt.
func (w *watchdog) suspendTimer() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isSuspended = true
	w.timer.Stop()
}

func (w *watchdog) restartWindow() { w.recordBytes(0, true) }

// recordBytes restarts the window if byteCount completes its minimum, or if forceRestart is true.
func (w *watchdog) recordBytes(byteCount int, forceRestart bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.windowBytes += int64(byteCount); !forceRestart && !w.isSuspended && w.windowBytes < w.rate.minBytes {
		return
	}
	w.windowBytes, w.isSuspended = 0, false
	if w.rate.window == 0 || w.Err() != nil {
		w.timer.Stop()
		return
	}
	windowCount := 1 + float64(min(w.requestBytes, maxBufferedBytes))/bufferedBytesPerWindow
	w.timer.Reset(time.Duration(float64(w.rate.window) * windowCount))
}

// recordRequestBytes is recordBytes for sent bytes, which may still be buffered.
func (w *watchdog) recordRequestBytes(byteCount int, forceRestart bool) {
	w.mu.Lock()
	w.requestBytes += int64(byteCount)
	w.mu.Unlock()
	w.recordBytes(byteCount, forceRestart)
}

// watchRequest returns a reader of request that records each read. The last read restarts the window.
func (w *watchdog) watchRequest(request []byte) io.Reader {
	r := bytes.NewReader(request)
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if n > 0 {
			w.recordRequestBytes(n, r.Len() == 0)
		}
		return n, err
	})
}

// watchResponse returns a reader of r that records each read. A keep-alive or progress packet restarts the window.
func (w *watchdog) watchResponse(r io.Reader) io.Reader {
	var detector keepAliveDetector
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if n > 0 {
			w.recordBytes(n, detector.scanChunk(p[:n]) && !w.rate.isConfigured)
		}
		return n, err
	})
}

// A keepAliveDetector tracks the pkt-line framing of a stream.
type keepAliveDetector struct {
	header         []byte // the current packet's length and first payload byte
	remainingBytes int    // of the current packet, after header
	isUnframed     bool   // the stream is not pkt-lines, such as a pack without side-band
}

// scanChunk reports whether chunk completes a progress packet or an empty data packet.
func (d *keepAliveDetector) scanChunk(chunk []byte) (hasKeepAlive bool) {
	const lengthBytes, progressChannel = 4, 2
	for len(chunk) > 0 && !d.isUnframed {
		if len(d.header) <= lengthBytes {
			d.header, chunk = append(d.header, chunk[0]), chunk[1:]
		} else {
			n := min(d.remainingBytes, len(chunk))
			d.remainingBytes, chunk = d.remainingBytes-n, chunk[n:]
		}
		switch {
		case len(d.header) == lengthBytes:
			length, err := strconv.ParseUint(string(d.header), 16, 16)
			if d.isUnframed, d.remainingBytes = err != nil, int(length)-lengthBytes-1; d.remainingBytes < 0 {
				d.header = d.header[:0]
			}
		case len(d.header) > lengthBytes && d.remainingBytes == 0:
			hasKeepAlive = hasKeepAlive || d.header[lengthBytes] == progressChannel || string(d.header) == "0005\x01"
			d.header = d.header[:0]
		}
	}
	return hasKeepAlive
}
