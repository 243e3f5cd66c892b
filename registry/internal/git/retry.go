package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/promptspm/prompts/schema"
)

const (
	maxAttempts   = 4
	maxRetryAfter = time.Minute
	// Rate limits are commonly per minute, so the delays, each triple the last, add up to more than that.
	initialRateLimitDelay = 5 * time.Second
)

// A transientError is a failure that a retry may resolve.
type transientError struct {
	error
	retryAfter    time.Duration // from the Retry-After header
	isRateLimited bool          // HTTP 429 without a usable Retry-After
}

func (e transientError) Unwrap() error { return e.error }

var errConnectionClosed = transientError{error: errors.New("the server closed the connection unexpectedly")}

// An exhaustedError is a [transientError] after its last retry. An enclosing retry loop does not repeat it.
type exhaustedError struct{ error }

func (e exhaustedError) Unwrap() error { return e.error }

// A retryPolicy is an exponential backoff with Retry-After as its lower bound.
// [backoff.RetryAfter] would instead replace the delay and restart the sequence.
type retryPolicy struct {
	backoff.ExponentialBackOff
	lastError      transientError
	rateLimitDelay time.Duration
}

func (p *retryPolicy) NextBackOff() time.Duration {
	switch {
	case p.lastError.retryAfter > maxRetryAfter:
		return backoff.Stop
	case p.lastError.isRateLimited:
		p.rateLimitDelay = max(initialRateLimitDelay, 3*p.rateLimitDelay)
		return p.rateLimitDelay + rand.N(p.rateLimitDelay/5) // jitter separates concurrent requests
	}
	return max(p.lastError.retryAfter, p.ExponentialBackOff.NextBackOff())
}

// retryTransient calls operation up to maxAttempts times, while it returns a [transientError].
func retryTransient(ctx context.Context, operation func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	policy := &retryPolicy{InitialInterval: 125 * time.Millisecond, RandomizationFactor: 0.2, Multiplier: 2}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := operation()
		_, isExhausted := errors.AsType[exhaustedError](err)
		if transient, ok := errors.AsType[transientError](err); ok && !isExhausted {
			policy.lastError = transient
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(maxAttempts), backoff.WithMaxElapsedTime(0))
	if errors.Is(err, backoff.ErrExhausted) {
		hint := "try again later"
		if delay := policy.lastError.retryAfter; delay > 0 {
			hint += fmt.Sprintf("; the server's Retry-After is %v", delay.Round(time.Second))
		}
		return schema.Errorf("%w", exhaustedError{backoff.LastError(err)}).WithHint("%s", hint)
	}
	return backoff.LastError(err)
}

// isRequestRejected reports whether err may be specific to one request, so that a different request could succeed.
// It works by exclusion, because servers' messages vary too much to match.
func isRequestRejected(ctx context.Context, err error) bool {
	_, isTransient := errors.AsType[transientError](err)
	_, isUnreachable := errors.AsType[unreachableError](err)
	return err != nil && !isTransient && !isUnreachable && ctx.Err() == nil && !errors.Is(err, ErrTooLarge) && !errors.Is(err, errTimeout)
}

// classifyNetworkError classifies an error from a connection that ran under ctx.
func classifyNetworkError(ctx context.Context, err error) error {
	op, _ := errors.AsType[*net.OpError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errConnectionClosed
	case op != nil && (op.Op == "read" || op.Op == "write"), dns != nil && dns.IsTemporary:
		return transientError{error: err}
	case op != nil && (op.Op == "dial" || op.Op == "proxyconnect"):
		return schema.Errorf("%w", err).WithHint("check the URL, your network and any proxy")
	}
	return err
}
