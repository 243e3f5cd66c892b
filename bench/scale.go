package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/promptspm/prompts/schema"
)

func (s caseContext) measureLargeInstall() ([]row, error) {
	return s.measureComparison("Install one package from 50,000 releases", s.newColdInstallWorkload("large", largeFixture.listPackages(1)), "50 releases", s.newColdInstallWorkload("small", smallFixture.listPackages(1)))
}

func (s caseContext) measureLargePublish() ([]row, error) {
	return s.measureComparison("Publish to 50,000 releases", s.newWorkspace("large").newPublishWorkload(largeFixture.listPackages(1)), "50 releases", s.newWorkspace("small").newPublishWorkload(smallFixture.listPackages(1)))
}

// writeNextVersion writes the next version of the last package, which depends on all the others.
func (w *workspace) writeNextVersion(packages []fixturePackage) fixturePackage {
	p := packages[len(packages)-1]
	files := p.generateFiles(p.versionCount, packages[:len(packages)-1])
	files[schema.ManifestFile] = append(files[schema.ManifestFile], w.formatSources(packages)...)
	w.writeFiles(files)
	w.runPrompts("install")
	return p
}

// newPublishWorkload times publishing to a fresh copy of the registry.
func (w *workspace) newPublishWorkload(packages []fixturePackage) workload {
	p := w.writeNextVersion(packages)
	scratchRepository := "scratch-" + p.name
	tag := fmt.Sprintf("refs/tags/%s/v%s", p, formatVersion(p.versionCount))
	w.writeFiles(schema.Files{"../home/.gitconfig": fmt.Appendf(nil, "[url %q]\n\tinsteadOf = %s\n", w.gitServer.formatURL(scratchRepository), w.gitServer.formatURL(p.name))})
	resetRegistry := func() { w.recordError(linkTree(w.getRepositoryPath(p.name), w.getRepositoryPath(scratchRepository))) }
	return w.newWorkload(timedCommand{
		args:           []string{w.binaryPath, "publish", "--key", w.getKeyPath(p.fixture)},
		resetState:     resetRegistry,
		expectedOutput: []string{"Published " + p.String()},
		checkResult: func() error {
			_, err := captureOutput(w.newCommand("git", "-C", w.getRepositoryPath(scratchRepository), "show-ref", "--verify", tag))
			resetRegistry() // so that run.sh can publish again
			return err
		},
	})
}

// linkTree replaces destination with hard links to source. Repositories and stores never modify a file in place.
func linkTree(source, destination string) error {
	if err := os.RemoveAll(destination); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(filepath.Join(destination, name), 0o777)
		}
		return os.Link(filepath.Join(source, name), filepath.Join(destination, name))
	})
}

func (s caseContext) measureFirstSearch() ([]row, error) {
	return s.measureSearch("First search", storePath)
}

func (s caseContext) measureRepeatedSearch() ([]row, error) {
	return s.measureSearch("Repeated search")
}

func (s caseContext) measureSearch(description string, removedPaths ...string) ([]row, error) {
	w, lastPackage := s.newWorkspace("ours"), fixturePackage{largeFixture, largeFixture.packageCount - 1}
	w.writeFiles(schema.Files{schema.ManifestFile: []byte(w.formatSources(largeFixture.listPackages(1)))})
	if len(removedPaths) == 0 {
		w.runPrompts("search")
	}
	medians, err := s.measureWorkloads(w.newWorkload(timedCommand{args: []string{s.binaryPath, "search", lastPackage.formatBaseName()}, removedPaths: removedPaths, expectedOutput: []string{lastPackage.String() + " " + formatVersion(lastPackage.versionCount-1)}}))
	if err != nil {
		return nil, err
	}
	return []row{{description: description + ", 5,000 packages of 10 versions", product: formatMilliseconds(medians[0].duration), cost: medians[0].formatCost(), runCount: medians[0].runCount}}, nil
}
