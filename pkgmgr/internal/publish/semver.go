package publish

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/promptspm/prompts/pkgmgr/internal/graph"
	"github.com/promptspm/prompts/pkgmgr/internal/source"
	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
	"github.com/promptspm/prompts/schema/prompt"
)

// A ChangeSummary is how a package differs from its previous release.
type ChangeSummary struct {
	Previous    schema.Version      `json:"previous"`
	Level       schema.Level        `json:"level"`
	Differences []prompt.Difference `json:"differences"`
}

// A releaseHistory is a package's releases, against which a new version is checked.
type releaseHistory struct {
	ctx context.Context
	*candidate
	snapshot *source.Snapshot
	versions source.Versions
}

func (h *releaseHistory) hasVersion(version schema.Version) bool {
	return !h.versions.FindVersion(version).Object.IsZero()
}

func (h *releaseHistory) loadTag(version schema.Version) (*registry.TaggedFiles, error) {
	return h.snapshot.Repository.LoadTag(h.ctx, h.versions.FindVersion(version).Object)
}

func (h *releaseHistory) verifyRelease(version schema.Version) (*registry.Release, error) {
	tagged, err := h.loadTag(version)
	if err != nil {
		return nil, err
	}
	return h.snapshot.Record.VerifyRelease(h.client.Verifier.Signatures, h.root.Name, version, tagged)
}

// findBaseline returns the highest release that isEligible accepts, or nil. A
// prerelease promises no compatibility, and a yanked or refused release is withdrawn.
func (h *releaseHistory) findBaseline(isEligible func(schema.Version) bool) (*registry.Release, error) {
	for _, info := range h.versions {
		if h.snapshot.Record != nil && !info.Version.IsPrerelease() && info.Yanked == "" && isEligible(info.Version) {
			if release, err := h.verifyRelease(info.Version); !schema.IsRefusal(err) {
				return release, err
			}
		}
	}
	return nil, nil
}

func (h *releaseHistory) summarizeChanges(previous *registry.Release) *ChangeSummary {
	prompts, _ := h.root.LoadPrompts() // validation has loaded them
	summary := &ChangeSummary{Previous: previous.Version, Differences: prompt.ComparePackages(format.Layout{Format: previous.Format}.LoadPackage(previous.Files), prompts)}
	wasServed, isServed := map[schema.Name]bool{}, map[schema.Name]bool{}
	for _, dependency := range previous.Dependencies {
		wasServed[dependency.Name] = dependency.Serve
	}
	for _, edge := range h.root.Edges {
		isServed[edge.Name] = edge.Serve
	}
	for _, name := range graph.MergeKeys(wasServed, isServed) {
		if wasServed[name] && !isServed[name] {
			summary.Differences = append(summary.Differences, prompt.Difference{Level: schema.Major, Reason: string(name) + ": it is no longer served"})
		} else if isServed[name] && !wasServed[name] {
			summary.Differences = append(summary.Differences, prompt.Difference{Level: schema.Minor, Reason: string(name) + ": it is now served"})
		}
	}
	summary.Differences = append(summary.Differences, compareModes(previous.Files, h.root.Files)...)
	slices.SortStableFunc(summary.Differences, func(a, b prompt.Difference) int { return int(b.Level - a.Level) })
	if len(summary.Differences) > 0 {
		summary.Level = summary.Differences[0].Level
	}
	return summary
}

// compareModes returns a difference for each file of both releases whose mode changed.
func compareModes(previous, current schema.Files) (differences []prompt.Difference) {
	wasExecutable, isExecutable := previous.FindExecutables(), current.FindExecutables()
	for _, file := range graph.MergeKeys(wasExecutable, isExecutable) {
		_, existed := previous[file]
		if _, exists := current[file]; !existed || !exists {
			continue
		}
		if !wasExecutable[file] {
			differences = append(differences, prompt.Difference{Level: schema.Patch, Reason: file + ": it is now executable"})
		} else if !isExecutable[file] {
			differences = append(differences, prompt.Difference{Level: schema.Patch, Reason: file + ": it is no longer executable"})
		}
	}
	return differences
}

