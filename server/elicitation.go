package server

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/promptspm/prompts/schema/prompt"
)

// argumentsRequestID identifies the input request for the missing arguments.
const argumentsRequestID = "arguments"

// A form is the JSON Schema of an elicitation.
type form struct {
	Type       string               `json:"type"`
	Properties map[string]formField `json:"properties"`
	Required   []string             `json:"required"`
}

type formField struct {
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Enum        []string `json:"enum,omitempty"`
}

// supportsForms reports whether the client declared form elicitation. A capability that names no mode means forms.
func supportsForms(ctx context.Context) bool {
	capability := getClientCapabilities(ctx).Elicitation
	return capability != nil && (capability.Form != nil || capability.URL == nil)
}

// requestArguments returns the result that asks the user for missing.
func requestArguments(promptName string, missing []prompt.Argument) *mcp.GetPromptResult {
	schema := form{Type: "object", Properties: map[string]formField{}}
	for _, a := range missing {
		field := formField{Type: "string", Description: a.Description}
		switch {
		case a.Type == prompt.Boolean:
			field.Type = "boolean"
		case a.Type != prompt.List && a.Enum != nil:
			field.Enum = a.Enum
		case a.Type == prompt.Number:
			field.Type = "number"
		default:
			field.Description = a.FormatDescription()
		}
		schema.Properties[a.Name], schema.Required = field, append(schema.Required, a.Name)
	}
	params := mcp.ElicitationParams{Message: "Enter the required arguments of " + promptName, RequestedSchema: schema}
	return mcpserver.NewInputRequestBuilder("").Elicit(argumentsRequestID, params).PromptResult()
}

// addElicitedArguments returns the request's arguments with the values that the user entered. state is
// those values as a JSON object, for a later round trip to repeat, or "" if the user has not been asked.
func addElicitedArguments(params mcp.GetPromptParams) (args map[string]string, state string, err error) {
	state = params.RequestState
	if _, isAnswered := params.InputResponses[argumentsRequestID]; isAnswered {
		state = "{}"
		response := mcpserver.ElicitationResponse(params.InputResponses, argumentsRequestID)
		if response != nil && response.Action == mcp.ElicitationResponseActionAccept {
			content, _ := json.Marshal(response.Content) // it was decoded from JSON
			state = string(content)
		}
	}
	if state == "" {
		return params.Arguments, "", nil
	}
	var fields map[string]jsontext.Value
	if json.Unmarshal([]byte(state), &fields) != nil {
		return nil, "", errors.New("the elicitation result is not a JSON object")
	}
	args = map[string]string{}
	maps.Copy(args, params.Arguments)
	for name, field := range fields {
		var text string
		if json.Unmarshal(field, &text) != nil { // a number or a boolean
			text = string(field)
		}
		args[name] = text
	}
	return args, state, nil
}
