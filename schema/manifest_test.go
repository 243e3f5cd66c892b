package schema

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const sampleManifest = `# About us.
name: Acme/Incident   # folded
version: 1.10.0

dependencies:
    # Style first.
    acme/style: 1.10  # not 1.1

    acme/tools:
        version: ^2 # stays
        serve: true

# Where from.
registries: {acme: 'git@git.example:acme/prompts.git'}
`

func TestManifestParsesInEveryEncoding(t *testing.T) {
	expected := mustSucceed(ParseManifest([]byte(sampleManifest)))
	if expected.Name != "acme/incident" || expected.Dependencies["acme/style"].Range.String() != "1.10" || !expected.Dependencies["acme/tools"].Serve {
		t.Fatalf("actual %+v", expected)
	}
	for name, text := range map[string]string{
		"CRLF":   strings.ReplaceAll(sampleManifest, "\n", "\r\n"),
		"BOM":    byteOrderMark + sampleManifest,
		"UTF-16": mustSucceed(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleManifest)),
		"fenced": "\n---\n" + sampleManifest + "---\n",
	} {
		if actual, err := ParseManifest([]byte(text)); !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: actual %+v, %v", name, actual, err)
		}
	}
}

func TestInvalidManifestsAreRejected(t *testing.T) {
	for text, expected := range map[string]string{
		"\ndependancies: {}":                                                `line 2: unknown key "dependancies" (did you mean "dependencies"?)`,
		"dependencies:\n  a/b: 1\n  A/B: 2":                                 `line 3: duplicate key "A/B"`,
		"dependencies:\n  a/b: {serv: true}":                                `did you mean "serve"`,
		"registries: {a/b.c: x, a/b-c: y}":                                  `duplicate key "a/b-c"`,
		"license: &name a/b\n*name : c/d":                                   "a key must be text",
		"version: 9007199254740992.0.0":                                     "is not a version",
		"dependencies: {a/b: " + strings.Repeat("1||", 200) + "1}":          "longer than 512 bytes",
		"policy: {require-pins: '{" + strings.Repeat("a,", 100_000) + "}'}": "expected true or false",
		"dependencies: [a/b]":                                               "must be a mapping",
		"name: a/b\ndependencies: {a/b: ^1}":                                "depends on itself",
		"version: 1.2":                                                      `"1.2" is not a version`,
		"signers: {acme: me}":                                               `"me" is not a signer`,
		"registries: {acme: }":                                              "the value is missing",
		"files: [../up]":                                                    "inside the package",
		"description: caf\xe9":                                              "line 1 is not UTF-8",
		"name: a/b\n---\nname: c/d":                                         "a second YAML document",
		"keywords: &a [x, y]\nfiles: [*a, *a]":                              "expected a single value",
		"a: 1\n<<<<<<< HEAD\nb: 2\n=======\n":                               "line 2: it has git conflict markers",
		strings.Repeat("#", MaxManifestBytes+1):                             "the limit",
	} {
		_, err := ParseManifest([]byte(text))
		assertErrorContains(t, err, expected)
	}
}

func TestEditsPreserveOtherLines(t *testing.T) {
	for _, test := range []struct{ path, value, previous, current string }{
		{"dependencies acme/style", "^2", "1.10  # not", "^2  # not"},
		{"dependencies acme/tools version", "^3", "^2 # stays", "^3 # stays"},
		{"dependencies acme/a", `"1.2"`, "    # Style", "    acme/a: \"1.2\"\n    # Style"},
		{"dependencies acme/z", "^1", "true\n", "true\n    acme/z: ^1\n"},
		{"dependencies acme/tools", "", "    acme/tools:\n        version: ^2 # stays\n        serve: true\n", ""},
		{"dependencies acme/absent", "", "", ""},
		{"registries octo", "x", ".git'}", ".git', octo: x}"},
		{"signers acme", "x", ".git'}\n", ".git'}\nsigners:\n  acme: x\n"},
		{"name", "a/b", "Acme/Incident   #", "a/b   #"},
	} {
		for _, eol := range []string{"\n", "\r\n"} {
			file := []byte(byteOrderMark + strings.ReplaceAll(sampleManifest, "\n", eol))
			actual, err := setYAMLEntry(file, test.value, strings.Fields(test.path)...)
			if test.value == "" {
				actual, err = deleteYAMLEntry(file, strings.Fields(test.path)...)
			}
			expected := byteOrderMark + strings.ReplaceAll(strings.Replace(sampleManifest, test.previous, test.current, 1), "\n", eol)
			if string(actual) != expected {
				t.Errorf("%s: actual %v\n%s", test.path, err, actual)
			}
		}
	}
}

func TestEditsOfAnchoredValuesAreRejected(t *testing.T) {
	file := []byte("dependencies:\n  a/b: &both ^1\n  a/c: *both\n")
	_, err := setYAMLEntry(file, "^2", "dependencies", "a/b")
	assertErrorContains(t, err, "dependencies: a/b can't be changed without changing another entry")
	_, err = deleteYAMLEntry(file, "dependencies", "a/b")
	assertErrorContains(t, err, "without changing another entry")
	if actual, err := setYAMLEntry(file, "^2", "dependencies", "a/c"); !strings.HasSuffix(string(actual), "&both ^1\n  a/c: ^2\n") {
		t.Errorf("actual %q, %v", actual, err)
	}
}

func TestEditsMatchMapModel(t *testing.T) {
	initialTexts := []string{"", "# Only a comment", "{}", "---\n", "registries:\n", "registries: {}\nlicense: MIT", "  license: MIT\n", "description: |\n  a\n  # b\n", "license: MIT\n...\n", "license: \"a\u2028b\"\nregistries:\n"}
	rapid.Check(t, func(t *rapid.T) {
		file, expected := []byte(rapid.SampledFrom(initialTexts).Draw(t, "start")), Table[string]{}
		initial := mustSucceed(ParseManifest(file))
		for range rapid.IntRange(1, 8).Draw(t, "edits") {
			key := rapid.SampledFrom([]string{"a", "b/c", "1", "true"}).Draw(t, "key")
			if value := rapid.StringOf(rapid.RuneFrom([]rune(`a1 :#{}'"*é`))).Draw(t, "value"); value == "" {
				delete(expected, key)
				file = mustSucceed(deleteYAMLEntry(file, "registries", key))
			} else {
				expected[key], file = value, mustSucceed(setYAMLEntry(file, QuoteYAML(value), "registries", key))
			}
		}
		actual, err := ParseManifest(file)
		if err != nil || !maps.Equal(actual.Registries, expected) || actual.Description != initial.Description || actual.License != initial.License {
			t.Fatalf("actual %v, expected %v, from\n%s", fmt.Sprint(actual, err), expected, file)
		}
	})
}
