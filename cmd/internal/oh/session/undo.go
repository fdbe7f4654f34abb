package session

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/commands/common"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/snapshot"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// snapshotAge is how long a turn can be undone.
const snapshotAge = 30 * 24 * time.Hour

type undoArgs struct {
	Redo bool `json:"redo,omitempty"`
}

func undoCommands() []handler {
	return []handler{
		slash.Handle(trace, slash.Command{Name: "trace", Description: "Show what the last turn did, changed and reached", ReadOnly: true}),
		slash.Handle(queueUndo(false), slash.Command{Name: "undo", Description: "Take back the last turn's changes"}),
		slash.Handle(queueUndo(true), slash.Command{Name: "redo", Description: "Put files back as they were before /undo"}),
	}
}

func (r *Runtime) snapshots() snapshot.Store {
	return snapshot.Store{Dir: filepath.Join(r.data, "snapshots"), MaxBytes: snapshot.DefaultMaxBytes, MaxAge: snapshotAge}
}

// nameTurn gives the main conversation's next turn its name in the store. One that a task's report
// begins goes on with the turn that started that task. mu is held.
func (t *thread) nameTurn(first harness.Entry) {
	switch {
	case t.task != nil, passedOver(first):
	case first.Origin != "":
		t.s.saved.Turn = first.Origin
	default:
		t.s.saved.Turn = rand.Text()
	}
}

// passedOver reports whether an entry begins a turn that /undo looks past.
func passedOver(first harness.Entry) bool {
	return undo.IsCall(first) || first.Kind == harness.CompactEntry
}

// origin names the turn that the thread's changes belong to. mu is held.
func (t *thread) origin() string {
	if t.task != nil {
		return t.startedIn
	}
	return t.s.saved.Turn
}

// track has an agent's changes recorded, and gives it the tool behind /undo.
func (t *thread) track(agent *harness.Agent) {
	files := undo.For(t.s.runtime.snapshots(), agent)
	agent.Tracker = &undo.Tracker{
		Files: files,
		Turn: func(context.Context) (turn string, _ error) {
			t.s.locked(func() { turn = t.origin() })
			return turn, nil
		},
		Tell: func(_ context.Context, text string) { t.s.note(text) },
	}
	agent.UserTools = append(agent.UserTools, tool.New(undo.Tool, "Undo a turn.", func(ctx context.Context, env tool.Env, a undoArgs) (tool.Action, error) {
		last := t.s.lastTurn()
		if a.Redo {
			return files.Redo(ctx, last.Turn)
		}
		return files.Undo(ctx, env, last)
	}))
}

// lastTurn goes back to the user's latest request, and takes in the reports and tasks that followed from it.
func (s *Session) lastTurn() (last undo.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last.Turn = s.saved.Turn
	entries := s.main.entries
	for end, i := len(entries), len(entries)-1; i >= 0; i-- {
		if i > 0 && entries[i-1].Ending == "" {
			continue
		}
		turn := entries[i:end]
		if end = i; passedOver(turn[0]) {
			continue
		}
		if last.Entries = slices.Concat(turn, last.Entries); turn[0].Origin == "" {
			break
		}
	}
	last.Reach.Add(last.Entries)
	for _, t := range s.tasks {
		if t.startedIn == last.Turn {
			last.Reach.Add(t.entries)
		}
	}
	return last
}

func queueUndo(redo bool) slash.Func[*invocation] {
	return func(o *invocation) (_ string, err error) {
		o.locked(func() {
			if o.t.running {
				err = o.Busy()
				return
			}
			o.t.accept(common.ToolCall(undo.Tool, undoArgs{redo}))
		})
		return "", err
	}
}

func trace(o *invocation) (string, error) {
	last := o.lastTurn()
	if len(last.Entries) == 0 {
		return "This conversation is empty.", nil
	}
	var calls []string
	for i, e := range last.Entries {
		for _, call := range e.Calls {
			outcome := "open"
			if j := slices.IndexFunc(last.Entries[i:], func(r harness.Entry) bool { return r.Kind == harness.ResultEntry && r.CallID == call.ID }); j >= 0 {
				outcome = strings.ReplaceAll(string(last.Entries[i+j].Outcome), "_", " ")
			}
			calls = append(calls, md.Code(undo.CallLine(call))+": "+outcome)
		}
	}
	changes := undo.For(o.runtime.snapshots(), o.agent).Trace(lang.English, last.Turn, last.Reach)
	return strings.TrimSpace(list(calls, "The last turn called no tool.") + "\n\n" + changes), nil
}
