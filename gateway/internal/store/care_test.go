package store

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

func TestTheAuditLogCannotBeRewritten(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.Audit(Audit{Event: WasStarted, Tool: "bash", Detail: "rm x"}) }))
		for _, statement := range []string{`DELETE FROM audit`, `UPDATE audit SET tool = 'glob'`, `UPDATE audit SET detail = 'ls'`} {
			if err := db.Update(t.Context(), func(tx *Tx) error { return tx.Exec(statement) }); err == nil || !strings.Contains(err.Error(), "append-only") {
				t.Errorf("%s: %v", statement, err)
			}
		}
		must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.eraseAuditDetails(0, func(string) bool { return true }) }))
		rows, err := db.Read(t.Context()).AuditLog(time.Unix(0, 0), "", 10)
		if must(t, err); len(rows) != 1 || rows[0].Tool != "bash" || rows[0].Detail != "" {
			t.Errorf("after erasing, the log is %+v", rows)
		}
	})
}

func TestWorkWhoseStartWentUnansweredIsQueuedAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		var inHand *DeliveryJob
		must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
			_, _, lostErr := tx.AddOutboxMessage(OutboxMessage{Target: chat}, "one")
			_, inHand, err = tx.AddOutboxMessage(OutboxMessage{Target: Target{To: channels.Address{Channel: "test", Chat: "2"}}}, "one")
			return cmp.Or(lostErr, err)
		}))
		defer db.Sending(*inHand)()
		var lost LostWork
		for sweep, want := range []int{0, 1, 0} {
			found, recovered, err := db.RecoverLostWork(t.Context(), "one", lost)
			if must(t, err); recovered != want {
				t.Errorf("sweep %d recovered %d, want %d", sweep, recovered, want)
			}
			lost = found
		}
		started := make(chan DeliveryJob, 2)
		startWorking(t, db, "one", handlers{Delivery: func(_ context.Context, job DeliveryJob) error {
			started <- job
			return nil
		}})
		if job := <-started; job.Queue != SendQueueOf(chat.To) {
			t.Errorf("%+v was started", job)
		}
	})
}

func TestPruningTakesOldSentLettersAndNoWaitingOne(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		must(t, db.Update(t.Context(), func(tx *Tx) error {
			id, claim, err := tx.AddOutboxMessage(OutboxMessage{Target: chat}, "one")
			_, _, waitingErr := tx.AddOutboxMessage(OutboxMessage{Target: Target{To: channels.Address{Channel: "test", Chat: "2"}}}, "one")
			return cmp.Or(err, waitingErr, tx.SaveDelivery(&Delivery{ID: id, State: Sent}), tx.ReleaseSendQueue(*claim))
		}))
		for _, step := range []struct {
			finished time.Time
			left     int64
		}{{time.Time{}, 2}, {time.Now().Add(-time.Hour), 2}, {time.Now().Add(time.Hour), 1}} {
			must(t, db.Prune(t.Context(), step.finished))
			must(t, db.Read(t.Context()).checkCount("outbox", step.left))
		}
		if d, err := db.Read(t.Context()).NextDelivery("test:2"); d == nil {
			t.Errorf("the waiting letter has gone: %v", err)
		}
	})
}
