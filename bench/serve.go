package main

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/promptspm/prompts/schema"
)

//go:embed server.mjs
var baselineScript []byte

// The newest protocol version that both servers support.
const (
	protocolVersion         = "2025-11-25"
	initializeRequest       = `{"jsonrpc":"2.0","id":"init","method":"initialize","params":{"protocolVersion":"` + protocolVersion + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	initializedNotification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	listPromptsRequest      = `{"jsonrpc":"2.0","id":"list","method":"prompts/list"}`
)

// A getCase holds the parameters of a prompts/get request and the expected text, both as JSON.
type getCase struct{ params, expectedText []byte }

func (p prompt) newGetCase() getCase {
	return getCase{fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, p.Name, requireValue(json.Marshal(sampleArguments))), requireValue(json.Marshal(p.formatExpectedOutput()))}
}

func (g getCase) formatRequest(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"prompts/get","params":%s}`, id, g.params)
}

func (g getCase) checkResponse(response []byte) error {
	if !bytes.Contains(response, g.expectedText) {
		return fmt.Errorf("unexpected response to %s: %.500s", g.params, response)
	}
	return nil
}

// An mcpServer is a command that serves prompts.
type mcpServer struct {
	*workspace
	args    []string
	prompts []prompt
}

// prepareServers returns the product and the baseline with the same prompts. apiLevel is "high" or "low".
func (s caseContext) prepareServers(promptCount int, apiLevel string) (product, baseline mcpServer) {
	packages := dependencyTreeFixture.listPackages(promptCount / dependencyTreeFixture.promptCount)
	var prompts []prompt
	for _, p := range packages {
		for i := range p.promptCount {
			prompts = append(prompts, p.generatePrompt(i, p.versionCount-1))
		}
	}
	w := s.newWorkspace("sdk")
	script := filepath.Join(w.installNodePackages(), "server.mjs")
	w.recordError(os.WriteFile(script, baselineScript, 0o666))
	w.writeFiles(schema.Files{"prompts.json": requireValue(json.Marshal(prompts))})
	return mcpServer{s.newInstalledWorkspace(packages), []string{s.binaryPath, "serve"}, prompts}, mcpServer{w, []string{"node", script, apiLevel, "prompts.json"}, prompts}
}

// startProcess starts cmd, and kills it when stopServer is called or after a timeout.
func (server mcpServer) startProcess(cmd *exec.Cmd) (stopServer func(), err error) {
	if server.err != nil {
		return nil, server.err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watchdog := time.AfterFunc(10*time.Minute, func() { _ = cmd.Process.Kill() })
	return func() {
		watchdog.Stop()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}

// measureFirstList times from the start of the process to the last byte of its list.
func (server mcpServer) measureFirstList() (sample, error) {
	cmd := server.newCommand(server.args...)
	cmd.Stderr = os.Stderr
	stdin, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := cmp.Or(stdinErr, stdoutErr); err != nil {
		return sample{}, err
	}
	reader := bufio.NewReaderSize(stdout, 1<<16)
	sendRequest := func(messages string) ([]byte, error) {
		if _, err := fmt.Fprintln(stdin, messages); err != nil {
			return nil, err
		}
		return reader.ReadBytes('\n')
	}
	start := time.Now()
	stopServer, err := server.startProcess(cmd)
	if err != nil {
		return sample{}, err
	}
	defer stopServer()
	_, initializeErr := sendRequest(initializeRequest)
	list, listErr := sendRequest(initializedNotification + "\n" + listPromptsRequest)
	s := sample{duration: time.Since(start), peakMemory: readProcessMemory(cmd.Process, "VmHWM")}
	lastCase := server.prompts[len(server.prompts)-1].newGetCase()
	response, getErr := sendRequest(lastCase.formatRequest(1))
	return s, cmp.Or(initializeErr, listErr, getErr, server.checkList(list), lastCase.checkResponse(response))
}

func (server mcpServer) checkList(line []byte) error {
	var response struct{ Result struct{ Prompts []prompt } }
	if err := json.Unmarshal(line, &response); err != nil {
		return err
	}
	indexDescriptions := func(prompts []prompt) map[string]string {
		byName := map[string]string{}
		for _, p := range prompts {
			byName[p.Name] = p.Description
		}
		return byName
	}
	if !maps.Equal(indexDescriptions(response.Result.Prompts), indexDescriptions(server.prompts)) {
		return fmt.Errorf("%s did not list the expected %d prompts (actual count %d): %.500s", server.args[0], len(server.prompts), len(response.Result.Prompts), line)
	}
	return nil
}

func (s caseContext) measureStartup(description string, promptCount int, apiLevel, baselineName string) ([]row, error) {
	product, baseline := s.prepareServers(promptCount, apiLevel)
	for _, server := range []mcpServer{product, baseline} {
		server.writeFiles(schema.Files{"../first-list.jsonl": fmt.Appendf(nil, "%s\n%s\n%s\n", initializeRequest, initializedNotification, listPromptsRequest)})
		server.writeScript(timedCommand{args: server.args})
	}
	return s.measureComparison(description, product.measureFirstList, baselineName, baseline.measureFirstList)
}

func (s caseContext) measureSmallServe() ([]row, error) {
	return s.measureStartup("`serve`, start to first list, 100 prompts", 100, "high", "McpServer")
}

func (s caseContext) measureLargeServe() ([]row, error) {
	return s.measureStartup("The same, 10,000 prompts", 10_000, "low", "low-level Server")
}
