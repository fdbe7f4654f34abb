package receipt

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func (s *Service) commands(l lang.Lang) []commands.Handler {
	return []commands.Handler{
		slash.Handle(onLastTurn(s.trace), slash.Command{Name: "trace", Description: l.T("Show what the last turn did, changed and reached"), ReadOnly: true}),
		slash.Handle(onLastTurn(queueUndo(false)), slash.Command{Name: "undo", Description: l.T("Take back the last turn's changes")}),
		slash.Handle(onLastTurn(queueUndo(true)), slash.Command{Name: "redo", Description: l.T("Put files back as they were before /undo")}),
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

func (s *Service) trace(r *commands.Request, turn Turn) (string, error) {
	trace, err := turn.Trace(r.Tx)
	if err != nil {
		return "", err
	}
	o, err := originOf(r.Tx, turn.Conversation, turn.Seq())
	if err != nil {
		return "", err
	}
	turns, err := o.turns(r.Tx)
	reach, reachErr := reachOf(r.Tx, turns)
	actor, actorErr := r.Tx.Person(r.Conversation.Actor)
	place, placeErr := s.Agents.PlaceOf(r.Tx, r.Conversation, actor)
	files := undo.Files{Store: s.storeOf(actor), Private: permission.Policy{Public: place.Public}.IsPrivate}
	return strings.TrimSpace(trace.Markdown(r.Lang) + "\n\n" + files.Trace(r.Lang, o.String(), reach)), cmp.Or(err, reachErr, actorErr, placeErr)
}

func queueUndo(redo bool) func(*commands.Request, Turn) (string, error) {
	return func(r *commands.Request, turn Turn) (string, error) {
		if r.Conversation.State != store.Idle {
			return "", r.Busy()
		}
		return "", r.Queue(common.ToolCall(undo.Tool, undoArgs{Seq: turn.Seq(), Entries: len(turn.Entries), Redo: redo}))
	}
}
