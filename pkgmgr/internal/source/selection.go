package source

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

// A selector chooses and downloads the files of an unsigned repository. A lock's digest covers
// exactly these, so any change to the result needs a new [schema.LatestSelectionVersion].
type selector struct {
	ctx       context.Context
	snapshot  *registry.Snapshot
	selection *schema.Selection
	paths     []string // of the snapshot's files, sorted
	layout    format.Layout
	plugins   format.Plugins

	selectedPlugins map[string]bool // by directory
	skillRoots      map[string]bool // the directories of the selected skills, in the form of a plugin's
	deselected      map[string]bool // the files of unselected prompts; true for a prompt file, false for a companion

	files       schema.Files
	budget      schema.SizeBudget
	maxPriority priority // files of a later priority no longer fit
	visited     map[string]bool
	references  referenceState
	omitted     omissions
}

// fetchSelection returns the files that a selection version, as in [schema.LockEntry], takes from snapshot.
func fetchSelection(ctx context.Context, snapshot *registry.Snapshot, selection *schema.Selection, version int) (files schema.Files, skipped []error, err error) {
	s := &selector{ctx: ctx, snapshot: snapshot, selection: selection, omitted: omissions{}}
	if version < schema.LatestSelectionVersion {
		err = s.fetchVersion1()
	} else {
		err = s.fetchVersion2()
	}
	return s.files, s.omitted.listErrors(), err
}

func (s *selector) listPaths() {
	s.paths = slices.Sorted(maps.Keys(s.snapshot.Files))
	s.layout = newLayout(s.selection, s.paths)
}

// fetchVersion1 takes the prompts and their supporting files that are not hidden.
func (s *selector) fetchVersion1() (err error) {
	s.listPaths()
	s.files, err = s.snapshot.FetchFiles(s.ctx, slices.DeleteFunc(s.listRequiredPaths(s.paths), s.rejectUnprintable))
	s.omitted.addPaths(causeOuterSymlink, s.listRequiredPaths(s.snapshot.Symlinks)...)
	return err
}

func (s *selector) listRequiredPaths(paths []string) []string {
	selected := s.layout.SelectPaths(paths)
	if slices.Contains(paths, schema.ManifestFile) {
		// An unpublished native package has partials and files to embed.
		selected = append(selected, slices.DeleteFunc(slices.Clone(paths), func(file string) bool {
			return file != schema.ManifestFile && !strings.HasPrefix(file, "prompts/")
		})...)
		slices.Sort(selected)
	}
	return slices.Compact(selected)
}

func (s *selector) rejectUnprintable(file string) bool {
	isUnprintable := strings.ContainsFunc(file, func(r rune) bool { return !unicode.IsGraphic(r) || r == '\\' })
	if isUnprintable {
		s.omitted.addPaths(causeUnprintable, strconv.Quote(file))
	}
	return isUnprintable
}

// fetchVersion2 adds to version 1 the hidden files of skills, the plugins, the referenced
// files and the modes. The additions are optional: one that cannot be installed is reported.
func (s *selector) fetchVersion2() error {
	if err := s.snapshot.FollowOuterSymlinks(s.ctx); err != nil {
		return err
	}
	s.listPaths()
	s.plugins, s.files, s.visited, s.maxPriority = format.FindPlugins(s.paths), schema.Files{}, map[string]bool{}, priorityUnused
	s.references = referenceState{scanned: map[string]bool{}, targets: map[string]bool{}}
	prompts, duplicates := s.selectPrompts()
	required := slices.DeleteFunc(s.listRequiredPaths(s.paths), func(file string) bool { return duplicates[file] || !s.acceptPath(file) })
	var supportingFiles []string
	for _, p := range prompts {
		supportingFiles = append(supportingFiles, p.CompanionFiles...)
	}
	pluginFiles := s.listPluginFiles(supportingFiles)

	// One request usually suffices: the calls below find these blobs in memory.
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(required, supportingFiles, slices.Concat(pluginFiles[:]...))))); len(all) <= schema.MaxPackageFiles {
		if _, err := s.snapshot.FetchFiles(s.ctx, all); err != nil && !errors.Is(err, schema.ErrPackageTooLarge) {
			return err
		}
	}
	if err := s.addRequiredFiles(required, prompts); err != nil {
		return err
	}
	var manifests []string
	for directory := range s.selectedPlugins {
		manifests = append(manifests, directory+format.PluginManifest)
	}
	slices.Sort(manifests)
	// An earlier step takes precedence if the limits are reached. The links of a plugin's
	// README would lead to the rest of the repository, and no host follows them.
	for _, step := range []struct{ files, referrers []string }{
		{manifests, required},
		{pluginFiles[priorityComponent], pluginFiles[priorityComponent]},
		{pluginFiles[priorityOther], nil},
		{supportingFiles, supportingFiles},
		{pluginFiles[priorityUnused], nil},
	} {
		if err := s.addOptionalFiles(step.files); err != nil {
			return err
		}
		if err := s.addReferencedFiles(step.referrers); err != nil {
			return err
		}
	}
	for _, file := range listExtraPrompts(GetUnsignedLayout(s.selection, s.files), required, s.files.ListPaths()) {
		delete(s.files, file)
		s.omitted.addPaths(causeExtraPrompt, file)
	}
	s.reportUnlistedPaths(len(prompts) == 0)
	s.files.SetExecutables(func(file string) bool { return s.snapshot.Files[file].IsExecutable })
	return nil
}

