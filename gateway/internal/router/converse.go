package router

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxQuoteBytes = 16_000

// Converse hands a plain message to its conversation, whatever that is doing.
func (v *incoming) Converse(c *store.Conversation) error {
	c.Following = v.message.Group && v.message.In.Thread != ""
	if c.State == store.Parked {
		return v.answerOrWithdraw(c)
	}
	if room, err := v.hasRoom(c); !room {
		return err
	}
	if c.State == store.Asleep {
		return v.tx.Accept(c, v.fullItem(store.Presses))
	}
	pace := store.Joins
	switch v.Config.BusyMode {
	case "queue":
		pace = store.Waits
	case "interrupt":
		if c.State == store.Running && c.Begun() {
			if err := v.Turns.GiveWay(v.tx, c); err != nil {
				return err
			}
		}
	}
	return v.tx.Accept(c, v.fullItem(pace))
}

// ConverseAs is Converse with a text in place of the message's own.
func (v *incoming) ConverseAs(c *store.Conversation, text string) error {
	v.message.Text = text
	return v.Converse(c)
}

// answerOrWithdraw takes the message as the answer to an open question, if it is
// only text. Otherwise the prompt is withdrawn, so that "no, use pnpm" works.
func (v *incoming) answerOrWithdraw(c *store.Conversation) error {
	a, err := v.tx.OpenApproval(c)
	if err != nil {
		return err
	}
	answers := a.Request.Question != nil && len(v.message.Attachments) == 0 && v.message.Text != ""
	overBudget := a.Hold != nil && a.Hold.Reached != nil
	if !answers || overBudget {
		if room, err := v.hasRoom(c); !room {
			return err
		}
	}
	if overBudget {
		// Withdrawing would only ask the owner again.
		if still, err := v.Turns.OverBudget(v.tx, v.sender); still || err != nil {
			return errors.Join(err, v.tx.Accept(c, v.fullItem(store.Presses)), v.replyOnce(v.T("I will answer once the owner adds to the budget.")))
		}
	}
	if answers {
		a.Ruling, a.Answer, c.Target = store.Replied, v.text(), v.Target()
	} else {
		a.Ruling = store.Withdrawn
		if err := v.tx.Accept(c, v.fullItem(store.Presses)); err != nil {
			return err
		}
	}
	return v.Approvals.Decide(v.tx, c, a, v.sender)
}

func (v *incoming) Item(pace store.Pace, more ...harness.Entry) store.Item {
	quote := v.message.Quote
	entry := harness.Entry{
		Kind: harness.UserEntry, Preface: clip.Valid(v.preface()), Text: v.text(),
		Outside: quote != nil && !quote.FromBot && quote.Author.ID != v.message.From.ID,
	}
	return store.Item{Source: store.FromPerson, Target: v.Target(), Pace: pace, Entries: append([]harness.Entry{entry}, more...)}
}

// fullItem is Item with what must be fetched for it.
func (v *incoming) fullItem(pace store.Pace) store.Item {
	m, item := v.message, v.Item(pace)
	_, hasHistory := v.Outbox.Channels[m.In.Channel].(channels.ThreadReader)
	fetch := store.Fetch{Thread: hasHistory && m.In.Thread != "" && m.In.Thread != m.ID}
	for _, a := range m.Attachments {
		if a.Ref != "" {
			fetch.Attachments = append(fetch.Attachments, a)
		}
	}
	if item.Album = m.Album; fetch.Thread || len(fetch.Attachments) > 0 || v.Config.Memory.Embeddings != nil {
		item.Fetch = &fetch
	}
	return item
}

// text names the attachments that have nothing to fetch, such as stickers.
func (v *incoming) text() string {
	lines := []string{v.message.Text}
	for _, a := range v.message.Attachments {
		if a.Ref == "" {
			lines = append(lines, "[Attached: "+intake.Describe(a)+"]")
		}
	}
	return clip.Valid(strings.TrimSpace(strings.Join(lines, "\n")))
}

// preface tells the model when, from whom and about what. Others chose the names
// and the quote, so they are quoted.
func (v *incoming) preface() string {
	m := v.message
	at := m.Sent
	if at.IsZero() {
		at = v.tx.Now()
	}
	where := "on " + m.In.Channel
	if m.Group {
		where = fmt.Sprintf("in the %s group %q", m.In.Channel, clip.Line(m.GroupName, 100))
	}
	preface := fmt.Sprintf("[%s, from %q %s]", at.In(v.People.Location(v.sender)).Format("Mon 2006-01-02 15:04 MST"), v.sender.Name, where)
	if m.Quote == nil {
		return preface
	}
	return fmt.Sprintf("%s\n[In reply to %s: %q]", preface, intake.Author(*m.Quote), clip.Head(m.Quote.Text, maxQuoteBytes))
}

// QueueTurn queues a turn of its own, behind whatever the conversation is doing.
func (v *incoming) QueueTurn(item store.Item) error {
	return v.InConversation(func(c *store.Conversation) error {
		if room, err := v.hasRoom(c); !room {
			return err
		}
		if c.State == store.Parked {
			if err := v.Reply(v.T("That will run once the open request is settled.")); err != nil {
				return err
			}
		}
		if c.State == store.Asleep {
			if err := v.Reply(v.T("That will run after the answer that waits for the model. /stop cancels both.")); err != nil {
				return err
			}
		}
		return v.tx.Accept(c, item)
	})
}
