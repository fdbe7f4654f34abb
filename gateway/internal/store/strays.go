package store

import (
	"context"
	"slices"
	"sync"
)

// inHand is the work that this process is doing: job ids, and claims on send queues.
type inHand struct {
	jobs, queues sync.Map
}

// Sending marks a claim from [Tx.AddOutboxMessage] as in hand, until done is called.
func (db *DB) Sending(claim DeliveryJob) (done func()) {
	growStack()
	db.inHand.queues.Store(claim, true)
	return func() { db.inHand.queues.Delete(claim) }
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
	jobs, err := all(read, column[int64], `SELECT id FROM river_job WHERE state = 'running' AND `+db.dialect.jobWorker+` = $1`, replica)
	if err != nil {
		return before, 0, err
	}
	queues, err := all(read, (*DeliveryJob).fields, `SELECT id, epoch FROM lanes WHERE replica_id = $1`, replica)
	if err != nil {
		return before, 0, err
	}
	var lost Strays
	now.jobs, lost.jobs = astray(jobs, &db.inHand.jobs, before.jobs)
	now.queues, lost.queues = astray(queues, &db.inHand.queues, before.queues)
	if len(lost.jobs)+len(lost.queues) == 0 {
		return now, 0, nil
	}
	return now, len(lost.jobs) + len(lost.queues), db.Update(ctx, func(tx *Tx) error {
		for _, id := range lost.jobs {
			if _, err := tx.recoverJobs(`id = $1 AND `+db.dialect.jobWorker+` = $2`, id, replica); err != nil {
				return err
			}
		}
		return tx.handOver(lost.queues)
	})
}

func astray[T comparable](shown []T, held *sync.Map, before []T) (fresh, again []T) {
	for _, work := range shown {
		switch _, isHeld := held.Load(work); {
		case isHeld:
		case slices.Contains(before, work):
			again = append(again, work)
		default:
			fresh = append(fresh, work)
		}
	}
	return fresh, again
}
