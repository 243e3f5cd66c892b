package schema

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const sampleSigner Signer = "https://issuer.example#me"

func TestDocumentEditsChangeOnlyTheirLines(t *testing.T) {
	tools := Dependency{Range: mustSucceed(ParseRange("^3")), Serve: true}
	for _, tt := range []struct {
		name              string
		applyEdit         func(*Document) error
		previous, current string
	}{
		{"one field", func(d *Document) error { return d.SetDependency("acme/tools", tools) }, "^2 # stays", "^3 # stays"},
		{"range to mapping", func(d *Document) error { return d.SetDependency("acme/style", tools) }, "1.10  #", "{version: ^3, serve: true}  #"},
		{"registry", func(d *Document) error { return d.SetRegistry("octo", "x") }, ".git'}", ".git', octo: x}"},
		{"signer", func(d *Document) error { return d.SetSigner("acme", sampleSigner) }, ".git'}\n", ".git'}\nsigners:\n  acme: " + string(sampleSigner) + "\n"},
		{"deletion", func(d *Document) error { return d.SetEntry("", "version") }, "version: 1.10.0\n", ""},
		{"same registry", func(d *Document) error { return d.SetRegistry("acme", d.GetManifest().Registries["acme"]) }, "", ""},
		{"same dependency", func(d *Document) error {
			return d.SetDependency("acme/style", d.GetManifest().Dependencies["acme/style"])
		}, "", ""},
	} {
		document := mustSucceed(ParseDocument([]byte(sampleManifest)))
		err := tt.applyEdit(document)
		if expected := strings.Replace(sampleManifest, tt.previous, tt.current, 1); err != nil || string(document.Bytes()) != expected {
			t.Errorf("%s: error %v, actual:\n%s\nexpected:\n%s", tt.name, err, document.Bytes(), expected)
		}
		if expected := tt.previous != tt.current; document.IsModified() != expected {
			t.Errorf("%s: expected IsModified to be %t", tt.name, expected)
		}
	}
}

func TestInvalidEditReturnsCodeAndPreservesDocument(t *testing.T) {
	document := mustSucceed(ParseDocument([]byte(sampleManifest)))
	previous := document.GetManifest()
	if err := document.SetEntry("1.2", "version"); FindRemedy(err).Code != CodeInvalidEdit {
		t.Errorf("actual error %v, expected CodeInvalidEdit", err)
	}
	if document.IsModified() || document.GetManifest() != previous {
		t.Errorf("the document changed:\n%s", document.Bytes())
	}
}

func TestSetDependencyAllowsInvalidIntermediateState(t *testing.T) {
	document := mustSucceed(ParseDocument([]byte("dependencies:\n  a/b: {ref: main, unsigned: true}\n")))
	// version is set before ref is deleted, and a manifest with both is invalid.
	expected := Dependency{Range: mustSucceed(ParseRange("^1")), Unsigned: &Selection{}}
	if err := document.SetDependency("a/b", expected); err != nil || !reflect.DeepEqual(document.GetManifest().Dependencies["a/b"], expected) {
		t.Errorf("error %v, actual:\n%s", err, document.Bytes())
	}
}

func TestConfigDocumentAcceptsOnlyConfigKeys(t *testing.T) {
	document := mustSucceed(ParseConfigDocument("config.yaml", []byte("sigstore: {trusted-root: root.json}\n")))
	if err := document.SetRegistry("acme", "x"); err != nil || document.GetManifest().Registries["acme"] != "x" {
		t.Errorf("error %v, actual:\n%s", err, document.Bytes())
	}
	assertErrorContains(t, document.SetEntry("a/b", "name"), `config.yaml: line 4: unknown key "name"`)
}

func TestDocumentManifestEqualsFreshParse(t *testing.T) {
	initialTexts := rapid.SampledFrom(append([]string{"", byteOrderMark + strings.ReplaceAll(sampleManifest, "\n", "\r\n")}, manifestSeeds...))
	keys := rapid.SampledFrom([]string{"acme", "octo", "a/b", "true", "-invalid"})
	names := rapid.SampledFrom([]Name{"acme/style", "acme/tools", "acme/incident", "a/b", "o/c-d"})
	texts := rapid.StringOfN(rapid.RuneFrom([]rune(`a1 :#{}'"*é`)), 0, 6, -1)
	dependencies := rapid.SampledFrom([]Dependency{
		{Range: AnyRelease},
		{Range: mustSucceed(ParseRange("1.10"))},
		{Range: mustSucceed(ParseRange(">=1 <3")), Serve: true, Shell: true},
		{Path: "../b c"},
		{Range: AnyRelease, Unsigned: &Selection{Except: []string{"x"}}},
		{Unsigned: &Selection{Ref: "main", Path: "a", Format: FormatClaude, Only: []string{"*.md", "b"}}},
	})
	rapid.Check(t, func(t *rapid.T) {
		initialText := []byte(initialTexts.Draw(t, "initialText"))
		document := mustSucceed(ParseDocument(initialText))
		checkEdit := func(applyEdit func() error) (isApplied bool) {
			previousText, previous := bytes.Clone(document.Bytes()), document.GetManifest()
			err := applyEdit()
			if err != nil && !bytes.Equal(document.Bytes(), previousText) {
				t.Fatalf("an edit failed with %v, but changed the text", err)
			}
			if !reflect.DeepEqual(previous, mustSucceed(ParseManifest(previousText))) {
				t.Fatal("an edit modified a manifest that was returned earlier")
			}
			return err == nil
		}
		t.Repeat(map[string]func(*rapid.T){
			"SetRegistry": func(t *rapid.T) {
				checkEdit(func() error { return document.SetRegistry(keys.Draw(t, "key"), texts.Draw(t, "url")) })
			},
			"SetSigner": func(t *rapid.T) {
				checkEdit(func() error { return document.SetSigner(keys.Draw(t, "key"), sampleSigner) })
			},
			"SetEntry": func(t *rapid.T) {
				key := rapid.SampledFrom([]string{"description", "version", "dependencies", "unknown"}).Draw(t, "key")
				checkEdit(func() error { return document.SetEntry(texts.Draw(t, "value"), key) })
			},
			"SetDependency": func(t *rapid.T) {
				name, expected := names.Draw(t, "name"), dependencies.Draw(t, "dependency")
				isApplied := checkEdit(func() error { return document.SetDependency(name, expected) })
				if actual := document.GetManifest().Dependencies[name]; isApplied && actual.FormatYAML() != expected.FormatYAML() {
					t.Fatalf("actual %s, expected %s", actual.FormatYAML(), expected.FormatYAML())
				}
			},
			"": func(t *rapid.T) { // the invariant, checked after every action
				if expected, err := ParseManifest(document.Bytes()); !reflect.DeepEqual(document.GetManifest(), expected) {
					t.Fatalf("actual %+v, expected %+v, %v from:\n%s", document.GetManifest(), expected, err, document.Bytes())
				}
				if expected := !bytes.Equal(document.Bytes(), initialText); document.IsModified() != expected {
					t.Fatalf("expected IsModified to be %t", expected)
				}
			},
		})
	})
}
