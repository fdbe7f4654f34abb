// Package turn runs the harness on a stored conversation.
package turn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/approval"
	"github.com/ohmo-dev/ohmo/gateway/internal/intake"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/retry"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/metrics"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// maxResumes is how often a turn is resumed without progress before it is ended.
const maxResumes = 5

var (
	errParked   = errors.New("the turn waits for a decision")
	errDraining = errors.New("the gateway is stopping")
)

// Runner works turn jobs. It knows no feature: they take part through its hooks.
type Runner struct {
	db        *store.DB
	people    people.Directory
	agents    *agents.Factory
	intake    *intake.Intake
	outbox    *outbox.Outbox
	approvals *approval.Service
	budget    Budget
	hooks     *Hooks
	metrics   *metrics.Metrics
	log       *slog.Logger

	running      sync.Map // store.TurnJob → *activeJob
	begun        sync.Map // store.TurnJob → *session, from Begin until Run
	draining     atomic.Bool
	modelFailure atomic.Value // string
}

// New returns a Runner.
func New(
	db *store.DB, directory people.Directory, factory *agents.Factory, in *intake.Intake, out *outbox.Outbox, approvals *approval.Service, budget Budget, hooks *Hooks,
	m *metrics.Metrics, log *slog.Logger,
) *Runner {
	return &Runner{
		db: db, people: directory, agents: factory, intake: in, outbox: out, approvals: approvals,
		budget: budget, hooks: hooks, metrics: m, log: log,
	}
}

// activeJob is a turn that this process is working on.
type activeJob struct {
	cancel  context.CancelCauseFunc
	writing writing
}

// Run carries a turn on until it ends or parks. It returns an error only if the
// job must be run again.
func (r *Runner) Run(ctx context.Context, job store.TurnJob) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	active := &activeJob{cancel: cancel}
	r.running.Store(job, active)
	defer r.running.Delete(job)

	began := time.Now()
	err := retry.Do(ctx, r.log.With("conversation", job.Conversation), "go on with a turn", func() error {
		err := r.attempt(ctx, job, &active.writing)
		if errors.Is(err, errDraining) {
			cancel(errDraining)
		}
		return err
	})
	if errors.Is(err, store.ErrFenced) || errors.Is(context.Cause(ctx), store.ErrFenced) {
		return nil
	}
	r.metrics.TurnSeconds.Observe(time.Since(began).Seconds())
	return err
}

func (r *Runner) attempt(ctx context.Context, job store.TurnJob, w *writing) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	s, err := r.sessionOf(ctx, job)
	if err != nil || s.conversation.Epoch != job.Epoch {
		return err
	}
	s.writing = w
	ctx = lang.With(ctx, s.Lang)
	w.restart(s.conversation.NextSeq)
	s.live = r.outbox.Live(ctx, job, s.conversation)
	defer s.live.Close()
	defer func() {
		if err := s.settle(ctx); err != nil {
			r.log.Error("could not record a model call", "turn", turnID(s.conversation), "error", err)
		}
	}()
	begun, err := s.open(ctx)
	for begun && err == nil {
		if err = s.runAgent(ctx); !errors.Is(err, harness.ErrSwitched) {
			break
		}
		err = s.commit(ctx, s.locate)
	}
	if errors.Is(err, errParked) {
		return nil
	}
	return err
}

// Begin ends a transaction with the first step of each turn that it starts, which saves those a commit.
func (r *Runner) Begin(tx *store.Tx) error {
	tx.ActFor("")
	for _, job := range tx.Claimed() {
		s := &session{Runner: r, job: job}
		if err := s.begin(tx); errors.Is(err, store.ErrFenced) {
			continue
		} else if err != nil {
			return err
		}
		tx.AfterCommit(func() { r.begun.Store(job, s) })
	}
	return nil
}

// sessionOf begins an attempt, unless Begin has.
func (r *Runner) sessionOf(ctx context.Context, job store.TurnJob) (*session, error) {
	if s, ok := r.begun.LoadAndDelete(job); ok {
		// A /stop since then found nothing to cancel.
		return s.(*session), r.db.Read(ctx).CheckCurrent(job)
	}
	s := &session{Runner: r, job: job}
	err := r.db.Update(ctx, s.begin)
	if err != nil && !store.IsOutage(err) {
		err = errors.Join(err, r.countAttempt(ctx, job))
	}
	return s, err
}

// countAttempt makes up for a beginning that was rolled back, so that one which
// always fails is given up in the end.
func (r *Runner) countAttempt(ctx context.Context, job store.TurnJob) error {
	return r.db.Update(ctx, func(tx *store.Tx) error {
		c, err := tx.Own(job)
		if err != nil {
			return err
		}
		c.Attempts++
		return tx.Save(c)
	})
}

// Drain leaves new turns to the queue, and keeps turns from starting actions that the shutdown might cut short.
func (r *Runner) Drain() {
	r.db.StartTurnsWith(nil)
	r.draining.Store(true)
}

// CancelFenced cancels this replica's turns that another has stopped or taken over.
func (r *Runner) CancelFenced(ctx context.Context) error {
	fenced := map[store.TurnJob]bool{}
	for job := range r.running.Range {
		fenced[job.(store.TurnJob)] = true
	}
	if len(fenced) == 0 {
		return nil
	}
	current, err := r.db.Read(ctx).CurrentTurns()
	if err != nil {
		return err
	}
	for _, job := range current {
		delete(fenced, job)
	}
	for job := range fenced {
		r.cancel(job)
	}
	return nil
}

func (r *Runner) cancel(job store.TurnJob) {
	if active, ok := r.running.Load(job); ok {
		active.(*activeJob).cancel(store.ErrFenced)
	}
}
