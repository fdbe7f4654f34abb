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

// Strays is work that the database shows with a replica which is not doing it.
// That happens when a commit goes through and its answer is lost.
type Strays struct {
	jobs   []int64
	queues []DeliveryJob
}

// RecoverStrays queues again what was already astray at the call before, since
// all work looks so for a moment as it starts and as it ends. It returns the rest.
func (db *DB) RecoverStrays(ctx context.Context, replica string, before Strays) (now Strays, recovered int, err error) {
	read := db.Read(ctx)
	running, err := all(read, column[int64], db.jobs.SelectRunning(), replica)
	if err != nil {
		return before, 0, err
	}
	queues, err := all(read, (*DeliveryJob).fields, `SELECT id, epoch FROM lanes WHERE replica_id = $1`, replica)
	if err != nil {
		return before, 0, err
	}
	var lost Strays
	now.jobs, lost.jobs = astray(running, db.jobs.IsWorking, before.jobs)
	now.queues, lost.queues = astray(queues, func(claim DeliveryJob) bool {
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

func astray[T comparable](shown []T, held func(T) bool, before []T) (fresh, again []T) {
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
