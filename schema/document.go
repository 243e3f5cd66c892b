package schema

import (
	"bytes"
	"fmt"
)

// A Document is a manifest or a user config that can be edited. Its text is the
// only state: the parsed form is derived again after each edit.
type Document struct {
	name           string
	original, text []byte
	manifest       *Manifest
	parse          func([]byte) (*Manifest, error)
}

// ParseDocument parses the content of a prompts.yaml, or nil if there is none.
func ParseDocument(data []byte) (*Document, error) {
	return newDocument(ManifestFile, data, ParseManifest)
}

// ParseConfigDocument parses the user config, whose manifest has only [Settings].
func ParseConfigDocument(name string, data []byte) (*Document, error) {
	return newDocument(name, data, func(data []byte) (*Manifest, error) {
		config, err := ParseConfig(name, data)
		return &Manifest{Settings: config.Settings}, err
	})
}

func newDocument(name string, data []byte, parse func([]byte) (*Manifest, error)) (*Document, error) {
	manifest, err := parse(data)
	return &Document{name, data, data, manifest, parse}, err
}

// GetManifest returns the current content. Callers must not modify it, and later edits do not.
func (d *Document) GetManifest() *Manifest { return d.manifest }

// Bytes returns the current text.
func (d *Document) Bytes() []byte { return d.text }

// IsModified reports whether the text differs from what was parsed.
func (d *Document) IsModified() bool { return !bytes.Equal(d.text, d.original) }

// SetEntry sets the entry at path to a YAML value, or deletes it if value is "".
// After an error the document is unchanged.
func (d *Document) SetEntry(value string, path ...string) error {
	return d.setEntries(documentEntry{value, path})
}

type documentEntry struct {
	value string
	path  []string
}

// setEntries parses once, because the states between entries may be invalid.
func (d *Document) setEntries(entries ...documentEntry) (err error) {
	text := d.text
	for _, entry := range entries {
		if entry.value == "" {
			text, err = deleteYAMLEntry(text, entry.path...)
		} else {
			text, err = setYAMLEntry(text, entry.value, entry.path...)
		}
		if err != nil {
			return fmt.Errorf("editing %s: %w", d.name, err)
		}
	}
	manifest, err := d.parse(text)
	if err != nil {
		return Errorf("the edit would break %w", err).WithCode(CodeInvalidEdit)
	}
	d.text, d.manifest = text, manifest
	return nil
}

// SetRegistry maps a scope or a full name to a registry.
func (d *Document) SetRegistry(key, url string) error {
	if d.manifest.Registries[key] == url {
		return nil
	}
	return d.SetEntry(QuoteYAML(url), "registries", key)
}

// SetSigner pins the root signer of a scope or a full name.
func (d *Document) SetSigner(key string, pin Signer) error {
	if d.manifest.Signers[key] == pin {
		return nil
	}
	return d.SetEntry(QuoteYAML(string(pin)), "signers", key)
}

// SetDependency adds or changes a dependency, and rewrites only the keys that differ.
func (d *Document) SetDependency(name Name, dependency Dependency) error {
	old, exists := d.manifest.Dependencies[name]
	switch {
	case exists && old.FormatYAML() == dependency.FormatYAML():
		return nil
	case !exists || old.IsRange() || dependency.IsRange():
		return d.SetEntry(dependency.FormatYAML(), "dependencies", string(name))
	}
	var entries []documentEntry
	for i, field := range dependency.ListFields() {
		if field.Value == "" || field != old.ListFields()[i] {
			entries = append(entries, documentEntry{field.Value, []string{"dependencies", string(name), field.Key}})
		}
	}
	return d.setEntries(entries...)
}
