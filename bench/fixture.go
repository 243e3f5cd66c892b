package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/promptspm/prompts/internal/parallel"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/registry/sign"
	"github.com/promptspm/prompts/schema"
)

// A fixture is a registry with one scope, of the same name, and its own key.
// Its versions are 1.0.0, 1.1.0 and so on, and each rewords one prompt in ten.
type fixture struct {
	name                                    string
	packageCount, versionCount, promptCount int
	hasDependencies                         bool // the packages depend on each other, as a binary tree with the first at its root
}

var (
	fiftyPackageFixture   = fixture{"fifty", 50, 1, 10, false}
	smallFixture          = fixture{"small", 5, 10, 10, false}
	largeFixture          = fixture{"large", 5000, 10, 10, false}
	dependencyTreeFixture = fixture{"linked", 1000, 2, 10, true}
	largePackageFixture   = fixture{"bulky", 1, 2, 5000, false}
)

type fixturePackage struct {
	fixture
	index int
}

// listPackages returns a fixture's first count packages, which depend on no later ones.
func (f fixture) listPackages(count int) []fixturePackage {
	packages := make([]fixturePackage, count)
	for i := range packages {
		packages[i] = fixturePackage{f, i}
	}
	return packages
}

// listMultiRepositoryPackages returns 20 packages, each in a separate repository.
func listMultiRepositoryPackages() (packages []fixturePackage) {
	for i := range 20 {
		packages = append(packages, fixturePackage{fixture{fmt.Sprintf("team%02d", i), 1, 1, 10, false}, 0})
	}
	return packages
}

func (p fixturePackage) formatBaseName() string {
	return fmt.Sprintf("%s-%s-%d", p.name, nouns[p.index%len(nouns)], p.index)
}

func (p fixturePackage) String() string { return p.name + "/" + p.formatBaseName() }

func formatVersion(minor int) string { return fmt.Sprintf("1.%d.0", minor) }

func (p fixturePackage) generatePrompt(index, minor int) prompt {
	return newPrompt(p.formatBaseName(), index, (minor+9-index%10)/10)
}

func (p fixturePackage) formatDescription() string {
	return "Prompts for work on a " + nouns[p.index%len(nouns)]
}

func (p fixturePackage) generateFiles(minor int, requiredPackages []fixturePackage) schema.Files {
	manifest := fmt.Sprintf("name: %s\nversion: %s\ndescription: %s\nlicense: MIT\n", p, formatVersion(minor), p.formatDescription())
	files := schema.Files{schema.ManifestFile: []byte(manifest + formatDependencies(requiredPackages, "^1.0.0"))}
	for n := range p.promptCount {
		prompt := p.generatePrompt(n, minor)
		files["prompts/"+prompt.file+".md"] = prompt.formatMarkdown()
	}
	return files
}

func formatDependencies(packages []fixturePackage, versionRange string) string {
	var text strings.Builder
	for i, p := range packages {
		if i == 0 {
			text.WriteString("dependencies:\n")
		}
		fmt.Fprintf(&text, "  %s: %s\n", p, versionRange)
	}
	return text.String()
}

func (p fixturePackage) signReleases(key *sign.Key) (tags []*registry.SignedTag, err error) {
	metadata := registry.ReleaseMetadata{Name: schema.Name(p.String())}
	var requiredPackages []fixturePackage
	if p.hasDependencies && p.index > 0 {
		requiredPackages = []fixturePackage{{p.fixture, (p.index - 1) / 2}}
		metadata.Dependencies = []registry.Dependency{{Name: schema.Name(requiredPackages[0].String()), Range: requireValue(schema.ParseRange("^1.0.0")), Signer: key.ID()}}
	}
	for minor := range p.versionCount {
		metadata.Version = requireValue(schema.ParseVersion(formatVersion(minor)))
		tag, err := registry.SignRelease(context.Background(), key, metadata, p.formatDescription(), p.generateFiles(minor, requiredPackages))
		if err != nil {
			return nil, err
		}
		tags = append(tags, tag)
	}
	return tags, nil
}

// requireValue is for operations that fail only on a programming error.
func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *benchmark) getKeyPath(f fixture) string { return filepath.Join(b.directory, "keys", f.name) }

// ensureRegistry builds a registry unless it exists, and returns its root signer.
func (b *benchmark) ensureRegistry(f fixture) (schema.Signer, error) {
	key, _, err := sign.EnsureKey(b.getKeyPath(f))
	if err != nil {
		return "", err
	}
	return key.ID(), b.ensureRepository(f.name, func(ctx context.Context, path string) error {
		client := new(registry.Client)
		rootRevision, err := registry.SignRevision(ctx, key, registry.NewRootRevision(f.name, key.ID()), "founded")
		if err != nil {
			return err
		}
		if err := registry.Open(client, path).CreateTags(ctx, rootRevision); err != nil {
			return err
		}
		return parallel.ForEach(parallel.CPULimit, f.listPackages(f.packageCount), func(p fixturePackage) error {
			tags, err := p.signReleases(key)
			if err != nil {
				return err
			}
			return registry.Open(client, path).CreateTags(ctx, tags...)
		})
	})
}

func (b *benchmark) getRepositoryPath(name string) string {
	return filepath.Join(b.directory, "git", name+".git")
}

// ensureRepository creates and populates a bare repository unless it exists, and packs it as a git host would.
func (b *benchmark) ensureRepository(name string, populateRepository func(ctx context.Context, path string) error) error {
	return buildOnce(b.getRepositoryPath(name), func(path string) error {
		if err := registry.InitBare(path); err != nil {
			return err
		}
		if err := populateRepository(context.Background(), path); err != nil {
			return err
		}
		_, err := captureOutput(exec.Command("git", "-C", path, "-c", "pack.writeReverseIndex=true", "gc", "--quiet", "--prune=now"))
		return err
	})
}

// buildOnce builds path unless it exists. It builds at a temporary path, so that an interrupted build is not reused.
func buildOnce(path string, buildPath func(path string) error) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	log.Printf("building %s", path)
	partialPath := path + ".partial"
	if err := errors.Join(os.RemoveAll(partialPath), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	if err := buildPath(partialPath); err != nil {
		return err
	}
	return os.Rename(partialPath, path)
}
