package exportstate

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema"
)

const origin = "acme/kit 1.0.0"

func formatSkill(body string, supportingFiles schema.Files) string {
	return string(insertMarker("---\n", "name: kit\n---\n"+body, supportingFiles))
}

// insertMarker writes a file as format 1 did.
func insertMarker(prefix, suffix string, supportingFiles schema.Files) []byte {
	var fileLines string
	for _, file := range supportingFiles.ListPaths() {
		name := strings.NewReplacer("%2F", "/", "--", "%2D%2D").Replace(url.QueryEscape(strings.TrimPrefix(file, "kit/")))
		fileLines += fmt.Sprintf("# With %s %s\n", ComputeMarkerDigest(supportingFiles[file]), name)
	}
	return fmt.Appendf(nil, "%s# Exported by prompts from %s, %s. Do not edit.\n%s%s", prefix, origin, schema.ComputeDigest([]byte(prefix+fileLines+suffix)), fileLines, suffix)
}

func TestParseMarkerReturnsOriginAndSupportingFiles(t *testing.T) {
	files := schema.Files{"kit/a b/c--d%.md": []byte("text\n"), "kit/logo.png": []byte("\x89PNG\x00")}
	expected := map[string]schema.Digest{}
	for file, data := range files {
		expected[file] = ComputeMarkerDigest(data)
	}
	actual := ParseMarker("kit/SKILL.md", []byte(formatSkill("Body\n", files)))
	if actual == nil || actual.Origin != origin || actual.IsEdited || !maps.Equal(actual.SupportingFiles, expected) {
		t.Errorf("ParseMarker = %+v, expected an unedited marker with %v", actual, expected)
	}
}

func TestParseMarkerDetectsEdits(t *testing.T) {
	original := formatSkill("Body\n", schema.Files{"kit/a.md": nil})
	otherExport := formatSkill("Other\n", nil)
	for name, test := range map[string]struct {
		text     string
		isEdited bool
	}{
		"unchanged":               {original, false},
		"CRLF line endings":       {strings.ReplaceAll(original, "\n", "\r\n"), false},
		"quoted marker after":     {formatSkill(otherExport, nil), false},
		"quoted marker before":    {string(insertMarker(otherExport, "", nil)), false},
		"text prepended":          {"Note\n" + original, true},
		"text appended":           {original + "Note\n", true},
		"supporting file renamed": {strings.Replace(original, "a.md", "b.md", 1), true},
	} {
		if actual := ParseMarker("kit/SKILL.md", []byte(test.text)); actual == nil || actual.IsEdited != test.isEdited {
			t.Errorf("%s: ParseMarker = %+v, expected Edited = %t", name, actual, test.isEdited)
		}
	}
}

func TestParseMarkerReturnsNilWithoutMarker(t *testing.T) {
	for name, text := range map[string]string{
		"empty":             "",
		"no digest":         "# Exported by prompts from x. Do not edit.\n",
		"not at line start": "> " + string(insertMarker("", "Body\n", nil)),
		"binary":            formatSkill("\x00", nil),
	} {
		if actual := ParseMarker("a.md", []byte(text)); actual != nil {
			t.Errorf("%s: ParseMarker = %+v, expected nil", name, actual)
		}
	}
}

func TestParseMarkerIgnoresFilesOutsideSkillDirectory(t *testing.T) {
	text := formatSkill("Body\n", schema.Files{"kit/../other.md": nil, "kit//absolute.md": nil})
	if actual := ParseMarker("kit/SKILL.md", []byte(text)); actual == nil || len(actual.SupportingFiles) > 0 {
		t.Errorf("ParseMarker = %+v, expected no supporting files", actual)
	}
}

// Earlier releases quoted TOML strings differently. This file is their output.
func TestParseMarkerAcceptsTOMLFromEarlierReleases(t *testing.T) {
	const text = `# Exported by prompts from acme/kit 1.0.0, sha256:9b091d1afef2ce6179b714e631219262667bc81b6c15fb8de1b92b8082ebd8cf. Do not edit.
description = "Greet"
prompt = """
Say \"hello\".
"""
`
	if actual := ParseMarker("kit_p.toml", []byte(text)); actual == nil || actual.IsEdited {
		t.Errorf("ParseMarker = %+v, expected an unedited marker", actual)
	}
}

func TestComputeDigestNormalizesLineEndingsOnlyInText(t *testing.T) {
	if ComputeMarkerDigest([]byte("a\r\n")) != ComputeMarkerDigest([]byte("a\n")) {
		t.Error("the digest of text depends on its line endings")
	}
	if ComputeMarkerDigest([]byte("\x00\r\n")) == ComputeMarkerDigest([]byte("\x00\n")) {
		t.Error("the digest of binary data ignores a carriage return")
	}
}
