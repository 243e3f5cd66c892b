package main

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/registry/sign/sigstoretest"
	"github.com/promptspm/prompts/schema"
)

type scriptCommands = map[string]func(*testscript.TestScript, bool, []string)

func newSigningCommands() scriptCommands {
	return scriptCommands{"capture": runCaptureCommand, "fails": runFailsCommand, "manual": runManualCommand, "release": runReleaseCommand, "repo": runRepoCommand, "retag": runRetagCommand, "sed": runSedCommand}
}

// TestKeyScripts runs testdata/keys/*.txt.
func TestKeyScripts(t *testing.T) {
	commands := newSigningCommands()
	commands["unbound-record"] = runUnboundRecordCommand
	testscript.Run(t, testscript.Params{Dir: "testdata/keys", Setup: setUpScript, Cmds: commands})
}

// unbound-record KEY_FILE WORKFLOW creates the record of acme with a workflow signer that has no binding.
func runUnboundRecordCommand(ts *testscript.TestScript, _ bool, args []string) {
	key, err := sign.LoadKey(ts.MkAbs(args[0]))
	ts.Check(err)
	revision := registry.NewRootRevision("acme", key.ID())
	ts.Check(revision.AddSigner(registry.Member{ID: schema.Signer(args[1])}))
	tag, err := registry.SignRevision(context.Background(), key, revision, "created")
	ts.Check(err)
	ts.Check(registry.Open(new(registry.Client), ts.Getenv("REGISTRY_DIR")).CreateTags(context.Background(), tag))
}

// TestKeyless runs testdata/keyless/*.txt. Each script has a private Sigstore's
// certificates and keys in $WORK/sigstore, and its URLs in the variables that
// docs/signing.md names. The issuers are $OIDC/github, /github-legacy, /gitlab, /mail and /other.
func TestKeyless(t *testing.T) {
	binaryDir := os.Getenv("PROMPTS_TEST_SIGSTORE")
	if binaryDir == "" {
		t.Skip(".ci/sigstore builds the servers that this needs, and runs it")
	}
	servers := sigstoretest.StartServers(t, binaryDir)
	commands := newSigningCommands()
	maps.Copy(commands, scriptCommands{"actions": runActionsCommand, "sigstore": runSigstoreCommand, "token": runTokenCommand})
	testscript.Run(t, testscript.Params{Dir: "testdata/keyless", Cmds: commands, Setup: func(env *testscript.Env) error {
		proxy := &sigstoreProxy{servers: servers}
		proxy.Server = httptest.NewServer(proxy)
		env.Defer(proxy.Close)
		env.Values[sigstoreProxyKey{}] = proxy
		dir := filepath.Join(env.WorkDir, "sigstore")
		env.Vars = append(env.Vars, "FULCIO="+proxy.URL, "REKOR="+proxy.URL, "REKOR_HOST=127.0.0.1", "TSA="+proxy.URL, "CT="+proxy.URL, "OIDC="+servers.URL, "LOGIN="+servers.URL+"/mail",
			"PROMPTS_TRUSTED_ROOT="+filepath.Join(dir, "trusted_root.json"), "PROMPTS_SIGNING_CONFIG="+filepath.Join(dir, "signing_config.json"))
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		for name, data := range servers.Files {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				return err
			}
		}
		return setUpScript(env)
	}})
}

// A sigstoreProxy counts one script's requests to the Sigstore servers.
type sigstoreProxy struct {
	*httptest.Server
	servers      *sigstoretest.Sigstore
	requestCount atomic.Int64
}

type sigstoreProxyKey struct{}

func getSigstoreProxy(ts *testscript.TestScript) *sigstoreProxy {
	return ts.Value(sigstoreProxyKey{}).(*sigstoreProxy)
}

func (p *sigstoreProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.requestCount.Add(1)
	p.servers.ServeHTTP(w, r)
}

// sigstore N | stop asserts N requests since its previous call, or stops the proxy.
func runSigstoreCommand(ts *testscript.TestScript, _ bool, args []string) {
	proxy := getSigstoreProxy(ts)
	if args[0] == "stop" {
		proxy.Close()
	} else if count := strconv.FormatInt(proxy.requestCount.Swap(0), 10); count != args[0] {
		ts.Fatalf("%s requests were made", count)
	}
}

// token github WORKFLOW [CALLED] | gitlab PROJECT TAG | ISSUER ADDRESS sets $SIGSTORE_ID_TOKEN.
// Trailing CLAIM=VALUE arguments override claims.
func runTokenCommand(ts *testscript.TestScript, _ bool, args []string) {
	overrides := sigstoretest.Claims{}
	for ; strings.Contains(args[len(args)-1], "="); args = args[:len(args)-1] {
		name, value, _ := strings.Cut(args[len(args)-1], "=")
		overrides[name] = value
	}
	claims := sigstoretest.NewEmailClaims(args[1])
	switch args[0] {
	case "github", "github-legacy":
		claims = sigstoretest.NewGitHubClaims(args[1], args[len(args)-1])
	case "gitlab":
		claims = sigstoretest.NewGitLabClaims(args[1], args[2])
	}
	maps.Copy(claims, overrides)
	token, err := getSigstoreProxy(ts).servers.IssueToken(args[0], claims)
	ts.Check(err)
	ts.Setenv("SIGSTORE_ID_TOKEN", token)
}

// actions unsets $SIGSTORE_ID_TOKEN, and serves it as GitHub Actions does.
func runActionsCommand(ts *testscript.TestScript, _ bool, _ []string) {
	token := ts.Getenv("SIGSTORE_ID_TOKEN")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer runner" || r.URL.RawQuery != "api-version=2.0&audience=sigstore" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"value": token}) // the client reports an invalid response
	}))
	ts.Defer(server.Close)
	ts.Setenv("SIGSTORE_ID_TOKEN", "")
	ts.Setenv("ACTIONS_ID_TOKEN_REQUEST_URL", server.URL+"/token?api-version=2.0")
	ts.Setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "runner")
}

// [!] manual HEADING runs the first shell block below that heading of docs/signing.md.
func runManualCommand(ts *testscript.TestScript, negated bool, args []string) {
	page, err := os.ReadFile("../../docs/signing.md")
	ts.Check(err)
	block := regexp.MustCompile("(?s)# " + regexp.QuoteMeta(args[0]) + "\n.*?```sh\n(.*?)```").FindSubmatch(page)
	if block == nil {
		ts.Fatalf("docs/signing.md has no shell block below %q", args[0])
	}
	if err := ts.Exec("sh", "-ec", string(block[1])); (err != nil) != negated {
		ts.Fatalf("unexpected outcome of the shell block, error %v", err)
	}
}
