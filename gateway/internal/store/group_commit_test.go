package store

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestChangesThatShareACommitFailAndPanicAlone(t *testing.T) {
	db, err := Open(t.Context(), options(t, ""))
	must(t, err)
	defer db.Close()
	const changes = 3 * maxGroup
	refused := errors.New("refused")
	var all sync.WaitGroup
	var transactions sync.Map
	db.commits.mu.Lock()
	for n := range changes {
		all.Go(func() {
			defer func() {
				if panicked := recover() != nil; panicked != (n%3 == 2) {
					t.Errorf("change %d: panicked = %v", n, panicked)
				}
			}()
			err := db.Update(t.Context(), func(tx *Tx) error {
				transactions.Store(tx.tx, true)
				if _, err := tx.FirstSight(strconv.Itoa(n)); err != nil || n%3 == 0 {
					return err
				}
				if n%3 == 2 {
					panic("broken")
				}
				return refused
			})
			if (err == nil) != (n%3 == 0) || err != nil && !errors.Is(err, refused) {
				t.Errorf("change %d: %v", n, err)
			}
		})
	}
	for db.commits.queued.Load() < changes {
		runtime.Gosched()
	}
	db.commits.mu.Unlock()
	all.Wait()

	must(t, db.Read(t.Context()).checkCount("seen_messages", changes/3))
	must(t, db.Read(t.Context()).checkCount("seen_messages WHERE id % 3 = 0", changes/3))
	commits := 0
	for range transactions.Range {
		commits++
	}
	if commits >= changes/2 {
		t.Errorf("%d changes took %d transactions", changes, commits)
	}
}

func TestAFailedCommitFailsEveryChangeInIt(t *testing.T) {
	db, err := Open(t.Context(), options(t, ""))
	must(t, err)
	defer db.Close()
	var second sync.WaitGroup
	err = db.Update(t.Context(), func(tx *Tx) error {
		tx.AfterCommit(func() { t.Error("an effect ran") })
		second.Go(func() {
			_ = db.Update(t.Context(), func(tx *Tx) error { // The key is checked only by the commit.
				return cmp.Or(tx.Exec(`PRAGMA defer_foreign_keys = 1`), tx.Exec(`INSERT INTO leases (name, replica_id) VALUES ('a', 'nobody')`))
			})
		})
		for db.commits.queued.Load() == 0 {
			runtime.Gosched()
		}
		_, err := tx.FirstSight("key")
		return err
	})
	if second.Wait(); err == nil {
		t.Error("the first change was reported as stored")
	}
	must(t, db.Read(t.Context()).checkCount("seen_messages", 0))
}

func TestNothingIsStoredAfterAWriteHasFailedForWantOfRoom(t *testing.T) {
	db, err := Open(t.Context(), options(t, ""))
	must(t, err)
	defer db.Close()
	pages, err := One(db.Read(t.Context()), Column[int], `PRAGMA page_count`)
	must(t, cmp.Or(err, db.Read(t.Context()).Exec(fmt.Sprint(`PRAGMA max_page_count = `, pages+2))))
	err = db.Update(t.Context(), func(tx *Tx) error {
		_ = tx.SetChannelNote("bot", "large", strings.Repeat("x", 1<<20))
		_, _ = tx.FirstSight("small")
		return nil
	})
	if !errors.Is(err, ErrUnwritable) {
		t.Errorf("got %v", err)
	}
	must(t, db.Read(t.Context()).checkCount("seen_messages", 0))
}
