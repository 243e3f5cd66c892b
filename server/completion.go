package server

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/promptspm/prompts/schema/prompt"
)

type completionProvider struct{ *Server }

// CompletePromptArgument returns the choices of an argument that start with its partial value.
func (s completionProvider) CompletePromptArgument(_ context.Context, name string, partial mcp.CompleteArgument, _ mcp.CompleteContext) (*mcp.Completion, error) {
	completion := new(mcp.Completion)
	p, err := s.waitForCatalog().findPrompt(name)
	if err != nil {
		return nil, fmt.Errorf("%s%w", invalidReferencePrefix, err)
	}
	for _, arg := range p.Arguments {
		if arg.Name != partial.Name {
			continue
		}
		previousItems, prefix := "", partial.Value
		if arg.Type == prompt.List {
			prefix = strings.TrimLeft(prefix[strings.LastIndexByte(prefix, ',')+1:], " ")
			previousItems = strings.TrimSuffix(partial.Value, prefix)
		}
		for _, choice := range arg.ListChoices() {
			if strings.HasPrefix(strings.ToLower(choice), strings.ToLower(prefix)) {
				completion.Values = append(completion.Values, previousItems+choice)
			}
		}
	}
	completion.Total = len(completion.Values)
	return completion, nil
}

const invalidReferencePrefix = "invalid completion reference: "

var (
	internalErrorText = fmt.Appendf(nil, `"code":%d,"message":"%s`, mcp.INTERNAL_ERROR, invalidReferencePrefix)
	invalidParamsText = fmt.Appendf(nil, `"code":%d,"message":"%s`, mcp.INVALID_PARAMS, invalidReferencePrefix)
)

// correctCompletionError returns an encoded message with the error code for an unknown prompt, since mcp-go reports
// every failed completion as an internal error. The length stays, and a JSON string cannot contain the unescaped quotes.
func correctCompletionError(message []byte) []byte {
	const maxCodeOffset = 512
	if bytes.Contains(message[:min(len(message), maxCodeOffset)], internalErrorText) {
		return bytes.Replace(message, internalErrorText, invalidParamsText, 1)
	}
	return message
}
