package commands

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// replyOrRefuse gives a command's answer, or the words of a [people.Refusal].
func (o *Request) replyOrRefuse(answer string, err error) error {
	if refusal, ok := errors.AsType[people.Refusal](err); ok {
		answer, err = md.Lines(string(refusal)), nil
	}
	if err != nil {
		return err
	}
	return o.Reply(answer)
}

// inMemory gives use the memory of this chat: in a group, the group's.
func (o *Request) inMemory(use func(memory.Memory) error) error {
	return o.InConversation(func(c *store.Conversation) error {
		m := o.Memory.In(o.tx, c, o.sender)
		// A command is no turn, and its changes have no source in the transcript.
		outside := *c
		outside.TurnSeq, m.Batch, m.Conversation = 0, "user", &outside
		if err := m.Refresh(); err != nil {
			return err
		}
		return use(m)
	})
}

func (o *Request) memory(args string) error {
	name, rest := slash.CutWord(cmp.Or(args, "list"))
	return o.inMemory(func(m memory.Memory) error {
		var usage []string
		for _, order := range memory.Subcommands(o.Lang) {
			if strings.EqualFold(order.Name(), name) {
				answer, err := order.Run(m, rest)
				return o.replyOrRefuse(md.Lines(answer), err)
			}
			usage = append(usage, md.Code("/memory "+order.Usage)+": "+order.Description)
		}
		if !strings.EqualFold(name, "export") {
			return o.Reply(strings.Join(append(usage, md.Code("/memory export")+": "+o.T("Send the notes as files")), "\n"))
		}
		files, err := m.Files()
		if err != nil {
			return err
		}
		packed, err := memory.Zip(files)
		return errors.Join(err, o.sendFile("memory.zip", packed))
	})
}

func (o *Request) forget(what string) error {
	return o.inMemory(func(m memory.Memory) error {
		reply, err := m.Forget(what, o.Target())
		if reply == "" && err == nil {
			return nil
		}
		return o.replyOrRefuse(reply, err)
	})
}

func (o *Request) dream(order string) error {
	return o.inMemory(func(m memory.Memory) error { return o.replyOrRefuse(m.Dream(strings.ToLower(order))) })
}