// selectPrompts returns the selected prompts, and the files of those that only repeat another through a symlink.
func (s *selector) selectPrompts() (prompts []format.PromptFiles, duplicates map[string]bool) {
	s.selectedPlugins, s.skillRoots, s.deselected = map[string]bool{}, map[string]bool{}, map[string]bool{}
	selected := s.layout.FindPrompts(s.paths)
	all := selected
	if unfiltered := s.layout; len(unfiltered.Only)+len(unfiltered.Except) > 0 {
		unfiltered.Only, unfiltered.Except = nil, nil
		all = unfiltered.FindPrompts(s.paths)
	}
	for _, p := range all {
		s.deselected[p.File] = true
		for _, file := range p.CompanionFiles {
			s.deselected[file] = false
		}
	}
	duplicates = s.findLinkedDuplicates(selected)
	for _, p := range selected {
		if duplicates[p.File] {
			continue
		}
		prompts = append(prompts, p)
		for _, file := range append([]string{p.File}, p.CompanionFiles...) {
			delete(s.deselected, file)
		}
		if directory, ok := s.plugins.FindRoot(p.File); ok {
			s.selectedPlugins[directory] = true
		}
		if directory, _ := path.Split(p.File); p.Format == schema.FormatSkill {
			s.skillRoots[directory] = true
		}
	}
	return prompts, duplicates
}

// listExtraPrompts returns the files that are prompts among paths, but not among requiredPaths.
func listExtraPrompts(layout format.Layout, requiredPaths, paths []string) (extra []string) {
	if slices.Equal(requiredPaths, paths) {
		return nil
	}
	isExpected := map[string]bool{}
	for _, p := range layout.FindPrompts(requiredPaths) {
		isExpected[p.File] = true
	}
	for _, p := range layout.FindPrompts(paths) {
		if !isExpected[p.File] {
			extra = append(extra, p.File)
		}
	}
	return extra
}

// listPluginFiles returns the files of the selected plugins other than supportingFiles, by priority.
func (s *selector) listPluginFiles(supportingFiles []string) (files [priorityUnused + 1][]string) {
	supportingFiles = slices.Sorted(slices.Values(supportingFiles))
	for _, file := range s.paths {
		_, isDeselected := s.deselected[file]
		_, isSupporting := slices.BinarySearch(supportingFiles, file)
		if directory, ok := s.plugins.FindRoot(file); ok && s.selectedPlugins[directory] && !isDeselected && !isSupporting && !isInNodeModules(file) {
			level := getPriority(file[len(directory):])
			files[level] = append(files[level], file)
		}
	}
	return files
}

func isInNodeModules(file string) bool { return strings.Contains("/"+file, "/node_modules/") }

func isReservedName(file string) bool {
	topLevel, _, _ := strings.Cut(file, "/")
	return strings.EqualFold(topLevel, schema.ExecutablesFile)
}

// reportUnlistedPaths records the submodules and unresolved symlinks that affect the
// selection, and the hidden directories beside a skill at the repository root.
func (s *selector) reportUnlistedPaths(isEmpty bool) {
	isNeeded := func(file string) bool {
		directory, isInPlugin := s.plugins.FindRoot(file)
		return !isInNodeModules(file) && (isInPlugin && s.selectedPlugins[directory] || s.references.targets[file] || isInDirectories(file, s.skillRoots))
	}
	mayBeSkill := func(directory string) bool { return len(s.layout.FindPrompts([]string{directory + "/SKILL.md"})) > 0 }
	for _, file := range s.snapshot.Submodules {
		if isEmpty || isNeeded(file) || mayBeSkill(file) {
			s.omitted.addPaths(causeSubmodule, file)
		}
	}
	s.omitted.addPaths(causeSymlink, s.layout.SelectPaths(s.snapshot.Symlinks)...)
	for _, file := range s.snapshot.Symlinks {
		isPromptDirectory := slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return name == "skills" || name == "commands" || name == "prompts" })
		if isNeeded(file) || isPromptDirectory && mayBeSkill(file) {
			s.omitted.addPaths(causeSymlink, file)
		}
	}
	if !s.skillRoots[""] || s.selection.Path != "" {
		return
	}
	for _, file := range s.paths {
		if _, isDeselected := s.deselected[file]; !s.visited[file] && !isDeselected && format.IsRepositoryConfig(file) && !strings.HasPrefix(file, ".git") {
			s.omitted.addPaths(causeRepositoryOnly, file)
		}
	}
}

// isInDirectories reports whether file is below one of directories, which have the form of [format.Plugins].
func isInDirectories(file string, directories map[string]bool) bool {
	for directory := file; directory != ""; {
		if directory, _ = path.Split(strings.TrimSuffix(directory, "/")); directories[directory] {
			return true
		}
	}
	return false
}
