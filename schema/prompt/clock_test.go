package prompt

import (
	"flag"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/promptspm/prompts/schema"
)

var defaultClock = getElapsedTime

// TestMain stops the clock and fixes the seed, so that no result depends on
// machine load or chance. -rapid.seed=0 selects a random seed.
func TestMain(m *testing.M) {
	getElapsedTime = func(time.Time) time.Duration { return 0 }
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func setClock(t testing.TB, clock func(time.Time) time.Duration) {
	previous := getElapsedTime
	getElapsedTime = clock
	t.Cleanup(func() { getElapsedTime = previous })
}

// UseRealClock restores the production clock until t ends.
func UseRealClock(t testing.TB) { setClock(t, defaultClock) }

// UseSteppingClock advances the clock by one microsecond per reading, until t ends.
func UseSteppingClock(t testing.TB) {
	var elapsed time.Duration
	setClock(t, func(time.Time) time.Duration {
		elapsed += time.Microsecond
		return elapsed
	})
}

func TestDefaultClockTimesOutAfterMaxRenderTime(t *testing.T) {
	UseRealClock(t)
	synctest.Test(t, func(t *testing.T) {
		b := budget{startTime: time.Now()}
		if time.Sleep(schema.MaxRenderTime); !b.canContinue() {
			t.Fatalf("at the limit: %v", b.err)
		}
		if time.Sleep(time.Nanosecond); b.canContinue() || !strings.Contains(b.err.Error(), "longer than 1s") {
			t.Errorf("past the limit: actual error %v, expected a timeout", b.err)
		}
	})
}

func TestTimeoutExcludesFileReads(t *testing.T) {
	UseRealClock(t)
	synctest.Test(t, func(t *testing.T) {
		pkg := Load(schema.Files{"prompts/p.md": []byte("---\narguments: [{name: log, type: file}]\n---\n{{resource log}}")})
		readFileWithDelay := func(path string) (string, []byte, error) {
			time.Sleep(2 * schema.MaxRenderTime)
			return path, []byte("x"), nil
		}
		if _, err := pkg.Prompts[0].Render(map[string]string{"log": "a"}, Options{ReadFile: readFileWithDelay}); err != nil {
			t.Error(err)
		}
	})
}
