package console

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	conversationsPerPage = 50
	turnsPerPage         = 20
	// A page is cut from so many entries, or from the second number if one turn fills the first.
	usualEntries, mostEntries = 300, 3_000

	maxMessageBytes = 32 << 10
	maxToolBytes    = 4 << 10
)

type conversationList struct {
	Conversations []conversation `json:"conversations"`
	More          bool           `json:"more"`
}

type conversation struct {
	ID      int64       `json:"id"`
	Person  string      `json:"person"`
	Channel string      `json:"channel"`
	Group   bool        `json:"group"`
	Task    bool        `json:"task"`
	State   store.State `json:"state"`
	Last    string      `json:"last"`
	At      time.Time   `json:"at"`
}

func (v *apiCall) describe(l store.Listing) conversation {
	last := v.show(l.Last.Text, maxToolBytes)
	if l.Last.Kind == harness.AssistantEntry {
		last = chatmd.Words(chatmd.Tree(last))
	}
	if last == "" && len(l.Last.Calls) > 0 {
		last = l.Last.Calls[0].Name + " " + l.Last.Calls[0].Args
	}
	return conversation{
		ID: l.ID, Person: l.ActorName, Channel: l.Target.To.Channel, Group: l.Shared, Task: l.Background, State: l.State,
		Last: clip.Line(v.Secrets.Remove(last), 160), At: moment(l.ActiveAt),
	}
}

func (v *apiCall) conversations() (conversationList, error) {
	offset, err := v.number("offset", 0, math.MaxInt32)
	if err != nil {
		return conversationList{}, err
	}
	listings, err := v.tx.Listings(offset, conversationsPerPage+1)
	list := conversationList{[]conversation{}, len(listings) > conversationsPerPage}
	for _, l := range listings[:min(len(listings), conversationsPerPage)] {
		list.Conversations = append(list.Conversations, v.describe(l))
	}
	return list, err
}

type history struct {
	conversation
	Turns []turn `json:"turns"`
	// Earlier is the value of "before" for the page ahead of this one, if there is one.
	Earlier int64 `json:"earlier,omitempty"`
}

type turn struct {
	Seq    int64          `json:"seq"`
	At     time.Time      `json:"at"`
	Ending harness.Ending `json:"ending,omitempty"`
	TookMS int64          `json:"took_ms"`
	Usage  usage          `json:"usage"`
	Events []event        `json:"events"`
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
}

func (v *apiCall) conversation() (history, error) {
	l, err := v.tx.Listing(v.id())
	if l == nil {
		return history{}, cmp.Or(err, missing("conversation"))
	}
	before, err := v.number("before", l.NextSeq, math.MaxInt64)
	if err != nil {
		return history{}, err
	}
	h := history{conversation: v.describe(*l), Turns: []turn{}}
	turns, earlier, err := v.turnsBefore(l.ID, min(before, l.NextSeq))
	for _, t := range turns {
		shown, err := v.trace(t)
		if err != nil {
			return h, err
		}
		h.Turns = append(h.Turns, shown)
	}
	h.Earlier = earlier
	return h, err
}

// turnsBefore returns those that begin before an entry. It leaves out a turn whose
// beginning it may not have read, unless that is the only one.
func (v *apiCall) turnsBefore(conversation, before int64) (turns []receipt.Turn, earlier int64, err error) {
	for _, span := range []int64{usualEntries, mostEntries} {
		from := max(1, before-span)
		entries, err := v.tx.StoredEntries(conversation, from, int(before-from+span))
		if err != nil {
			return nil, 0, err
		}
		turns = slices.DeleteFunc(receipt.Split(conversation, entries), func(t receipt.Turn) bool { return t.Seq() >= before })
		if earlier = from; from == 1 {
			earlier = 0
		}
		if len(turns) > turnsPerPage || len(turns) > 1 && from > 1 {
			turns = turns[max(1, len(turns)-turnsPerPage):]
			return turns, turns[0].Seq(), nil
		}
		if from == 1 {
			break
		}
	}
	return turns, earlier, nil
}

func (v *apiCall) trace(t receipt.Turn) (turn, error) {
	trace, err := t.Trace(v.tx)
	if err != nil {
		return turn{}, err
	}
	shown := turn{
		Seq: t.Seq(), At: moment(t.Entries[0].CreatedAt), Ending: t.Entries[len(t.Entries)-1].Ending,
		TookMS: trace.Took.Milliseconds(), Usage: usageOf(trace.Spend), Events: []event{},
	}
	steps := trace.Steps
	for i, e := range t.Entries {
		if message, ok := v.message(e.Entry); ok {
			shown.Events = append(shown.Events, message)
		}
		for _, step := range steps[:len(e.Calls)] {
			shown.Events = append(shown.Events, v.call(step, t.Entries[i+1:]))
		}
		steps = steps[len(e.Calls):]
	}
	return shown, nil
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

func (v *apiCall) call(step receipt.Step, later []store.Stored) event {
	call := event{
		Kind: "call", Tool: step.Call.Name, Arguments: md.Visible(v.show(step.Call.Args, maxToolBytes)),
		Outcome: step.Outcome, Authority: step.Authority(lang.English), TookMS: step.Took.Milliseconds(),
	}
	if i := slices.IndexFunc(later, func(e store.Stored) bool { return e.Kind == harness.ResultEntry && e.CallID == step.Call.ID }); i >= 0 {
		call.Text = v.show(later[i].Text, maxToolBytes)
	}
	return call
}
