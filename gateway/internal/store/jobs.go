package store

import (
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
)

// TurnJob runs a conversation's turn, if Epoch is still the conversation's.
type TurnJob struct {
	Conversation int64 `json:"conversation"`
	Epoch        int64 `json:"epoch"`
}

// DeliveryJob sends a send queue's messages, if Epoch is still the send queue's.
type DeliveryJob struct {
	Queue string `json:"lane"`
	Epoch int64  `json:"epoch"`
}

// ExpiryJob denies an approval that is still open.
type ExpiryJob struct {
	Approval string `json:"approval"`
	// Renewed means that it waits at a budget whose day or month is over, and so goes on instead.
	Renewed bool `json:"renewed,omitempty"`
}

func (TurnJob) Kind() string     { return "turn" }
func (DeliveryJob) Kind() string { return "delivery" }
func (ExpiryJob) Kind() string   { return "expiry" }

// RunsLocally implements [jobs.Local].
func (TurnJob) RunsLocally() {}

// Jobs returns the database's job queue.
func (db *DB) Jobs() *jobs.Queue { return db.jobs }

// Enqueue adds a job that starts after delay, if the transaction commits.
func (tx *Tx) Enqueue(job jobs.Job, delay time.Duration) error {
	if delay < tx.db.jobs.PollEvery {
		tx.AfterCommit(tx.db.jobs.Wake)
	}
	return tx.guard("INSERT INTO jobs", func() error { return tx.db.jobs.Insert(tx.ctx, tx.tx, job, delay, tx.recovering) })
}
