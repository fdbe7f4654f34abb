package turn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// session is the harness's transcript, approver and meter for one attempt at a job.
type session struct {
	*Runner
	lang.Lang
	job store.TurnJob
	// conversation is as the attempt found it.
	conversation *store.Conversation
	actor        store.Person
	place        agents.Place
	scope        store.TaskScope
	live         *outbox.Live
	spend        unrecordedSpend
	// writing takes the reply that is being written.
	writing *writing
}

// begin counts the attempt, and gives a new turn its first message.
func (s *session) begin(tx *store.Tx) (err error) {
	c, err := tx.Own(s.job)
	if err != nil {
		return err
	}
	if err := s.locate(tx, c); err != nil {
		return err
	}
	c.State = store.Running
	c.Attempts++
	stopped, err := stoppedAtHold(tx, c)
	switch {
	case err != nil:
	case stopped:
		err = s.Stop(tx, c, s.actor, c.Target, "")
	case c.Attempts > 1+maxResumes:
		err = s.abandon(tx, c, s.T(
			"I gave up on this: it was interrupted and resumed %d times without getting further. Send a message to try again.", maxResumes))
	case !c.Begun():
		err = s.takeFirst(tx, c)
	}
	if err != nil {
		return err
	}
	return tx.Save(c)
}

// locate loads the conversation's actor and working folders.
func (s *session) locate(tx *store.Tx, c *store.Conversation) (err error) {
	s.conversation = c
	if s.actor, err = tx.Person(c.Actor); err != nil {
		return err
	}
	s.Lang = s.people.Language(s.actor)
	if s.scope, err = tx.ScopeOf(c); err != nil {
		return err
	}
	s.place, err = s.agents.PlaceOf(tx, c, s.actor)
	return err
}

func (s *session) runAgent(ctx context.Context) error {
	agent, err := s.agents.ForTurn(agents.Turn{Conversation: s.conversation, Person: s.actor, Commit: s.commit}, s.place)
	if err != nil {
		s.log.Error("a turn cannot start", "turn", turnID(s.conversation), "error", err)
		return s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
			return s.abandon(tx, c, s.T("I cannot work until this is fixed: %s", md.Lines(s.Explain(err))))
		})
	}
	agent.Echoes = append(slices.Clip(s.hooks.Echoes), intake.QuotesAgent)
	return agent.Run(ctx, harness.Session{Transcript: s, Approver: s, Meter: s, Outage: s.waitOut, Observer: s.observer()})
}

// abandon ends the turn with a notice. If it has not begun, its first message
// goes with it, or the next turn would fail on the same one.
func (s *session) abandon(tx *store.Tx, c *store.Conversation, notice string) error {
	var unanswered []harness.Entry
	if !c.Begun() {
		waiting, err := tx.Inbox(c.ID)
		if err != nil {
			return err
		}
		if unanswered, err = take(tx, c, waiting[:min(1, len(waiting))]); err != nil {
			return err
		}
	}
	return s.end(tx, c, unanswered, notice)
}

// commit is the fenced write behind everything that a turn stores.
func (s *session) commit(ctx context.Context, change func(*store.Tx, *store.Conversation) error) error {
	return s.live.Still(func() (c *store.Conversation, err error) {
		err = s.db.Update(ctx, func(tx *store.Tx) (err error) {
			if c, err = tx.Own(s.job); err != nil {
				return err
			}
			if err := change(tx, c); err != nil {
				return err
			}
			if err := s.charge(tx); err != nil {
				return err
			}
			return tx.Save(c)
		})
		if err == nil {
			s.writing.restart(c.NextSeq)
		}
		return c, err
	})
}

func (s *session) Entries(ctx context.Context) ([]harness.Entry, error) {
	return s.db.Read(ctx).Entries(s.conversation.ID, s.conversation.ContextSeq)
}