// checkVersion rejects a version that is too low for the changes. The summary is nil for a first release.
func (h *releaseHistory) checkVersion(version schema.Version) (*ChangeSummary, error) {
	previous, err := h.findBaseline(func(other schema.Version) bool { return other.Compare(version.StripPrerelease()) < 0 })
	if previous == nil {
		return nil, err
	}
	summary := h.summarizeChanges(previous)
	if version.StripPrerelease().Compare(previous.Version.Increment(summary.Level)) >= 0 {
		return summary, nil
	}
	var reasons strings.Builder
	for _, difference := range summary.Differences {
		if difference.Level == summary.Level {
			reasons.WriteString("\n  " + difference.Reason)
		}
	}
	required, err := h.findNextVersion(previous.Version)
	if err != nil {
		return nil, err
	}
	return nil, schema.Errorf("version %s is too low for %s, which has a %s change since %s:%s", version, h.root.Name, summary.Level, previous.Version, reasons.String()).
		WithRemedy(schema.Remedy{Code: schema.CodeVersionTooLow, Version: required})
}

// chooseVersion returns the manifest's version if that is unused and high
// enough, and otherwise the next valid one.
func (h *releaseHistory) chooseVersion() (schema.Version, error) {
	version := h.root.Version
	for version.IsPrerelease() && h.hasVersion(version) && !h.hasSameContent(version) {
		version = version.Increment(schema.Patch)
	}
	if version.IsPrerelease() {
		return version, nil // even if it is too low, since no stable release was requested
	}
	if _, err := h.checkVersion(version); err == nil && h.findHighestPatch(version).Compare(version) < 0 {
		return version, nil
	}
	return h.findNextVersion(version)
}

// findNextVersion returns the last release with version's major and minor numbers
// if it has the package's content, and otherwise the lowest version that may follow it.
func (h *releaseHistory) findNextVersion(version schema.Version) (schema.Version, error) {
	for {
		highest := h.findHighestPatch(version)
		if !highest.IsZero() && h.hasSameContent(highest) {
			return highest, nil
		}
		previous, err := h.findBaseline(func(other schema.Version) bool { return other.Compare(version) <= 0 || other.Compare(highest) <= 0 })
		if previous != nil {
			version = previous.Version.Increment(h.summarizeChanges(previous).Level)
		}
		switch {
		case err != nil || h.findHighestPatch(version).Compare(version) < 0:
			return version, err
		case version.Compare(highest) <= 0:
			return highest.Increment(schema.Patch), nil // the versions between are withdrawn
		}
	}
}

// findHighestPatch returns the highest release with version's major and minor numbers, or the zero Version.
func (h *releaseHistory) findHighestPatch(version schema.Version) schema.Version {
	majorMinor, _, _ := strings.CutLast(version.StripPrerelease().String(), ".")
	versionRange, _ := schema.ParseRange(majorMinor)
	return h.versions.FindHighest(versionRange)
}

// hasSameContent reports whether a release, even a withdrawn one, has the package's files.
func (h *releaseHistory) hasSameContent(version schema.Version) bool {
	tagged, err := h.loadTag(version)
	files, _ := setManifestVersion(h.root.Files, version)
	return err == nil && tagged.Digest == files.ComputeDigest()
}

// setManifestVersion returns files, or a copy, whose manifest has the version.
func setManifestVersion(files schema.Files, version schema.Version) (schema.Files, error) {
	document, err := schema.ParseDocument(files[schema.ManifestFile])
	if err != nil || document.GetManifest().Version == version {
		return files, err
	}
	err = document.SetEntry(version.String(), "version")
	files = maps.Clone(files)
	files[schema.ManifestFile] = document.Bytes()
	return files, err
}
