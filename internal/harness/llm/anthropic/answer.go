package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

// Event is one event of a stream, or a whole message.
type Event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage Usage `json:"usage"`
	} `json:"message"`
	Block content         `json:"content_block"`
	Delta content         `json:"delta"`
	Usage Usage           `json:"usage"`
	Error json.RawMessage `json:"error"`

	Content []content `json:"content"`
	Stop    string    `json:"stop_reason"`
}

// content is a block, or more of one.
type content struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	Thinking  string         `json:"thinking"`
	Signature string         `json:"signature"`
	Data      string         `json:"data"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     wire.LooseText `json:"input"`
	Args      string         `json:"partial_json"`
	Stop      string         `json:"stop_reason"`
}

// thought is what goes back of a block of thinking.
type thought struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitempty"`
	Signature *string `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
}

// Usage counts as Input only what the cache had no part in.
type Usage struct {
	Input   int `json:"input_tokens"`
	Cached  int `json:"cache_read_input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Output  int `json:"output_tokens"`
}

// Update takes the latest figures, which are totals. Some services give the input only at
// the end, and some only at the start.
func (u *Usage) Update(v Usage) {
	*u = Usage{cmp.Or(v.Input, u.Input), cmp.Or(v.Cached, u.Cached), cmp.Or(v.Written, u.Written), cmp.Or(v.Output, u.Output)}
}

// Total counts as input what the cache had a part in too.
func (u Usage) Total() model.Usage {
	return model.Usage{Input: u.Input + u.Cached + u.Written, Cached: u.Cached, CacheWritten: u.Written, Output: u.Output}
}

type answer struct {
	draft *wire.Draft
	// signs means that thinking without a signature is unfinished.
	signs bool
	// open has several blocks only where a proxy interleaves parallel calls.
	open  []*openBlock
	usage Usage
	stop  string
}

type openBlock struct {
	index int
	content
	// grown is the thinking or the arguments so far.
	grown strings.Builder
}

func (m modelName) newAnswer(draft *wire.Draft) wire.Decoder {
	return &answer{draft: draft, signs: m.generation > 0}
}

func (a *answer) Add(data []byte) (wire.Progress, error) {
	if string(data) == wire.EndMark {
		return wire.Partial, nil
	}
	var e Event
	if err := json.Unmarshal(data, &e); err != nil {
		return wire.Partial, fmt.Errorf("decode an event: %w", err)
	}
	if e.Type == "error" || !wire.IsNull(e.Error) {
		return wire.Partial, wire.Reported(data)
	}
	switch e.Type {
	case "message_start":
		a.usage.Update(e.Message.Usage)
	case "content_block_start":
		a.start(e.Index, e.Block)
	case "content_block_delta":
		a.grow(e.Index, e.Delta)
	case "content_block_stop":
		a.end(e.Index)
	case "message_delta", "message":
		for i, whole := range e.Content {
			a.start(i, whole)
			a.end(i)
		}
		a.usage.Update(e.Usage)
		a.stop = cmp.Or(e.Delta.Stop, e.Stop, a.stop)
	case "message_stop":
		if a.stop == "" && len(a.open) > 0 {
			return wire.Partial, wire.ErrUnfinished
		}
		return wire.Over, nil
	}
	if a.stop != "" {
		return wire.Whole, nil
	}
	return wire.Partial, nil
}

func (a *answer) start(index int, c content) {
	a.end(index)
	first := c
	c.Signature = ""
	a.open = append(a.open, &openBlock{index: index, content: c})
	a.grow(index, first)
}

func (a *answer) find(index int) int {
	return slices.IndexFunc(a.open, func(b *openBlock) bool { return b.index == index })
}

func (a *answer) grow(index int, more content) {
	a.draft.Think(more.Thinking)
	a.draft.Say(more.Text)
	if i := a.find(index); i >= 0 {
		a.open[i].grown.WriteString(more.Thinking + more.Args)
		a.open[i].Signature += more.Signature
	}
}

func (a *answer) end(index int) {
	i := a.find(index)
	if i < 0 {
		return
	}
	b := a.open[i]
	a.open = slices.Delete(a.open, i, i+1)
	switch b.Type {
	case "text":
		a.draft.EndText("", "")
	case "tool_use":
		a.draft.AddCall(model.Call{ID: b.ID, Name: b.Name, Args: cmp.Or(b.grown.String(), string(b.Input))}, "")
	case "redacted_thinking":
		a.draft.AddSigned(wire.Marshal(thought{Type: b.Type, Data: b.Data}))
	case "thinking":
		if b.Signature != "" || !a.signs {
			a.draft.AddSigned(wire.Marshal(thought{Type: b.Type, Thinking: new(b.grown.String()), Signature: &b.Signature}))
		}
	}
}

func (a *answer) Finish() {
	for len(a.open) > 0 {
		a.end(a.open[0].index)
	}
	a.draft.Usage = a.usage.Total()
	a.draft.Cut = slices.Contains([]string{"max_tokens", "refusal", "model_context_window_exceeded", "pause_turn"}, a.stop)
	a.draft.Declined = a.stop == "refusal"
}
