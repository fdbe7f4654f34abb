package schedule

import (
	"cmp"
	"fmt"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// undoButton starts the data of a reminder's Undo button: the schedule and the turn that made it follow.
const undoButton = "reminder"

// offerUndo shows a reminder that outside text may have brought about.
func (k *Scheduler) offerUndo(b List, c *store.Conversation, job work.Job) error {
	s, err := b.Namesake(job.Name)
	if s == nil {
		return err
	}
	l := k.People.Language(b.Person)
	_, err = k.Outbox.Post(b.Tx, store.OutboxMessage{
		Target: c.Target, Silent: true,
		Text:    l.T("After reading text from outside, I set this reminder, %s:", md.Text(job.When.InWords(l))) + "\n" + md.Block("", job.Text),
		Buttons: [][]channels.Button{{{Label: l.T("Undo"), Data: fmt.Sprintf("%s:%d:%d", undoButton, s.ID, c.TurnSeq)}}},
	})
	return err
}

// clickUndo deletes a reminder, or gives it back the time that it had before.
func (k *Scheduler) clickUndo(tx *store.Tx, by store.Person, data string) (string, error) {
	l := k.People.Language(by)
	var id, turn int64
	_, _ = fmt.Sscanf(data, "%d:%d", &id, &turn) // No schedule has the id 0.
	s, err := Lock(tx, id)
	switch {
	case s != nil && s.Person != by.ID:
		return l.T("This is not yours to decide."), nil
	case s == nil || s.Turn != turn:
		return l.T("That reminder has been changed or deleted since."), err
	}
	former, err := Former(tx, s.Conversation, turn)
	for _, old := range former {
		if old.Scope == s.Scope && old.Name == s.Name {
			return l.T("Undone."), Save(tx, &old)
		}
	}
	return l.T("Undone."), cmp.Or(err, Remove(tx, *s))
}
