package receipt

import (
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func chatCommands(l lang.Lang) []commands.Handler {
	return []commands.Handler{
		slash.Handle(onLastTurn(traceCommand), slash.Command{Name: "trace", Description: l.T("Show what the last turn did, who allowed it and what it cost"), ReadOnly: true}),
		slash.Handle(onLastTurn(undoCommand), slash.Command{Name: "undo", Description: l.T("Take back the last turn's edits, notes and schedules")}),
	}
}

func onLastTurn(run func(*commands.Request, Turn) (string, error)) slash.Func[*commands.Request] {
	return commands.InConversation(func(r *commands.Request) (string, error) {
		turn, err := Last(r.Tx, r.Conversation)
		if len(turn.Entries) == 0 || err != nil {
			return r.T("This conversation is empty."), err
		}
		return run(r, turn)
	})
}

func traceCommand(r *commands.Request, turn Turn) (string, error) {
	trace, err := turn.Trace(r.Tx)
	return trace.Markdown(r.Lang), err
}

func undoCommand(r *commands.Request, turn Turn) (string, error) {
	if r.Conversation.State != store.Idle {
		return "", r.Busy()
	}
	return "", r.Queue(common.ToolCall(UndoTool, UndoArgs{Seq: turn.Seq(), Entries: len(turn.Entries)}))
}
