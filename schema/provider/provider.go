// Package provider converts a rendered prompt to the messages of a model API.
package provider

import (
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/promptspm/prompts/schema/prompt"
)

// A Message is an entry of the messages array in Anthropic's Messages API
// or OpenAI's Chat Completions API.
type Message struct {
	Role    prompt.Role `json:"role"`
	Content []Part      `json:"content"`
}

// A Part is text or a file within a message. Its Type says which field is set.
type Part struct {
	Type       string   `json:"type"`
	Text       string   `json:"text,omitempty"`
	Source     *apiFile `json:"source,omitempty"`
	ImageURL   *apiFile `json:"image_url,omitempty"`
	InputAudio *apiFile `json:"input_audio,omitempty"`
	File       *apiFile `json:"file,omitempty"`
}

type apiFile struct {
	Type      string `json:"type,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Data      string `json:"data,omitempty"`
	URL       string `json:"url,omitempty"`
	Format    string `json:"format,omitempty"`
	Filename  string `json:"filename,omitempty"`
	FileData  string `json:"file_data,omitempty"`
}

const pdfMIMEType = "application/pdf"

var imageMIMETypes = []string{"image/gif", "image/jpeg", "image/png", "image/webp"}

// ConvertToAnthropic converts result to the messages array of the Messages API.
func ConvertToAnthropic(result *prompt.Result) ([]Message, error) {
	// The API rejects whitespace-only text.
	rendered := slices.DeleteFunc(slices.Clone(result.Messages), func(message prompt.Message) bool {
		return message.Kind == prompt.Text && strings.TrimSpace(message.Text) == ""
	})
	messages, err := convertMessages(rendered, "Anthropic", func(message prompt.Message, data string) (part Part) {
		part.Source = &apiFile{Type: "base64", MediaType: message.MIMEType, Data: data}
		if slices.Contains(imageMIMETypes, message.MIMEType) {
			part.Type = "image"
		} else if message.MIMEType == pdfMIMEType {
			part.Type = "document"
		}
		return part
	})
	if n := len(messages); n > 0 && messages[n-1].Role == prompt.Assistant {
		// The API rejects a prefill with trailing whitespace.
		last := &messages[n-1].Content[len(messages[n-1].Content)-1]
		last.Text = strings.TrimRight(last.Text, " \t\r\n")
	}
	return messages, err
}

// ConvertToOpenAI converts result to the messages array of the Chat Completions API.
func ConvertToOpenAI(result *prompt.Result) ([]Message, error) {
	return convertMessages(result.Messages, "OpenAI", func(message prompt.Message, data string) Part {
		url, extension := "data:"+message.MIMEType+";base64,"+data, strings.ToLower(path.Ext(message.URI))
		switch {
		case slices.Contains(imageMIMETypes, message.MIMEType):
			return Part{Type: "image_url", ImageURL: &apiFile{URL: url}}
		case extension == ".wav" || extension == ".mp3":
			return Part{Type: "input_audio", InputAudio: &apiFile{Data: data, Format: extension[1:]}}
		case message.MIMEType == pdfMIMEType:
			return Part{Type: "file", File: &apiFile{Filename: path.Base(message.URI), FileData: url}}
		}
		return Part{}
	})
}

// convertMessages merges consecutive messages of one role. convertFile returns a Part with
// an empty Type for an unsupported file.
func convertMessages(rendered []prompt.Message, apiName string, convertFile func(message prompt.Message, base64 string) Part) (messages []Message, err error) {
	for _, message := range rendered {
		part := Part{Type: "text", Text: message.FormatAsText()}
		if message.Data != nil {
			if part = convertFile(message, base64.StdEncoding.EncodeToString(message.Data)); part.Type == "" || message.Role != prompt.User {
				return nil, fmt.Errorf("the %s API takes no %s from the %s: %s", apiName, message.MIMEType, message.Role, message.URI)
			}
		}
		if n := len(messages); n == 0 || messages[n-1].Role != message.Role {
			messages = append(messages, Message{Role: message.Role})
		}
		last := &messages[len(messages)-1]
		last.Content = append(last.Content, part)
	}
	return messages, nil
}
