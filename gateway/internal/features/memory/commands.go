package memory

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (k *Service) commands(l lang.Lang) []commands.Handler {
	// In a group, a command works on the group's memory.
	with := func(run func(*commands.Request, Memory) (string, error)) slash.Func[*commands.Request] {
		return commands.InConversation(func(r *commands.Request) (string, error) {
			m := k.In(r.Tx, r.Conversation, r.Sender)
			// A command is no turn, and its changes have no source in the transcript.
			outside := *r.Conversation
			outside.TurnSeq, m.Batch, m.Conversation = 0, "user", &outside
			if err := m.Refresh(); err != nil {
				return "", err
			}
			return run(r, m)
		})
	}
	forget := func(r *commands.Request, m Memory) (string, error) { return m.Forget(r.Args, r.Target()) }
	dream := func(r *commands.Request, m Memory) (string, error) { return m.Dream(strings.ToLower(r.Args)) }
	return []commands.Handler{
		slash.Handle(with(k.manageNotes), slash.Command{Name: "memory", Usage: "[search|add|edit|remove …]", Description: l.T("List, search and correct what I remember")}),
		slash.Handle(with(forget), slash.Command{Name: "forget", Usage: "WORDS|#NOTE|confirm|cancel", Description: l.T("Erase something from my notes and our past conversations")}),
		slash.Handle(with(dream), slash.Command{Name: "dream", Usage: "[preview|apply|diff|rollback]", Description: l.T("Merge and tidy my notes")}),
	}
}

func (k *Service) manageNotes(r *commands.Request, m Memory) (string, error) {
	var usage []string
	for _, sub := range Subcommands(r.Lang) {
		if sub.Name() == cmp.Or(r.Verb, "list") {
			answer, err := sub.Run(m, r.Rest)
			return md.Lines(answer), err
		}
		usage = append(usage, md.Code("/memory "+sub.Usage)+": "+sub.Description)
	}
	if r.Verb != "export" {
		return strings.Join(append(usage, md.Code("/memory export")+": "+r.T("Send the notes as files")), "\n"), nil
	}
	files, err := m.Files()
	if err != nil {
		return "", err
	}
	packed, err := Zip(files)
	return "", errors.Join(err, r.SendFile(k.Outbox, "memory.zip", packed))
}
