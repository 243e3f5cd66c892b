package host_test

import (
	"reflect"
	"testing"

	"github.com/promptspm/prompts/pkgmgr/host"
	"github.com/promptspm/prompts/schema/prompt"
	"github.com/promptspm/prompts/schema/provider"
)

func TestAnthropicAndOpenAIReturnProviderMessages(t *testing.T) {
	// The two APIs encode an image differently, so swapped converters fail.
	result := &prompt.Result{Messages: []prompt.Message{{Role: prompt.User, Kind: prompt.Image, MIMEType: "image/png", Data: []byte{0}}}}
	if actual, expected := requireValue(host.Anthropic(result)), requireValue(provider.ConvertToAnthropic(result)); !reflect.DeepEqual(actual, expected) {
		t.Errorf("Anthropic returned %v, expected %v", actual, expected)
	}
	if actual, expected := requireValue(host.OpenAI(result)), requireValue(provider.ConvertToOpenAI(result)); !reflect.DeepEqual(actual, expected) {
		t.Errorf("OpenAI returned %v, expected %v", actual, expected)
	}
}
