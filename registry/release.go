package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/promptspm/prompts/registry/internal/git"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

const releasePredicateType = "urn:prompts:release:v1"

// ReleaseMetadata is what a release's signature covers besides the content. It excludes the registry's own URL, so
// that a mirror verifies.
type ReleaseMetadata struct {
	Name         schema.Name    `json:"name"`
	Version      schema.Version `json:"version"`
	Format       schema.Format  `json:"format,omitempty"`
	Dependencies []Dependency   `json:"dependencies,omitempty"`
	SourceCommit string         `json:"sourceCommit,omitempty"`
}

// A Dependency is a requirement of a release, with its registry and its pinned root signer.
type Dependency struct {
	Name     schema.Name   `json:"name"`
	Range    schema.Range  `json:"range"`
	Registry string        `json:"registry,omitempty"` // "" means the registry of the release
	Signer   schema.Signer `json:"signer"`
	Serve    bool          `json:"serve,omitempty"`
}

// A Release is a package version whose signature was verified.
type Release struct {
	ReleaseMetadata
	*TaggedFiles
	Claim *sign.Claim
}

// SignRelease signs a package.
func SignRelease(ctx context.Context, signer sign.Signer, metadata ReleaseMetadata, description string, files schema.Files) (*SignedTag, error) {
	summary := fmt.Sprintf("%s %s\n\nDescription: %s", metadata.Name, metadata.Version, schema.CollapseWhitespace(description))
	return signTag(ctx, signer, FormatReleaseTag(metadata.Name, metadata.Version), summary, files, releasePredicateType, metadata)
}

// VerifyRelease checks that t is the release of name and version, and that the record authorizes its signer.
func (r *Record) VerifyRelease(v *sign.Verifier, name schema.Name, version schema.Version, t *TaggedFiles) (*Release, error) {
	claim, err := t.verifySignature(v, FormatReleaseTag(name, version), []string{releasePredicateType}, func(c *sign.Claim) error {
		return r.AuthorizeRelease(c.Signer, c.Run, c.Digest)
	})
	if err != nil {
		return nil, err
	}
	release := &Release{TaggedFiles: t, Claim: claim}
	if err := json.Unmarshal(claim.Statement.Predicate, &release.ReleaseMetadata); err != nil {
		return nil, schema.Refusef("its signed statement is malformed (%w)", err)
	}
	if release.Name != name || release.Version != version {
		return nil, schema.Refusef("its signature was made for %s %s", release.Name, release.Version)
	}
	seen := map[schema.Name]bool{"": true, name: true}
	for _, dependency := range release.Dependencies {
		if seen[dependency.Name] || dependency.Signer == "" || dependency.Range.IsZero() {
			return nil, schema.Refusef("its signed statement has a malformed dependency %q", dependency.Name)
		}
		seen[dependency.Name] = true
		// A package must not cause reads of the local file system.
		if _, helperAddress, _ := strings.Cut(dependency.Registry, "::"); dependency.Registry != "" && (git.IsLocal(dependency.Registry) || isLocalPath(helperAddress) || git.CheckURL(dependency.Registry) != nil) {
			return nil, schema.Refusef("it requires %s from %q, which is not a remote git URL", dependency.Name, git.StripCredentials(dependency.Registry))
		}
	}
	return release, nil
}

func isLocalPath(address string) bool {
	return address != "" && !strings.Contains(address, "]") && git.IsLocal(address) // ] ends an IPv6 address
}
