package store

import (
	"context"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
)

// maxClaims is how many turns one transaction starts by itself. Any more get jobs.
const maxClaims = 16

// TurnStarter lets a replica start the turns that it causes straight from their commits, which
// saves the cost of a job. The conversation's row then names the replica, for as long as its epoch lasts.
type TurnStarter struct {
	Replica string
	Workers *jobs.Workers
	// Run is the handler of a [TurnJob].
	Run func(context.Context, TurnJob) error
}

// StartTurnsWith takes a starter whose workers have started, or nil for every turn to get a job again.
func (db *DB) StartTurnsWith(starter *TurnStarter) { db.starter.Store(starter) }

// claim is the replica that runs a conversation's turn without a job, and the epoch at which it does.
type claim struct {
	replica string
	epoch   int64
}

// claimedTurns selects the turns that run without a job.
const claimedTurns = `SELECT id, epoch FROM conversations WHERE state <> 'idle' AND claimed_epoch = epoch AND claimed_by `

func (j *TurnJob) fields() []any { return []any{&j.Conversation, &j.Epoch} }

// Wake gives the conversation to a new run of its turn, which fences any older one.
func (tx *Tx) Wake(c *Conversation) error {
	if tx.starter == nil || tx.db.olderReplicas.Load() || len(tx.claimed) >= min(maxClaims, tx.starter.Workers.Room()) {
		return tx.Requeue(c, 0)
	}
	c.State = Running
	c.Epoch++
	c.claim = claim{tx.starter.Replica, c.Epoch}
	tx.claimed = append(tx.claimed, TurnJob{c.ID, c.Epoch})
	return nil
}

// Requeue is Wake by way of a job, which starts after delay on any replica.
func (tx *Tx) Requeue(c *Conversation, delay time.Duration) error {
	c.State = Running
	c.Epoch++
	return tx.Enqueue(TurnJob{c.ID, c.Epoch}, delay)
}

// Claimed returns the turns that this process will start if the transaction commits.
func (tx *Tx) Claimed() []TurnJob { return tx.claimed }

// startClaimed leaves a turn that is cut short, or never starts, to be recovered when the replica leaves.
func (tx *Tx) startClaimed() {
	db, starter := tx.db, tx.starter
	for _, job := range tx.claimed {
		starter.Workers.Go(func(ctx context.Context) {
			defer db.hold(job)()
			if starter.Run(ctx, job) == nil {
				return
			}
			// Another replica need not wait for the end of this one's drain.
			_ = db.Update(ctx, func(tx *Tx) error {
				return tx.requeueTurn(job, func(int) time.Duration { return jobs.RetryAfter })
			})
		})
	}
}

// requeueTurn gives a turn to a new job, unless it has passed from job. delay gets its count of attempts.
func (tx *Tx) requeueTurn(job TurnJob, delay func(attempts int) time.Duration) error {
	c, err := tx.Own(job)
	if errors.Is(err, ErrFenced) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(tx.Requeue(c, delay(c.Attempts)), tx.Save(c))
}

// CheckCurrent returns ErrFenced if a turn has passed from job. It takes no lock.
func (tx *Tx) CheckCurrent(job TurnJob) error {
	found, err := First(tx, Column[int64], `SELECT id FROM conversations WHERE id = $1 AND epoch = $2`, job.Conversation, job.Epoch)
	if found == nil && err == nil {
		return ErrFenced
	}
	return err
}

// NoteOlderReplicas has turns get jobs for as long as a replica of an older release might have to take them over.
func (tx *Tx) NoteOlderReplicas() error {
	older, err := One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM replicas WHERE NOT recovers_claims)`)
	tx.AfterCommit(func() { tx.db.olderReplicas.Store(older) })
	return err
}
