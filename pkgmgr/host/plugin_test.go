package host_test

import (
	"testing"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/format"
)

func TestPluginRequiresValidManifest(t *testing.T) {
	for manifest, expectedName := range map[string]string{
		`{"name": "my-kit.2"}`: "my-kit.2", "\ufeff{\r\n\"name\": \"kit\"}\r\n": "kit",
		`{"name": "my kit"}`: "", `{"name": "../kit"}`: "", `{"name": "nul"}`: "", `{"name": "kit",}`: "", `{}`: "", `[]`: "", ``: "",
	} {
		plugins, notes := host.FindByName("claude").ListPlugins(schema.Files{format.PluginManifest: []byte(manifest)}, nil, "acme", host.Scope{})
		actualName := ""
		for _, p := range plugins {
			actualName = p.SourceName
		}
		if actualName != expectedName || (notes == nil) == (expectedName == "") {
			t.Errorf("%q: actual name %q with the notes %v", manifest, actualName, notes)
		}
	}
}
