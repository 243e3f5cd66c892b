package prompt_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/promptspm/prompts/schema/internal/prompttest"

	"github.com/promptspm/prompts/schema/prompt"
)

var assets = fileTree{
	"logo.PNG": "\x89PNG", "bell.mp3": "ID3", "my data.json": "{}\r\n", "blob": "\x00\x01", "wide.txt": "\xff\xfeh\x00i\x00",
	"bom.txt": "\ufeffhi\r\n", "utf16-crlf.txt": "\xfe\xff\x00h\x00\r\x00\n",
}

func TestPackageFilesAreEmbedded(t *testing.T) {
	assertRenderCases(t, assets, []renderCase{
		{"1\n{{image \"prompts/logo.PNG\"}}\n2", nil, "1 | image prompts:///prompts/logo.PNG image/png \x89PNG | 2"},
		{`{{role "assistant"}}{{audio "./bell.mp3"}}`, nil, "assistant: audio prompts:///prompts/bell.mp3 audio/mpeg ID3"},
		{`{{resource "./my data.json"}}`, nil, "resource prompts:///prompts/my%20data.json application/json {}\r\n"},
		{`{{resource "./blob"}}`, nil, "resource prompts:///prompts/blob application/octet-stream \x00\x01"},
		{`{{resource "./wide.txt"}}`, nil, "resource prompts:///prompts/wide.txt text/plain hi"},
		{`{{resource "./bom.txt"}}`, nil, "resource prompts:///prompts/bom.txt text/plain hi\r\n"},
		{`{{resource "./utf16-crlf.txt"}}`, nil, "resource prompts:///prompts/utf16-crlf.txt text/plain h\r\n"},
		{`{{image "logo.PNG"}}`, nil, `error: prompts/p.md:15:9: the package has no file "logo.PNG" (did you mean "prompts/logo.PNG"?)`},
		{`{{resource "../../secret"}}`, nil, `error: prompts/p.md:15:12: the package has no file "../secret"`},
		{`{{image "./bell.mp3"}}`, nil, "error: prompts/p.md:15:9: image needs a file ending in .gif, .jpeg, .jpg, .png, .svg or .webp"},
		{`{{resource "./blob" "x"}}`, nil, "error: prompts/p.md:15:21: a file of the package needs no fallback"},
	})
}

func TestFileArgumentsAreEmbedded(t *testing.T) {
	const withFallback = `1 {{resource log "No log."}} 2`
	assertRenderCases(t, nil, []renderCase{
		{withFallback, argumentValues{"log": "a.go"}, "1 | resource file:///a.go text/x-go <a.go> | 2"},
		{withFallback, nil, "1  2"},
		{withFallback, argumentValues{"log": "unreadable"}, "1 | No log. | 2"},
		{withFallback, argumentValues{"log": "../x"}, `argument error: argument "log": outside the project`},
		{"unused", argumentValues{"log": "../x"}, `argument error: argument "log": outside the project`},
		{"{{log}}", argumentValues{"log": "unreadable"}, "unreadable"},
		{"{{resource log}}", argumentValues{"log": "unreadable"}, `argument error: argument "log": unreadable: the file can't be read`},
		{"{{image log}}", argumentValues{"log": "a.jpg"}, "image file:///a.jpg image/jpeg <a.jpg>"},
		{"{{audio log}}", argumentValues{"log": "a.go"}, `argument error: argument "log" must be a file ending in .aac, .flac, .m4a, .mp3, .ogg or .wav, not "a.go"`},
	})
}

func TestFileArgumentsRequireReadFile(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{"p.md": sampleHeader + `x{{resource log "No log."}}`})
	if _, err := p.Render(nil, prompt.Options{}); err != nil {
		t.Errorf("with no file: %v", err)
	}
	_, err := p.Render(argumentValues{"log": "a"}, prompt.Options{})
	if e, ok := errors.AsType[*prompt.ArgumentError](err); !ok || e.Argument != "log" {
		t.Errorf("with a file: actual %v, expected an ArgumentError for log", err)
	}
}

func TestArgumentErrorWrapsReadFileError(t *testing.T) {
	if _, err := loadFirstPrompt(t, fileTree{"p.md": sampleHeader + "x"}).Render(argumentValues{"log": "../x"}, mockFileOptions); !errors.Is(err, errOutsideProject) {
		t.Errorf("actual %v, expected it to wrap %v", err, errOutsideProject)
	}
}

func TestListSourceFilesIncludesTranslationsAndEmbeds(t *testing.T) {
	p := loadFirstPrompt(t, fileTree{
		"p.md":    emptyHeader + `{{resource "./a.txt"}}`,
		"p.es.md": `{{resource "./a.txt"}}{{resource "./b.txt"}}`,
		"a.txt":   "a", "b.txt": "b", "c.txt": "c",
	})
	prompttest.AssertEqual(t, fmt.Sprint(p.ListSourceFiles()), "[prompts/a.txt prompts/b.txt prompts/p.es.md prompts/p.md]")
}
