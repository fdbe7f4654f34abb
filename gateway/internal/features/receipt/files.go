package receipt

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/snapshot"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
)

// memberStoreBytes caps a member's snapshots.
const memberStoreBytes = 1 << 30

// storeOf returns a person's own store, so that their /undo can yield nobody else's content.
func (s *Service) storeOf(p store.Person) snapshot.Store {
	snapshots := snapshot.Store{Dir: s.Workspace.Snapshots(p.ID), MaxBytes: memberStoreBytes, MaxAge: s.Config.Retention.Artifacts}
	if p.Owner {
		snapshots.MaxBytes = snapshot.DefaultMaxBytes
	}
	return snapshots
}

func (s *Service) tracker(t agents.Turn, files undo.Files) *undo.Tracker {
	c := t.Conversation
	return &undo.Tracker{
		Files: files,
		Turn: func(ctx context.Context) (string, error) {
			o, err := originOf(s.DB.Read(ctx), c.ID, c.TurnSeq)
			return o.String(), err
		},
		Tell: func(ctx context.Context, text string) {
			if err := s.DB.Update(ctx, func(tx *store.Tx) error { return s.Outbox.Tell(tx, c, c.Target, text) }); err != nil {
				s.Log.Error("a warning about changed files could not be sent", "conversation", c.ID, "error", err)
			}
		},
	}
}

// origin is the turn from which some work stems.
type origin struct{ conversation, seq int64 }

func (o origin) String() string { return fmt.Sprint(o.conversation, ".", o.seq) }

// originOf follows a subagent's turn up to the one that started it, and a turn that a task's report
// began back to the one that started that task. So one /undo covers all that a request led to.
func originOf(tx *store.Tx, conversation, seq int64) (origin, error) {
	o := origin{conversation, seq}
	for {
		task, err := tx.TaskOf(&store.Conversation{ID: o.conversation, Background: true})
		if err != nil {
			return o, err
		}
		if task == nil || task.Source != store.FromTask {
			break
		}
		o = origin{task.Parent, task.Turn}
	}
	for {
		first, err := tx.EntriesBetween(o.conversation, o.seq, o.seq+1)
		if len(first) == 0 {
			return o, err
		}
		earlier, _ := strconv.ParseInt(first[0].Origin, 10, 64) // Most entries have none.
		if first[0].Origin == "" || earlier >= o.seq {
			return o, nil
		}
		o.seq = earlier
	}
}

// turns returns the turns of the origin's conversation that stem from it, itself first.
func (o origin) turns(tx *store.Tx) (turns []Turn, err error) {
	entries, err := tx.StoredEntries(o.conversation, o.seq, lookBack)
	ours := map[string]bool{}
	for i, t := range Split(o.conversation, entries) {
		if i == 0 || ours[t.Entries[0].Origin] {
			turns, ours[strconv.FormatInt(t.Seq(), 10)] = append(turns, t), true
		}
	}
	return turns, err
}

// reachOf covers turns and the tasks under them.
func reachOf(tx *store.Tx, turns []Turn) (reach undo.Reach, err error) {
	if len(turns) == 0 {
		return reach, nil
	}
	started, under := map[origin]bool{}, map[int64]bool{}
	for _, t := range turns {
		reach.Add(t.plain())
		started[origin{t.Conversation, t.Seq()}] = true
	}
	tasks, err := tx.Tasks(turns[0].Conversation)
	for _, task := range tasks {
		if task.Source != store.FromTask || !started[origin{task.Parent, task.Turn}] && !under[task.Parent] {
			continue
		}
		entries, err := tx.EntriesBetween(task.Conversation, 0, lookBack)
		if err != nil {
			return reach, err
		}
		under[task.Conversation] = true
		reach.Add(entries)
	}
	return reach, err
}

func (t Turn) plain() (entries []harness.Entry) {
	for _, e := range t.Entries {
		entries = append(entries, e.Entry)
	}
	return entries
}

// expiryJob names the periodic run of expire.
type expiryJob struct{}

func (expiryJob) Kind() string { return "expire_snapshots" }

// expire covers the stores that are no longer in use.
func (s *Service) expire(ctx context.Context) error {
	everyone, err := s.DB.Read(ctx).People()
	for _, p := range everyone {
		snapshots := s.storeOf(p)
		if _, err := os.Stat(snapshots.Dir); err != nil {
			continue
		}
		if err := snapshots.Expire(ctx); err != nil {
			s.Log.Warn("could not remove old snapshots", "error", err)
		}
	}
	return err
}
