package openaichat

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

type request struct {
	Model               string `json:"model"`
	MaxTokens           int    `json:"max_tokens,omitempty"`
	MaxCompletionTokens int    `json:"max_completion_tokens,omitempty"`
	Effort              string `json:"reasoning_effort,omitempty"`
	Stream              bool   `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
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
	Content   any             `json:"content"`
	Reasoning *string         `json:"reasoning_content,omitempty"`
	Details   json.RawMessage `json:"reasoning_details,omitempty"`
	Calls     []sentCall      `json:"tool_calls,omitempty"`
	CallID    string          `json:"tool_call_id,omitempty"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Cache struct {
		Type string `json:"type"`
	} `json:"cache_control,omitzero"`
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

// reasoningModel matches the models that refuse max_tokens, with or without a
// router's prefix.
var reasoningModel = regexp.MustCompile(`(?i)(^|/)(gpt-[5-9]|o[134])[^/]*$`)

// placeholderSignature is what Google documents for calls that another model made.
const placeholderSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func encode(req wire.Request) any {
	body := request{Model: req.Model, Effort: req.Effort, Stream: true, Messages: make([]message, 0, len(req.Messages)+1)}
	body.StreamOptions.IncludeUsage = !req.Quirks.Has(noStreamOptions)
	if reasoningModel.MatchString(req.Model) != req.Quirks.Has(otherLimitName) {
		body.MaxCompletionTokens = req.MaxTokens
	} else {
		body.MaxTokens = req.MaxTokens
	}
	for _, t := range req.Tools {
		d := declaration{Type: "function"}
		d.Function.Name, d.Function.Description, d.Function.Parameters = t.Name, t.Description, t.Schema
		body.Tools = append(body.Tools, d)
	}
	if req.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: &req.System})
	}
	for i := range req.Messages {
		switch m := &req.Messages[i]; {
		case m.Role == model.Assistant:
			body.Messages = append(body.Messages, assistantMessage(m, req.Quirks))
		case m.Role == model.ToolResult:
			body.Messages = append(body.Messages, message{Role: "tool", Content: &m.Text, CallID: callID(m.CallID, req.Quirks)})
		case len(m.Images) > 0:
			body.Messages = append(body.Messages, message{Role: "user", Content: withImages(m)})
		default:
			body.Messages = append(body.Messages, message{Role: "user", Content: &m.Text})
		}
	}
	if len(req.Tools) > 0 && req.Quirks.Has(noReasoningWithTools) {
		body.Effort = "none"
	}
	if strings.Contains(strings.ToLower(req.Model), "claude") && !req.Quirks.Has(noBreakpoints) {
		setBreakpoints(body.Messages)
	}
	return body
}

// setBreakpoints has a router ask for Claude's cache, which is used only up to a mark. It marks
// the system prompt, which covers the tools, and the ends of this request and of the one before it.
func setBreakpoints(messages []message) {
	marked := []int{len(messages) - 1}
	if messages[0].Role == "system" {
		marked = append(marked, 0)
	}
	for i, m := range slices.Backward(messages) {
		if m.Role == "assistant" {
			marked = append(marked, i-1) // The first message is never the assistant's.
			break
		}
	}
	for _, i := range marked {
		m := &messages[i]
		if text, ok := m.Content.(*string); ok && *text != "" {
			m.Content = []part{{Type: "text", Text: *text}}
		}
		if parts, ok := m.Content.([]part); ok && parts[0].Type == "text" {
			parts[0].Cache.Type = "ephemeral"
		}
	}
}

func withImages(m *wire.Message) []part {
	var parts []part
	if m.Text != "" {
		parts = append(parts, part{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		p := part{Type: "image_url"}
		p.Image.URL = wire.DataURL(image)
		parts = append(parts, p)
	}
	return parts
}

func assistantMessage(m *wire.Message, quirks wire.Quirks) message {
	out := message{Role: "assistant", Reasoning: m.Kept.Reasoning, Details: m.Kept.Details}
	if m.Kept.Think != "" {
		out.Content = new(thinkOpen + m.Kept.Think + thinkClose + "\n\n" + m.Text)
	} else if m.Text != "" {
		out.Content = &m.Text
	}
	switch {
	case quirks.Has(noReasoning):
		out.Reasoning = nil
	case quirks.Has(spaceForReasoning) && (out.Reasoning == nil || *out.Reasoning == ""):
		out.Reasoning = new(" ")
	case quirks.Has(emptyReasoning):
		out.Reasoning = cmp.Or(out.Reasoning, new(""))
	}
	for i, c := range m.Calls {
		call := sentCall{ID: callID(c.ID, quirks), Type: "function"}
		call.Function.Name, call.Function.Arguments = c.Name, c.Args
		if extra := m.Kept.ExtraContent; i < len(extra) && !wire.IsNull(extra[i]) {
			call.ExtraContent = extra[i]
		} else if i == 0 && quirks.Has(signEveryStep) {
			call.ExtraContent = json.RawMessage(placeholderSignature)
		}
		out.Calls = append(out.Calls, call)
	}
	return out
}

func callID(id string, quirks wire.Quirks) string {
	if quirks.Has(shortIDs) {
		return wire.Digest(id)[:9]
	}
	return id
}
