package console

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

type turn struct {
	Seq    int64          `json:"seq"`
	At     time.Time      `json:"at"`
	Ending harness.Ending `json:"ending,omitempty"`
	TookMS int64          `json:"took_ms"`
	Usage  usage          `json:"usage"`
	Events []event        `json:"events"`
	// Tasks are those that it started. Its usage includes theirs.
	Tasks []delegated `json:"tasks,omitempty"`
}

// delegated has a task's calls, and none of its messages.
type delegated struct {
	ID          int64      `json:"id"`
	Description string     `json:"description"`
	State       work.State `json:"state"`
	turn
}

// event is a message, a notice, a summary or a call. A call's text is its result.
type event struct {
	Kind string        `json:"kind"`
	From string        `json:"from,omitempty"`
	Text string        `json:"text"`
	Tree []chatmd.Node `json:"tree,omitempty"`

	Tool      string          `json:"tool,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Outcome   harness.Outcome `json:"outcome,omitempty"`
	Authority string          `json:"authority,omitempty"`
	TookMS    int64           `json:"took_ms,omitempty"`
	// Whole is the route of a call that has been cut short here.
	Whole string `json:"whole,omitempty"`
}

// maxDelegatedCalls is how many of a task's calls stand in the turn that started it. Its own page has all.
const maxDelegatedCalls = 20

func (v *apiCall) trace(t receipt.Turn) (turn, error) {
	trace, err := t.Trace(v.tx)
	if err != nil {
		return turn{}, err
	}
	return v.turnOf(t, trace), nil
}

func (v *apiCall) turnOf(t receipt.Turn, trace receipt.Trace) turn {
	shown := turn{TookMS: trace.Took.Milliseconds(), Usage: usageOf(trace.Spend), Events: []event{}}
	if len(t.Entries) > 0 {
		shown.Seq, shown.At, shown.Ending = t.Seq(), moment(t.Entries[0].CreatedAt), t.Entries[len(t.Entries)-1].Ending
	}
	steps := trace.Steps
	for i, e := range t.Entries {
		if message, ok := v.message(e.Entry); ok {
			shown.Events = append(shown.Events, message)
		}
		for n, step := range steps[:len(e.Calls)] {
			call := v.call(step, t.Entries[i+1:], maxToolBytes)
			if len(step.Call.Args) > maxToolBytes || len(call.Text) > maxToolBytes {
				call.Whole = fmt.Sprintf("conversations/%d/calls/%d/%d", t.Conversation, e.Seq, n)
			}
			shown.Events = append(shown.Events, call)
		}
		steps = steps[len(e.Calls):]
	}
	for _, d := range trace.Tasks {
		task := delegated{d.Task.Conversation, v.show(d.Task.Description, maxToolBytes), d.Task.State, v.turnOf(d.Turn, d.Trace)}
		task.Events = slices.DeleteFunc(task.Events, func(e event) bool { return e.Kind != "call" })
		task.Events = task.Events[:min(len(task.Events), maxDelegatedCalls)]
		shown.Tasks = append(shown.Tasks, task)
	}
	return shown
}

type wholeCall struct {
	Arguments string `json:"arguments"`
	Text      string `json:"text"`
}

func (v *apiCall) wholeCall() (wholeCall, error) {
	seq, _ := strconv.ParseInt(v.param("seq"), 10, 64)
	number, _ := strconv.Atoi(v.param("number"))
	entries, err := v.tx.StoredEntries(v.id(), seq, usualEntries)
	if len(entries) == 0 || entries[0].Seq != seq || number < 0 || number >= len(entries[0].Calls) {
		return wholeCall{}, cmp.Or(err, missing("call"))
	}
	call := v.call(receipt.Step{Call: entries[0].Calls[number]}, entries[1:], math.MaxInt)
	return wholeCall{call.Arguments, call.Text}, nil
}

func (v *apiCall) message(e harness.Entry) (event, bool) {
	m := event{Kind: "notice", From: e.From}
	switch {
	case e.Text == "" || e.Ending == harness.RanDirectly, e.Kind == harness.StartEntry, e.Kind == harness.ResultEntry, e.Kind == harness.CompactEntry:
		return m, false
	case e.Kind == harness.UserEntry, e.Kind == harness.AssistantEntry, e.Kind == harness.SummaryEntry:
		m.Kind = string(e.Kind)
	}
	if m.Text = v.show(e.Text, maxMessageBytes); e.Kind == harness.AssistantEntry {
		m.Tree = chatmd.Tree(m.Text)
	}
	return m, true
}

func (v *apiCall) call(step receipt.Step, later []store.Stored, limit int) event {
	call := event{
		Kind: "call", Tool: step.Call.Name, Arguments: md.Visible(v.show(step.Call.Args, limit)),
		Outcome: step.Outcome, Authority: step.Authority(v.Lang), TookMS: step.Took.Milliseconds(),
	}
	if i := slices.IndexFunc(later, func(e store.Stored) bool { return e.Kind == harness.ResultEntry && e.CallID == step.Call.ID }); i >= 0 {
		call.Text = v.show(later[i].Text, limit)
	}
	return call
}
