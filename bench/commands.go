package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// commands are timed in a project that locks version 1.0.0 of each package, while 1.1.0 is available.
var commands = []string{"list", "render", "why", "outdated", "update --dry-run", "diff", "verify", "verify --offline", "export", "info", "store gc", "remove", "check", "publish"}

// measureCommands returns one table row per command, with one cell per input.
func (b *benchmark) measureCommands() (rows [][]string) {
	inputs := []struct {
		name     string
		packages []fixturePackage
		project  *workspace
	}{{name: "1-package", packages: dependencyTreeFixture.listPackages(1)}, {name: "500-packages", packages: dependencyTreeFixture.listPackages(500)}, {name: "5000-prompts", packages: largePackageFixture.listPackages(1)}}
	for _, command := range commands {
		name := "command/" + strings.Join(strings.Fields(strings.ReplaceAll(command, "--", "")), "-")
		cells := make([]string, len(inputs))
		for i := range inputs {
			input := &inputs[i]
			b.runCase(name+"/"+input.name, b.directServer, func(s caseContext) error {
				cells[i] = "**failed**"
				if input.project == nil {
					input.project = s.newWorkspace("installed").writeManifest(input.packages, "1.0.0").runPrompts("install").writeManifest(input.packages, "^1.0.0")
					// Move the project, so that store gc does not find a second project that locks the packages.
					input.project.recordError(os.Rename(input.project.resolvePath("."), input.project.resolvePath("../original")))
					input.project.project = "original"
				}
				medians, err := s.measureWorkloads(s.newWorkspace("ours").newCommandWorkload(command, input.packages, input.project))
				if err != nil {
					return err
				}
				if cells[i] = formatMilliseconds(medians[0].duration); medians[0].requestCount > 0 {
					cells[i] += " (" + medians[0].formatCost() + ")"
				}
				if medians[0].runCount < 3 {
					cells[i] += fmt.Sprintf(", n=%d", medians[0].runCount)
				}
				return nil
			})
		}
		if slices.Max(cells) != "" {
			rows = append(rows, append([]string{name}, cells...))
		}
	}
	return rows
}

// newCommandWorkload times a command on a copy of an installed project and its store.
func (w *workspace) newCommandWorkload(command string, packages []fixturePackage, installed *workspace) workload {
	// restoreProject reverts the changes of a run to the project and the store, such as downloaded releases.
	restoreProject := func() {
		w.recordError(installed.err)
		w.recordError(linkTree(installed.resolvePath(storePath), w.resolvePath(storePath)))
		for _, name := range []string{schema.ManifestFile, lockPath} {
			data, err := os.ReadFile(installed.resolvePath(name))
			w.recordError(err)
			w.writeFiles(schema.Files{name: data})
		}
		w.runPrompts("install")
	}
	lastPackage := packages[len(packages)-1]
	firstPrompt, promptCount := lastPackage.generatePrompt(0, 0), len(packages)*lastPackage.promptCount
	changedLine := strings.TrimSpace(lastPackage.generatePrompt(0, 1).Body)
	changedLine = "+" + changedLine[strings.LastIndexByte(changedLine, '\n')+1:]
	t := timedCommand{args: append([]string{w.binaryPath}, strings.Fields(command)...)}
	switch command {
	case "check":
		w.writeNextVersion(packages)
		t.expectedOutput = []string{fmt.Sprintf("No errors in %d prompts", lastPackage.promptCount)}
		return w.newWorkload(t)
	case "publish":
		return w.newPublishWorkload(packages)
	case "list":
		t.expectedOutput = []string{packages[0].generatePrompt(0, 0).Name, lastPackage.generatePrompt(lastPackage.promptCount-1, 0).Name}
	case "render":
		t.args, t.expectedOutput = append(t.args, firstPrompt.Name), []string{firstPrompt.formatExpectedOutput()}
		for name, value := range sampleArguments {
			t.args = append(t.args, name+"="+value)
		}
	case "why":
		t.args, t.expectedOutput = append(t.args, packages[0].String()), []string{packages[0].String() + " 1.0.0"}
	case "outdated":
		t.expectedOutput = []string{lastPackage.String(), "1.1.0"}
	case "update --dry-run":
		t.resetState, t.expectedOutput = restoreProject, []string{changedLine, fmt.Sprintf("Would change %d package", len(packages))}
	case "diff":
		t.args, t.resetState, t.expectedOutput = append(t.args, lastPackage.String()), restoreProject, []string{changedLine}
	case "verify", "verify --offline":
		t.expectedOutput = []string{lastPackage.String() + " 1.0.0"}
	case "export":
		t.args, t.removedPaths, t.checkResult = append(t.args, "cursor"), []string{".cursor"}, w.newFileCountCheck(promptCount, ".cursor/commands/*.md")
	case "info":
		t.args, t.resetState, t.expectedOutput = append(t.args, lastPackage.String()), restoreProject, []string{lastPackage.String() + " 1.1.0", firstPrompt.Description}
	case "store gc":
		t.expectedOutput = []string{fmt.Sprintf("Removed %d package", len(packages))}
		t.resetState = func() {
			restoreProject()
			w.recordError(os.Remove(w.resolvePath(lockPath)))
		}
	case "remove":
		t.args, t.resetState, t.expectedOutput = append(t.args, lastPackage.String()), restoreProject, []string{fmt.Sprintf("serving %d prompts", promptCount-lastPackage.promptCount)}
	}
	restoreProject()
	return w.newWorkload(t)
}
