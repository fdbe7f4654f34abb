package store

import (
	"context"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
)

// Sending marks a claim from [Tx.AddOutboxMessage] as in hand, until done is called.
func (db *DB) Sending(claim DeliveryJob) (done func()) { return db.hold(claim) }

func (db *DB) hold(claim jobs.Job) (done func()) {
	db.inHand.Store(claim, true)
	return func() { db.inHand.Delete(claim) }
}

func holds[T jobs.Job](db *DB) func(T) bool {
	return func(claim T) bool {
		_, ok := db.inHand.Load(claim)
		return ok
	}
}

// LostWork is work that the database shows with a replica which is not doing it.
// That happens when a commit goes through and its answer is lost.
type LostWork struct {
	jobs   []int64
	turns  []TurnJob
	queues []DeliveryJob
}

// RecoverLostWork queues again what was already lost at the call before, since
// all work looks so for a moment as it starts and as it ends. It returns the rest.
func (db *DB) RecoverLostWork(ctx context.Context, replica string, before LostWork) (now LostWork, recovered int, err error) {
	read := db.Read(ctx)
	running, err := All(read, Column[int64], db.jobs.SelectRunning(), replica)
	if err != nil {
		return before, 0, err
	}
	turns, err := All(read, (*TurnJob).fields, claimedTurns+`= $1 ORDER BY id`, replica)
	if err != nil {
		return before, 0, err
	}
	queues, err := All(read, (*DeliveryJob).fields, `SELECT id, epoch FROM lanes WHERE replica_id = $1`, replica)
	if err != nil {
		return before, 0, err
	}
	var lost LostWork
	now.jobs, lost.jobs = notInProgress(running, db.jobs.IsWorking, before.jobs)
	now.turns, lost.turns = notInProgress(turns, holds[TurnJob](db), before.turns)
	now.queues, lost.queues = notInProgress(queues, holds[DeliveryJob](db), before.queues)
	if recovered = len(lost.jobs) + len(lost.turns) + len(lost.queues); recovered == 0 {
		return now, 0, nil
	}
	return now, recovered, db.Update(ctx, func(tx *Tx) error {
		for _, id := range lost.jobs {
			if _, err := tx.recoverJobs(db.jobs.OfReplica(), id, replica); err != nil {
				return err
			}
		}
		return tx.handOver(lost.turns, lost.queues)
	})
}

func notInProgress[T comparable](shown []T, held func(T) bool, before []T) (fresh, again []T) {
	for _, work := range shown {
		switch {
		case held(work):
		case slices.Contains(before, work):
			again = append(again, work)
		default:
			fresh = append(fresh, work)
		}
	}
	return fresh, again
}
