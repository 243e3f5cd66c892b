package sign

import (
	"cmp"
	"errors"
	"net/http"
	"path/filepath"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/schema"
)

// trustedRootFile is the trusted root's name, in Sigstore's TUF repository and in the cache.
const trustedRootFile = "trusted_root.json"

// loadTrustedRoot makes a request only if there is neither a TrustedRoot file nor a cached root. The TUF client's
// own cache would make one whenever its metadata expired.
func (v *Verifier) loadTrustedRoot() (*root.TrustedRoot, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var err error
	switch {
	case v.root != nil:
	case v.TrustedRoot != "":
		if v.root, err = root.NewTrustedRootFromPath(v.TrustedRoot); err != nil {
			return nil, schema.Errorf("reading the trusted root %s: %w", v.TrustedRoot, err).
				WithHint("check PROMPTS_TRUSTED_ROOT, or sigstore.trusted-root in your config")
		}
	case v.CacheDirectory != "":
		v.root, _ = root.NewTrustedRootFromPath(filepath.Join(v.CacheDirectory, trustedRootFile)) // a corrupt file is fetched again
	}
	if v.root == nil {
		err = v.fetchRootOnce()
	}
	return v.root, err
}

// refreshTrustedRoot fetches the public-good root once, unless TrustedRoot is set, and returns the current root.
func (v *Verifier) refreshTrustedRoot() *root.TrustedRoot {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.TrustedRoot == "" {
		_ = v.fetchRootOnce() // on failure, the cached root stays in use
	}
	return v.root
}

func (v *Verifier) fetchRootOnce() error {
	if !v.isFetchAttempted {
		_, v.fetchErr = v.fetchRoot()
	}
	return v.fetchErr
}

// fetchRoot downloads and caches the public-good root, and returns the TUF client that it used.
func (v *Verifier) fetchRoot() (*tuf.Client, error) {
	v.isFetchAttempted = true
	wrapError := func(err error) error {
		return schema.Errorf("getting the public Sigstore's trusted root: %s", schema.CollapseWhitespace(err.Error())).
			WithHint("run this once online, or set PROMPTS_TRUSTED_ROOT to a copy of %s", trustedRootFile)
	}
	if v.Offline {
		return nil, wrapError(errors.New("no copy is cached for use offline"))
	}
	// The library's own HTTP client has no timeout.
	httpFetcher := fetcher.NewDefaultFetcher()
	httpFetcher.SetHTTPClient(&http.Client{Timeout: requestTimeout})
	options := *cmp.Or(v.mirror, tuf.DefaultOptions())
	options.CachePath, options.DisableLocalCache, options.Fetcher = v.CacheDirectory, v.CacheDirectory == "", httpFetcher
	client, err := tuf.New(&options)
	if err != nil {
		return nil, wrapError(err)
	}
	text, err := client.GetTarget(trustedRootFile)
	if err != nil {
		return nil, wrapError(err)
	}
	trustedRoot, err := root.NewTrustedRootFromJSON(text)
	if err == nil && v.CacheDirectory != "" {
		err = fsutil.WriteAtomic(filepath.Join(v.CacheDirectory, trustedRootFile), text, fsutil.WriteOptions{})
	}
	if err != nil {
		return nil, wrapError(err)
	}
	v.root = trustedRoot
	return client, nil
}
