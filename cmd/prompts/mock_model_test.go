package main

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// A mockModel is a model API that records requests and replies "OK" to each. If toolName is
// set, it replies to the first request that declares that tool with a call of it.
type mockModel struct {
	toolName, toolArguments string
	received                chan struct{} // closed after the first request

	mu   sync.Mutex
	text strings.Builder
}

func newMockModel() *mockModel { return &mockModel{received: make(chan struct{})} }

// A modelProtocol has the server-sent events of an API's replies. In toolCall, $NAME is the
// tool's name, $OBJECT its arguments, and $STRING its arguments as a JSON string.
type modelProtocol struct{ text, toolCall []string }

func buildAnthropicEvents(block, delta, stopReason string) []string {
	return []string{
		`{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stopReason + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func buildResponsesEvents(item string) []string {
	return []string{
		`{"type":"response.created","response":{"id":"r"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"r"}}`,
	}
}

func buildChatEvents(delta, finishReason string) []string {
	return []string{
		`{"id":"c","object":"chat.completion.chunk","model":"mock","choices":[{"index":0,"delta":` + delta + `}]}`,
		`{"id":"c","object":"chat.completion.chunk","model":"mock","choices":[{"index":0,"delta":{},"finish_reason":"` + finishReason + `"}]}`,
		`[DONE]`,
	}
}

func buildGeminiEvents(part string) []string {
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}

// modelProtocols is indexed by the suffix of the endpoint's path.
var modelProtocols = map[string]modelProtocol{
	"/v1/messages": {
		buildAnthropicEvents(`{"type":"text","text":""}`, `{"type":"text_delta","text":"OK"}`, "end_turn"),
		buildAnthropicEvents(`{"type":"tool_use","id":"t","name":$NAME,"input":{}}`, `{"type":"input_json_delta","partial_json":$STRING}`, "tool_use"),
	},
	"/v1/responses": {
		buildResponsesEvents(`{"type":"message","role":"assistant","id":"m","content":[{"type":"output_text","text":"OK"}]}`),
		buildResponsesEvents(`{"type":"function_call","call_id":"t","name":$NAME,"arguments":$STRING}`),
	},
	"/v1/chat/completions": {
		buildChatEvents(`{"role":"assistant","content":"OK"}`, "stop"),
		buildChatEvents(`{"role":"assistant","tool_calls":[{"index":0,"id":"t","type":"function","function":{"name":$NAME,"arguments":$STRING}}]}`, "tool_calls"),
	},
	":streamGenerateContent": {buildGeminiEvents(`{"text":"OK"}`), buildGeminiEvents(`{"functionCall":{"name":$NAME,"args":$OBJECT}}`)},
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for suffix, protocol := range modelProtocols {
		if !strings.HasSuffix(r.URL.Path, suffix) {
			continue
		}
		body, _ := io.ReadAll(r.Body) // an incomplete request fails the script's assertions
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range m.handleRequest(body, protocol) {
			if rest, hasType := strings.CutPrefix(event, `{"type":"`); hasType {
				eventType, _, _ := strings.Cut(rest, `"`)
				fmt.Fprintf(w, "event: %s\n", eventType)
			}
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
		return
	}
	http.NotFound(w, r)
}

// handleRequest records each string of body, decoded, on a line of its own, and returns the reply's events.
func (m *mockModel) handleRequest(body []byte, protocol modelProtocol) (events []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.text.Len() == 0 {
		defer close(m.received)
	}
	m.text.WriteString("\n")
	declaresTool, decoder := false, jsontext.NewDecoder(bytes.NewReader(body))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '"' {
			m.text.WriteString(token.String() + "\n")
			declaresTool = declaresTool || m.toolName != "" && token.String() == m.toolName
		}
	}
	if !declaresTool {
		return protocol.text
	}
	replacer := strings.NewReplacer("$NAME", strconv.Quote(m.toolName), "$OBJECT", m.toolArguments, "$STRING", strconv.Quote(m.toolArguments))
	for _, event := range protocol.toolCall {
		events = append(events, replacer.Replace(event))
	}
	m.toolName = ""
	return events
}

func (m *mockModel) getRecordedText() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.text.String()
}
