package commands

import (
	"github.com/ohmo-dev/ohmo/gateway/internal/features/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

func (o *Request) withLastTurn(use func(*store.Conversation, receipt.Turn) error) error {
	return o.InConversation(func(c *store.Conversation) error {
		turn, err := receipt.Last(o.tx, c)
		if err != nil {
			return err
		}
		if len(turn.Entries) == 0 {
			return o.Reply(o.T("This conversation is empty."))
		}
		return use(c, turn)
	})
}

func (o *Request) trace(string) error {
	return o.withLastTurn(func(_ *store.Conversation, turn receipt.Turn) error {
		trace, err := turn.Trace(o.tx)
		return o.replyOrRefuse(trace.Markdown(o.Lang), err)
	})
}

func (o *Request) undo(string) error {
	return o.withLastTurn(func(c *store.Conversation, turn receipt.Turn) error {
		if c.State != store.Idle {
			return o.Reply(o.T("Let me finish first, or send /stop."))
		}
		return callDirectly(o, receipt.UndoTool, receipt.UndoArgs{Seq: turn.Seq(), Entries: len(turn.Entries)})
	})
}
