package schema

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var manifestSeeds = []string{
	sampleManifest,
	"dependencies:\n  o/c.d: {ref: main, path: a/b, only: ['*.md', x], format: claude, unsigned: true}\n  a/b: {path: ../b, shell: yes}\naliases: {a/b: x_y}\n",
	"---\ndescription: |\n  text\n  # more\nkeywords:\n- a\nfiles: [prompts/**]\npolicy:\n  registries: [x]\n...\n",
	"license: &l MIT\nregistries:\n  acme: &u https://git.example/p # ours\n  octo: *u\n",
	"{name: a/b, registries: {acme: x}} # all of it",
	"description: \"a\u2028b\u0085c\"\nregistries:\n  acme: x\n",
	"registries:\n  acme: 'x\n   # y'\nlicense: MIT\n",
}

// A parsed dependency round-trips through FormatYAML.
func FuzzManifest(f *testing.F) {
	for _, seed := range manifestSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		manifest, err := ParseManifest(file)
		if err != nil {
			return
		}
		for name, dependency := range manifest.Dependencies {
			written := mustSucceed(setYAMLEntry(nil, dependency.FormatYAML(), "dependencies", string(name)))
			if reparsed, err := ParseManifest(written); err != nil || reparsed.Dependencies[name].FormatYAML() != dependency.FormatYAML() || reparsed.Dependencies[name].Path != dependency.Path {
				t.Fatalf("%+v is written as %q: %v", dependency, written, err)
			}
		}
	})
}

// An edit changes only its key, or fails. An empty url deletes the key.
func FuzzEdit(f *testing.F) {
	for _, seed := range manifestSeeds {
		for _, url := range []string{"", "a: b", "a\u2028b", "\xff"} {
			f.Add([]byte(seed), "acme", url)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte, key, url string) {
		if bytes.ContainsAny(file, "|>") { // a final block scalar would gain a newline
			file = append(slices.Clip(file), '\n')
		}
		expected, err := ParseManifest(file)
		key, keyErr := ParseKey(key)
		if err != nil || keyErr != nil {
			return
		}
		var edited []byte
		if url == "" {
			delete(expected.Registries, key)
			edited, err = deleteYAMLEntry(file, "registries", key)
		} else {
			expected.Registries[key] = url
			edited, err = setYAMLEntry(file, QuoteYAML(url), "registries", key)
		}
		if err != nil {
			if FindRemedy(err).IsZero() {
				t.Fatalf("the error has no remedy: %v", err)
			}
			return
		}
		if actual, err := ParseManifest(edited); !reflect.DeepEqual(actual, expected) {
			t.Fatalf("actual %+v, %v from %q, expected %+v", actual, err, edited, expected)
		}
	})
}

// A config and a manifest parse their common keys identically.
func FuzzConfig(f *testing.F) {
	f.Add("registries: {Acme: x, a/b.c: y}\nsigners:\n  acme: https://i.example#me\npolicy: {registries: [], require-pins: true}\n")
	f.Add("sigstore:\n  trusted-root: root.json\n")
	f.Fuzz(func(t *testing.T, file string) {
		config, err := ParseConfig("config.yaml", []byte(file))
		if err != nil {
			return
		}
		for key, url := range config.Registries {
			if normalized, _ := ParseKey(key); normalized != key || url == "" {
				t.Fatalf("%q is mapped to %q", key, url)
			}
		}
		manifest, err := ParseManifest([]byte(file))
		if err != nil && !strings.Contains(err.Error(), `"sigstore"`) || err == nil && !reflect.DeepEqual(manifest.Settings, config.Settings) {
			t.Fatalf("the config is %+v, but the manifest %+v, %v", config, manifest, err)
		}
	})
}

