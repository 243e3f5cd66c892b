package trust

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/shamaton/msgpack/v3"

	"github.com/promptspm/prompts/internal/fsutil"
	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

const (
	minSecretLength = 26
	maxCachedBuilds = 4
)

// A CacheEntry has the results of two deterministic computations: verifying a
// signature, and parsing a package's prompt headers. Authorization of the signer
// is never cached, and files are checked whenever they are read.
type CacheEntry struct {
	Claim   *sign.Claim     // nil for an unsigned repository
	Outline *prompt.Outline // nil for a signer record
}

// A Cache is the verification cache. A nil Cache has no entries.
//
// Others may be able to write to the store, so each file starts with a MAC under
// a secret from the user's config directory. An entry is valid for one build of
// the program and one trusted root. A file has an entry for each recent build, so
// that builds which share a store keep each other's entries.
type Cache struct {
	user         *workspace.User
	buildID      string // identifies the build and the trusted root
	secret       []byte // nil if there was none when the cache was opened
	ensureSecret func() []byte
	entries      parallel.Memo[string, CacheEntry]
}

// identifyBuild returns "" if the executable cannot be found.
func identifyBuild(trustedRootPath string) string {
	executable, _ := os.Executable()
	info, err := os.Stat(executable)
	if err != nil {
		return ""
	}
	trustedRoot, _ := os.ReadFile(trustedRootPath)
	return schema.ComputeDigest(fmt.Appendln(trustedRoot, info.Size(), info.ModTime().UnixNano())).Hex()
}

func openCache(user *workspace.User, buildID string) *Cache {
	if buildID == "" {
		return nil
	}
	readSecret := func() []byte {
		if secret, _ := os.ReadFile(user.GetSecretPath()); len(secret) >= minSecretLength {
			return secret
		}
		return nil
	}
	return &Cache{user: user, buildID: buildID, secret: readSecret(), ensureSecret: sync.OnceValue(func() []byte {
		if !fsutil.HasEntry(user.GetSecretPath()) {
			// If another process creates it first, that secret is used.
			_ = fsutil.WriteAtomic(user.GetSecretPath(), []byte(rand.Text()), fsutil.WriteOptions{Mode: 0o600, Sync: true, Exclusive: true})
		}
		return readSecret()
	})}
}

func computeMAC(secret []byte, key string, body []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(key + "\n"))
	mac.Write(body)
	return mac.Sum(nil)
}

// A buildEntry is one build's encoded [CacheEntry]. The encoding is MessagePack,
// because decoding dominates the start of a large project and JSON takes twice as long.
type buildEntry struct {
	BuildID string
	Encoded []byte
}

// readFile returns nothing unless the file for key exists and is authentic.
func (c *Cache) readFile(key string) (builds []buildEntry) {
	data, _ := c.user.Store.ReadCacheEntry(key)
	if c.secret == nil || len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], computeMAC(c.secret, key, data[sha256.Size:])) ||
		msgpack.UnmarshalAsArray(data[sha256.Size:], &builds) != nil {
		return nil
	}
	return builds
}

// GetEntry returns this build's entry for key, or the zero CacheEntry.
func (c *Cache) GetEntry(key string) CacheEntry {
	if c == nil {
		return CacheEntry{}
	}
	entry, _ := c.entries.Get(key, func() (entry CacheEntry, _ error) {
		for _, build := range c.readFile(key) {
			if build.BuildID == c.buildID && msgpack.UnmarshalAsArray(build.Encoded, &entry) == nil {
				return entry, nil
			}
		}
		return CacheEntry{}, nil
	})
	return entry
}

// PutEntry stores this build's entry for key. The cache only saves time, so a failure is ignored.
func (c *Cache) PutEntry(key string, entry CacheEntry) {
	encoded, err := msgpack.MarshalAsArray(entry)
	if err != nil || c == nil || c.ensureSecret() == nil {
		return
	}
	builds := slices.DeleteFunc(c.readFile(key), func(build buildEntry) bool { return build.BuildID == c.buildID })
	builds = slices.Insert(builds[:min(len(builds), maxCachedBuilds-1)], 0, buildEntry{c.buildID, encoded})
	if body, err := msgpack.MarshalAsArray(builds); err == nil {
		_ = c.user.Store.WriteCacheEntry(key, append(computeMAC(c.ensureSecret(), key, body), body...))
	}
}
