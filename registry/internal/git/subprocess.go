package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
)

// errNeedsGit is wrapped by a transport's error for a feature that only the git executable supports.
var errNeedsGit = errors.New("needs the git program")

// A subprocessTransport runs the user's git in a temporary repository.
type subprocessTransport struct {
	client         *Client
	url            string // before rewrites, which git applies itself
	fallbackReason error
	isRedirected   bool // url is on another host than the one that the user named
}

// hasRemoteHelper reports whether git has a program for an unknown scheme.
func hasRemoteHelper(addr address) bool {
	_, err := exec.LookPath("git-remote-" + addr.scheme)
	return addr.scheme != "" && err == nil
}

// selectFallbackURL returns originalURL, unless previous was redirected to another host. Git would follow that
// redirect itself, and then send the first host's http.extraHeader to the second.
func selectFallbackURL(previous transport, originalURL string) string {
	if smart, ok := previous.(*smartTransport); ok {
		if h, ok := smart.conn.(*httpConn); ok && !isSameHost(h.originalURL, h.baseURL) {
			return h.baseURL.String()
		}
	}
	return originalURL
}

func (d *subprocessTransport) close() {}

func (d *subprocessTransport) supportsFilters(context.Context) (bool, error) { return false, nil }

// runGit runs git in tempRepository, with the config of Client.Dir. In args, d.url follows "--".
func (d *subprocessTransport) runGit(ctx context.Context, tempRepository, input string, readResponse func(io.Reader) error, args ...string) error {
	if _, err := exec.LookPath("git"); err != nil {
		return schema.Errorf("%w", d.fallbackReason).WithHint("install git")
	}
	direction := directionFetch
	if args[0] == "push" {
		direction = directionPush
	}
	setup, err := d.buildSetup(ctx, direction)
	if err != nil {
		return err
	}
	args[slices.Index(args, "--")+1] = setup.url
	monitor, err := d.newMonitor(ctx, args[0])
	if err != nil {
		return err
	}
	defer monitor.releaseTimer()
	cmd := d.client.newCommand(monitor, "git", append([]string{"--git-dir=" + tempRepository}, args...)...)
	cmd.Dir, cmd.Env = setup.directory, append(cmd.Env, setup.environment...)
	stdout, stdoutWriter := io.Pipe()
	cmd.Stdin = strings.NewReader(input)
	exitErr := make(chan error, 1)
	go func() {
		exitErr <- monitor.runCommand(cmd, stdoutWriter)
		stdoutWriter.Close()
	}()
	if err := readResponse(limitReader(stdout, maxListingBytes)); err != nil {
		monitor.cancel(err)
		stdout.Close()
		<-exitErr //nolint:errcheck // err is the cause; git only reports the closed pipe
		return err
	}
	if err = <-exitErr; err != nil && setup.headerHint != "" && getRefusalPattern().MatchString(err.Error()) {
		return schema.Errorf("%w", err).WithHint("%s", setup.headerHint)
	}
	return err
}

// getRefusalPattern matches git's messages for HTTP 401, 403 and 404.
var getRefusalPattern = schema.CompileLazily(`Authentication failed|could not read (Username|Password)|returned error: 40[134]|repository \S+ not found`)

func drainReader(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	return err
}

