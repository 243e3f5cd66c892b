// Bench measures the prompts binary against its baselines, and prints Markdown tables.
//
//	go run ./bench
//	go run ./bench -dir /tmp/bench -only '^cold-20/' -runs 11
//
// It needs git, and Node with npm for the baselines. Registries are served by
// git http-backend on loopback, at no delay and at 50 ms a request. A package
// has ten signed prompts of about 3 kB. Registries are built through the Go API,
// then stored as on a git host: objects and refs packed, with bitmaps and a
// reverse index. The workloads of a row alternate, each run's result is checked,
// and each figure is a median. Memory is reported on Linux only.
//
// The directory that -dir names holds:
//
//	git/NAME.git   the registries, built once; keys/NAME signs each
//	node/          the baselines' npm packages, installed once
//	work/CASE/NAME a project, its home with the store, and run.sh
//
// run.sh repeats a timed command. It needs the git servers, which -hold keeps running.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/promptspm/prompts/registry/gittest"
)

type benchmark struct {
	directory, binaryPath       string
	fixedRunCount               int
	caseFilter                  *regexp.Regexp
	directServer, delayedServer gitServer
	failures                    []error
}

// A gitServer serves all registries, and delays each request.
type gitServer struct {
	*gittest.Server
	delay time.Duration
}

func main() {
	b := &benchmark{caseFilter: regexp.MustCompile("")}
	flag.TextVar(b.caseFilter, "only", b.caseFilter, "run the cases whose name matches `REGEXP`")
	flag.IntVar(&b.fixedRunCount, "runs", 0, "run each workload `N` times (default 5, more if fast and fewer if slow)")
	flag.StringVar(&b.binaryPath, "bin", "", "measure the binary at `PATH` instead of building one")
	flag.StringVar(&b.directory, "dir", "", "keep and reuse the fixtures in `DIR`, outside any git work tree")
	keepServing := flag.Bool("hold", false, "then keep the git servers running until interrupted")
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := b.runAll(*keepServing); err != nil {
		log.Fatal(err)
	}
}

func (b *benchmark) runAll(keepServing bool) (err error) {
	if b.directory == "" {
		if b.directory, err = os.MkdirTemp("", "prompts-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.directory)
	}
	if b.directory, err = filepath.Abs(b.directory); err != nil {
		return err
	}
	if err := b.buildBinary(); err != nil {
		return err
	}
	b.delayedServer.delay = 50 * time.Millisecond
	for _, h := range []*gitServer{&b.directServer, &b.delayedServer} {
		if h.Server, err = gittest.StartHTTP(filepath.Join(b.directory, "git"), gittest.WithDelay(h.delay)); err != nil {
			return err
		}
		defer h.Close()
	}
	fmt.Println(b.describeEnvironment())
	commandRows := b.measureCommands()
	printTable([]string{"Case", "Work", "Delay", "Ours", "Baseline", "Ratio", "Requests, bytes, memory", "Runs"}, b.runComparisons())
	printTable([]string{"Case", "1-package", "500-packages", "5000-prompts"}, commandRows)
	if keepServing {
		log.Printf("serving %s at %s, and delayed at %s", b.directServer.Root, b.directServer.URL, b.delayedServer.URL)
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		<-ctx.Done()
	}
	return errors.Join(b.failures...)
}

// buildBinary compiles the binary with the release flags, unless -bin is set.
func (b *benchmark) buildBinary() (err error) {
	if b.binaryPath != "" {
		b.binaryPath, err = filepath.Abs(b.binaryPath)
		return err
	}
	if b.binaryPath = filepath.Join(b.directory, "prompts"); runtime.GOOS == "windows" {
		b.binaryPath += ".exe"
	}
	log.Printf("building %s", b.binaryPath)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.binaryPath, "github.com/promptspm/prompts/cmd/prompts")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err = captureOutput(cmd)
	return err
}

// runComparisons runs the selected cases that have a baseline, and returns their table rows.
func (b *benchmark) runComparisons() (tableRows [][]string) {
	runComparison := func(name, delay string, h gitServer, measureCase func(caseContext) ([]row, error)) {
		b.runCase(name, h, func(s caseContext) error {
			rows, err := measureCase(s)
			if err != nil {
				cause, _, _ := strings.Cut(err.Error(), "\n")
				tableRows = append(tableRows, []string{name, cause, delay, "**failed**", "", "", "", ""})
				return err
			}
			for _, r := range rows {
				tableRows = append(tableRows, []string{name, r.description, delay, r.product, r.baseline, r.ratio, r.cost, fmt.Sprint(r.runCount)})
			}
			return nil
		})
	}
	runAtEachDelay := func(name string, measureCase func(caseContext) ([]row, error)) {
		for _, h := range []gitServer{b.directServer, b.delayedServer} {
			runComparison(fmt.Sprintf("%s/%dms", name, h.delay.Milliseconds()), fmt.Sprintf("%d ms", h.delay.Milliseconds()), h, measureCase)
		}
	}
	runAtEachDelay("cold-20", caseContext.measureColdInstall)
	runAtEachDelay("locked-20", caseContext.measureLockedInstall)
	runAtEachDelay("cold-50", caseContext.measureRegistryInstall)
	runAtEachDelay("warm-20", caseContext.measureWarmInstall)
	runAtEachDelay("noop-20", caseContext.measureNoopInstall)
	runAtEachDelay("large-install", caseContext.measureLargeInstall)
	runAtEachDelay("large-publish", caseContext.measureLargePublish)
	runAtEachDelay("search-first", caseContext.measureFirstSearch)
	runAtEachDelay("search-again", caseContext.measureRepeatedSearch)
	runComparison("serve-100", "", b.directServer, caseContext.measureSmallServe)
	runComparison("serve-10000", "", b.directServer, caseContext.measureLargeServe)
	runComparison("http-get", "", b.directServer, caseContext.measureThroughput)
	return tableRows
}

// runCase runs a case if it is selected. A failure does not stop the others.
func (b *benchmark) runCase(name string, h gitServer, measureCase func(caseContext) error) {
	if !b.caseFilter.MatchString(name) {
		return
	}
	log.Print(name)
	s := caseContext{b, h, filepath.Join(b.directory, "work", name)}
	err := os.RemoveAll(s.caseDirectory)
	if err == nil {
		err = measureCase(s)
	}
	if err != nil {
		b.failures = append(b.failures, fmt.Errorf("%s: %w", name, err))
	}
}
