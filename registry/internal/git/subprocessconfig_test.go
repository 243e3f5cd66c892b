package git

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/promptspm/prompts/registry/gittest"
)

// createProject returns a new work tree. Its transfers are delegated, because http.cookieFile needs git.
func createProject(t *testing.T) string {
	project := requireValue(filepath.EvalSymlinks(t.TempDir()))
	gittest.RunGit(t, project, "init")
	gittest.RunGit(t, project, "commit", "--allow-empty", "-m", "initial")
	setGitConfig(t, "http.cookieFile", os.DevNull)
	return project
}

func TestDelegatedTransferUsesProjectConfig(t *testing.T) {
	encodedSecret := base64.StdEncoding.EncodeToString([]byte("ada:" + secret))
	const headerConfig = "[http \"$URL/\"]\nextraHeader = Authorization: Basic $ENCODED\n"
	const include = "path = $PROJECT/included\n"
	for name, testCase := range map[string]struct{ global, local, included, worktree string }{
		"local":            {local: headerConfig},
		"global gitdir":    {global: "[includeIf \"gitdir:$PROJECT/\"]\n" + include, included: headerConfig},
		"local gitdir":     {local: "[includeIf \"gitdir:$PROJECT/.git\"]\n" + include, included: headerConfig},
		"onbranch":         {global: "[includeIf \"onbranch:topic\"]\n" + include, included: headerConfig},
		"hasconfig":        {global: "[includeIf \"hasconfig:remote.*.url:corp:*\"]\n" + include, local: "[remote \"origin\"]\nurl = corp:app\npromisor\n", included: headerConfig},
		"worktree":         {local: "[extensions]\nworktreeConfig\n", worktree: headerConfig},
		"inactive include": {global: headerConfig + "[includeIf \"gitdir:prompts-git-*\"]\n" + include, included: "[http \"$URL/\"]\nextraHeader =\n"},
		"relative path":    {local: "[credential]\nhelper = store --file=included\n", included: "$SECRET_URL\n"},
		"insteadOf":        {global: "[includeIf \"gitdir:$PROJECT/\"]\n" + include, included: "[url \"$SECRET_URL\"]\ninsteadOf = $URL\n"},
	} {
		t.Run(name, func(t *testing.T) {
			home := gittest.IsolateEnvironment(t)
			s := gittest.NewHTTP(t, gittest.WithBasicAuth("ada", secret))
			url, project := seedRepository(t, s, "r"), createProject(t)
			gittest.RunGit(t, project, "switch", "-c", "topic")
			replacer := strings.NewReplacer("$URL", s.URL, "$SECRET_URL", addCredentials(s.URL), "$PROJECT", filepath.ToSlash(project), "$ENCODED", encodedSecret)
			for path, text := range map[string]string{
				filepath.Join(home, ".gitconfig"): testCase.global, filepath.Join(project, ".git/config"): testCase.local,
				filepath.Join(project, "included"): testCase.included, filepath.Join(project, ".git/config.worktree"): testCase.worktree,
			} {
				writeTestFile(t, path, strings.TrimSpace(readTrimmedFile(path)+"\n"+replacer.Replace(text))+"\n")
			}
			directory := filepath.Dir(writeTestFile(t, filepath.Join(project, "src/file"), ""))
			gittest.RunGit(t, directory, "ls-remote", url)

			tracePath := filepath.Join(home, "trace")
			t.Setenv("GIT_TRACE", tracePath) // logs the arguments of git and of its subprocesses
			r := (&Client{Dir: directory}).Open(url)
			if err := fetchSeededRelease(t, r); err != nil {
				t.Fatal(err)
			}
			refs, objects := buildReleases("two", "c/v1")
			if err := r.CreateRefs(t.Context(), refs, objects); err != nil {
				t.Fatal(err)
			}
			if trace := readTrimmedFile(tracePath); !strings.Contains(trace, "git push") || strings.Contains(trace, secret) || strings.Contains(trace, encodedSecret) {
				t.Errorf("the trace lacks git push, or has the secret:\n%s", trace)
			}
			if actual := gittest.RunGit(t, project, "for-each-ref", "refs/tags"); actual != "" {
				t.Errorf("the project has the tags %q", actual)
			}
		})
	}
}

func TestDelegatedTransferKeepsSettingOrder(t *testing.T) {
	gittest.IsolateEnvironment(t)
	var lastHeader atomic.Pointer[http.Header]
	s := gittest.NewHTTP(t, interceptRequests(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		lastHeader.Store(new(r.Header.Clone()))
		next.ServeHTTP(w, r)
	}))
	url, project := seedRepository(t, s, "r"), createProject(t)
	setGitConfig(t, "http.extraHeader", "X-Source: global")
	gittest.RunGit(t, project, "config", "http."+s.URL+".extraHeader", `X-Source: 'local' = "\"`)
	gittest.RunGit(t, project, "config", "http.userAgent", "git/local")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "http.userAgent")
	t.Setenv("GIT_CONFIG_VALUE_0", "git/environment")
	t.Setenv("GIT_CONFIG_PARAMETERS", fmt.Sprintf("'http.%s.extraHeader=X-Source: option'", s.URL))
	if err := fetchSeededRelease(t, (&Client{Dir: project}).Open(url)); err != nil {
		t.Fatal(err)
	}
	if actual := *lastHeader.Load(); !slices.Equal(actual["X-Source"], []string{"global", `'local' = "\"`, "option"}) || actual.Get("User-Agent") != "git/environment" {
		t.Errorf("the server received %q", actual)
	}
}

func TestDelegatedTransferWithholdsHeaderAfterRedirect(t *testing.T) {
	gittest.IsolateEnvironment(t)
	s := gittest.NewHTTP(t)
	seedRepository(t, s, "r")
	gittest.RunGit(t, s.GetRepositoryPath("r"), "update-server-info")
	dumbURL := startHTTPServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the request for %s has the other host's token", r.URL)
		}
		http.FileServer(http.Dir(s.Root)).ServeHTTP(w, r)
	})
	url := startHTTPServer(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, dumbURL+r.RequestURI, http.StatusFound)
	})
	for _, key := range []string{"http." + url + "/.extraHeader", "http.extraHeader"} {
		setGitConfig(t, key, "Authorization: Bearer "+secret)
		assertFetchSucceeds(t, url+"/r.git")
	}
}
