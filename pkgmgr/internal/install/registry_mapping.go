package install

import (
	"context"
	"slices"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// publicRegistry is the default for a name on the command line that has no mapping.
const publicRegistry = "https://github.com/{scope}/{name}"

// mapSpec records the registry of an added package. It reports whether that is
// an unsigned repository, and whether it is the public default.
func (a *addition) mapSpec(ctx context.Context, spec PackageSpec) (isUnsigned, isPublic bool, err error) {
	name := spec.Name
	_, mappedURL := a.State.FindMapping(name, "")
	url := mappedURL
	switch locked := a.State.FindLockEntries(name); {
	case a.opts.From != "":
		url, err = a.RegisterInputURL(a.opts.From, name)
	case mappedURL != "":
	case len(locked) > 0:
		url = locked[0].Registry
	case a.opts.Confirm == nil && a.opts.Signer == "":
		err = schema.Errorf("no registry is mapped for %s", name).WithRemedy(schema.Remedy{Code: schema.CodeUnconfirmedDefaultRegistry, URL: spec.expandURL(publicRegistry)})
	default:
		url, isPublic = publicRegistry, true
	}
	if err == nil {
		isUnsigned, err = a.detectUnsigned(ctx, name, spec.expandURL(url))
	}
	switch {
	case err != nil:
	case isUnsigned && isPublic && !a.opts.Confirm(name, spec.expandURL(url), ""):
		err = newDeclinedError(name)
	case a.opts.From != "" && !isUnsigned:
		a.Resolver, err = a.WithRegistry(name, a.opts.From)
	case spec.expandURL(url) != name.ExpandURL(mappedURL):
		err = a.State.Document.SetRegistry(string(name), registry.StripCredentials(spec.expandURL(url)))
	}
	if err == nil && a.opts.Signer != "" {
		err = a.pinRootSigner(name)
	}
	return isUnsigned, isPublic, err
}

// detectUnsigned prefers signed releases wherever there are any.
func (a *addition) detectUnsigned(ctx context.Context, name schema.Name, url string) (bool, error) {
	wasUnsigned, isAllowed := a.State.GetManifest().Dependencies[name].Unsigned != nil, a.opts.AllowUnsigned && a.opts.Signer == ""
	hasSelection := a.opts.Selection.Ref != "" || !a.opts.Selection.HasSameFiles(&schema.Selection{})
	switch {
	case wasUnsigned && a.opts.Signer != "":
		return false, schema.Errorf("%s is installed unsigned", name).WithRemedy(schema.Remedy{Code: schema.CodeInstalledUnsigned, Name: name})
	case wasUnsigned, hasSelection && isAllowed:
		return true, nil
	case hasSelection:
		return false, schema.Errorf("a ref, path, format or selection of prompts is for an unsigned repository, where nothing proves who wrote them").WithCode(schema.CodeUnsignedNotAllowed)
	case !isAllowed:
		return false, nil
	}
	repository, err := a.OpenRepository("", graph.Origin{Registry: a.RegisterURL(url)})
	if err == nil {
		err = repository.ListReleases(ctx, name)
	}
	return err == nil && len(repository.GetVersions(name, nil)) == 0, err
}

func (a *addition) pinRootSigner(name schema.Name) error {
	origin, err := a.FindOrigin(graph.Edge{Name: name})
	if err != nil {
		return err
	}
	if origin.Pin != "" && origin.Pin != a.opts.Signer {
		return schema.Refusef("%s is pinned to %s, not to %s", origin.PinKey, origin.Pin, a.opts.Signer).
			WithRemedy(schema.Remedy{Code: schema.CodePinMismatch, Key: origin.PinKey, Signer: a.opts.Signer})
	}
	return a.State.Document.SetSigner(origin.PinKey, a.opts.Signer)
}

func (a *addition) confirmRootSigner(ctx context.Context, edge graph.Edge) error {
	if _, err := a.ListVersions(ctx, edge); err != nil {
		return err
	}
	origin, _ := a.FindOrigin(edge) // listing succeeded with it
	record, err := a.LoadRecord(ctx, edge.Name, origin)
	if err == nil && !a.opts.Confirm(edge.Name, origin.Registry, record.RootSigner) {
		return newDeclinedError(edge.Name)
	}
	return err
}

func newDeclinedError(name schema.Name) error {
	return schema.Errorf("%s was not installed", name).WithCode(schema.CodeInstallDeclined)
}

// WithRegistry maps a package to a URL from the command line, and returns the
// resolver for that. It maps the scope if nothing does, and otherwise only the
// name. With inputURL "", an unmapped package keeps its locked registry.
func (r Resolver) WithRegistry(name schema.Name, inputURL string) (Resolver, error) {
	key, mappedURL := r.State.FindMapping(name, "")
	if inputURL == "" {
		if entries := r.State.FindLockEntries(name); key == "" && len(entries) > 0 {
			return r, r.State.Document.SetRegistry(string(name), entries[0].Registry)
		}
		return r, nil
	}
	url, err := r.RegisterInputURL(inputURL, name)
	switch {
	case err != nil:
	case key == "" && !r.hasLockedSiblingElsewhere(name, url):
		err = r.State.Document.SetRegistry(name.Scope(), url)
	case key == "" || r.ResolveURL(r.RegisterURL(name.ExpandURL(mappedURL))) != r.ResolveURL(name.ExpandURL(url)):
		if _, isScopeMapped := r.State.GetManifest().Registries[name.Scope()]; isScopeMapped && !r.State.IsLocked(name) {
			r.OwnPinOnly = append(slices.Clip(r.OwnPinOnly), name)
		}
		err = r.State.Document.SetRegistry(string(name), url)
	}
	return r, err
}

// hasLockedSiblingElsewhere reports whether mapping name's scope to url would move another locked package.
func (r Resolver) hasLockedSiblingElsewhere(name schema.Name, url string) bool {
	for _, lock := range r.State.Locks {
		for other, entry := range lock.Packages {
			if other != name && other.Scope() == name.Scope() && r.State.GetManifest().Registries[string(other)] == "" && entry.Registry != other.ExpandURL(url) {
				return true
			}
		}
	}
	return false
}
