package responses

import (
	"encoding/json"
	"fmt"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

type event struct {
	Type string `json:"type"`
	// Object is set in place of Type on a response that is not streamed.
	Object   string          `json:"object"`
	Delta    wire.LooseText  `json:"delta"`
	Item     outputItem      `json:"item"`
	Response outcome         `json:"response"`
	Error    json.RawMessage `json:"error"`
}

type outcome struct {
	Status     string          `json:"status"`
	Error      json.RawMessage `json:"error"`
	Output     []outputItem    `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

type outputItem struct {
	reasoning
	Status  string `json:"status"`
	Phase   string `json:"phase"`
	Content []struct {
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	} `json:"content"`
	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments wire.LooseText `json:"arguments"`
}

// reasoning is what goes back of a reasoning item.
type reasoning struct {
	Type      string            `json:"type"`
	ID        string            `json:"id,omitempty"`
	Summary   []json.RawMessage `json:"summary"`
	Encrypted string            `json:"encrypted_content"`
}

// answer takes items as each is done: the Codex backend's last event lists none.
type answer struct {
	draft *wire.Draft
	items int
	// unkept means that reasoning came without its content. The ids of the items
	// after it would then refer to something that the service has not stored.
	unkept bool
}

func newAnswer(draft *wire.Draft) wire.Decoder { return &answer{draft: draft} }

func (a *answer) Add(data []byte) (wire.Progress, error) {
	if string(data) == wire.EndMark {
		return wire.Partial, wire.ErrUnfinished
	}
	var e event
	err := json.Unmarshal(data, &e)
	if err == nil && e.Object == "response" && e.Type == "" {
		e.Type, err = "response.completed", json.Unmarshal(data, &e.Response)
	}
	switch {
	case err != nil:
		return wire.Partial, fmt.Errorf("decode an event: %w", err)
	case e.Type == "error", !wire.IsNull(e.Error):
		return wire.Partial, wire.Reported(data)
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		a.draft.Say(string(e.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		a.draft.Think(string(e.Delta))
	case "response.reasoning_summary_part.done":
		a.draft.Think("\n\n")
	case "response.output_item.done":
		a.addItem(e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		a.draft.Cut = a.draft.Cut || e.Type == "response.incomplete" || e.Response.Status == "incomplete"
		return wire.Over, a.end(e.Response, e.Type == "response.failed")
	}
	return wire.Partial, nil
}

func (a *answer) addItem(it outputItem) {
	a.items++
	a.draft.Cut = a.draft.Cut || it.Status == "incomplete"
	if a.unkept {
		it.ID = ""
	}
	switch it.Type {
	case "reasoning":
		if a.unkept = a.unkept || it.Encrypted == ""; !a.unkept {
			it.Summary = append([]json.RawMessage{}, it.Summary...) // It may be empty, but not null.
			a.draft.AddSigned(wire.Marshal(it.reasoning))
		}
	case "function_call":
		a.draft.AddCall(model.Call{ID: it.CallID, Name: it.Name, Args: string(it.Arguments)}, it.ID)
	case "message":
		if !a.draft.InText() {
			for _, p := range it.Content {
				a.draft.Say(p.Text + p.Refusal)
			}
		}
		a.draft.EndText(it.ID, it.Phase)
	}
}

func (a *answer) end(o outcome, failed bool) error {
	switch {
	case !wire.IsNull(o.Error):
		return wire.Reported(o.Error)
	case failed, o.Status != "" && o.Status != "completed" && o.Status != "incomplete":
		return fmt.Errorf("%w: status %q", wire.ErrUnfinished, o.Status)
	}
	for _, it := range o.Output[min(a.items, len(o.Output)):] {
		a.addItem(it)
	}
	a.draft.Declined = o.Incomplete.Reason == "content_filter"
	u := o.Usage
	a.draft.Usage = model.Usage{Input: u.Input, Cached: u.Details.Cached, CacheWritten: u.Details.Written, Output: u.Output}
	return nil
}

func (*answer) Finish() {}
