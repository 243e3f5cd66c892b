package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/pkgmgr/internal/export"
	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/pkgmgr/internal/trust"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Status is the outcome of verifying a package or a file.
type Status string

// The statuses, from best to worst.
const (
	StatusVerified Status = "ok"
	StatusUnsigned Status = "unsigned" // an unsigned repository that matches the lock
	StatusLocal    Status = "local"    // a path dependency, which nothing authenticates
	StatusYanked   Status = "yanked"   // authentic, but withdrawn
	StatusFailed   Status = "failed"   // it could not be checked
	StatusRefused  Status = "refused"  // it must not be trusted
)

// A Finding is the status of one package or file.
type Finding struct {
	Name    string        `json:"name"`
	Version string        `json:"version,omitempty"`
	Signer  schema.Signer `json:"signer,omitempty"`
	Status  Status        `json:"status"`
	Message string        `json:"problem,omitempty"`
	Err     error         `json:"-"` // if it failed or was refused
}

// withError returns f unchanged if err is nil.
func (f Finding) withError(err error) Finding {
	if err != nil {
		if f.Err, f.Message, f.Status = err, err.Error(), StatusFailed; schema.IsRefusal(err) {
			f.Status = StatusRefused
		}
	}
	return f
}

func newFileFinding(name string, err error) Finding {
	return Finding{Name: name, Status: StatusVerified}.withError(err)
}

// A VerifyResult is the findings for a project.
type VerifyResult struct {
	OK       bool      `json:"ok"`
	Packages []Finding `json:"packages"`
	Files    []Finding `json:"files"`
	// UnboundSigners may sign for the verified packages from any ref.
	UnboundSigners []UnboundSigner `json:"unboundSigners,omitempty"`
}

// An UnboundSigner is a workflow signer that has no ref pattern.
type UnboundSigner struct {
	Scope    string        `json:"scope"`
	Registry string        `json:"registry"`
	Signer   schema.Signer `json:"signer"`
}

// ListUnboundSigners returns those of a signer record in the registry at url.
func ListUnboundSigners(revision *registry.Revision, url string) (signers []UnboundSigner) {
	for _, member := range revision.Signers {
		if member.IsUnbound() {
			signers = append(signers, UnboundSigner{revision.Scope, url, member.ID})
		}
	}
	return signers
}

// NewNotice describes the signer, with the remedy that binds it.
func (s UnboundSigner) NewNotice() schema.Notice {
	return schema.Notice{
		Message: fmt.Sprintf("signer %s of %s is not bound to a ref, so anyone who can push a branch can sign", s.Signer, s.Scope),
		Code:    schema.CodeUnboundSigner, Key: s.Scope, Signer: s.Signer, URL: s.Registry,
	}
}

// Err returns the first refusal, else the first failure, else nil.
func (r *VerifyResult) Err() (failure error) {
	for _, finding := range slices.Concat(r.Packages, r.Files) {
		if finding.Status == StatusRefused {
			return finding.Err
		}
		failure = cmp.Or(failure, finding.Err)
	}
	return failure
}

// VerifyProject checks every locked package's digest and signature, in the store and,
// unless offline, against its registry. It uses no cache and repairs nothing.
func VerifyProject(ctx context.Context, client *source.Client) (*VerifyResult, error) {
	state := client.State
	if err := checkLockExists(state); err != nil {
		return nil, err
	}
	resolver := Resolver{Client: client.WithOptions(source.Options{SkipCache: true}), Frozen: true}
	// Once a package is listed, the registry's tag takes precedence over the store's.
	namesByRegistry := map[string][]schema.Name{}
	for _, name := range state.ListPackageNames() {
		if entries := state.FindLockEntries(name); len(entries) > 0 && entries[0].Unsigned == nil {
			namesByRegistry[entries[0].Registry] = append(namesByRegistry[entries[0].Registry], name)
		}
	}
	_ = parallel.ForEach(parallel.NetworkLimit, slices.Collect(maps.Keys(namesByRegistry)), func(url string) error {
		return listIfOnline(ctx, resolver.Client, url, namesByRegistry[url]...) // verifyPackage reports a failure
	})
	edges := graph.ListEdges(state.GetManifest(), state.Dir)
	resolver.prefetchEdges(ctx, edges, map[schema.Name]bool{})
	result := &VerifyResult{Files: []Finding{}}
	result.Packages, result.UnboundSigners = verifyPackages(ctx, resolver, edges)
	if result.Err() == nil {
		g, err := resolveExactLock(ctx, resolver)
		if result.Files = append(result.Files, newFileFinding(schema.LockFile, err)); err == nil {
			set := graph.NewSet(g, state.GetManifest().Aliases)
			for _, target := range export.ListTargets(state.Project) {
				result.Files = append(result.Files, verifyExports(target, set)...)
			}
		}
	} else {
		result.Files = append(result.Files, findWithdrawnFiles(ctx, resolver.Client)...)
	}
	result.OK = result.Err() == nil
	return result, nil
}

