package schema

import (
	"flag"
	"testing"
)

// The seed makes the property tests deterministic, unless -rapid.seed is given.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
