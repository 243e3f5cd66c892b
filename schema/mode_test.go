package schema

import (
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func TestExecutablesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files, expected, isDefault := Files{}, map[string]bool{}, true
		for _, file := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b c", "d/e", ExecutablesFile}), rapid.ID).Draw(t, "paths") {
			content := rapid.SampledFrom([]string{"", "#!/bin/sh", "a\n"}).Draw(t, "content")
			if files[file] = []byte(content); file != ExecutablesFile {
				if rapid.Bool().Draw(t, "isExecutable") {
					expected[file] = true
				}
				isDefault = isDefault && expected[file] == (content == "#!/bin/sh")
			}
		}
		files.SetExecutables(func(file string) bool { return expected[file] })
		if _, hasList := files[ExecutablesFile]; hasList == isDefault || !maps.Equal(files.FindExecutables(), expected) {
			t.Fatalf("actual %v from %q, expected %v", files.FindExecutables(), files, expected)
		}
	})
}
