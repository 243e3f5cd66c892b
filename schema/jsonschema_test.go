package schema_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
)

// A schemaFixture is a YAML format, with its JSON Schema and its parser.
type schemaFixture struct {
	file      string
	parseText func(text string) error
}

var (
	manifestFixture = schemaFixture{"../docs/schemas/manifest.schema.json", func(text string) error {
		_, err := schema.ParseManifest([]byte(text))
		return err
	}}
	frontMatterFixture = schemaFixture{"../docs/schemas/front-matter.schema.json", func(text string) error {
		if diagnostics := prompt.Load(schema.Files{"prompts/p.md": []byte("---\n" + text + "\n---\nx")}).Diagnostics; len(diagnostics) > 0 {
			return diagnostics[0]
		}
		return nil
	}}
)

func (d schemaFixture) compileSchema(pointer string) *jsonschema.Schema {
	return jsonschema.NewCompiler().MustCompile(d.file + "#" + pointer)
}

func (d schemaFixture) validateText(text string) error {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return d.compileSchema("").Validate(value)
}

// The parsers list the allowed values in the error for an unknown one.
var knownValuesPattern = regexp.MustCompile(`(?:the keys here are|; use one of|; use) (.*)`)

func TestJSONSchemasMatchParserKeysAndEnums(t *testing.T) {
	for _, tt := range []struct {
		schemaFixture
		pointer, probe string
	}{
		{manifestFixture, "", "%s: x"},
		{manifestFixture, "/properties/policy", "policy: {%s: x}"},
		{manifestFixture, "/definitions/dependency", "dependencies: {a/b: {%s: x}}"},
		{manifestFixture, "/definitions/format", "format: %s"},
		{frontMatterFixture, "", "%s: x"},
		{frontMatterFixture, "/definitions/argument", "arguments: [{%s: x, name: a}]"},
		{frontMatterFixture, "/definitions/argument/properties/type", "arguments: [{name: a, type: %s}]"},
	} {
		compiled, probe := tt.compileSchema(tt.pointer), fmt.Sprintf(tt.probe, "zzzzzzzz")
		actual := slices.Collect(maps.Keys(compiled.Properties))
		for key, property := range compiled.Properties {
			if property.Description == "" {
				t.Errorf("%s: %s has no description", property.Location, key)
			}
		}
		if compiled.Enum != nil {
			for _, value := range compiled.Enum.Values {
				actual = append(actual, fmt.Sprint(value))
			}
		}
		err := tt.parseText(probe)
		knownKeys := knownValuesPattern.FindStringSubmatch(fmt.Sprint(err, "\n", schema.FindRemedy(err).Hint))
		if knownKeys == nil || tt.validateText(probe) == nil {
			t.Fatalf("%q passes the schema, or the parser lists no allowed values: %v", probe, err)
		}
		expected := strings.Fields(strings.NewReplacer(",", "", " or ", " ").Replace(knownKeys[1]))
		if slices.Sort(actual); !slices.Equal(actual, slices.Sorted(slices.Values(expected))) {
			t.Errorf("%s has %v, and the parser %v", compiled.Location, actual, expected)
		}
	}
}

func TestJSONSchemasAndParsersAcceptSameInput(t *testing.T) {
	assertAgreement := func(fixture schemaFixture, isValid bool, texts ...string) {
		for _, text := range texts {
			if parsed, validated := fixture.parseText(text), fixture.validateText(text); (parsed == nil) != isValid || (validated == nil) != isValid {
				t.Errorf("%q: the parser returns %v, and the schema %v", text, parsed, validated)
			}
		}
	}
	assertAgreement(manifestFixture, true, "", "version: v1.0.0-rc.1\nkeywords: one\nfiles: [a, b]\nformat: claude\nnot-secrets: [x]\ndependencies:",
		"dependencies: {a/b: 1.2, a/c: , a/d: {version: ^1, serve: true, shell: true}, a/e: {path: ../e}}",
		"dependencies: {a/.b_c: {ref: main, path: x, format: skill, only: a, except: [b], unsigned: true}}",
		"registries: {a: ./r, a/b.c: x}\naliases: {a/b: on_call}\npolicy: {registries: [], require-signed: true, require-pins: false}",
		"signers: {a: 'https://issuer.example#me', b: SHA256:"+strings.Repeat("A", 43)+"}")
	assertAgreement(manifestFixture, false, "name: a", "version: 1.2", "version: 1.2.3+b", "dependencies: [a/b]", "dependencies: {a: 1}",
		"dependencies: {a/b: {ref: main}}", "dependencies: {a/b: {serve: maybe}}", "registries: {a: }", "signers: {a: me}", "aliases: {a/b: a.b}")
	assertAgreement(frontMatterFixture, true, "", "title: T\ntemplate: false\narguments:", "data: {größe: {a: [1]}, _b2: x}",
		"arguments: [{name: a, type: list, enum: [1, x], default: [x]}, {name: b, type: boolean, default: true}]")
	assertAgreement(frontMatterFixture, false, "arguments: [a]", "arguments: [{type: file}]", "arguments: [{name: a-b}]", "arguments: [{name: end}]",
		"arguments: [{name: a, enum: []}]", "arguments: [{name: a, required: maybe}]", "data: {1a: x}", "description: [a]")
}

func TestExamplesValidateAgainstJSONSchemas(t *testing.T) {
	for pattern, fixture := range map[string]schemaFixture{"*/prompts.yaml": manifestFixture, "*/prompts/**/*.md": frontMatterFixture} {
		files, err := doublestar.FilepathGlob("../examples/" + pattern)
		if len(files) == 0 {
			t.Fatalf("no example matches %s: %v", pattern, err)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			// The first document of a prompt file is its front matter.
			if text, _, hasHeader := strings.Cut(string(data), "\n---\n"); err == nil && (hasHeader || fixture.file == manifestFixture.file) {
				err = fixture.validateText(text)
			}
			if err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}
