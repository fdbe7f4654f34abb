package router

import (
	"github.com/ohmo-dev/ohmo/gateway/internal/receipt"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

func (v *visit) withLastTurn(use func(*store.Conversation, receipt.Turn) error) error {
	return v.inConversation(func(c *store.Conversation) error {
		turn, err := receipt.Last(v.tx, c)
		if err != nil {
			return err
		}
		if len(turn.Entries) == 0 {
			return v.reply(v.T("This conversation is empty."))
		}
		return use(c, turn)
	})
}

func (v *visit) trace(string) error {
	return v.withLastTurn(func(_ *store.Conversation, turn receipt.Turn) error {
		trace, err := turn.Trace(v.tx)
		return v.replyOrRefuse(trace.Markdown(v.Lang), err)
	})
}

func (v *visit) undo(string) error {
	return v.withLastTurn(func(c *store.Conversation, turn receipt.Turn) error {
		if c.State != store.Idle {
			return v.reply(v.T("Let me finish first, or send /stop."))
		}
		return callDirectly(v, receipt.UndoTool, receipt.UndoArgs{Seq: turn.Seq(), Entries: len(turn.Entries)})
	})
}
