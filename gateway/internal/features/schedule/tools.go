package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// TurnSchedules is the schedules as one turn's tools see them.
type TurnSchedules struct {
	Scheduler *Scheduler
	agents.Turn
}

func (p TurnSchedules) withSchedules(ctx context.Context, use func(List, *store.Conversation) error) error {
	return p.Commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		return use(ListOf(tx, c, p.Person, lang.English), c)
	})
}

// Now implements [work.Schedules].
func (p TurnSchedules) Now() time.Time {
	return p.Scheduler.DB.Now().In(p.Scheduler.People.Location(p.Person))
}

// Save implements [work.Schedules]. A command that only a mode or a grant let
// through is judged again at each run.
func (p TurnSchedules) Save(ctx context.Context, call string, job work.Job) error {
	return p.withSchedules(ctx, func(b List, c *store.Conversation) error {
		consent, err := b.Tx.LastApproval(c.ID, c.TurnSeq, call)
		if err != nil {
			return err
		}
		s := Schedule{Job: job, Conversation: c.ID, Turn: c.TurnSeq, Target: c.Target, Consented: consent != nil && job.Command() != ""}
		if s.Swayed, err = tasks.Swayed(b.Tx, c); err != nil {
			return err
		}
		if job.Watch != nil {
			s.Next = b.Tx.Now() // Changes count from this first look.
		}
		old, err := b.Namesake(job.Name)
		if old != nil {
			err = keepFormer(b.Tx, c, *old)
		}
		if err = cmp.Or(err, b.Save(s)); err != nil || !s.Swayed || job.Kind != work.Reminder || consent != nil {
			return err
		}
		return p.Scheduler.offerUndo(b, c, job)
	})
}

// Namesake implements [work.Schedules].
func (p TurnSchedules) Namesake(ctx context.Context, name string) (job *work.Job, err error) {
	err = p.withSchedules(ctx, func(b List, _ *store.Conversation) error {
		old, err := b.Namesake(name)
		if job = nil; old != nil {
			job = &old.Job
		}
		return err
	})
	return job, err
}

// undoably changes a schedule, having recorded it for /undo.
func (p TurnSchedules) undoably(ctx context.Context, name string, change func(List) error) error {
	return p.withSchedules(ctx, func(b List, c *store.Conversation) error {
		s, err := b.Find(name)
		if err != nil {
			return err
		}
		return cmp.Or(keepFormer(b.Tx, c, *s), change(b))
	})
}

// Jobs implements [work.Schedules].
func (p TurnSchedules) Jobs(ctx context.Context) (jobs []work.Job, err error) {
	err = p.withSchedules(ctx, func(b List, _ *store.Conversation) error {
		all, err := b.All()
		jobs = nil
		for _, s := range all {
			jobs = append(jobs, s.Job)
		}
		return err
	})
	return jobs, err
}

// Delete implements [work.Schedules].
func (p TurnSchedules) Delete(ctx context.Context, name string) error {
	return p.undoably(ctx, name, func(b List) error { return b.Delete(name) })
}

// Toggle implements [work.Schedules].
func (p TurnSchedules) Toggle(ctx context.Context, name string, enabled bool) error {
	return p.undoably(ctx, name, func(b List) error { return b.Toggle(name, enabled) })
}

// Trigger implements [work.Schedules].
func (p TurnSchedules) Trigger(ctx context.Context, name string) error {
	return p.withSchedules(ctx, func(b List, _ *store.Conversation) error { return p.Scheduler.RunNow(b, name, true) })
}

// RunNow starts a run beside a schedule's own times. Consent to its command was
// for those, so it counts only if whoever may give it has agreed to this run.
func (k *Scheduler) RunNow(b List, name string, agreed bool) error {
	s, err := b.Find(name)
	if err != nil {
		return err
	}
	if runs, err := Runs(b.Tx, *s); err != nil || slices.ContainsFunc(runs, func(r Run) bool { return r.State == work.Running }) {
		return cmp.Or(err, error(people.Refusal(b.Lang.T("%s is still running, so I have not started it again.", s.Name))))
	}
	last := s.Last
	s.Last = ""
	consented, held := s.Consented, s.Permit
	if !agreed {
		s.Consented, s.Permit = false, permit.Permit{Sites: slices.Concat(held.Sites, slices.DeleteFunc(slices.Clone(held.Hosts), isAnyHost))}
	}
	err = k.Run(b.Tx, s, b.Tx.Now(), "")
	if s.Consented, s.Permit = consented, held; err == nil && s.Last == string(Skipped) {
		runs, err := Runs(b.Tx, *s)
		if err != nil {
			return err
		}
		return people.Refusal(b.Lang.T("%s cannot run now: %s", s.Name, runs[0].Detail))
	}
	s.Last = cmp.Or(s.Last, last)
	return errors.Join(err, Save(b.Tx, s))
}

func isAnyHost(host string) bool { return host == permit.AnyHost }
