// Package graph is the result of resolution: immutable packages, the
// dependencies between them, and the names under which their prompts are served.
package graph

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

// A Package is a verified release, a commit of an unsigned repository, or a
// local directory. It is not modified once its source has returned it.
type Package struct {
	Name    schema.Name
	Version schema.Version
	Origin
	Object string // the id of the release tag, or of the unsigned commit
	Digest schema.Digest
	Edges  []Edge

	SelectionVersion int // as in [schema.LockEntry]
	Signature
	Content
}

// An Origin says where a package comes from, and whose signature it needs.
type Origin struct {
	Registry   string            // as the lock records it
	MappingKey string            // of the mapping that gave Registry, if one did
	Selection  *schema.Selection // set for an unsigned repository

	Pin            schema.Signer // "" until first use
	PinKey         string        // under which the manifest has the pin, or will
	IsPinInherited bool          // the pin is from a depending package

	// Directory replaces the other fields for the project itself and for path
	// dependencies, which neither the lock nor a signature covers.
	Directory string
}

// A Signature is the trust status of a signed release.
type Signature struct {
	Signer     schema.Signer
	Run        schema.WorkflowRun
	Statement  schema.Digest
	Checkpoint schema.Checkpoint // of the signer record that authorizes Signer
	YankReason string
}

// Content gives access to a package's files.
type Content struct {
	Files    schema.Files    // nil if they are read on demand, by Parse
	Outline  *prompt.Outline // from the verification cache, or nil
	Skipped  []error         // why files were excluded
	Warnings []error         // why optional files of a local package were excluded
	// Parse returns a new copy of the prompts, not linked to any dependency.
	Parse func() (*prompt.Package, error)
	// Save, if set, writes what the store lacks.
	Save         func(*prompt.Outline) error
	IsDownloaded bool
}

// NewContent returns the content of files that are in memory.
func NewContent(files schema.Files, layout format.Layout) Content {
	return Content{Files: files, Parse: func() (*prompt.Package, error) { return layout.LoadPackage(files), nil }}
}

// An Edge is one package's requirement of another.
type Edge struct {
	Name schema.Name
	schema.Dependency
	Parent   schema.Name   // "" for the project
	Registry string        // where the parent says to get it
	Pin      schema.Signer // the root signer that the parent requires
}

// ListEdges returns the dependencies of a manifest in directory, sorted by name.
func ListEdges(manifest *schema.Manifest, directory string) (edges []Edge) {
	for _, name := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
		edge := Edge{Name: name, Dependency: manifest.Dependencies[name]}
		if edge.Path != "" && !filepath.IsAbs(edge.Path) {
			edge.Path = filepath.Join(directory, edge.Path)
		}
		edges = append(edges, edge)
	}
	return edges
}

// IsLocal reports whether the origin is a directory on this machine.
func (o Origin) IsLocal() bool { return o.Directory != "" }

// IsUnsigned reports whether the origin is an unsigned repository, which only the lock authenticates.
func (o Origin) IsUnsigned() bool { return o.Selection != nil }

// IsSigned reports whether the origin is a registry of signed releases.
func (o Origin) IsSigned() bool { return o.Registry != "" && o.Selection == nil }

func (p *Package) String() string { return strings.TrimSpace(string(p.Name) + " " + p.FormatVersion()) }

// FormatVersion returns the version, or else an unsigned repository's ref and commit.
func (p *Package) FormatVersion() string {
	return schema.LockEntry{Version: p.Version, Object: p.Object, Unsigned: p.Selection}.FormatVersion()
}

var getDocumentationPattern = schema.CompileLazily(`(?i)^(readme|licen[cs]e|copying|notice)(\.(md|txt|rst))?$`)

// IsReadmeOrLicense reports whether path is one of the files that every package includes.
func IsReadmeOrLicense(path string) bool { return getDocumentationPattern().MatchString(path) }
