package router

import (
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/clip"
)

const maxQuoteBytes = 16_000

// converse hands a plain message to its conversation, whatever that is doing.
func (v *visit) converse(c *store.Conversation) error {
	if c.State == store.Parked {
		return v.answerOrWithdraw(c)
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
	return v.tx.Accept(c, v.item(pace))
}

// answerOrWithdraw takes the message as the answer to an open question. Any
// other prompt is withdrawn, so that "no, use pnpm" works.
func (v *visit) answerOrWithdraw(c *store.Conversation) error {
	a, err := v.tx.OpenApproval(c)
	if err != nil {
		return err
	}
	if a.Request.Question != nil {
		a.Ruling, a.Answer, c.Target = store.Replied, v.text(), v.target()
	} else {
		a.Ruling = store.Withdrawn
		if err := v.tx.Accept(c, v.item(store.Presses)); err != nil {
			return err
		}
	}
	return v.Desk.Decide(v.tx, c, a, v.sender)
}

func (v *visit) item(pace store.Pace, more ...harness.Entry) store.Item {
	quote := v.message.Quote
	entry := harness.Entry{
		Kind: harness.UserEntry, Preface: clip.Valid(v.preface()), Text: v.text(),
		Outside: quote != nil && !quote.FromBot && quote.Author.ID != v.message.From.ID,
	}
	return store.Item{Source: store.FromPerson, Target: v.target(), Pace: pace, Entries: append([]harness.Entry{entry}, more...)}
}

func (v *visit) text() string {
	lines := []string{v.message.Text}
	for _, a := range v.message.Attachments {
		name := ""
		if a.Name != "" {
			name = fmt.Sprintf(" %q", clip.Line(a.Name, 100))
		}
		lines = append(lines, fmt.Sprintf("[Attached: %s%s. You cannot open attachments.]", a.Kind, name))
	}
	return clip.Valid(strings.TrimSpace(strings.Join(lines, "\n")))
}

// preface tells the model when, from whom and about what. Others chose the names
// and the quote, so they are quoted.
func (v *visit) preface() string {
	m := v.message
	at := m.Sent
	if at.IsZero() {
		at = v.tx.Now()
	}
	where := "on " + m.In.Channel
	if m.Group {
		where = fmt.Sprintf("in the %s group %q", m.In.Channel, clip.Line(m.GroupName, 100))
	}
	preface := fmt.Sprintf("[%s, from %q %s]", at.In(v.Config.Location).Format("Mon 2006-01-02 15:04 MST"), v.sender.Name, where)
	if m.Quote == nil {
		return preface
	}
	author := "you"
	if !m.Quote.FromBot {
		author = fmt.Sprintf("%q", clip.Line(m.Quote.Author.Name, 100))
	}
	return fmt.Sprintf("%s\n[In reply to %s: %q]", preface, author, clip.Head(m.Quote.Text, maxQuoteBytes))
}
