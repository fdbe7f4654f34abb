package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
)

// Beat records that a replica is alive, by the database's clock, which all
// replicas share.
func (tx *Tx) Beat(replica string) error {
	return tx.Exec(`INSERT INTO replicas (id, beat_at, recovers_claims) VALUES ($1, `+tx.SQLNow()+`, TRUE)
		ON CONFLICT (id) DO UPDATE SET beat_at = excluded.beat_at`, replica)
}

// RemoveSilent removes the replicas other than self that have not beaten for
// silence, with their leases, and reports whether there were any.
func (tx *Tx) RemoveSilent(self string, silence time.Duration) (bool, error) {
	return tx.Changed(`DELETE FROM replicas WHERE id <> $1 AND ($2 OR beat_at < `+tx.SQLNow()+` - $3)`,
		self, silence == 0, silence.Milliseconds())
}

// RemoveReplica removes a replica and its leases.
func (tx *Tx) RemoveReplica(replica string) error {
	return tx.Exec(`DELETE FROM replicas WHERE id = $1`, replica)
}

// TakeLease reports whether replica holds a lease, taking it if it is free.
func (tx *Tx) TakeLease(name, replica string) (bool, error) {
	err := tx.Exec(`INSERT INTO leases (name, replica_id) SELECT $1, id FROM replicas WHERE id = $2 ON CONFLICT DO NOTHING`, name, replica)
	if err != nil {
		return false, err
	}
	return One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM leases WHERE name = $1 AND replica_id = $2)`, name, replica)
}

// ReleaseLease frees a lease that replica holds.
func (tx *Tx) ReleaseLease(name, replica string) error {
	return tx.Exec(`DELETE FROM leases WHERE name = $1 AND replica_id = $2`, name, replica)
}

const living = `(SELECT id FROM replicas)`

// Recover queues again all the work that removed replicas had in hand, and
// returns how many pieces that was. crashed means that they did not stop by choice.
func (tx *Tx) Recover(crashed bool) (int, error) {
	tx.afterCrash = crashed
	recovered, err := tx.recoverJobs(tx.db.jobs.OfDeadReplicas(living))
	if err != nil {
		return 0, err
	}
	turns, err := All(tx, (*TurnJob).fields, claimedTurns+`NOT IN `+living+` ORDER BY id`)
	if err != nil {
		return 0, err
	}
	queues, err := All(tx, (*DeliveryJob).fields, `SELECT id, epoch FROM lanes WHERE replica_id IS NOT NULL AND replica_id NOT IN `+living)
	if err == nil {
		err = tx.handOver(turns, queues)
	}
	return recovered + len(turns) + len(queues), cmp.Or(err, tx.ExecAll(jobs.Disown(living)))
}

// recoverJobs takes back the running jobs that meet a condition, and counts the turns and deliveries.
func (tx *Tx) recoverJobs(which jobs.Orphans, args ...any) (int, error) {
	tx.recovering = true
	orphans, err := All(tx, (*jobs.Stored).Fields, tx.db.jobs.Take(which, `('turn', 'delivery')`), args...)
	if err != nil {
		return 0, err
	}
	for _, job := range orphans {
		if err := tx.recoverJob(job.Name, []byte(job.Args)); err != nil {
			return 0, err
		}
	}
	// Other jobs need no fence, being safe to run twice at once.
	return len(orphans), tx.Exec(jobs.Requeue(which), args...)
}

func (j *DeliveryJob) fields() []any { return []any{&j.Queue, &j.Epoch} }

// handOver gives claimed work to jobs.
func (tx *Tx) handOver(turns []TurnJob, queues []DeliveryJob) error {
	for _, turn := range turns {
		if err := tx.requeueTurn(turn, stagger); err != nil {
			return err
		}
	}
	for _, queue := range queues {
		if err := tx.recoverSendQueue(queue); err != nil {
			return err
		}
	}
	return nil
}

// recoverSendQueue counts a crash against the message that was being sent.
func (tx *Tx) recoverSendQueue(job DeliveryJob) error {
	d, err := tx.FirstDelivery(job)
	if d == nil || !tx.afterCrash {
		return cmp.Or(err, tx.HandOverSendQueue(job, 0))
	}
	d.Troubles().Crashes++
	return errors.Join(tx.HandOverSendQueue(job, stagger(d.Trouble.Crashes)), tx.SaveDelivery(d))
}

// stagger is the delay before work resumes that was under way in so many crashes.
// Repeated suspects resume at different times, so that the one which causes the
// crashes reaches its limit and the others do not.
func stagger(crashes int) time.Duration {
	if crashes < 3 {
		return 0
	}
	return rand.N(4 * time.Second)
}

func (tx *Tx) recoverJob(kind string, args []byte) error {
	if kind == (DeliveryJob{}).Kind() {
		var job DeliveryJob
		if err := json.Unmarshal(args, &job); err != nil {
			return err
		}
		return tx.recoverSendQueue(job)
	}
	var job TurnJob
	if err := json.Unmarshal(args, &job); err != nil {
		return err
	}
	return tx.requeueTurn(job, stagger)
}
