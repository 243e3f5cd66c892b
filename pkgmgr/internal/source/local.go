package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/workspace"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// A localSource is a path dependency or a workspace member.
type localSource struct {
	client    *Client
	name      schema.Name
	directory string
	version   schema.Version // overrides the manifest's
}

// placeholderVersion represents a directory whose manifest has no version.
var placeholderVersion, _ = schema.ParseVersion("0.0.0")

func (s localSource) ListVersions(ctx context.Context) (Versions, error) {
	p, err := s.FetchPackage(ctx, Ref{})
	if err != nil {
		return nil, err
	}
	return Versions{{Version: cmp.Or(p.Version, placeholderVersion)}}, nil
}

func (s localSource) FetchPackage(context.Context, Ref) (*graph.Package, error) {
	return s.client.localPackages.Get(s, s.readPackage)
}

func (s localSource) readPackage() (*graph.Package, error) {
	document, err := workspace.ReadDocument(s.directory)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.directory, err)
	}
	manifest, project := document.GetManifest(), s.client.State
	switch {
	case document.Bytes() == nil:
		return nil, fmt.Errorf("%s: there is no %s in %s", s.name, schema.ManifestFile, s.directory)
	case manifest.Name != "" && manifest.Name != s.name:
		return nil, fmt.Errorf("%s contains the package %s, not %s", s.directory, manifest.Name, s.name)
	}
	p := ReadLocalPackage(s.directory, manifest)
	p.Name, p.Version = s.name, cmp.Or(s.version, manifest.Version)
	for i, edge := range p.Edges {
		if edge.Unsigned != nil && project.GetManifest().Dependencies[edge.Name].Unsigned == nil {
			return nil, schema.Errorf("%s needs %s unsigned, which only this project can allow", s.name, edge.Name).
				WithRemedy(schema.Remedy{Code: schema.CodeUnsignedDependency, Name: edge.Name})
		}
		_, url := manifest.Registries.FindEntry(edge.Name)
		if url = edge.Name.ExpandURL(url); url != "" && workspace.IsRelativePath(url) {
			if url, err = filepath.Rel(project.Dir, filepath.Join(s.directory, url)); err != nil {
				return nil, err
			}
			url = filepath.ToSlash(url)
		}
		p.Edges[i].Registry, p.Edges[i].Parent = url, s.name
		_, p.Edges[i].Pin = manifest.Signers.FindEntry(edge.Name)
	}
	return p, nil
}

// ReadLocalPackage reads the package in directory.
func ReadLocalPackage(directory string, manifest *schema.Manifest) *graph.Package {
	return NewLocalPackage(directory, manifest, ReadPackageFiles(directory, manifest, false))
}

// NewLocalPackage returns the package in directory, whose files have been read.
func NewLocalPackage(directory string, manifest *schema.Manifest, files PackageFiles) *graph.Package {
	p := &graph.Package{
		Name: manifest.Name, Version: manifest.Version, Directory: directory,
		Edges: graph.ListEdges(manifest, directory), Content: graph.NewContent(files.Files, format.Layout{Format: manifest.Format}),
	}
	p.Skipped, p.Warnings = files.Skipped, files.Warnings
	return p
}

func hasOwnPrompts(manifest *schema.Manifest) bool {
	return manifest.Name != "" || len(manifest.Files) > 0
}

// ReadProjectRoot returns the project as the root of a graph. It has files only if it serves its own prompts.
func ReadProjectRoot(state *workspace.State) *graph.Package {
	if hasOwnPrompts(state.GetManifest()) {
		return ReadLocalPackage(state.Dir, state.GetManifest())
	}
	root := graph.NewRoot(graph.ListEdges(state.GetManifest(), state.Dir)...)
	root.Directory = state.Dir
	return root
}

// ComputeChangeToken returns a digest that changes when the user config, a signer
// record, or a file of the project or of its path dependencies does. It reads
// only the manifests and never runs git, so it is cheap to poll.
func ComputeChangeToken(project *workspace.Project) schema.Digest {
	var text []byte
	addFile := func(_, path string, info fs.FileInfo) error {
		text = fmt.Appendln(text, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		return nil
	}
	for _, path := range []string{project.GetPath(schema.LockFile), project.User.GetConfigPath(), project.User.Store.GetRecordDirectory()} {
		if info, err := os.Stat(path); err == nil {
			_ = addFile("", path, info)
		}
	}
	seen := map[string]bool{}
	for queue := []string{project.Dir}; len(queue) > 0 && len(seen) < schema.MaxGraphPackages; queue = queue[1:] {
		directory := queue[0]
		if seen[directory] {
			continue
		}
		seen[directory] = true
		document, err := workspace.ReadDocument(directory)
		if err != nil {
			text = fmt.Appendln(text, err)
			continue
		}
		if text = append(text, document.Bytes()...); directory != project.Dir || hasOwnPrompts(document.GetManifest()) {
			new(walker).walkPackage(directory, document.GetManifest(), addFile)
		}
		for _, edge := range graph.ListEdges(document.GetManifest(), directory) {
			if edge.Path != "" {
				queue = append(queue, edge.Path)
			}
		}
	}
	return schema.ComputeDigest(text)
}
