package turn

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
)

// unrecordedSpend holds the calls that are not in the ledger yet. They go in with the turn's
// next commit, so that a call needs no commit of its own.
type unrecordedSpend struct {
	mu   sync.Mutex
	owed []model.Spend
	// next is the most that the coming call may cost, and release frees the budget reserved for the last.
	next    model.Spend
	release func()
}

func (s *session) Spent(spend model.Spend) {
	s.spend.mu.Lock()
	defer s.spend.mu.Unlock()
	if t := s.place.Task; t != nil && spend.Purpose == "turn" {
		if spend.Purpose = "job"; t.Source == store.FromTask {
			spend.Purpose = "subagent"
		}
	}
	s.spend.owed = append(s.spend.owed, spend)
	for kind, n := range map[string]int{"input": spend.Usage.Input, "cached": spend.Usage.Cached, "output": spend.Usage.Output} {
		s.metrics.Tokens.WithLabelValues(kind).Add(float64(max(0, n)))
	}
}

func (t *unrecordedSpend) unpaid() []model.Spend {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.owed)
}

// free gives back the part of the budget that was reserved for a call, if any.
func (t *unrecordedSpend) free() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.release != nil {
		t.release()
	}
}

// charge records the unrecorded calls, if tx commits.
func (s *session) charge(tx *store.Tx) error {
	owed := s.spend.unpaid()
	if len(owed) == 0 {
		return nil
	}
	for _, spend := range owed {
		if err := s.budget.Charge(tx, s.conversation, spend); err != nil {
			return err
		}
	}
	tx.AfterCommit(s.spend.free)
	tx.AfterCommit(func() {
		s.spend.mu.Lock()
		defer s.spend.mu.Unlock()
		s.spend.owed = s.spend.owed[len(owed):]
	})
	return nil
}

// OverBudget reports whether a budget would hold a person's next turn.
func (r *Runner) OverBudget(tx *store.Tx, p store.Person, persona string) (bool, error) {
	return r.budget.Holds(tx, p, persona)
}

// settle is charge for a turn with no commit ahead. It is not fenced: a call that
// was stopped is paid for all the same.
func (s *session) settle(ctx context.Context) error {
	defer s.spend.free()
	if len(s.spend.unpaid()) == 0 {
		return nil
	}
	return s.db.Update(context.WithoutCancel(ctx), s.charge)
}

// Expect implements [harness.Forecaster].
func (s *session) Expect(most model.Spend) { s.spend.next = most }

func (s *session) Admit(ctx context.Context) error {
	if err := s.settle(ctx); err != nil {
		return err
	}
	release, hold, err := s.budget.Reserve(ctx, s.actor.ID, s.spend.next)
	s.spend.mu.Lock()
	s.spend.release = release
	s.spend.mu.Unlock()
	if hold == nil {
		return err
	}
	return s.hold(ctx, *hold)
}

func (s *session) Exhausted(ctx context.Context, failure *model.Error) error {
	return s.hold(ctx, store.Hold{Until: s.db.Read(ctx).Now().Add(failure.RetryAfter), Reason: failure.Advice})
}

func (s *session) hold(ctx context.Context, hold store.Hold) error {
	err := s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		err := s.approvals.Hold(tx, c, s.Lang, hold)
		if errors.Is(err, approval.ErrNoOwner) {
			return s.abandon(tx, c, s.T("The budget is used up, and I have no owner to ask for more."))
		}
		return err
	})
	if err != nil {
		return err
	}
	return errParked
}

// stoppedAtHold reports whether the turn was woken by a refusal to go on.
func stoppedAtHold(tx *store.Tx, c *store.Conversation) (bool, error) {
	if !c.Begun() {
		return false, nil
	}
	a, err := tx.LastApproval(c.ID, c.TurnSeq, store.HoldID)
	return a != nil && a.Ruling == store.Denied, err
}
