// Package trust decides what may be installed: policy, pins, signer records and
// the cache of verified signatures.
package trust

import (
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// CheckPolicy returns a refusal unless both the user's policy and the project's
// allow reading from origin. With name "", it checks only the registry.
func CheckPolicy(state *workspace.State, name schema.Name, origin graph.Origin) error {
	for _, policy := range []struct {
		schema.Policy
		file, baseDirectory string
	}{
		{state.Config.Policy, state.User.GetConfigPath(), state.User.ConfigDirectory},
		{state.GetManifest().Policy, schema.ManifestFile, state.Dir},
	} {
		switch {
		case policy.Registries != nil && !matchRegistry(policy.Registries, policy.baseDirectory, workspace.ResolveURL(state.Dir, origin.Registry)):
			return schema.Refusef("%sthe policy in %s does not allow the registry %s", strings.TrimPrefix(string(name)+": ", ": "), policy.file, origin.Registry).
				WithHint("use an allowed registry, or add this one under policy.registries there")
		case policy.RequireSigned && origin.IsUnsigned():
			return schema.Refusef("the policy in %s allows no unsigned source, such as %s", policy.file, name).WithCode(schema.CodePolicyRequiresSigned)
		case policy.RequirePins && name != "" && origin.IsSigned() && origin.Pin == "":
			return schema.Refusef("the policy in %s allows no trust on first use, and %s has no pin", policy.file, name).WithCode(schema.CodePolicyRequiresPin)
		}
	}
	return nil
}

// matchRegistry reports whether location is at or below one of the patterns.
func matchRegistry(patterns []string, baseDirectory, location string) bool {
	// A git host would resolve allowed/../other to other.
	decoded, err := url.PathUnescape(strings.ReplaceAll(location, `\`, "/"))
	if err != nil || strings.Contains(decoded+"/", "/../") || strings.ContainsAny(decoded, "?#") {
		return false
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if pattern = registry.NormalizeURL(workspace.ResolveURL(baseDirectory, pattern)); strings.HasSuffix(pattern, ":") {
			pattern += "*"
		}
		return doublestar.MatchUnvalidated(pattern+"/**", registry.NormalizeURL(decoded))
	})
}
