// Package access ends the work that rested on access which the owner has taken back.
package access

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Service ends the work of those who have lost access, and serves /unlink.
type Service struct {
	db     *store.DB
	people people.Directory
	turns  *turn.Runner
	tasks  *tasks.Service
	outbox *outbox.Outbox
	// terminal gateways may lack the variables that admit people to the service, so they end nothing at start-up.
	terminal bool
}

// New returns a Service.
func New(db *store.DB, directory people.Directory, turns *turn.Runner, taskService *tasks.Service, out *outbox.Outbox, terminal bool) *Service {
	return &Service{db, directory, turns, taskService, out, terminal}
}

// Register adds /unlink, and the job that follows a revocation.
func (s *Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, s.commands)
	jobs.Handle(r.Jobs, s.revoke)
	if !s.terminal {
		r.Started = append(r.Started, s.endShutOut)
	}
}

// revoke ends the work of a member who has been removed, or of a member or a group that has lost a folder.
func (s *Service) revoke(ctx context.Context, job people.RevocationJob) error {
	return s.db.Update(ctx, func(tx *store.Tx) error {
		if err := s.endShutOut(tx); err != nil || job.Dir == "" {
			return err
		}
		return errors.Join(s.endWorkOf(tx, job), s.pauseCommands(tx, job.Holder, job.Dir))
	})
}

// endShutOut ends the turns, tasks, prompts and unsent messages of everyone who has
// been removed. It also runs at start-up, since allow_from may have changed.
func (s *Service) endShutOut(tx *store.Tx) error {
	involved, err := tx.PeopleWithWork()
	for _, p := range involved {
		out, err := s.people.ShutOut(tx, p)
		if out {
			err = s.endAllOf(tx, p)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (s *Service) endAllOf(tx *store.Tx, p store.Person) error {
	ids, err := tx.ConversationsOf("", p.ID)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := s.endWork(tx, id, "Stopped, since the user is no longer admitted."); err != nil {
			return err
		}
	}
	// This takes the notices of those endings too: someone who is shut out is told nothing.
	unsent, readErr := tx.AllUnsent()
	_, err = s.outbox.DismissAll(tx, unsent, func(d store.Delivery) bool {
		m := d.Message
		return slices.Contains(ids, m.Conversation) || p.Home != nil && m.To == *p.Home && m.Deletes == "" && m.Amends == 0
	})
	return cmp.Or(readErr, err)
}

// endWorkOf ends all that began while a holder had a folder. Any of it may still use the folder, or quote from it.
func (s *Service) endWorkOf(tx *store.Tx, job people.RevocationJob) error {
	ids, err := tx.ConversationsUnder(job.Holder)
	for _, id := range ids {
		c, err := tx.Conversation(id)
		if err != nil {
			return err
		}
		actor, err := tx.Person(c.Actor)
		if err != nil {
			return err
		}
		dropped, err := s.turns.DropReplies(tx, c, true)
		if err != nil {
			return err
		}
		notice := s.people.Language(actor).T("I have stopped, since the owner has closed the shared folder %s.", md.Code(filepath.Base(job.Dir)))
		running, err := tx.RunningTasks(c.Actor)
		untouched := !c.Background && (c.State == store.Idle || !slices.Contains(job.Turns, store.TurnRef{Conversation: id, Seq: c.TurnSeq}))
		if err == nil && untouched && (len(dropped) > 0 || slices.ContainsFunc(running, func(t store.Task) bool { return t.Parent == id })) {
			err = s.outbox.Tell(tx, c, c.Target, notice)
		}
		if err == nil && !untouched {
			err = s.endWork(tx, id, notice)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// pauseCommands takes back the consent to a holder's scheduled commands, since any of them may use the folder.
func (s *Service) pauseCommands(tx *store.Tx, holder, dir string) error {
	held, err := schedule.LockHeldBy(tx, holder)
	for _, job := range held {
		if !job.Consented {
			continue
		}
		p, err := tx.Person(job.Person)
		if err == nil && job.Enabled && !job.Next.IsZero() {
			err = s.outbox.Say(tx, store.Target{To: job.Target.To}, s.people.Language(p).T(
				"I have paused the job %s, since the owner has closed the shared folder %s. Ask me to schedule it again if it does not need that folder.",
				md.Code(job.Name), md.Code(filepath.Base(dir))))
		}
		job.Enabled, job.Consented, job.Permit = false, false, permit.Permit{}
		if err := errors.Join(err, schedule.Save(tx, &job)); err != nil {
			return err
		}
	}
	return err
}

// endWork stops a conversation's task, or ends its turn with a notice.
func (s *Service) endWork(tx *store.Tx, conversation int64, notice string) error {
	c, err := tx.Conversation(conversation)
	switch {
	case err != nil:
		return err
	case c.Background:
		return s.tasks.Stop(tx, c.ID, false)
	case c.State == store.Idle:
		return nil
	}
	return errors.Join(s.outbox.RemovePreview(tx, c), s.turns.End(tx, c, notice))
}
