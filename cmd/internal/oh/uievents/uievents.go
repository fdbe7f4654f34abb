// Package uievents turns what happens in a session of oh into the terminal UI's events.
package uievents

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// View implements session.View. It queues events, so that the session never waits for the screen.
type View struct {
	serial int
	// draft is the message being written, and calls are those with no result yet.
	draft backend.Item
	calls []shownCall

	mu    sync.Mutex
	queue []backend.Event
	ready chan struct{}
}

type shownCall struct {
	id, name, title, item string
	// direct is set if the user made the call.
	direct bool
}

// New returns a view whose events wait for Pump.
func New() *View { return &View{ready: make(chan struct{}, 1)} }

// Pump passes the events on until done is closed, and then closes their channel.
func (v *View) Pump(events chan<- backend.Event, done <-chan struct{}) {
	defer close(events)
	for {
		select {
		case <-v.ready:
		case <-done:
			return
		}
		v.mu.Lock()
		queue := v.queue
		v.queue = nil
		v.mu.Unlock()
		for _, e := range queue {
			select {
			case events <- e:
			case <-done:
				return
			}
		}
	}
}

func (v *View) Event(e backend.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if last := len(v.queue) - 1; last >= 0 && e.Item != nil && v.queue[last].Item != nil && v.queue[last].Item.Working && v.queue[last].Item.ID == e.Item.ID {
		v.queue = v.queue[:last]
	}
	v.queue = append(v.queue, e)
	select {
	case v.ready <- struct{}{}:
	default:
	}
}

// show gives a new item its id, and returns that.
func (v *View) show(item backend.Item) string {
	if item.ID == "" {
		v.serial++
		item.ID = strconv.Itoa(v.serial)
	}
	v.Event(backend.Event{Item: &item})
	return item.ID
}

func (v *View) Answer(text string) { v.show(backend.Item{Kind: backend.Notice, Text: text}) }
func (v *View) Note(text string)   { v.Answer(text) }
func (v *View) Fail(text string) {
	v.show(backend.Item{Kind: backend.Notice, Text: text, Failed: true})
}

func (v *View) Text(soFar string) {
	if soFar != "" || v.draft.ID != "" {
		v.draft.Kind, v.draft.Text, v.draft.Working = backend.Agent, soFar, true
		v.draft.ID = v.show(v.draft)
	}
}

func (v *View) Tool(name, summary string) {
	if i := slices.IndexFunc(v.calls, func(c shownCall) bool { return c.name == name && c.item == "" }); i >= 0 {
		v.calls[i].title, v.calls[i].item = summary, v.show(backend.Item{Kind: backend.Tool, Title: summary, Working: true})
	}
}

func (v *View) Reset(history []harness.Entry) {
	v.draft, v.calls = backend.Item{}, nil
	v.Event(backend.Event{Clear: true})
	for _, e := range history {
		if e.Kind == harness.UserEntry && e.From == "" {
			v.show(backend.Item{Kind: backend.User, Text: e.Text})
		}
		v.Entry(e)
	}
}

// Entry leaves out the user's messages, which are shown as they are sent.
func (v *View) Entry(e harness.Entry) {
	if e.Kind == harness.AssistantEntry {
		v.draft.Text = e.Text
	}
	if e.Kind == harness.AssistantEntry || e.Ending != "" {
		v.finishDraft()
	}
	for _, call := range e.Calls {
		v.calls = append(v.calls, shownCall{id: call.ID, name: call.Name, direct: e.Direct && !e.Prelude})
	}
	i := slices.IndexFunc(v.calls, func(c shownCall) bool { return c.id == e.CallID })
	switch {
	case e.Kind == harness.StartEntry && i >= 0:
		v.calls[i].title = e.Text
	case e.Kind == harness.ResultEntry && i >= 0:
		if v.calls[i].direct {
			e.Text = "" // The turn's ending shows it in full.
		}
		v.show(backend.Item{ID: v.calls[i].item, Kind: backend.Tool, Title: cmp.Or(v.calls[i].title, v.calls[i].name), Text: e.Text, Failed: e.Outcome != harness.Succeeded})
		v.calls = slices.Delete(v.calls, i, i+1)
	case e.Kind == harness.UserEntry && e.From != "":
		v.show(backend.Item{Kind: backend.Tool, Title: strings.Trim(e.Preface, "[]"), Text: e.Text})
	case e.Ending == harness.RanDirectly:
		v.Answer(md.Block("", e.Text))
	case e.Ending == harness.ModelFailed:
		v.Fail(e.Text)
	case e.Text != "" && (e.Kind == harness.NoticeEntry || e.Kind == harness.NoteEntry || e.Kind == harness.SetAsideEntry):
		v.Note(e.Text)
	}
}

func (v *View) finishDraft() {
	switch {
	case v.draft.Text != "":
		v.show(backend.Item{ID: v.draft.ID, Kind: backend.Agent, Text: v.draft.Text})
	case v.draft.ID != "":
		v.show(backend.Item{ID: v.draft.ID, Kind: backend.Gone})
	}
	v.draft = backend.Item{}
}