func (s *session) Append(ctx context.Context, entries ...harness.Entry) error {
	if entries[0].Kind == harness.StartEntry && s.draining.Load() {
		return errDraining
	}
	var shutOut bool
	notices := s.prepareAnswer(ctx, entries)
	err := s.commit(ctx, func(tx *store.Tx, c *store.Conversation) (err error) {
		// A removal made from the command line may not have reached the turn yet.
		if shutOut, err = s.people.ShutOut(tx, s.actor); err != nil {
			return err
		}
		if shutOut {
			return tx.Enqueue(people.RevocationJob{}, 0)
		}
		target := c.Target
		err = s.record(tx, c, s.Lang, entries)
		for _, notice := range notices {
			err = errors.Join(err, s.outbox.Tell(tx, c, target, notice))
		}
		return err
	})
	if shutOut && err == nil {
		return store.ErrFenced
	}
	return err
}

func (s *session) Steer(ctx context.Context) (joined []harness.Entry, err error) {
	// Most steps find nothing, and need no transaction to learn it.
	waiting, err := s.completeInbox(ctx)
	if err != nil || len(joiners(waiting)) == 0 {
		return nil, err
	}
	err = s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		waiting, err := tx.Inbox(c.ID)
		if err != nil {
			return err
		}
		if joined, err = s.takeToRead(tx, c, readyPrefix(joiners(waiting))); err != nil {
			return err
		}
		return tx.Append(c, joined...)
	})
	return joined, err
}

func (s *session) Decision(ctx context.Context, callID string) (*harness.Decision, error) {
	a, err := s.db.Read(ctx).LastApproval(s.conversation.ID, s.conversation.TurnSeq, callID)
	return approval.DecisionOn(a, callID), err
}

func (s *session) Granted(ctx context.Context, needs []permission.Grant) (bool, error) {
	for _, need := range needs {
		if has, err := s.db.Read(ctx).HasGrant(s.actor.ID, s.conversation.ID, need); err != nil || !has {
			return false, err
		}
	}
	return true, nil
}

// Permits implements [harness.PermitHolder].
func (s *session) Permits(ctx context.Context) (task permit.Permit, lasting []permit.Permit, err error) {
	return s.db.Read(ctx).PermitsIn(s.actor.ID, s.scope)
}

func (s *session) Ask(ctx context.Context, req harness.Request) (harness.Decision, error) {
	if t := s.place.Task; t != nil && t.Covers(req, s.place.Work) {
		return harness.Decision{Choice: harness.Allowed}, nil
	}
	overtaken := false
	err := s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		waiting, err := tx.Inbox(c.ID)
		// A message that would have withdrawn the prompt a moment later does so now.
		if overtaken = len(fromPeople(joiners(waiting))) > 0; overtaken || err != nil {
			return err
		}
		err = s.approvals.Open(tx, c, req)
		if errors.Is(err, approval.ErrNoOwner) {
			return s.abandon(tx, c, s.T("That needs the owner's consent, and I have no owner yet."))
		}
		return err
	})
	if err == nil && !overtaken {
		err = errParked
	}
	return harness.Decision{Choice: harness.Withdrawn}, err
}

func (s *session) observer() harness.Observer {
	observer := harness.Observer{ModelError: func(err error) {
		s.writing.set("")
		s.live.Draft("")
		kind := model.Failure("other")
		if failure, ok := errors.AsType[*model.Error](err); ok {
			kind = failure.Kind
		}
		s.metrics.ModelErrors.WithLabelValues(string(kind)).Inc()
		s.log.Warn("a model request failed", "turn", turnID(s.conversation), "error", err)
	}}
	observer.FirstToken = func(wait time.Duration) { s.metrics.FirstTokenSeconds.Observe(wait.Seconds()) }
	observer.Text = func(soFar string) {
		if s.writing.set(soFar); s.people.Config.SendProgress {
			s.live.Draft(soFar)
		}
	}
	if s.people.Config.SendToolHints {
		observer.Tool = func(_, summary string) { s.live.Progress("⚙️ " + md.Text(clip.Line(summary, 120))) }
	}
	return observer
}
