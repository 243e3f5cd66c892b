package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A sample is the cost of one run, or the medians of several.
type sample struct {
	duration                            time.Duration
	requestCount, byteCount, peakMemory int64
	runCount                            int
}

// A workload runs once, checks the result, and returns the cost of the timed part.
type workload func() (sample, error)

// measureWorkloads runs the workloads in rounds, rotating their order, and returns their medians.
func (b *benchmark) measureWorkloads(workloads ...workload) ([]sample, error) {
	samples := make([][]sample, len(workloads))
	for round, start := 0, time.Now(); b.needsAnotherRound(round, time.Since(start)); round++ {
		for i := range workloads {
			i = (i + round) % len(workloads)
			s, err := workloads[i]()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	medians := make([]sample, len(workloads))
	for i, workloadSamples := range samples {
		medians[i] = sample{
			computeMedian(workloadSamples, func(s sample) time.Duration { return s.duration }),
			computeMedian(workloadSamples, func(s sample) int64 { return s.requestCount }),
			computeMedian(workloadSamples, func(s sample) int64 { return s.byteCount }),
			computeMedian(workloadSamples, func(s sample) int64 { return s.peakMemory }),
			len(workloadSamples),
		}
	}
	return medians, nil
}

func (b *benchmark) needsAnotherRound(roundCount int, elapsed time.Duration) bool {
	if b.fixedRunCount > 0 {
		return roundCount < b.fixedRunCount
	}
	return elapsed < 500*time.Millisecond || roundCount < 5 && elapsed < 6*time.Second
}

func computeMedian[T ~int64](samples []sample, getField func(sample) T) T {
	values := make([]T, len(samples))
	for i, s := range samples {
		values[i] = getField(s)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// measureOperation times operation, and counts its requests to h.
func (h gitServer) measureOperation(operation func() error) (sample, error) {
	h.ResetCounters()
	start := time.Now()
	err := operation()
	return sample{duration: time.Since(start), requestCount: int64(h.CountRequests()), byteCount: h.CountBytes()}, err
}

// readProcessMemory returns a field of a live process's status in bytes, or 0 except on Linux.
// The peak in rusage is unsuitable, because it is inherited from the parent.
func readProcessMemory(p *os.Process, field string) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	_, value, _ := strings.Cut(string(status), field+":")
	var kibibytes int64
	_, _ = fmt.Sscan(value, &kibibytes)
	return kibibytes << 10
}
