package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/promptspm/prompts/registry/gittest"
)

// checkoutScripts set the job's token in the two ways that actions/checkout does.
var checkoutScripts = map[string]string{
	"config": `git config "http.$SERVER/.extraheader" "$JOB_HEADER"`,
	"includeIf": `git config --file "$HOME/credentials" "http.$SERVER/.extraheader" "$JOB_HEADER"
		git config "includeIf.gitdir:$(pwd -P)/.git.path" "$HOME/credentials"`,
}

// TestTokenRecipesWorkAfterCheckout runs the recipes of the docs, with their hosts on loopback.
func TestTokenRecipesWorkAfterCheckout(t *testing.T) {
	recipes := append(
		findDocumentedScripts(t, "private-registries.md", "(?s)```sh\n(export GIT_CONFIG_COUNT.*?)```", 3),
		findDocumentedScripts(t, "security.md", `(?s)run: \|\n( +export GIT_CONFIG_COUNT.*?)`+"```", 1)...)
	publishScript := findDocumentedScripts(t, "security.md", `- run: (prompts publish .*)`, 1)[0]
	verifyScript := findDocumentedScripts(t, "security.md", `- run: (prompts install .*)`, 1)[0]
	for checkoutName, checkoutScript := range checkoutScripts {
		for transferName, transferScript := range map[string]string{"direct": ":", "delegated": "git config http.cookieFile /dev/null"} {
			t.Run(checkoutName+"/"+transferName, func(t *testing.T) {
				t.Parallel()
				job := newCIJob(t)
				job.requireSuccess(t, fmt.Sprintf("git init -q\n%s\n%s", checkoutScript, transferScript))

				// The job's token is sufficient for its own repository.
				job.requireSuccess(t, "git add .; git -c user.name=Test -c user.email=test@localhost commit -qm initial\n"+strings.Replace(publishScript, " --keyless", "", 1))
				job.requireSuccess(t, `mkdir app; cd app; echo 'dependencies: {}' >prompts.yaml; prompts install acme/a --from "$SERVER/acme/own.git"`)
				job.requireSuccess(t, "cd app; "+verifyScript)

				job.requireSuccess(t, `cp -R "$SERVER_DIR/acme/own.git" "$SERVER_DIR/acme/other.git"
					sed -i.orig s/own.git/other.git/ app/prompts.yaml app/prompts.lock`)
				for i, recipe := range recipes {
					script := "cd app\n" + strings.NewReplacer("https://", "http://", "git.example login", "127.0.0.1 login",
						"git.example", job.host, "github.com", job.host).Replace(recipe) + "\ntest $? = 0\ngit ls-remote $SERVER/acme/other.git"
					job.requireSuccess(t, script)
					withoutReset := strings.Replace(script, `.extraHeader"`, `.unused"`, 1)
					if output, err := job.runScript(t, withoutReset); err == nil || !strings.Contains(output, "persist-credentials: false") {
						t.Errorf("recipe %d without the reset: expected a failure with the hint, actual %v\n%s", i, err, output)
					}
				}
			})
		}
	}
}

// findDocumentedScripts returns the first group of each match of pattern in a page of the docs.
func findDocumentedScripts(t *testing.T, page, pattern string, expectedCount int) (scripts []string) {
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		scripts = append(scripts, match[1])
	}
	if len(scripts) != expectedCount {
		t.Fatalf("%s has %d matches of %s, expected %d: %v", page, len(scripts), pattern, expectedCount, err)
	}
	return scripts
}

// A ciJob is a work tree with a package, and a server on which the job's token has access only to acme/own.git.
type ciJob struct {
	directory, host string
	variables       []string
}

func newCIJob(t *testing.T) ciJob {
	jobAuthorization := "basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:job-token"))
	server := gittest.NewHTTP(t, gittest.WithBasicAuth("ci", "registry-token"), gittest.WithMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch authorization := r.Header.Get("Authorization"); {
			case authorization == jobAuthorization && !strings.HasPrefix(r.URL.Path, "/acme/own"):
				http.NotFound(w, r)
				return
			case authorization == jobAuthorization, authorization == "Bearer registry-token":
				r.SetBasicAuth("ci", "registry-token")
			}
			next.ServeHTTP(w, r)
		})
	}))
	if _, err := server.CreateRepository("acme/own"); err != nil {
		t.Fatal(err)
	}
	directory, home := t.TempDir(), t.TempDir()
	if err := os.CopyFS(directory, fstest.MapFS{
		"a/prompts.yaml":     {Data: []byte("name: acme/a\nversion: 1.0.0\ndescription: For tests\n")},
		"a/prompts/hello.md": {Data: []byte("Hello.\n")},
	}); err != nil {
		t.Fatal(err)
	}
	return ciJob{directory, strings.TrimPrefix(server.URL, "http://"), append(buildIsolatedEnvironment(home),
		"PATH="+os.Getenv("PATH"), "SERVER="+server.URL, "SERVER_DIR="+server.Root, "GITHUB_SERVER_URL="+server.URL, "GITHUB_REPOSITORY=acme/own",
		"JOB_HEADER=AUTHORIZATION: "+jobAuthorization, "TOKEN=registry-token")}
}

// runScript runs script with an empty store and no ~/.netrc.
func (j ciJob) runScript(t *testing.T, script string) (string, error) {
	cmd := exec.Command("sh", "-ec", "rm -f ~/.netrc\n"+script)
	cmd.Dir, cmd.Env = j.directory, append(slices.Clone(j.variables), "PROMPTS_HOME="+t.TempDir())
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (j ciJob) requireSuccess(t *testing.T, script string) {
	t.Helper()
	if output, err := j.runScript(t, script); err != nil {
		t.Fatalf("%s\n%v\n%s", script, err, output)
	}
}
