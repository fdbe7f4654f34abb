package commands

import (
	"encoding/json"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
)

func (o *Request) startOver(string) error {
	return o.InConversation(func(c *store.Conversation) error {
		if c.State != store.Idle {
			if err := o.Turns.Stop(o.tx, c, o.sender, o.Target(), ""); err != nil {
				return err
			}
		}
		if err := o.endSession(c); err != nil {
			return err
		}
		if err := o.tx.CloseSession(c); err != nil {
			return err
		}
		return o.Reply(o.T("Started a new conversation."))
	})
}

func (o *Request) runDirectly(line string) error {
	if line == "" {
		return o.Reply(o.T("Say what to run, as in `/run git status`."))
	}
	return callDirectly(o, "bash", struct {
		Command string `json:"command"`
	}{line})
}

// callDirectly queues a turn that is one call of the user's own.
func callDirectly[T any](o *Request, tool string, arguments T) error {
	args, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	return o.QueueTurn(o.Item(store.Alone, harness.DirectCall(tool, string(args))))
}
