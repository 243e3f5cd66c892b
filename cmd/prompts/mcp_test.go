package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

// An mcpClient is the official SDK's client, connected to a prompts serve process.
type mcpClient struct {
	*sdk.ClientSession
	notifications chan struct{}
}

const responseTimeout = 30 * time.Second

// runMCPCommand drives the server. Its standard error goes to $WORK/.tmp/serve.log.
//
//	mcp start [FLAG]...             connect, with $MCP_VERSION, $MCP_CLIENT and $MCP_ROOT if set
//	mcp list                        print the prompts as JSON, one per line
//	mcp get NAME [key=value]...     print the result as JSON; a value @FILE is read
//	mcp text NAME [key=value]...    print only its text
//	mcp complete NAME key=prefix
//	mcp changed                     wait for a notification; if negated, assert that none arrives
//	mcp logged PATTERN              wait for a line on standard error
//	mcp stop                        stop it, so that it does not restore packages concurrently with the script
func runMCPCommand(ts *testscript.TestScript, negated bool, args []string) {
	ctx, cancel := context.WithTimeout(context.Background(), responseTimeout)
	defer cancel()
	client := getScriptState(ts).client
	var err error
	switch args[0] {
	case "start":
		startMCPClient(ts, args[1:])
	case "stop":
		err = client.Close()
	case "list":
		ts.Stdout() // an empty list replaces the previous output too
		for p, listErr := range client.Prompts(ctx, nil) {
			if err = listErr; err == nil {
				printJSONLine(ts, p)
			}
		}
	case "get", "text":
		err = client.printPrompt(ctx, ts, args)
	case "complete":
		key, prefix, _ := strings.Cut(args[2], "=")
		result, err := client.Complete(ctx, &sdk.CompleteParams{
			Ref:      &sdk.CompleteReference{Type: "ref/prompt", Name: args[1]},
			Argument: sdk.CompleteParamsArgument{Name: key, Value: prefix},
		})
		ts.Check(err)
		printJSONLine(ts, result.Completion.Values)
	case "changed":
		select {
		case <-client.notifications:
		case <-time.After(map[bool]time.Duration{false: responseTimeout, true: 700 * time.Millisecond}[negated]):
			err = errors.New("no notification arrived")
		}
	case "logged":
		for pattern := regexp.MustCompile(args[1]); !pattern.MatchString(ts.ReadFile(getServerLogPath(ts))) && err == nil; err = ctx.Err() {
			time.Sleep(20 * time.Millisecond)
		}
	default:
		ts.Fatalf("unknown subcommand %s", args[0])
	}
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok {
		fmt.Fprintln(ts.Stderr(), rpcErr.Code, rpcErr.Message)
	}
	if (err != nil) != negated {
		ts.Fatalf("unexpected outcome, error %v; server log:\n%s", err, ts.ReadFile(getServerLogPath(ts)))
	}
}

func getServerLogPath(ts *testscript.TestScript) string {
	return filepath.Join(ts.Getenv("TMPDIR"), "serve.log")
}

func printJSONLine[T any](ts *testscript.TestScript, value T) {
	encoder := json.NewEncoder(ts.Stdout())
	encoder.SetEscapeHTML(false)
	ts.Check(encoder.Encode(value))
}

func startMCPClient(ts *testscript.TestScript, flags []string) {
	state := getScriptState(ts)
	if state.client != nil {
		ts.Check(state.client.Close())
	}
	logFile, err := os.Create(getServerLogPath(ts))
	ts.Check(err)
	defer logFile.Close()
	cmd := exec.Command("prompts", append([]string{"serve"}, flags...)...)
	cmd.Dir, cmd.Stderr = ts.MkAbs("."), logFile
	ts.Check(ts.Exec("env"))
	cmd.Env = strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n")

	client := &mcpClient{notifications: make(chan struct{}, 100)}
	sdkClient := sdk.NewClient(&sdk.Implementation{Name: cmp.Or(ts.Getenv("MCP_CLIENT"), "test"), Version: "1"}, &sdk.ClientOptions{
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { client.notifications <- struct{}{} },
	})
	if root := ts.Getenv("MCP_ROOT"); root != "" {
		sdkClient.AddRoots(&sdk.Root{URI: "file:///" + strings.TrimPrefix(filepath.ToSlash(root), "/")}) //nolint:staticcheck // hosts still send roots
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*responseTimeout)
	ts.Defer(cancel)
	client.ClientSession, err = sdkClient.Connect(ctx, &sdk.CommandTransport{Command: cmd}, &sdk.ClientSessionOptions{ProtocolVersion: ts.Getenv("MCP_VERSION")})
	ts.Check(err)
	ts.Defer(func() { client.Close() })
	state.client = client
}

func (c *mcpClient) printPrompt(ctx context.Context, ts *testscript.TestScript, args []string) error {
	values := map[string]string{}
	for _, pair := range args[2:] {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			ts.Fatalf("%q is not key=value", pair)
		}
		if file, ok := strings.CutPrefix(value, "@"); ok {
			value = ts.ReadFile(file)
		}
		values[key] = value
	}
	result, err := c.GetPrompt(ctx, &sdk.GetPromptParams{Name: args[1], Arguments: values})
	switch {
	case err != nil:
	case args[0] == "get":
		printJSONLine(ts, result)
	default:
		for _, m := range result.Messages {
			fmt.Fprint(ts.Stdout(), m.Content.(*sdk.TextContent).Text)
		}
	}
	return err
}
