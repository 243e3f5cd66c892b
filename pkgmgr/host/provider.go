package host

import (
	"github.com/promptspm/prompts/schema/prompt"
	"github.com/promptspm/prompts/schema/provider"
)

// Anthropic returns a result as the messages array of Anthropic's Messages API.
func Anthropic(r *prompt.Result) ([]provider.Message, error) { return provider.ConvertToAnthropic(r) }

// OpenAI returns a result as the messages array of OpenAI's Chat Completions API.
func OpenAI(r *prompt.Result) ([]provider.Message, error) { return provider.ConvertToOpenAI(r) }
