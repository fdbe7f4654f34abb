package router

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/md"
)

// replyOrRefuse gives a command's answer, or the words of a [people.Refusal].
func (v *visit) replyOrRefuse(answer string, err error) error {
	if refusal, ok := errors.AsType[people.Refusal](err); ok {
		answer, err = md.Lines(string(refusal)), nil
	}
	if err != nil {
		return err
	}
	return v.reply(answer)
}

// inMemory gives use the memory of this chat: in a group, the group's.
func (v *visit) inMemory(use func(memory.Memory) error) error {
	return v.inConversation(func(c *store.Conversation) error {
		m := v.Turns.Memory.In(v.tx, c, v.sender)
		// A command is no turn, and its changes have no source in the transcript.
		outside := *c
		outside.TurnSeq, m.Batch, m.Conversation = 0, "user", &outside
		if err := m.Refresh(); err != nil {
			return err
		}
		return use(m)
	})
}

func (v *visit) memory(args string) error {
	name, rest := cutWord(cmp.Or(args, "list"))
	return v.inMemory(func(m memory.Memory) error {
		var usage []string
		for _, order := range memory.Orders(v.Lang) {
			if strings.EqualFold(order.Name(), name) {
				answer, err := order.Run(m, rest)
				return v.replyOrRefuse(md.Lines(answer), err)
			}
			usage = append(usage, md.Code("/memory "+order.Usage)+": "+order.Description)
		}
		if !strings.EqualFold(name, "export") {
			return v.reply(strings.Join(append(usage, md.Code("/memory export")+": "+v.T("Send the notes as files")), "\n"))
		}
		files, err := m.Files()
		if err != nil {
			return err
		}
		packed, err := memory.Zip(files)
		return errors.Join(err, v.sendFile("memory.zip", packed))
	})
}

func (v *visit) forget(what string) error {
	return v.inMemory(func(m memory.Memory) error {
		erased, err := m.Forget(what)
		return v.replyOrRefuse(v.T("Erased for good. Notes: %d. Turns of conversation: %d. The chat app keeps its own copy of our messages.", erased.Notes, erased.Turns), err)
	})
}

func (v *visit) dream(order string) error {
	return v.inMemory(func(m memory.Memory) error { return v.replyOrRefuse(m.Dream(strings.ToLower(order))) })
}
