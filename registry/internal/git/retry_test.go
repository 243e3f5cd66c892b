package git

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryDelayIsExponentialAndAtLeastRetryAfter(t *testing.T) {
	const ms = time.Millisecond
	for retryAfter, expectedRanges := range map[time.Duration][][2]time.Duration{
		0:                  {{100 * ms, 150 * ms}, {200 * ms, 300 * ms}, {400 * ms, 600 * ms}},
		350 * ms:           {{350 * ms, 350 * ms}, {350 * ms, 350 * ms}, {400 * ms, 600 * ms}},
		maxRetryAfter + ms: nil,
	} {
		synctest.Test(t, func(t *testing.T) {
			var attemptTimes []time.Time
			err := retryTransient(t.Context(), func() error {
				attemptTimes = append(attemptTimes, time.Now())
				return transientError{errors.New("unavailable"), retryAfter, false}
			})
			assertErrorContains(t, err, "unavailable / try again later")
			if len(attemptTimes) != len(expectedRanges)+1 {
				t.Fatalf("Retry-After %v: %d attempts, expected %d", retryAfter, len(attemptTimes), len(expectedRanges)+1)
			}
			for i, expected := range expectedRanges {
				if actual := attemptTimes[i+1].Sub(attemptTimes[i]); actual < expected[0] || actual > expected[1] {
					t.Errorf("Retry-After %v: delay %d is %v, expected within %v", retryAfter, i, actual, expected)
				}
			}
		})
	}
}

func TestRetryStopsOnPermanentErrorAndCancellation(t *testing.T) {
	attemptCount := 0
	err := retryTransient(t.Context(), func() error { attemptCount++; return errProtocol })
	if !errors.Is(err, errProtocol) || err.Error() != errProtocol.Error() || attemptCount != 1 {
		t.Errorf("permanent error: %v after %d attempts", err, attemptCount)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	attemptCount = 0
	for range 2 { // canceled during the first call, and before the second
		err = retryTransient(ctx, func() error { attemptCount++; cancel(); return errConnectionClosed })
		if !errors.Is(err, context.Canceled) || attemptCount != 1 {
			t.Errorf("canceled context: %v after %d attempts", err, attemptCount)
		}
	}
}

func TestRateLimitRetriesSpanAMinuteEvenWhenNested(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, attemptCount := time.Now(), 0
		err := retryTransient(t.Context(), func() error {
			return retryTransient(t.Context(), func() error {
				attemptCount++
				return transientError{error: errors.New("HTTP 429"), isRateLimited: true}
			})
		})
		assertErrorContains(t, err, "HTTP 429 / try again later")
		if elapsed := time.Since(start); attemptCount != maxAttempts || elapsed < 65*time.Second || elapsed > 78*time.Second {
			t.Errorf("%d attempts in %v", attemptCount, elapsed)
		}
	})
}
