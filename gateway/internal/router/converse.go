package router

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Converse hands a plain message to its conversation, whatever that is doing.
func (v *incoming) Converse(c *store.Conversation) error {
	c.Following = v.message.Group && v.message.In.Thread != ""
	if c.State == store.Parked {
		return v.answerOrWithdraw(c)
	}
	if room, err := v.hasRoom(c); !room {
		return err
	}
	if err := v.heard(c); err != nil {
		return err
	}
	if c.State != store.Idle && v.continues == nil {
		if err := v.findUnfinished(); err != nil {
			return err
		}
	}
	if v.continues != nil {
		return v.tx.Accept(c, v.fullItem(v.continues.Pace))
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
	answers := a.Request.Question != nil && len(v.message.Attachments) == 0 && v.message.Text != "" && v.correction == ""
	overBudget := a.Hold != nil && a.Hold.Reached != nil
	if !answers || overBudget {
		if room, err := v.hasRoom(c); !room {
			return err
		}
	}
	if err := v.heard(c); err != nil {
		return err
	}
	if overBudget {
		// Withdrawing would only ask the owner again.
		if still, err := v.Turns.OverBudget(v.tx, v.sender, c.Persona); still || err != nil {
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

// QueueTurn queues a turn of its own, behind whatever the conversation is doing.
func (v *incoming) QueueTurn(item store.Item) error {
	return v.InConversation(func(c *store.Conversation) error { return v.queue(c, item) })
}

// queue adds an item without settling an open request, and says so if it must wait long.
func (v *incoming) queue(c *store.Conversation, item store.Item) error {
	if room, err := v.hasRoom(c); !room {
		return err
	}
	if err := v.heard(c); err != nil {
		return err
	}
	if c.State == store.Parked {
		if err := v.Reply(v.T("That will run once the open request is settled.")); err != nil {
			return err
		}
	}
	if c.State == store.Asleep && item.Pace != store.Presses {
		if err := v.Reply(v.T("That will run after the answer that waits for the model. /stop cancels both.")); err != nil {
			return err
		}
	}
	return v.tx.Accept(c, item)
}
