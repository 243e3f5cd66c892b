package workspace

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/promptspm/prompts/registry"
	"github.com/promptspm/prompts/schema"
)

// A Mapping assigns a registry to a scope or a full name.
type Mapping struct {
	Key    string        `json:"key"`
	URL    string        `json:"url"`
	Signer schema.Signer `json:"signer,omitempty"`
	User   bool          `json:"user"` // in the user config and not in the manifest
}

// FindMapping returns the project's mapping for a package, or else the user's.
// parentRegistry is the registry that a depending package names for it, or "".
func (s *State) FindMapping(name schema.Name, parentRegistry string) (key, url string) {
	if key, url = s.GetManifest().Registries.FindEntry(name); url != "" {
		return key, url
	}
	// One user's config must not override a registry that the team has locked.
	if slices.ContainsFunc(s.FindLockEntries(name), func(entry schema.LockEntry) bool { return entry.Registry == parentRegistry }) {
		return "", ""
	}
	return s.Config.Registries.FindEntry(name)
}

// ListMappings returns the project's mappings and then the user's.
func (s *State) ListMappings() []Mapping {
	mappings := []Mapping{}
	for i, settings := range []schema.Settings{s.GetManifest().Settings, s.Config.Settings} {
		for _, key := range slices.Sorted(maps.Keys(settings.Registries)) {
			mappings = append(mappings, Mapping{key, registry.StripCredentials(settings.Registries[key]), settings.Signers[key], i > 0})
		}
	}
	return mappings
}

// AddMapping adds or replaces a mapping, and returns it as it was written.
func (p *Project) AddMapping(ctx context.Context, mapping Mapping) (Mapping, error) {
	err := p.editSettings(ctx, mapping.User, func(document *schema.Document, base *Project) (err error) {
		if mapping.URL, err = base.ConvertInputURL(mapping.URL); err != nil {
			return err
		}
		if err := document.SetRegistry(mapping.Key, mapping.URL); err != nil || mapping.Signer == "" {
			return err
		}
		return document.SetSigner(mapping.Key, mapping.Signer)
	})
	return mapping, err
}

// RemoveMapping removes a mapping and its pin, unless a dependency relies on it.
func (p *Project) RemoveMapping(ctx context.Context, key string, inUserConfig bool) error {
	return p.editSettings(ctx, inUserConfig, func(document *schema.Document, _ *Project) error {
		if registries := document.GetManifest().Registries; registries[key] == "" {
			return schema.Errorf("%s is not mapped there%s", key, schema.FormatSuggestion(key, slices.Collect(maps.Keys(registries)))).WithCode(schema.CodeUnknownMapping)
		}
		if err := document.SetEntry("", "registries", key); err != nil {
			return err
		}
		manifest := document.GetManifest()
		for _, name := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
			if other, _ := manifest.Registries.FindEntry(name); other == "" && manifest.Dependencies[name].Path == "" && (key == string(name) || key == name.Scope()) {
				return schema.Errorf("%s has no other registry", name).WithRemedy(schema.Remedy{Code: schema.CodeMappingInUse, Name: name})
			}
		}
		return document.SetEntry("", "signers", key)
	})
}

// editSettings edits the manifest or the user config. Relative paths in the
// document are relative to base.
func (p *Project) editSettings(ctx context.Context, inUserConfig bool, edit func(document *schema.Document, base *Project) error) (err error) {
	if inUserConfig {
		p = &Project{Dir: p.User.ConfigDirectory, User: p.User, IsGlobal: true}
	}
	release, err := p.AcquireLock(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	path, document, err := p.readSettings(inUserConfig)
	if err == nil {
		err = edit(document, p)
	}
	if err != nil || !document.IsModified() {
		return err
	}
	return ReplaceFile(path, document.Bytes())
}

func (p *Project) readSettings(inUserConfig bool) (path string, document *schema.Document, err error) {
	if !inUserConfig {
		document, err = ReadDocument(p.Dir)
		return p.GetPath(schema.ManifestFile), document, err
	}
	data, err := p.User.readConfigFile()
	if err == nil {
		document, err = schema.ParseConfigDocument(p.User.GetConfigPath(), data)
	}
	return p.User.GetConfigPath(), document, err
}
