package registry

import (
	"context"
	"slices"
	"strings"

	"github.com/promptspm/prompts/registry/internal/git"
	"github.com/promptspm/prompts/schema"
)

// ListVersionTags returns the commits of an unsigned repository's version tags: v1.2.3 or 1.2.3.
func (r *Registry) ListVersionTags(ctx context.Context) (map[schema.Version]git.Hash, error) {
	var prefixes []string
	for _, firstCharacter := range "v0123456789" {
		prefixes = append(prefixes, tagRefPrefix+string(firstCharacter))
	}
	refs, err := r.remote.ListRefs(ctx, prefixes...)
	tags := map[schema.Version]git.Hash{}
	for _, ref := range refs {
		if v, err := schema.ParseVersion(strings.TrimPrefix(ref.Name, tagRefPrefix)); err == nil {
			tags[v] = peelRef(ref)
		}
	}
	return tags, err
}

func peelRef(ref git.Ref) git.Hash {
	if ref.Peeled.IsZero() {
		return ref.Hash
	}
	return ref.Peeled
}

// ResolveRef returns the commit of a branch, a tag, HEAD or a full commit id.
func (r *Registry) ResolveRef(ctx context.Context, name string) (git.Hash, error) {
	if id, err := git.ParseHash(name); err == nil {
		return id, nil
	}
	const branchRefPrefix = "refs/heads/"
	candidates := []string{name, branchRefPrefix + name, tagRefPrefix + name}
	refs, err := r.remote.ListRefs(ctx, candidates...)
	if err != nil {
		return git.Hash{}, err
	}
	switch refs = slices.DeleteFunc(refs, func(ref git.Ref) bool { return !slices.Contains(candidates, ref.Name) }); {
	case len(refs) == 1:
		return peelRef(refs[0]), nil
	case len(refs) > 1:
		return git.Hash{}, schema.Errorf("both a branch and a tag are named %q", name).WithHint("write %s%s or %s%[2]s", branchRefPrefix, name, tagRefPrefix)
	}
	var names []string
	refs, _ = r.remote.ListRefs(ctx, branchRefPrefix) // only for the message
	for _, ref := range refs {
		names = append(names, strings.TrimPrefix(ref.Name, branchRefPrefix))
	}
	if name == "HEAD" && len(refs) == 1 {
		return refs[0].Hash, nil // a bare repository's HEAD may name a branch that was never pushed
	}
	return git.Hash{}, schema.Errorf("it has no branch or tag %q%s", name, schema.FormatSuggestion(name, names)).
		WithRemedy(schema.Remedy{Code: schema.CodeUnknownRef, Choices: names[:min(len(names), 5)]})
}

// OpenSnapshot lists a directory of a commit; see [git.Remote.OpenSnapshot].
func (r *Registry) OpenSnapshot(ctx context.Context, id git.Hash, directory string) (*Snapshot, error) {
	return r.remote.OpenSnapshot(ctx, id, directory)
}
