package hint

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/promptspm/prompts/schema"
)

func TestEveryCodeHasACompleteHint(t *testing.T) {
	declarations, err := os.ReadFile("../../../../schema/code.go")
	codeCount := strings.Count(string(declarations), "\n\tCode")
	if err != nil || codeCount != len(templates) {
		t.Fatalf("there are %d codes and %d hints: %v", codeCount, len(templates), err)
	}
	for code := range schema.Code(codeCount) {
		if text := Format(schema.Remedy{Code: code + 1}); text == "" || strings.ContainsAny(text, "{}") {
			t.Errorf("code %d has the hint %q", code, text)
		}
	}
}

func TestValuesAreSubstitutedOnce(t *testing.T) {
	actual := Format(schema.Remedy{Code: schema.CodeRecordRewritten, Key: "acme", URL: "../{signer}", Signer: "ID"})
	if expected := "`prompts signer repin acme --from ../{signer} ID`"; !strings.HasSuffix(actual, expected) {
		t.Errorf("the hint is %q, expected the suffix %q", actual, expected)
	}
}

func TestLibraryHintsNameNoCommandOrFlag(t *testing.T) {
	repository, pattern := os.DirFS("../../../.."), regexp.MustCompile(`(?m)(WithHint\(|Hint: )"(?:[^"]*`+"`prompts "+`|(?:(?:[^"g]|g[^i])* )?--[a-z]).*$`)
	for _, directory := range []string{"pkgmgr", "registry", "schema", "server"} {
		err := fs.WalkDir(repository, directory, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") {
				return err
			}
			code, err := fs.ReadFile(repository, path)
			for _, match := range pattern.FindAll(code, -1) {
				t.Errorf("%s needs a schema.Code for: %s", path, match)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