func listIfOnline(ctx context.Context, client *source.Client, url string, names ...schema.Name) error {
	repository, err := client.OpenRepository("", graph.Origin{Registry: url})
	if err != nil || client.State.User.Offline {
		return err
	}
	return repository.ListReleases(ctx, names...)
}

// verifyPackages continues after a bad package, unlike the resolver.
func verifyPackages(ctx context.Context, resolver Resolver, rootEdges []graph.Edge) (findings []Finding, unbound []UnboundSigner) {
	findings, seen, seenRecords := []Finding{}, map[schema.Name]bool{}, map[trust.RecordKey]bool{}
	for queue := slices.Clone(rootEdges); len(queue) > 0; queue = queue[1:] {
		edge := queue[0]
		if seen[edge.Name] {
			continue
		}
		seen[edge.Name] = true
		finding := Finding{Name: string(edge.Name), Status: StatusVerified}
		if entries := resolver.State.FindLockEntries(edge.Name); len(entries) > 0 && edge.Path == "" {
			finding.Version, finding.Signer = entries[0].FormatVersion(), entries[0].Signer
		}
		p, err := verifyPackage(ctx, resolver, edge)
		if err == nil && p.IsSigned() {
			var record *trust.Record
			key := trust.RecordKey{Registry: p.Registry, Scope: p.Name.Scope()}
			if record, err = resolver.LoadRecord(ctx, p.Name, p.Origin); err == nil && !seenRecords[key] {
				seenRecords[key], unbound = true, append(unbound, ListUnboundSigners(&record.Revision, resolver.ResolveURL(p.Registry))...)
			}
		}
		if err == nil {
			queue = append(queue, p.Edges...)
			switch {
			case p.IsLocal():
				finding.Status = StatusLocal
			case p.IsUnsigned():
				finding.Status = StatusUnsigned
			case p.YankReason != "":
				finding.Status, finding.Message = StatusYanked, p.YankReason
			}
		}
		findings = append(findings, finding.withError(err))
	}
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(a.Name, b.Name) })
	return findings, unbound
}

func verifyPackage(ctx context.Context, resolver Resolver, edge graph.Edge) (*graph.Package, error) {
	packageSource, origin, err := resolver.OpenEdge(edge)
	entries := resolver.State.FindLockEntries(edge.Name)
	switch {
	case origin.IsLocal():
		return packageSource.FetchPackage(ctx, source.Ref{})
	case len(entries) == 0:
		return nil, resolver.explainUnsatisfiedEdge(edge.Name)
	case err != nil:
		return nil, err
	}
	repository, _ := resolver.OpenRepository(edge.Name, origin) // as OpenEdge did
	if err := repository.ReadStoredCopy(entries[0]); schema.IsRefusal(err) {
		return nil, schema.Errorf("%s %s: %w", edge.Name, entries[0].FormatVersion(), err).WithCode(schema.CodeCorruptStore)
	}
	if origin.IsSigned() {
		if err := listIfOnline(ctx, resolver.Client, origin.Registry, edge.Name); err != nil {
			return nil, fmt.Errorf("%s: %w", edge.Name, err)
		}
		return packageSource.FetchPackage(ctx, source.Ref{Version: entries[0].Version})
	}
	p, err := resolver.FetchUnsigned(ctx, edge)
	if err != nil || p.Version.IsZero() || resolver.State.User.Offline {
		return p, err
	}
	versions, err := packageSource.ListVersions(ctx)
	if err == nil && versions.FindVersion(p.Version).Object.String() != p.Object {
		err = schema.Refusef("%s: its tag is no longer at the locked commit, %s", p, p.Object).WithRemedy(schema.Remedy{Code: schema.CodeMovedVersionTag, Name: p.Name})
	}
	return p, err
}

// verifyExports finds the exported files that differ from the set.
func verifyExports(target export.Target, set *graph.Set) (findings []Finding) {
	plan, err := target.PlanExport(set)
	var added []string
	if err == nil {
		added, err = plan.ListAddedFiles()
	}
	if err != nil {
		return []Finding{newFileFinding(target.Host.Name, err)}
	}
	isReported := map[string]bool{}
	for _, file := range slices.Concat(plan.Written, plan.Removed) {
		err := schema.Errorf("%s does not match the installed prompts", file).WithCode(schema.CodeStaleExport)
		isReported[file], findings = true, append(findings, newFileFinding(file, err))
	}
	for _, preserved := range plan.Preserved {
		if isReported[preserved.File] = true; preserved.Edited {
			err := schema.Refusef("%s was edited after it was exported", preserved.File).WithCode(schema.CodeEditedExport)
			findings = append(findings, newFileFinding(preserved.File, err))
		}
	}
	for _, file := range added {
		findings = append(findings, newFileFinding(file, schema.Refusef("%s was added to an exported skill", file).WithCode(schema.CodeAddedToExport)))
	}
	for _, file := range plan.Files {
		if !isReported[file] {
			findings = append(findings, newFileFinding(file, nil))
		}
	}
	return findings
}
