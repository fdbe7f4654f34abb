package openaichat

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/clip"
)

type request struct {
	Model               string `json:"model"`
	MaxTokens           int    `json:"max_tokens,omitempty"`
	MaxCompletionTokens int    `json:"max_completion_tokens,omitempty"`
	Stream              bool   `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools    []declaration `json:"tools,omitempty"`
	Messages []message     `json:"messages"`
}

type declaration struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	} `json:"function"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string, a list of [part], or nil.
	Content   any        `json:"content"`
	Reasoning *string    `json:"reasoning_content,omitempty"`
	Calls     []sentCall `json:"tool_calls,omitempty"`
	CallID    string     `json:"tool_call_id,omitempty"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

func withImages(m *model.Message) []part {
	var parts []part
	if m.Text != "" {
		parts = append(parts, part{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		p := part{Type: "image_url"}
		p.Image.URL = "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, p)
	}
	return parts
}

type sentCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// opaqueFormat names [opaque], which is stored in users' transcripts.
const opaqueFormat = "openai-chat"

type opaque struct {
	Reasoning *string `json:"reasoning_content,omitempty"`
	// ExtraContent is by the call's position, since the loop may rename ids.
	ExtraContent []json.RawMessage `json:"extra_content,omitempty"`
}

func encodeRequest(modelName string, maxTokens int, req model.Request) ([]byte, error) {
	wire := request{Model: modelName, Stream: true, Messages: make([]message, 0, len(req.Messages)+1)}
	wire.StreamOptions.IncludeUsage = true
	if reasoningModel.MatchString(modelName) {
		wire.MaxCompletionTokens = max(maxTokens, 0)
	} else {
		wire.MaxTokens = max(maxTokens, 0)
	}
	for _, t := range req.Tools {
		d := declaration{Type: "function"}
		d.Function.Name, d.Function.Description, d.Function.Parameters = t.Name, t.Description, t.Schema
		wire.Tools = append(wire.Tools, d)
	}
	if req.System != "" {
		wire.Messages = append(wire.Messages, message{Role: "system", Content: &req.System})
	}
	for i := range req.Messages {
		switch m := &req.Messages[i]; {
		case len(m.Images) > 0:
			wire.Messages = append(wire.Messages, message{Role: string(m.Role), Content: withImages(m)})
		case m.Role != model.Assistant:
			wire.Messages = append(wire.Messages, message{Role: string(m.Role), Content: &m.Text, CallID: m.CallID})
		case m.Text != "" || len(m.Calls) > 0: // An empty one would be refused in every later request.
			wire.Messages = append(wire.Messages, assistantMessage(m))
		}
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(wire)
	return body.Bytes(), err
}

var (
	// reasoningModel matches the models that refuse max_tokens, with or without a
	// router's prefix.
	reasoningModel = regexp.MustCompile(`(?i)(^|/)(gpt-5|o[134])[^/]*$`)
	notInName      = regexp.MustCompile(`[^a-zA-Z0-9_-]`)
)

// assistantMessage mends the names and arguments that a model can write but an
// endpoint will not take back.
func assistantMessage(m *model.Message) message {
	var kept opaque
	if m.Opaque != nil && m.Opaque.Format == opaqueFormat && json.Unmarshal(m.Opaque.Data, &kept) != nil {
		kept = opaque{} // Damaged data must not end the conversation.
	}
	out := message{Role: "assistant", Reasoning: kept.Reasoning}
	if m.Text != "" {
		out.Content = &m.Text
	}
	for i, c := range m.Calls {
		call := sentCall{ID: c.ID, Type: "function"}
		call.Function.Name = cmp.Or(clip.Head(notInName.ReplaceAllString(c.Name, "_"), 64), "unnamed")
		call.Function.Arguments = "{}"
		if isObject(c.Args) {
			call.Function.Arguments = c.Args
		}
		if i < len(kept.ExtraContent) && !isNull(kept.ExtraContent[i]) {
			call.ExtraContent = kept.ExtraContent[i]
		}
		out.Calls = append(out.Calls, call)
	}
	return out
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }
