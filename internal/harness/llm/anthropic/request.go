package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

// defaultLimit is for an endpoint that sets none: the format demands one.
const defaultLimit = 8192

type request struct {
	Model     string   `json:"model"`
	MaxTokens int      `json:"max_tokens"`
	Stream    bool     `json:"stream"`
	Thinking  thinking `json:"thinking,omitzero"`
	Output    struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Tools    []declaration `json:"tools,omitempty"`
	System   []block       `json:"system,omitempty"`
	Messages []message     `json:"messages"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
	Cache       breakpoint      `json:"cache_control,omitzero"`
}

type message struct {
	Role model.Role `json:"role"`
	// Content holds *[block] values, and thinking as it was kept.
	Content []any `json:"content"`
}

type block struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	} `json:"source,omitzero"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Content []any           `json:"content,omitempty"`
	Failed  bool            `json:"is_error,omitempty"`
	Cache   breakpoint      `json:"cache_control,omitzero"`
}

type breakpoint struct {
	Type string `json:"type"`
}

func (m modelName) encode(req wire.Request) any {
	body := request{Model: m.id, MaxTokens: cmp.Or(req.MaxTokens, defaultLimit), Stream: true}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, declaration{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	if req.System != "" {
		body.System = []block{{Type: "text", Text: req.System}}
	}
	for i := range req.Messages {
		body.add(&req.Messages[i], req.Quirks)
	}
	body.Thinking, body.Output.Effort = m.thinking(req, body.MaxTokens, body.turnBeganWithThinking()), m.effort(req)
	if !req.Quirks.Has(noBreakpoints) {
		body.setBreakpoints()
	}
	return body
}

// add puts results, and all that the user says after them, in one message.
func (r *request) add(m *wire.Message, quirks wire.Quirks) {
	next := message{Role: model.User}
	switch m.Role {
	case model.Assistant:
		next = message{Role: model.Assistant, Content: assistantBlocks(m, quirks)}
	case model.ToolResult:
		if m.Failed {
			m.Text = cmp.Or(m.Text, "(It failed.)") // An error may not be empty.
		}
		next.Content = []any{&block{Type: "tool_result", CallID: m.CallID, Content: inputBlocks(m), Failed: m.Failed}}
	default:
		next.Content = inputBlocks(m)
	}
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == next.Role {
		r.Messages[n-1].Content = append(r.Messages[n-1].Content, next.Content...)
		return
	}
	r.Messages = append(r.Messages, next)
}

func inputBlocks(m *wire.Message) (blocks []any) {
	if m.Text != "" {
		blocks = append(blocks, &block{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		b := &block{Type: "image"}
		b.Source.Type, b.Source.MediaType, b.Source.Data = "base64", image.MediaType, image.Data
		blocks = append(blocks, b)
	}
	return blocks
}

func assistantBlocks(m *wire.Message, quirks wire.Quirks) (blocks []any) {
	pieces := m.Pieces()
	if quirks.Has(emptyThinking) && !slices.ContainsFunc(pieces, func(p wire.Piece) bool { return p.Signed != nil }) {
		blocks = append(blocks, wire.Marshal(thought{Type: "thinking", Thinking: new(" "), Signature: new("")}))
	}
	for _, p := range pieces {
		switch {
		case p.Signed != nil:
			blocks = append(blocks, p.Signed)
		case p.Call != nil:
			blocks = append(blocks, &block{Type: "tool_use", ID: p.Call.ID, Name: p.Call.Name, Input: json.RawMessage(p.Call.Args)})
		default:
			blocks = append(blocks, &block{Type: "text", Text: p.Text})
		}
	}
	return blocks
}

// turnBeganWithThinking is false in a run of calls that began without, as another
// model's does. A budget for thinking is refused until that run ends.
func (r *request) turnBeganWithThinking() bool {
	began := true
	for _, m := range slices.Backward(r.Messages) {
		first, plain := m.Content[0].(*block)
		if m.Role == model.Assistant {
			began = !plain
		} else if first.Type != "tool_result" {
			break
		}
	}
	return began
}

// setBreakpoints marks the tools and the system prompt, which conversations share,
// and the ends of this request and of the one before it. The service looks back
// only twenty blocks for the latter, and one step may add more.
func (r *request) setBreakpoints() {
	mark := breakpoint{"ephemeral"}
	if n := len(r.Tools); n > 0 {
		r.Tools[n-1].Cache = mark
	}
	if len(r.System) > 0 {
		r.System[0].Cache = mark
	}
	for _, m := range r.Messages[max(0, len(r.Messages)-3):] {
		if last, ok := m.Content[len(m.Content)-1].(*block); ok && m.Role == model.User {
			last.Cache = mark
		}
	}
}
