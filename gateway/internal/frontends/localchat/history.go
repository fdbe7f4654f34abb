package localchat

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/frontends/localchat/chatlines"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	pageEntries = 100
	// entryIDs is added to an entry's number to make a line's id. So those lines sort before all stored ones.
	entryIDs = -1 << 40
)

// history returns as lines the view's last entries before the one numbered end, and the number of the first.
func (a API) history(tx *store.Tx, v view, end int64) (lines []chatapi.Line, first int64, _ error) {
	end = min(end, v.End)
	if first = max(v.Start, end-pageEntries); end <= first {
		return nil, v.Start, nil
	}
	entries, err := tx.StoredEntries(v.conversation.ID, first, int(end-first))
	// A result stays on the page of its call, which has its title.
	if i := slices.IndexFunc(entries, func(e store.Stored) bool { return e.CallID == "" }); i > 0 && first > v.Start {
		entries, first = entries[i:], entries[i].Seq
	}
	secrets, titles, direct := a.Router.Outbox.Secrets, map[string]string{}, false
	for _, e := range entries {
		for _, call := range e.Calls {
			call.Args = secrets.Remove(call.Args)
			titles[call.ID] = undo.CallLine(call)
		}
		switch {
		case e.Kind == harness.AssistantEntry:
			direct = e.Direct && !e.Prelude
		case e.Kind == harness.StartEntry && e.Text != "":
			titles[e.CallID] = secrets.Remove(e.Text)
		case e.Kind == harness.ResultEntry && direct:
			continue // The notice that ends its turn repeats it.
		}
		l := lineOf(lang.From(tx.Context()), e.Entry, titles[e.CallID])
		l.ID, l.At, l.Text = e.Seq+entryIDs, time.UnixMilli(e.CreatedAt), secrets.Remove(l.Text)
		if key, ok := strings.CutPrefix(e.Message, people.Local.Channel+":"); ok && l.From == "user" {
			// The line has the files, and none of what the model was told about them.
			if posted, err := chatlines.Named(tx, "in:"+key); err != nil {
				return nil, first, err
			} else if posted != nil && !posted.Deleted {
				l.Text, l.Files, l.At, e.Copied = posted.Text, posted.Files, posted.At, false
			}
		}
		if e.Copied {
			l.At = time.Time{} // A copy has only the time at which it was made.
		}
		if l.Text != "" || l.Call != nil || len(l.Files) > 0 {
			lines = append(lines, l)
		}
	}
	return lines, first, err
}

// lineOf returns an empty line for an entry that the chat does not show.
func lineOf(words lang.Lang, e harness.Entry, title string) (l chatapi.Line) {
	folded := func(title string) chatapi.Line {
		return chatapi.Line{From: "tool", Text: e.Text, Call: &chatapi.Call{Key: e.CallID, Title: title, Failed: e.Outcome != "" && e.Outcome != harness.Succeeded}}
	}
	switch {
	case e.Kind == harness.UserEntry && e.From == "":
		l = chatapi.Line{From: "user", Text: e.Text}
	case e.Kind == harness.UserEntry:
		l = folded(words.T("A report from the background"))
	case e.Kind == harness.SummaryEntry:
		l = folded(words.T("A summary of the earlier messages"))
	case e.Kind == harness.ResultEntry:
		l = folded(cmp.Or(title, "…"))
	case e.Ending == harness.RanDirectly:
		l = chatapi.Line{From: "agent", Text: md.Block("", e.Text)}
	case e.Kind == harness.AssistantEntry, e.Kind == harness.NoticeEntry, e.Kind == harness.SetAsideEntry, e.Kind == harness.NoteEntry:
		l = chatapi.Line{From: "agent", Text: e.Text}
	}
	for _, path := range e.Files {
		l.Files = append(l.Files, chatapi.File{Name: filepath.Base(path)})
	}
	return l
}
