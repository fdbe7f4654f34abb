package openaichat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
)

type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string         `json:"name"`
		Arguments wire.LooseText `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

// callList joins the fragments of tool calls. Services differ in which of index,
// id and name they repeat or leave out, and some give every call index 0.
type callList []*partialCall

type partialCall struct {
	index    int
	id, name string
	args     strings.Builder
	extra    json.RawMessage
	// namedAgain means that a second call to the same tool may be starting.
	namedAgain bool
}

func (l *callList) add(d callDelta) {
	name, args := d.Function.Name, string(d.Function.Arguments)
	call := l.latest(d)
	if call != nil && call.name != "" {
		call.namedAgain = call.namedAgain || name != ""
		restarts := call.namedAgain && strings.HasPrefix(args, "{") && wire.IsObject(call.args.String())
		switch {
		case name != "" && name != call.name:
			call = nil
		case restarts && d.ID != "" && args == call.args.String():
			args = "" // The whole call again, as a summary: it must not run twice.
		case restarts:
			name, call = call.name, nil
		}
	}
	if call == nil {
		if d.ID == "" && name == "" && args == "" {
			return
		}
		call = &partialCall{index: d.Index}
		*l = append(*l, call)
	}
	call.id, call.name = cmp.Or(call.id, d.ID), cmp.Or(call.name, name)
	call.args.WriteString(args)
	if !wire.IsNull(d.ExtraContent) {
		call.extra = d.ExtraContent
	}
}

// latest returns the call that d may continue.
func (l callList) latest(d callDelta) *partialCall {
	for _, call := range slices.Backward(l) {
		if call.index == d.Index && (d.ID == "" || call.id == "" || call.id == d.ID) {
			return call
		}
	}
	return nil
}

// finish adds the calls to the draft, with their extra content by position if any has some.
func (l callList) finish(draft *wire.Draft) {
	extra := &draft.Kept.ExtraContent
	for i, call := range l {
		draft.AddCall(model.Call{ID: call.id, Name: call.name, Args: call.args.String()}, "")
		if call.extra != nil {
			*extra = append(append(*extra, make([]json.RawMessage, i-len(*extra))...), call.extra)
		}
	}
}
