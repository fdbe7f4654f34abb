package openaichat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

// chunk is one event of a stream, or a whole completion.
type chunk struct {
	Choices []struct {
		Delta   *delta `json:"delta"`
		Message *delta `json:"message"`
		Finish  string `json:"finish_reason"`
		// Moonshot reports usage here.
		Usage *usage `json:"usage"`
	} `json:"choices"`
	Usage *usage          `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content   content `json:"content"`
	Refusal   string  `json:"refusal"`
	Reasoning *string `json:"reasoning_content"`
	// Thought is the reasoning of OpenRouter, Groq and Ollama, who do not want it back.
	Thought wire.LooseText `json:"reasoning"`
	Details []detail       `json:"reasoning_details"`
	Calls   []callDelta    `json:"tool_calls"`
}

// content is a string or, as Mistral's reasoning models send it, a list of parts.
type content struct{ text, thought string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string  `json:"text"`
		Thinking content `json:"thinking"`
	}
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		c.text, c.thought = c.text+p.Text, c.thought+p.Thinking.text
	}
	return err
}

// detail is how OpenRouter carries the signed reasoning of the service behind it.
type detail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     int    `json:"index"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	// Total alone includes Gemini's reasoning.
	Total   int `json:"total_tokens"`
	Details struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	DeepSeekCached int `json:"prompt_cache_hit_tokens"`
	MoonshotCached int `json:"cached_tokens"`
}

// answer gathers a response from its chunks.
type answer struct {
	draft        *wire.Draft
	think        thinkFilter
	reasoning    strings.Builder
	hasReasoning bool
	details      []detail
	calls        callList
	finish       string
	// keepsAll is for a model that needs its reasoning back in whichever way it came. tagged is what
	// came between think tags.
	keepsAll bool
	tagged   strings.Builder
}

func newAnswer(draft *wire.Draft, keepsAll bool) wire.Decoder {
	a := &answer{draft: draft, keepsAll: keepsAll}
	a.think.onThought = func(piece string) {
		if draft.Think(piece); keepsAll {
			a.tagged.WriteString(piece)
		}
	}
	return a
}

func (a *answer) Add(data []byte) (wire.Progress, error) {
	if string(data) == wire.EndMark {
		return wire.Over, nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return wire.Partial, fmt.Errorf("decode an event: %w", err)
	}
	if !wire.IsNull(c.Error) {
		return wire.Partial, wire.Reported(data)
	}
	for _, choice := range c.Choices {
		if d := cmp.Or(choice.Delta, choice.Message); d != nil {
			a.addDelta(d)
		}
		a.finish = cmp.Or(choice.Finish, a.finish)
		c.Usage = cmp.Or(c.Usage, choice.Usage)
	}
	if u := c.Usage; u != nil {
		a.draft.Usage = model.Usage{
			Input: u.Prompt, Cached: cmp.Or(u.Details.Cached, u.DeepSeekCached, u.MoonshotCached), CacheWritten: u.Details.Written,
			Output: max(u.Completion, u.Total-u.Prompt),
		}
	}
	switch a.finish {
	case "":
		return wire.Partial, nil
	case "error", "network_error", "insufficient_system_resource":
		return wire.Partial, fmt.Errorf("%w: finish reason %q", wire.ErrUnfinished, a.finish)
	case "content_filter", "sensitive", "refusal":
		a.draft.Cut, a.draft.Declined = true, true
	case "length", "model_length", "model_context_window_exceeded":
		a.draft.Cut = true
	}
	return wire.Whole, nil
}

func (a *answer) addDelta(d *delta) {
	thought := cmp.Or(string(d.Thought), d.Content.thought)
	if a.keepsAll && d.Reasoning == nil && thought != "" && d.Details == nil {
		d.Reasoning = new(thought)
	}
	if d.Reasoning != nil {
		a.hasReasoning, thought = true, cmp.Or(*d.Reasoning, thought)
		a.reasoning.WriteString(*d.Reasoning)
	}
	a.draft.Think(thought)
	for _, piece := range d.Details {
		a.addDetail(piece)
	}
	a.draft.Say(a.think.write(d.Content.text + d.Refusal))
	for _, call := range d.Calls {
		a.calls.add(call)
	}
}

// addDetail joins the pieces of a text, which its signature ends.
func (a *answer) addDetail(piece detail) {
	if n := len(a.details); n > 0 {
		if last := &a.details[n-1]; last.Type == piece.Type && last.Index == piece.Index && last.Data+last.Signature+piece.Data == "" {
			last.Text, last.Summary, last.Signature = last.Text+piece.Text, last.Summary+piece.Summary, piece.Signature
			return
		}
	}
	a.details = append(a.details, piece)
}

func (a *answer) Finish() {
	a.draft.Say(a.think.flush())
	a.calls.finish(a.draft)
	a.draft.Kept.Think = a.tagged.String()
	if a.hasReasoning {
		a.draft.Kept.Reasoning = new(a.reasoning.String())
	}
	if a.details != nil {
		a.draft.Kept.Details = wire.Marshal(a.details)
	}
}
