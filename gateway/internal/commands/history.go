package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	listedSessions = 10
	maxExportBytes = 8 << 20
)

// withContext is inConversation with the entries that the loop would read.
func (o *Request) withContext(use func(*store.Conversation, []harness.Entry) error) error {
	return o.InConversation(func(c *store.Conversation) error {
		entries, err := o.tx.Entries(c.ID, c.ContextSeq)
		if err != nil {
			return err
		}
		return use(c, entries)
	})
}

func (o *Request) showContext(string) error {
	return o.withContext(func(c *store.Conversation, entries []harness.Entry) error {
		place, err := o.Agents.PlaceOf(o.tx, c, o.sender)
		if err != nil {
			return err
		}
		agent, err := o.Agents.For(c, o.sender, place)
		if err != nil {
			return o.Reply(md.Lines(o.Explain(err)))
		}
		size, window := agent.Measure(o.tx.Context(), entries), agent.Model.Info().Window
		if window == 0 {
			return o.Reply(o.describeModel())
		}
		return o.Reply(o.T("About %s of %s tokens: %s for the prompt, %s for the tools and %s for the messages. I make room at %s, or on /compact.",
			lang.Count(size.Total()), lang.Count(window), lang.Count(size.System), lang.Count(size.Tools),
			lang.Count(size.Messages), lang.Count(size.CompactAt)))
	})
}

func (o *Request) compact(focus string) error {
	item := o.Item(store.Alone)
	item.Entries = []harness.Entry{{Kind: harness.CompactEntry, Text: clip.Valid(focus)}}
	return o.QueueTurn(item)
}

// count reads a command's optional number.
func count(args string, unset int) (int, bool) {
	n, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(args, "#"), strconv.Itoa(unset)))
	return n, err == nil && n > 0
}

func (o *Request) showSummary(args string) error {
	n, ok := count(args, 8)
	if !ok {
		return o.Reply(o.T("Give a number, as in %s.", md.Code("/summary 4")))
	}
	return o.withContext(func(_ *store.Conversation, entries []harness.Entry) error {
		var summary, latest []string
		for _, e := range harness.Context(entries) {
			switch text := md.Text(clip.Line(e.Text, 200)); {
			case e.Kind == harness.SummaryEntry:
				summary = []string{o.T("**Summary**"), e.Text, ""}
			case e.Kind == harness.UserEntry:
				latest = append(latest, o.T("**You:** %s", text))
			case e.Kind == harness.AssistantEntry && text != "":
				latest = append(latest, o.T("**Me:** %s", text))
			}
		}
		text := strings.Join(append(summary, latest[max(0, len(latest)-min(n, 50)):]...), "\n")
		return o.Reply(cmp.Or(text, o.T("This conversation is empty.")))
	})
}

func (o *Request) rewind(args string) error {
	n, ok := count(args, 1)
	if !ok {
		return o.Reply(o.T("Give a number, as in %s.", md.Code("/rewind 2")))
	}
	return o.withContext(func(c *store.Conversation, entries []harness.Entry) error {
		if c.State != store.Idle {
			return o.Reply(o.T("Let me finish first, or send /stop."))
		}
		kept, dropped := harness.Rewind(entries, n)
		if dropped == 0 {
			return o.Reply(o.T("There is no turn to forget. /new also clears a summary."))
		}
		note := o.T("Turns forgotten: %d. What they did is not undone.", dropped)
		if err := o.tx.Append(c, harness.Entry{Kind: harness.NoteEntry, Text: note}); err != nil {
			return err
		}
		if err := o.tx.SetContext(c, kept); err != nil {
			return err
		}
		return o.Reply(note)
	})
}

func (o *Request) resume(args string) error {
	return o.InConversation(func(c *store.Conversation) error {
		sessions, err := o.tx.Sessions(c)
		if err != nil {
			return err
		}
		n, _ := count(args, 0)
		i := slices.IndexFunc(sessions, func(s store.Session) bool { return s.Number == int64(n) })
		if i < 0 {
			return o.Reply(o.listSessions(sessions))
		}
		if c.State != store.Idle {
			return o.Reply(o.T("Let me finish first, or send /stop."))
		}
		entries, err := o.tx.EntriesBetween(c.ID, sessions[i].ContextSeq, sessions[i].EndSeq)
		if err != nil {
			return err
		}
		if err := o.tx.CloseSession(c); err != nil {
			return err
		}
		if err := o.tx.SetContext(c, harness.Context(entries)); err != nil {
			return err
		}
		return o.Reply(o.T("We are back in “%s”.", md.Text(sessions[i].Title)))
	})
}

func (o *Request) listSessions(sessions []store.Session) string {
	if len(sessions) == 0 {
		return o.T("There is no earlier conversation here.")
	}
	lines := []string{o.T("Go back to one by its number, as in `/resume %d`:", sessions[0].Number), ""}
	for _, s := range sessions[:min(len(sessions), listedSessions)] {
		ended := time.UnixMilli(s.EndedAt).In(o.People.Location(o.sender)).Format("2006-01-02 15:04")
		lines = append(lines, fmt.Sprintf("**%d**: %s (%s)", s.Number, md.Text(s.Title), ended))
	}
	return strings.Join(lines, "\n")
}

func (o *Request) export(string) error {
	return o.InConversation(func(c *store.Conversation) error {
		entries, err := o.tx.SessionEntries(c)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			return o.Reply(o.T("This conversation is empty."))
		}
		text := o.Outbox.Secrets.Remove(harness.Markdown(entries))
		if len(text) > maxExportBytes {
			text = o.T("(Only the last %d MB are here.)", maxExportBytes>>20) + "\n\n" + clip.Tail(text, maxExportBytes)
		}
		return o.sendFile("conversation.md", []byte(text))
	})
}

func (o *Request) sendFile(name string, data []byte) error {
	_, err := o.Outbox.Post(o.tx, store.OutboxMessage{Target: o.Target(), File: &channels.File{Name: name, Data: data}})
	return err
}
