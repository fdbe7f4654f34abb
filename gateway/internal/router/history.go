package router

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/md"
)

const (
	listedSessions = 10
	maxExportBytes = 8 << 20
)

// withContext is inConversation with the entries that the loop would read.
func (v *visit) withContext(use func(*store.Conversation, []harness.Entry) error) error {
	return v.inConversation(func(c *store.Conversation) error {
		entries, err := v.tx.Entries(c.ID, c.ContextSeq)
		if err != nil {
			return err
		}
		return use(c, entries)
	})
}

func (v *visit) showContext(string) error {
	return v.withContext(func(c *store.Conversation, entries []harness.Entry) error {
		place, err := v.Agents.PlaceOf(v.tx, c, v.sender)
		if err != nil {
			return err
		}
		agent, err := v.Agents.For(c, v.sender, place)
		if err != nil {
			return v.reply(md.Lines(v.Explain(err)))
		}
		size, window := agent.Measure(v.tx.Context(), entries), agent.Model.Info().Window
		if window == 0 {
			return v.reply(v.describeModel())
		}
		return v.reply(v.T("About %s of %s tokens: %s for the prompt, %s for the tools and %s for the messages. I make room at %s, or on /compact.",
			ledger.Count(size.Total()), ledger.Count(window), ledger.Count(size.System), ledger.Count(size.Tools),
			ledger.Count(size.Messages), ledger.Count(size.CompactAt)))
	})
}

func (v *visit) compact(focus string) error {
	item := v.item(store.Alone)
	item.Entries = []harness.Entry{{Kind: harness.CompactEntry, Text: clip.Valid(focus)}}
	return v.queueTurn(item)
}

// count reads a command's optional number.
func count(args string, unset int) (int, bool) {
	n, err := strconv.Atoi(cmp.Or(strings.TrimPrefix(args, "#"), strconv.Itoa(unset)))
	return n, err == nil && n > 0
}

func (v *visit) showSummary(args string) error {
	n, ok := count(args, 8)
	if !ok {
		return v.reply(v.T("Give a number, as in %s.", md.Code("/summary 4")))
	}
	return v.withContext(func(_ *store.Conversation, entries []harness.Entry) error {
		var summary, latest []string
		for _, e := range harness.Context(entries) {
			switch text := md.Text(clip.Line(e.Text, 200)); {
			case e.Kind == harness.SummaryEntry:
				summary = []string{v.T("**Summary**"), e.Text, ""}
			case e.Kind == harness.UserEntry:
				latest = append(latest, v.T("**You:** %s", text))
			case e.Kind == harness.AssistantEntry && text != "":
				latest = append(latest, v.T("**Me:** %s", text))
			}
		}
		text := strings.Join(append(summary, latest[max(0, len(latest)-min(n, 50)):]...), "\n")
		return v.reply(cmp.Or(text, v.T("This conversation is empty.")))
	})
}

func (v *visit) rewind(args string) error {
	n, ok := count(args, 1)
	if !ok {
		return v.reply(v.T("Give a number, as in %s.", md.Code("/rewind 2")))
	}
	return v.withContext(func(c *store.Conversation, entries []harness.Entry) error {
		if c.State != store.Idle {
			return v.reply(v.T("Let me finish first, or send /stop."))
		}
		kept, dropped := harness.Rewind(entries, n)
		if dropped == 0 {
			return v.reply(v.T("There is no turn to forget. /new also clears a summary."))
		}
		note := v.T("Turns forgotten: %d. What they did is not undone.", dropped)
		if err := v.tx.Append(c, harness.Entry{Kind: harness.NoteEntry, Text: note}); err != nil {
			return err
		}
		if err := v.tx.SetContext(c, kept); err != nil {
			return err
		}
		return v.reply(note)
	})
}

func (v *visit) resume(args string) error {
	return v.inConversation(func(c *store.Conversation) error {
		sessions, err := v.tx.Sessions(c)
		if err != nil {
			return err
		}
		n, _ := count(args, 0)
		i := slices.IndexFunc(sessions, func(s store.Session) bool { return s.Number == int64(n) })
		if i < 0 {
			return v.reply(v.listSessions(sessions))
		}
		if c.State != store.Idle {
			return v.reply(v.T("Let me finish first, or send /stop."))
		}
		entries, err := v.tx.EntriesBetween(c.ID, sessions[i].ContextSeq, sessions[i].EndSeq)
		if err != nil {
			return err
		}
		if err := v.tx.CloseSession(c); err != nil {
			return err
		}
		if err := v.tx.SetContext(c, harness.Context(entries)); err != nil {
			return err
		}
		return v.reply(v.T("We are back in “%s”.", md.Text(sessions[i].Title)))
	})
}

func (v *visit) listSessions(sessions []store.Session) string {
	if len(sessions) == 0 {
		return v.T("There is no earlier conversation here.")
	}
	lines := []string{v.T("Go back to one by its number, as in `/resume %d`:", sessions[0].Number), ""}
	for _, s := range sessions[:min(len(sessions), listedSessions)] {
		ended := time.UnixMilli(s.EndedAt).In(v.People.Location(v.sender)).Format("2006-01-02 15:04")
		lines = append(lines, fmt.Sprintf("**%d**: %s (%s)", s.Number, md.Text(s.Title), ended))
	}
	return strings.Join(lines, "\n")
}

func (v *visit) export(string) error {
	return v.inConversation(func(c *store.Conversation) error {
		entries, err := v.tx.SessionEntries(c)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			return v.reply(v.T("This conversation is empty."))
		}
		text := v.Outbox.Secrets.Remove(harness.Markdown(entries))
		if len(text) > maxExportBytes {
			text = v.T("(Only the last %d MB are here.)", maxExportBytes>>20) + "\n\n" + clip.Tail(text, maxExportBytes)
		}
		return v.sendFile("conversation.md", []byte(text))
	})
}

func (v *visit) sendFile(name string, data []byte) error {
	_, err := v.Outbox.Post(v.tx, store.Letter{
		Target: v.target(), File: &channels.File{Name: name, Data: data},
		IfRefused: v.T("This chat would not take %s. It may be over the app's size limit.", md.Code(name)),
	})
	return err
}
