package responses

import (
	"cmp"
	"encoding/json"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

const (
	// leastOutput is the lowest limit that the service takes.
	leastOutput         = 16
	defaultInstructions = "You are a helpful assistant."
)

type request struct {
	Model     string   `json:"model"`
	Store     bool     `json:"store"`
	Stream    bool     `json:"stream"`
	MaxTokens int      `json:"max_output_tokens,omitempty"`
	Include   []string `json:"include,omitempty"`
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Verbosity string `json:"verbosity"`
	} `json:"text,omitzero"`
	CacheKey     string        `json:"prompt_cache_key,omitempty"`
	ToolChoice   string        `json:"tool_choice,omitempty"`
	Parallel     bool          `json:"parallel_tool_calls,omitempty"`
	Instructions string        `json:"instructions,omitempty"`
	Tools        []declaration `json:"tools,omitempty"`
	// Input holds [item] values, and reasoning as it was kept.
	Input []any `json:"input"`
}

type declaration struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is stated because, left out, it makes the service require every property.
	Strict bool `json:"strict"`
}

type item struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Role      string `json:"role,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Content   []part `json:"content,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	// Output is a string, or a list of [part].
	Output any `json:"output,omitempty"`
}

type part struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Image  string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func (d Dialect) encode(req wire.Request) any {
	body := request{Model: req.Model, Stream: true, Instructions: req.System, Input: make([]any, 0, len(req.Messages))}
	if req.MaxTokens > 0 {
		body.MaxTokens = max(req.MaxTokens, leastOutput)
	}
	if !req.Quirks.Has(noInclude) {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if !req.Quirks.Has(noReasoning) {
		if body.Reasoning.Effort = req.Effort; !req.Quirks.Has(noSummary) {
			body.Reasoning.Summary = "auto"
		}
	}
	if !req.Quirks.Has(noCacheKey) {
		// It leads a conversation's requests to the machine that has its cache.
		body.CacheKey = wire.Digest(req.System, req.Messages[0].Text)
	}
	if d == Codex {
		body.Instructions, body.ToolChoice, body.Parallel = cmp.Or(req.System, defaultInstructions), "auto", true
		if !req.Quirks.Has(noVerbosity) {
			body.Text.Verbosity = "medium"
		}
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, declaration{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	for i := range req.Messages {
		body.Input = appendItems(body.Input, &req.Messages[i])
	}
	return body
}

func appendItems(items []any, m *wire.Message) []any {
	switch {
	case m.Role == model.User:
		return append(items, item{Type: "message", Role: "user", Content: inputParts(m)})
	case m.Role == model.ToolResult && len(m.Images) > 0:
		return append(items, item{Type: "function_call_output", CallID: m.CallID, Output: inputParts(m)})
	case m.Role == model.ToolResult:
		return append(items, item{Type: "function_call_output", CallID: m.CallID, Output: &m.Text})
	}
	for _, p := range m.Pieces() {
		switch {
		case p.Signed != nil:
			items = append(items, p.Signed)
		case p.Call != nil:
			items = append(items, item{Type: "function_call", ID: p.ID, CallID: p.Call.ID, Name: p.Call.Name, Arguments: p.Call.Args})
		default:
			items = append(items, item{Type: "message", ID: p.ID, Role: "assistant", Phase: p.Phase, Content: []part{{Type: "output_text", Text: p.Text}}})
		}
	}
	return items
}

func inputParts(m *wire.Message) []part {
	var parts []part
	if m.Text != "" {
		parts = append(parts, part{Type: "input_text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, part{Type: "input_image", Image: wire.DataURL(image), Detail: "auto"})
	}
	return parts
}
