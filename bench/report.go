package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// A row is one comparison.
type row struct {
	description, product, baseline, ratio, cost string
	runCount                                    int
}

func newComparisonRow(description string, product sample, baselineName string, baseline sample) row {
	ratio := fmt.Sprintf("%.1fx faster", computeSpeedup(product, baseline))
	if product.duration > baseline.duration {
		ratio = fmt.Sprintf("%.1fx the time", computeSpeedup(baseline, product))
	}
	return row{description: description, product: formatMilliseconds(product.duration), baseline: formatMilliseconds(baseline.duration) + " (" + baselineName + ")", ratio: ratio, runCount: product.runCount,
		cost: product.formatCost() + "; baseline " + baseline.formatCost()}
}

// measureComparison measures the product against a baseline, and returns one row.
func (b *benchmark) measureComparison(description string, product workload, baselineName string, baseline workload) ([]row, error) {
	medians, err := b.measureWorkloads(product, baseline)
	if err != nil {
		return nil, err
	}
	return []row{newComparisonRow(description, medians[0], baselineName, medians[1])}, nil
}

func computeSpeedup(product, baseline sample) float64 {
	return baseline.duration.Seconds() / product.duration.Seconds()
}

func (s sample) formatCost() string {
	switch {
	case s.peakMemory > 0:
		return formatMebibytes(s.peakMemory) + " at peak"
	case s.requestCount == 0:
		return "no request"
	case s.byteCount < 1e3:
		return fmt.Sprintf("%d req, %d B", s.requestCount, s.byteCount)
	case s.byteCount >= 10e6:
		return fmt.Sprintf("%d req, %.0f MB", s.requestCount, float64(s.byteCount)/1e6)
	}
	return fmt.Sprintf("%d req, %.0f kB", s.requestCount, float64(s.byteCount)/1e3)
}

func formatMilliseconds(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

func formatMebibytes(n int64) string { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }

// printTable prints a Markdown table, or nothing if rows is empty.
func printTable(header []string, rows [][]string) {
	if len(rows) > 0 {
		fmt.Printf("\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	}
	for _, cells := range rows {
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
}

func (b *benchmark) describeEnvironment() string {
	details := []string{fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())}
	cpu, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(cpu); model != nil {
		details[0] += " of " + string(model[1])
	}
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		details[0] += ", load " + strings.Fields(string(load))[0]
	}
	for _, cmd := range []*exec.Cmd{exec.Command(b.binaryPath, "--version"), exec.Command("git", "--version"), exec.Command("node", "-p", "'Node ' + process.version")} {
		if out, err := captureOutput(cmd); err == nil {
			details = append(details, strings.TrimSpace(out))
		}
	}
	return strings.Join(append(details, npmPackages...), "; ")
}
