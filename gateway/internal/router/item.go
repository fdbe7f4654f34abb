package router

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxQuoteBytes = 16_000
	// partGap is the longest pause between the parts of a text that an app has cut.
	partGap = 3 * time.Second
)

func (v *incoming) Item(pace store.Pace, more ...harness.Entry) store.Item {
	quote := v.message.Quote
	entry := harness.Entry{
		Kind: harness.UserEntry, Message: v.key(), Preface: clip.Valid(v.preface()), Text: v.text(),
		Outside: quote != nil && !quote.FromBot && quote.Author.ID != v.message.From.ID,
	}
	return store.Item{Source: store.FromPerson, Target: v.Target(), Pace: pace, Entries: append([]harness.Entry{entry}, more...)}
}

// fullItem is Item with what must be fetched for it.
func (v *incoming) fullItem(pace store.Pace) store.Item {
	m, item := v.message, v.Item(pace)
	_, hasHistory := v.Outbox.Channels[m.In.Channel].(channels.ThreadReader)
	fetch := store.Fetch{Thread: hasHistory && m.In.Thread != "" && m.In.Thread != m.ID, Attachments: files(m.Attachments)}
	if m.Quote != nil {
		fetch.Quoted = files(m.Quote.Attachments[:min(len(m.Quote.Attachments), maxAttachments)])
	}
	item.Album = m.Album
	if v.continues != nil {
		item.Album, item.Part, fetch.Thread = v.continues.Album, store.LastPart, false
	}
	if m.Unfinished && m.Edited.IsZero() {
		item.Album, item.Part = cmp.Or(item.Album, v.key()), store.Unfinished
	}
	if fetch.Thread || len(fetch.Attachments)+len(fetch.Quoted) > 0 || item.Part == store.Unfinished || v.Config.Memory.Embeddings != nil {
		item.Fetch = &fetch
	}
	return item
}

func files(all []channels.Attachment) []channels.Attachment {
	return slices.DeleteFunc(slices.Clone(all), func(a channels.Attachment) bool { return a.Ref == "" })
}

// findUnfinished sets continues.
func (v *incoming) findUnfinished() error {
	c, err := v.findConversation()
	if c == nil || c.State == store.Idle {
		return err
	}
	last, err := v.tx.LastItem(c.ID)
	v.continues = v.unfinishedIn(last)
	return err
}

// unfinishedIn returns the last of the waiting items, if the message is the next part of its text.
func (v *incoming) unfinishedIn(waiting []store.Item) *store.Item {
	if len(waiting) == 0 {
		return nil
	}
	last := waiting[len(waiting)-1]
	if last.Part != store.Unfinished || last.Target.To.Chat != v.message.In.Chat || v.tx.Now().Sub(time.UnixMilli(last.CreatedAt)) > partGap {
		return nil
	}
	return &last
}

// text is the message's own, with the attachments that have nothing to fetch, such as stickers.
func (v *incoming) text() string {
	return clip.Valid(strings.TrimSpace(v.message.Text + intake.Contents("Attached", v.message.Attachments)))
}

// preface tells the model when, from whom and about what. Others chose the names
// and the quote, so they are quoted.
func (v *incoming) preface() string {
	m := v.message
	if v.continues != nil {
		return "[The chat app has cut a long message here. It goes on:]"
	}
	where := "on " + m.In.Channel
	if m.Group {
		where = fmt.Sprintf("in the %s group %q", m.In.Channel, clip.Line(m.GroupName, 100))
	}
	at := cmp.Or(m.Edited, m.Sent, v.tx.Now())
	preface := fmt.Sprintf("[%s, from %q %s]", at.In(v.People.Location(v.sender)).Format("Mon 2006-01-02 15:04 MST"), v.sender.Name, where)
	if q := m.Quote; q != nil {
		preface += fmt.Sprintf("\n[In reply to %s: %q]", intake.Author(*q), clip.Head(q.Text, maxQuoteBytes))
		preface += intake.Contents(intake.InQuote, q.Attachments[:min(len(q.Attachments), maxAttachments)])
	}
	return preface + v.correction
}