// withTempRepository calls operation with a new bare repository, and then removes it.
func withTempRepository(operation func(tempRepository string) error) error {
	tempRepository, err := os.MkdirTemp("", "prompts-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempRepository)
	if err := InitBare(tempRepository); err != nil {
		return err
	}
	return operation(tempRepository)
}

func (d *subprocessTransport) listRefs(ctx context.Context, prefixes prefixSet) ([]Ref, error) {
	collector := refCollector{prefixes: prefixes}
	err := withTempRepository(func(tempRepository string) error {
		return d.runGit(ctx, tempRepository, "", func(r io.Reader) error {
			lines := bufio.NewScanner(r)
			for lines.Scan() {
				if err := collector.addLine(strings.Replace(lines.Text(), "\t", " ", 1)); err != nil {
					return cmp.Or(lines.Err(), err)
				}
			}
			return lines.Err()
		}, "ls-remote", "--", d.url)
	})
	return collector.refs, err
}

func (d *subprocessTransport) fetchObjects(ctx context.Context, request FetchRequest) (objects *Objects, err error) {
	// Many remote helpers fetch only by ref name.
	refs, err := d.listRefs(ctx, allRefs)
	if err != nil {
		return nil, err
	}
	names := map[Hash]string{}
	for _, ref := range refs {
		names[ref.Hash] = ref.Name
	}
	var refspecs strings.Builder
	for _, id := range request.IDs {
		fmt.Fprintln(&refspecs, cmp.Or(names[id], id.String()))
	}
	err = withTempRepository(func(tempRepository string) error {
		runFetch := func(option string) error {
			return d.runGit(ctx, tempRepository, refspecs.String(), drainReader, "fetch", "--progress", "--keep", "--no-tags", "--no-recurse-submodules", "--stdin", option, "--", d.url)
		}
		var err error
		if request.Depth > 0 {
			err = runFetch(fmt.Sprint("--depth=", request.Depth))
		}
		if request.Depth <= 0 || err != nil && strings.Contains(err.Error(), "shallow") {
			err = runFetch("--update-shallow")
		}
		if err == nil {
			objects, err = localTransport(tempRepository).fetchObjects(ctx, request)
		}
		return err
	})
	return objects, err
}

func (d *subprocessTransport) createRefs(ctx context.Context, refs []Ref, objects *Objects) error {
	cfg, err := d.client.loadConfig(ctx)
	if err != nil {
		return err
	}
	target := *d // lists the refs at the push URL
	if url := cfg.rewriteURL(d.url, directionPush); url != cfg.rewriteURL(d.url, directionFetch) {
		target.url = url
	}
	existing, err := target.listRefs(ctx, collectRefNames(refs))
	if err := cmp.Or(err, checkRefsAbsent(refs, existing)); err != nil {
		return err
	}
	return withTempRepository(func(tempRepository string) error {
		if err := localTransport(tempRepository).createRefs(ctx, refs, objects); err != nil {
			return err
		}
		err := d.pushRefs(ctx, tempRepository, refs, "--atomic")
		if err != nil && strings.Contains(err.Error(), "support --atomic") {
			for i := range refs {
				if err = d.pushRefs(ctx, tempRepository, refs[i:i+1], "--no-atomic"); err != nil {
					refs = refs[i:]
					break
				}
			}
		}
		if _, isTransient := errors.AsType[transientError](err); err == nil || isTransient || errors.Is(err, errTimeout) {
			return err
		}
		existing, _ := target.listRefs(ctx, collectRefNames(refs))
		if !schema.FindRemedy(err).IsZero() { // newPushError would replace the hint
			return cmp.Or(checkRefsAbsent(refs, existing), err)
		}
		return newPushError(err.Error(), refs, existing)
	})
}

func (d *subprocessTransport) pushRefs(ctx context.Context, tempRepository string, refs []Ref, mode string) error {
	args, refspecs := []string{"push", "--porcelain", "--progress", "--no-follow-tags", "--no-recurse-submodules", mode}, []string{"--", d.url}
	for _, ref := range refs {
		// An empty lease succeeds only if the ref does not exist.
		args, refspecs = append(args, "--force-with-lease="+ref.Name+":"), append(refspecs, ref.Name+":"+ref.Name)
	}
	return d.runGit(ctx, tempRepository, "", func(r io.Reader) error {
		report, err := io.ReadAll(r)
		if strings.Contains(string(report), "\n=\t") { // "up to date": a concurrent push created an identical ref
			return ErrRefExists
		}
		return err
	}, append(args, refspecs...)...)
}
