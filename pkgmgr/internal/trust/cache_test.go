package trust

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

func newCacheEntry(description string) CacheEntry {
	summary := &prompt.Summary{
		Name: "p", File: "prompts/p.md", Format: schema.FormatNative, Title: "P", Description: description, Attachments: []string{"a.sh"},
		Arguments: []prompt.Argument{{Name: "a", Description: "line\nbreak", Type: prompt.List, Required: true, Enum: []string{"x"}, Default: "x"}},
	}
	return CacheEntry{
		&sign.Claim{Signer: "https://issuer.example#identity", Run: schema.WorkflowRun{Ref: "refs/heads/main", Environment: "release", RepositoryID: "1"}, Digest: schema.ComputeDigest(nil), Statement: sign.Statement{Subject: "tag", Predicate: []byte(`{"a":1}`)}},
		&prompt.Outline{Prompts: []*prompt.Summary{summary}, Diagnostics: []*prompt.Diagnostic{{File: "f", Line: 1, Column: 2, Message: "m"}}},
	}
}

func TestBuildsKeepEachOthersCacheEntries(t *testing.T) {
	user := newState(t, "", schema.Policy{}).User
	for build := range maxCachedBuilds + 1 {
		openCache(user, fmt.Sprint(build)).PutEntry("key", newCacheEntry(fmt.Sprint(build)))
	}
	for build := range maxCachedBuilds + 1 {
		expected := newCacheEntry(fmt.Sprint(build))
		if build == 0 {
			expected = CacheEntry{} // the oldest is evicted
		}
		if actual := openCache(user, fmt.Sprint(build)).GetEntry("key"); !reflect.DeepEqual(actual, expected) {
			t.Errorf("build %d has the entry %+v", build, actual)
		}
	}
}

func TestCacheIgnoresUnauthenticatedFiles(t *testing.T) {
	user := newState(t, "", schema.Policy{}).User
	openCache(user, "build").PutEntry("key", newCacheEntry("authentic"))
	data, err := user.Store.ReadCacheEntry("key")
	if err != nil {
		t.Fatal(err)
	}
	otherUser := *user
	otherUser.ConfigDirectory = t.TempDir()
	openCache(&otherUser, "build").PutEntry("other-secret", newCacheEntry("forged"))
	_ = user.Store.WriteCacheEntry("renamed", data)
	_ = user.Store.WriteCacheEntry("key", bytes.Replace(data, []byte("authentic"), []byte("forged"), 1))
	for _, key := range []string{"key", "renamed", "other-secret"} {
		if entry := openCache(user, "build").GetEntry(key); entry != (CacheEntry{}) {
			t.Errorf("%s has the entry %+v", key, entry)
		}
	}
}
