package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// Before upgrading skills, check which hosts the new version contacts; see [caseContext.newSkillsWorkload].
var npmPackages = []string{"@modelcontextprotocol/sdk@1.32.3", "zod@4.7.2", "skills@1.8.1"}

// installNodePackages installs the npm packages unless they exist, and returns their directory.
func (w *workspace) installNodePackages() string {
	directory := filepath.Join(w.directory, "node", schema.ComputeDigest([]byte(strings.Join(npmPackages, " "))).Hex()[:8])
	w.recordError(buildOnce(directory, func(path string) error {
		_, err := captureOutput(exec.Command("npm", append([]string{"install", "--prefix", path, "--ignore-scripts", "--no-audit", "--no-fund"}, npmPackages...)...))
		return err
	}))
	return directory
}

const (
	skillsDirectory = ".agents"
	skillsLock      = "skills-lock.json"
)

// newSkillsWorkload times the skills CLI restoring from a lock, after deleting
// removedPaths. The CLI has no store, so it clones every missing package.
//
// It queries GitHub for any URL whose path has the form owner/repo, even with telemetry
// off. These paths have one segment, and non-loopback requests go to a closed proxy port.
func (s caseContext) newSkillsWorkload(packages []fixturePackage, removedPaths ...string) workload {
	w := s.newWorkspace("skills")
	proxy := "http://" + w.findFreeAddress()
	w.env = append(w.env, "DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1", "NODE_USE_ENV_PROXY=1", "no_proxy=127.0.0.1", "http_proxy="+proxy, "https_proxy="+proxy)
	cli := filepath.Join(w.installNodePackages(), "node_modules", "skills", "bin", "cli.mjs")
	// `skills add` is slow, so its lock is cached, with a placeholder for the server URL.
	cachedLockPath, placeholderURL := filepath.Join(s.directory, skillsLock), "http://host.invalid"
	w.recordError(buildOnce(cachedLockPath, func(path string) error {
		for _, p := range packages {
			if w.recordError(s.ensureSkillsRepository(p)); w.err == nil {
				_, w.err = captureOutput(w.newCommand("node", cli, "add", s.gitServer.formatURL("skills-"+p.name)+"#v1.0.0", "--skill", "*", "--agent", "codex", "--yes"))
			}
		}
		data, err := os.ReadFile(w.resolvePath(skillsLock))
		if w.recordError(err); w.err != nil {
			return w.err
		}
		return os.WriteFile(path, []byte(strings.ReplaceAll(string(data), s.gitServer.URL, placeholderURL)), 0o666)
	}))
	data, err := os.ReadFile(cachedLockPath)
	w.recordError(err)
	w.writeFiles(schema.Files{skillsLock: []byte(strings.ReplaceAll(string(data), placeholderURL, s.gitServer.URL))})
	restoreSkills := w.newWorkload(timedCommand{
		args: []string{"node", cli, "experimental_install"}, removedPaths: removedPaths,
		checkResult: w.newFileCountCheck(len(packages)*packages[0].promptCount, skillsDirectory+"/skills/*/SKILL.md"),
	})
	_, err = restoreSkills() // populates the project, and Node's compile cache
	w.recordError(err)
	return restoreSkills
}

func (b *benchmark) ensureSkillsRepository(p fixturePackage) error {
	return b.ensureRepository("skills-"+p.name, func(ctx context.Context, path string) error {
		const identity = "bench <bench@localhost> 0 +0000"
		script := fmt.Appendf(nil, "commit refs/tags/v1.0.0\nmark :1\ncommitter %s\ndata 0\n", identity)
		for n := range p.promptCount {
			prompt := p.generatePrompt(n, 0)
			script = fmt.Appendf(script, "M 644 inline skills/%s/SKILL.md\ndata %d\n%s\n", prompt.file, len(prompt.formatSkill()), prompt.formatSkill())
		}
		command := exec.CommandContext(ctx, "git", "-C", path, "fast-import", "--quiet")
		command.Stdin = bytes.NewReader(fmt.Appendf(script, "tag v1.0.0\nfrom :1\ntagger %s\ndata 0\n", identity))
		_, err := captureOutput(command)
		return err
	})
}

// findFreeAddress returns a loopback address on which nothing listens.
func (w *workspace) findFreeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if w.recordError(err); err != nil {
		return ""
	}
	defer listener.Close()
	return listener.Addr().String()
}
