// Package prompttest has the assertions that the tests of schema/prompt and schema/format share.
package prompttest

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// FormatDiagnostics returns one line for each diagnostic.
func FormatDiagnostics(diagnostics []*prompt.Diagnostic) string {
	var all []string
	for _, diagnostic := range diagnostics {
		all = append(all, diagnostic.Error())
	}
	return strings.Join(all, "\n")
}

// FormatNames returns the prompts' names, separated by spaces.
func FormatNames(prompts []*prompt.Prompt) string {
	var all []string
	for _, p := range prompts {
		all = append(all, p.Name)
	}
	return strings.Join(all, " ")
}

// AssertEqual fails the test if the texts differ.
func AssertEqual(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("\n  actual %.600q\nexpected %.600q", actual, expected)
	}
}

// AssertPrefix fails the test unless actual starts with expected.
func AssertPrefix(t *testing.T, actual, expected string) {
	t.Helper()
	if !strings.HasPrefix(actual, expected) {
		t.Errorf("\n  actual %.600q\nexpected %q…", actual, expected)
	}
}

// AssertAllocationLimit fails the test if run allocates more than 8 times the result size limit.
func AssertAllocationLimit(t *testing.T, run func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	// The race detector empties the pools that regular expressions and fmt rely on.
	info, _ := debug.ReadBuildInfo()
	isRace := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*schema.MaxResultBytes && !isRace {
		t.Errorf("allocated %d MiB", allocated>>20)
	}
}
