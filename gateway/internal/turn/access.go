package turn

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Revoke ends the work of a member who has been removed, or of a member or a group that has lost a folder.
func (r *Runner) Revoke(ctx context.Context, job store.RevocationJob) error {
	return r.DB.Update(ctx, func(tx *store.Tx) error {
		if err := r.EndShutOut(tx); err != nil || job.Dir == "" {
			return err
		}
		return r.endWorkOf(tx, job.Holder, job.Dir)
	})
}

// EndShutOut ends the turns, tasks, prompts and unsent messages of everyone who has
// been removed. It also runs at start-up, since allow_from may have changed.
func (r *Runner) EndShutOut(tx *store.Tx) error {
	involved, err := tx.PeopleWithWork()
	for _, p := range involved {
		out, err := r.People.ShutOut(tx, p)
		if out {
			err = r.endAllOf(tx, p)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (r *Runner) endAllOf(tx *store.Tx, p store.Person) error {
	ids, err := tx.ConversationsOf("", p.ID)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := r.endWork(tx, id, "Stopped, since the user is no longer admitted."); err != nil {
			return err
		}
	}
	// This takes the notices of those endings too: someone who is shut out is told nothing.
	unsent, readErr := tx.AllUnsent()
	_, err = r.Outbox.DismissAll(tx, unsent, func(l store.OutboxMessage) bool {
		return slices.Contains(ids, l.Conversation) || p.Home != nil && l.To == *p.Home && l.Deletes == "" && l.Amends == 0
	})
	return cmp.Or(readErr, err)
}

// endWorkOf ends all that began while a holder had a folder. Any of it may still use the folder, or quote from it.
func (r *Runner) endWorkOf(tx *store.Tx, holder, dir string) error {
	ids, err := tx.ConversationsUnder(holder)
	for _, id := range ids {
		c, err := tx.Conversation(id)
		if err != nil {
			return err
		}
		actor, err := tx.Person(c.Actor)
		if err != nil {
			return err
		}
		dropped, err := r.DropReplies(tx, c)
		if err != nil {
			return err
		}
		notice := r.People.Language(actor).T("I have stopped, since the owner has closed the shared folder %s.", md.Code(filepath.Base(dir)))
		tasks, err := tx.RunningTasks(c.Actor)
		if err == nil && c.State == store.Idle && !c.Background && (dropped > 0 || slices.ContainsFunc(tasks, func(t store.Task) bool { return t.Parent == id })) {
			err = r.Outbox.Tell(tx, c, c.Target, notice)
		}
		if err := errors.Join(err, r.endWork(tx, id, notice)); err != nil {
			return err
		}
	}
	return err
}

// endWork stops a conversation's task, or ends its turn with a notice.
func (r *Runner) endWork(tx *store.Tx, conversation int64, notice string) error {
	c, err := tx.Conversation(conversation)
	switch {
	case err != nil:
		return err
	case c.Background:
		return r.Tasks.Stop(tx, c.ID, false)
	case c.State == store.Idle:
		return nil
	}
	_, unanswered, err := r.clearAhead(tx, c, store.Person{Name: "ohmo"})
	if err == nil {
		err = errors.Join(r.Outbox.RemovePreview(tx, c), r.end(tx, c, unanswered, notice))
	}
	return cmp.Or(err, tx.Save(c))
}
