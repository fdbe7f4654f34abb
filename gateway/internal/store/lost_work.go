package store

import (
	"context"
	"slices"
)

// Sending marks a claim from [Tx.AddOutboxMessage] as in hand, until done is called.
func (db *DB) Sending(claim DeliveryJob) (done func()) {
	db.sending.Store(claim, true)
	return func() { db.sending.Delete(claim) }
}

// LostWork is work that the database shows with a replica which is not doing it.
// That happens when a commit goes through and its answer is lost.
type LostWork struct {
	jobs   []int64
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
	queues, err := All(read, (*DeliveryJob).fields, `SELECT id, epoch FROM lanes WHERE replica_id = $1`, replica)
	if err != nil {
		return before, 0, err
	}
	var lost LostWork
	now.jobs, lost.jobs = notInProgress(running, db.jobs.IsWorking, before.jobs)
	now.queues, lost.queues = notInProgress(queues, func(claim DeliveryJob) bool {
		_, ok := db.sending.Load(claim)
		return ok
	}, before.queues)
	if len(lost.jobs)+len(lost.queues) == 0 {
		return now, 0, nil
	}
	return now, len(lost.jobs) + len(lost.queues), db.Update(ctx, func(tx *Tx) error {
		for _, id := range lost.jobs {
			if _, err := tx.recoverJobs(db.jobs.OfReplica(), id, replica); err != nil {
				return err
			}
		}
		return tx.handOver(lost.queues)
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
