package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/promptspm/prompts/internal/parallel"
)

const cloneBaselineName = "git clone"

// newInstallWorkload times an install that starts without the paths in removedPaths.
func (w *workspace) newInstallWorkload(packages []fixturePackage, removedPaths ...string) workload {
	expectedSummary := fmt.Sprintf("installed, serving %d prompts", len(packages)*packages[0].promptCount)
	return w.newWorkload(timedCommand{args: []string{w.binaryPath, "install"}, removedPaths: removedPaths, expectedOutput: []string{expectedSummary}, checkResult: w.newLockCheck(packages)})
}

func (s caseContext) newColdInstallWorkload(name string, packages []fixturePackage) workload {
	return s.newWorkspace(name).writeManifest(packages, "^1.0.0").newInstallWorkload(packages, storePath, lockPath)
}

func (s caseContext) newInstalledWorkspace(packages []fixturePackage) *workspace {
	return s.newWorkspace("ours").writeManifest(packages, "^1.0.0").runPrompts("install")
}

func (s caseContext) newCloneWorkload(packages []fixturePackage) workload {
	w := s.newWorkspace("git")
	return func() (sample, error) {
		if err := cmp.Or(w.err, os.RemoveAll(w.resolvePath("clones"))); err != nil {
			return sample{}, err
		}
		result, err := s.gitServer.measureOperation(func() error {
			return parallel.ForEach(8, packages, func(p fixturePackage) error {
				tag := fmt.Sprintf("%s/v%s", p, formatVersion(p.versionCount-1))
				_, err := captureOutput(w.newCommand("git", "clone", "--quiet", "--depth", "1", "--branch", tag, s.gitServer.formatURL(p.name), "clones/"+p.formatBaseName()))
				return err
			})
		})
		return result, cmp.Or(err, w.newFileCountCheck(len(packages)*packages[0].promptCount, "clones/*/prompts/*.md")())
	}
}

func (s caseContext) measureColdInstall() ([]row, error) {
	packages := listMultiRepositoryPackages()
	return s.measureComparison("Cold install, 20 packages in 20 repositories, no lock", s.newColdInstallWorkload("ours", packages), cloneBaselineName, s.newCloneWorkload(packages))
}

func (s caseContext) measureLockedInstall() ([]row, error) {
	packages := listMultiRepositoryPackages()
	return s.measureComparison("The same from a lock", s.newInstalledWorkspace(packages).newInstallWorkload(packages, storePath), cloneBaselineName, s.newCloneWorkload(packages))
}

func (s caseContext) measureRegistryInstall() ([]row, error) {
	medians, err := s.measureWorkloads(s.newColdInstallWorkload("ours", fiftyPackageFixture.listPackages(50)), s.newCloneWorkload(fiftyPackageFixture.listPackages(50)), s.newColdInstallWorkload("five", fiftyPackageFixture.listPackages(5)))
	if err != nil {
		return nil, err
	}
	r := newComparisonRow("Cold install, 50 packages of one registry", medians[0], cloneBaselineName, medians[1])
	r.cost += fmt.Sprintf("; %d req for 5 packages", medians[2].requestCount)
	return []row{r}, nil
}

// measureWarmInstall installs a new checkout, whose packages are in the store from another project.
func (s caseContext) measureWarmInstall() ([]row, error) {
	packages := listMultiRepositoryPackages()
	w := s.newInstalledWorkspace(packages)
	runInstall, checkoutCount := w.newInstallWorkload(packages), 0
	return s.measureOfflineInstall("Install from a warm store, 20 packages", s.newSkillsWorkload(packages, skillsDirectory), func() (sample, error) {
		checkoutCount++
		previousPath := w.resolvePath(".")
		w.project = fmt.Sprint("checkout-", checkoutCount)
		w.recordError(os.CopyFS(w.resolvePath("."), os.DirFS(previousPath)))
		return runInstall()
	})
}

func (s caseContext) measureNoopInstall() ([]row, error) {
	packages := listMultiRepositoryPackages()
	return s.measureOfflineInstall("Install with nothing to do, 20 packages", s.newSkillsWorkload(packages), s.newInstalledWorkspace(packages).newInstallWorkload(packages))
}

// measureOfflineInstall measures each baseline separately, because the --version comparison allows many more runs.
func (s caseContext) measureOfflineInstall(description string, skills, product workload) ([]row, error) {
	versionRows, err := s.measureComparison(description, product, "--version", s.newWorkspace("version").newWorkload(timedCommand{args: []string{s.binaryPath, "--version"}, expectedOutput: []string{"prompts"}}))
	if err != nil {
		return nil, err
	}
	skillsRows, err := s.measureComparison(description, product, "skills", skills)
	return append(versionRows, skillsRows...), err
}
