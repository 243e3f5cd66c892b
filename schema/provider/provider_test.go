package provider_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/promptspm/prompts/schema"
	"github.com/promptspm/prompts/schema/prompt"
	"github.com/promptspm/prompts/schema/provider"
)

type converter func(*prompt.Result) ([]provider.Message, error)

// renderTemplate uses a fake clock, so that machine load cannot cause a render timeout.
func renderTemplate(t *testing.T, template string) (result *prompt.Result) {
	pkg := prompt.Load(schema.Files{
		"prompts/p.md": []byte("---\n---\n" + template), "a.txt": []byte("notes\n"),
		"a.png": {0}, "a.svg": {0}, "a.pdf": {0}, "a.wav": {0}, "a.MP3": {0}, "a.ogg": {0}, "a.bin": {0},
	})
	synctest.Test(t, func(t *testing.T) {
		var err error
		if result, err = pkg.Prompts[0].Render(nil, prompt.Options{}); err != nil {
			t.Fatal(err)
		}
	})
	return result
}

// assertConversion matches expected against the JSON of the messages, followed by the error.
func assertConversion(t *testing.T, convertResult converter, result *prompt.Result, expected string) {
	t.Helper()
	messages, convertErr := convertResult(result)
	data, err := json.Marshal(messages)
	if err != nil {
		t.Fatal(err)
	}
	if actual := fmt.Sprintf("%s%v", data, convertErr); !strings.Contains(actual, expected) {
		t.Errorf("actual %s, expected it to contain %s", actual, expected)
	}
}

func TestMessagesConvertToEachAPIFormat(t *testing.T) {
	const mergedJSON = `[{"role":"user","content":[{"type":"text","text":"1"},{"type":"text","text":"2"}]},` +
		`{"role":"assistant","content":[{"type":"text","text":"3 "}]},{"role":"user","content":[{"type":"text","text":"4"}]}]<nil>`
	const textFileJSON = `{"type":"text","text":"\u003cfile uri=\"prompts:///a.txt\"\u003e\nnotes\n\u003c/file\u003e"}`
	for _, tt := range []struct{ template, anthropic, openAI string }{
		{`{{image "a.png"}}`,
			`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA=="}}`,
			`{"type":"image_url","image_url":{"url":"data:image/png;base64,AA=="}}`},
		{`{{resource "a.pdf"}}`,
			`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"AA=="}}`,
			`{"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,AA=="}}`},
		{`{{audio "a.wav"}}`, "takes no audio/", `{"type":"input_audio","input_audio":{"data":"AA==","format":"wav"}}`},
		{`{{audio "a.MP3"}}`, "takes no audio/mpeg", `"format":"mp3"`},
		{`{{audio "a.ogg"}}`, "Anthropic API takes no audio/ogg", "OpenAI API takes no audio/ogg"},
		{`{{image "a.svg"}}`, "takes no image/svg+xml", "takes no image/svg+xml"},
		{`{{resource "a.bin"}}`, "takes no application/octet-stream", "takes no application/octet-stream"},
		{`{{resource "a.txt"}}`, textFileJSON, textFileJSON},
		{`{{role "assistant"}}{{image "a.png"}}`, "from the assistant", "from the assistant"},
		{`Hi{{role "assistant"}}{{"Title: "}}`, `"text":"Title:"}`, `"text":"Title: "}`},
		{`Hi{{role "assistant"}}{{" "}}`, `"text":"Hi"}]}]<nil>`, `"text":" "}`},
		{`1{{role "user"}}2{{role "assistant"}}{{"3 "}}{{role "user"}}4`, mergedJSON, mergedJSON},
	} {
		t.Run(tt.template, func(t *testing.T) {
			// Sharing result also checks that the first conversion does not modify it.
			result := renderTemplate(t, tt.template)
			assertConversion(t, provider.ConvertToAnthropic, result, tt.anthropic)
			assertConversion(t, provider.ConvertToOpenAI, result, tt.openAI)
		})
	}
}
