// Package parallel runs independent work concurrently, with deterministic results.
package parallel

import (
	"cmp"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// NetworkLimit is the concurrency limit for work that waits on the network.
const NetworkLimit = 32

// CPULimit is the concurrency limit for all other work.
var CPULimit = runtime.GOMAXPROCS(0)

// Map calls compute for every item, limit at a time. It returns the error of
// the first item that has one, so that the same input gives the same message.
func Map[T, R any](limit int, items []T, compute func(T) (R, error)) ([]R, error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var claimedCount atomic.Int64
	var workers sync.WaitGroup
	// A goroutine for each item would have to grow a new stack for each.
	for range min(limit, len(items)) {
		workers.Go(func() {
			for i := claimedCount.Add(1) - 1; i < int64(len(items)); i = claimedCount.Add(1) - 1 {
				results[i], errs[i] = compute(items[i])
			}
		})
	}
	workers.Wait()
	return results, cmp.Or(errs...)
}

// ForEach is [Map] for work that has no result.
func ForEach[T any](limit int, items []T, visit func(T) error) error {
	_, err := Map(limit, items, func(item T) (struct{}, error) { return struct{}{}, visit(item) })
	return err
}

// A Memo computes each key's value or error once, for any number of goroutines.
// The zero Memo is empty.
type Memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

// Get returns the result for key, and calls compute if key is new.
func (m *Memo[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	getValue, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[K]func() (V, error){}
		}
		getValue = sync.OnceValues(compute)
		m.values[key] = getValue
	}
	m.mu.Unlock()
	return getValue()
}

// Values yields what was computed without error. No call of Get may be in progress.
func (m *Memo[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, getValue := range m.values {
			if value, err := getValue(); err == nil && !yield(value) {
				return
			}
		}
	}
}