// Encode is canonical, and round-trips as one side of a merge conflict.
func FuzzLock(f *testing.F) {
	unsignedLock := newSampleLock("1.0.0")
	unsignedLock.Packages["octo/c"] = LockEntry{
		Registry: "https://git.example/<<<<<<<", Object: strings.Repeat("0", 40), Digest: ComputeDigest(nil),
		Unsigned: &Selection{Ref: "main", Path: "a\u2028b", Format: FormatClaude, Only: []string{"*.md"}, Except: []string{"x"}},
	}
	other := newSampleLock("2.0.0").Encode()
	buildConflict := func(ours []byte) []byte {
		return slices.Concat([]byte("<<<<<<< ours\n"), ours, []byte("||||||| base\nx\n=======\n"), other, []byte(">>>>>>> theirs\n"))
	}
	f.Add(unsignedLock.Encode())
	f.Add(buildConflict(unsignedLock.Encode()))
	f.Fuzz(func(t *testing.T, file []byte) {
		locks, _ := ParseLockSides(file)
		for _, lock := range locks {
			text := lock.Encode()
			reparsed, err := ParseLockSides(text)
			if len(reparsed) != 1 || !bytes.Equal(reparsed[0].Encode(), text) {
				t.Fatalf("%q reads as %d locks: %v", text, len(reparsed), err)
			}
			for name, entry := range lock.Packages {
				q := reparsed[0].Packages[name]
				if q.FormatVersion() != entry.FormatVersion() || q.Registry != entry.Registry || q.Digest != entry.Digest || q.Signer != entry.Signer || entry.Unsigned != nil && !entry.Unsigned.HasSameFiles(q.Unsigned) {
					t.Fatalf("%+v became %+v", entry, q)
				}
			}
			sides, err := ParseLockSides(buildConflict(text))
			if len(sides) != 2 || !bytes.Equal(sides[0].Encode(), text) || !bytes.Equal(sides[1].Encode(), other) {
				t.Fatalf("%q is lost in a conflict: %v", text, err)
			}
		}
	})
}

// A case keeps its header when its expected text is replaced.
func FuzzCase(f *testing.F) {
	f.Add("\n---\nprompt: triage\narguments: {service: a, n: 1.10}\n---\nold\n---\n", "new")
	f.Fuzz(func(t *testing.T, file, body string) {
		expected, err := ParseCase("case.md", []byte(file))
		if text, _ := DecodeText([]byte(body)); err != nil || string(text) != body {
			return
		}
		expected.Expected = strings.Trim(body, "\n")
		if actual, err := ParseCase("case.md", []byte(expected.Header+body)); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("actual %+v, %v, expected %+v", actual, err, expected)
		}
	})
}

func FuzzRange(f *testing.F) {
	f.Add(">=1.2 <2 || ~0.0.0 || 3.x", "v1.2.3")
	f.Add("^1.2.6-rc.1", "1.2.6-rc.2")
	f.Add("1.0 - 1.2", "18446744073709551615.0.0")
	f.Add("*", "0.0.18446744073709551615")
	f.Add("*", "1.0.0-"+strings.Repeat("a", 250))
	f.Fuzz(func(t *testing.T, rangeText, version string) {
		v, err := ParseVersion(version)
		if err != nil {
			return
		}
		if mustSucceed(ParseVersion(v.String())) != v || !NewCaretRange(v).Allows(v) || !mustSucceed(ParseRange(v.String())).Allows(v) {
			t.Fatalf("%s does not round-trip", v)
		}
		for _, level := range []Level{Patch, Minor, Major} {
			if next := v.Increment(level); next.Compare(v) <= 0 {
				t.Fatalf("a %s change leads from %s to %s", level, v, next)
			}
		}
		versionRange, err := ParseRange(rangeText)
		if err != nil {
			return
		}
		if !utf8.ValidString(versionRange.String()) || versionRange.IsZero() || mustSucceed(ParseRange(versionRange.String())).Allows(v) != versionRange.Allows(v) {
			t.Fatalf("%q is not kept as %q", rangeText, versionRange)
		}
		if v.IsPrerelease() && versionRange.Allows(v) && !strings.Contains(rangeText, v.StripPrerelease().String()+"-") {
			t.Fatalf("%q allows the prerelease %s", versionRange, v)
		}
	})
}
