package openaichat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/clip"
)

type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments looseText `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

// looseText is a JSON string's value, or any other JSON as it was written.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || isNull(data) {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = looseText(data)
	return nil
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
		restarts := call.namedAgain && strings.HasPrefix(args, "{") && isObject(call.args.String())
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
	if !isNull(d.ExtraContent) {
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

// finish returns the calls, and their extra content by position if any has some.
func (l callList) finish() (calls []model.Call, extra []json.RawMessage) {
	for i, call := range l {
		calls = append(calls, model.Call{ID: clip.Valid(call.id), Name: clip.Valid(call.name), Args: clip.Valid(call.args.String())})
		if call.extra != nil {
			extra = append(extra, make([]json.RawMessage, i-len(extra))...)
			extra = append(extra, call.extra)
		}
	}
	return calls, extra
}
