// Package receipt shows what a turn really did, and undoes what can be undone.
package receipt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/undo"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// lookBack bounds the search for a turn, and is above what one may take.
const lookBack = 3_000

// Turn is a stretch of a conversation's transcript.
type Turn struct {
	Conversation int64
	Entries      []store.Stored
}

// Last returns the latest turn in which the agent or the user acted, which may be
// under way. It has no entries if there is none.
func Last(tx *store.Tx, c *store.Conversation) (Turn, error) {
	entries, err := tx.StoredEntries(c.ID, max(c.SessionSeq, c.NextSeq-lookBack), lookBack)
	turns := Split(c.ID, entries)
	for _, t := range slices.Backward(turns) {
		if slices.ContainsFunc(t.Entries, func(e store.Stored) bool { return e.Kind == harness.AssistantEntry && !undo.IsCall(e.Entry) }) {
			return t, err
		}
	}
	return Turn{}, err
}

// Split cuts entries into turns, and leaves out the copies.
func Split(conversation int64, entries []store.Stored) (turns []Turn) {
	open := false
	for _, e := range entries {
		if e.Copied || !open && e.Kind == harness.NoteEntry {
			continue
		}
		if !open {
			turns = append(turns, Turn{Conversation: conversation})
		}
		last := &turns[len(turns)-1]
		last.Entries, open = append(last.Entries, e), e.Ending == ""
	}
	return turns
}

// Seq identifies the turn.
func (t Turn) Seq() int64 { return t.Entries[0].Seq }

// Step is one call of a turn.
type Step struct {
	Call model.Call
	// Outcome is empty while the call is open.
	Outcome harness.Outcome
	// Basis is empty for a read. Ruling and Decider are set if someone was asked.
	Basis   harness.Basis
	Ruling  store.Ruling
	Decider string
	Took    time.Duration
}

// Trace is what a turn did, how long that took, waits included, and what it cost.
type Trace struct {
	Steps []Step
	Took  time.Duration
	// Spend includes that of the Tasks.
	Spend ledger.Sum
	Tasks []Delegated
}

// Delegated is a subagent or a background command that a turn started, and all that it has done since.
type Delegated struct {
	Task  store.Task
	Turn  Turn
	Trace Trace
}

// Trace reads the record of a turn that has entries.
func (t Turn) Trace(tx *store.Tx) (trace Trace, err error) {
	between := func(from, to store.Stored) time.Duration {
		return time.Duration(to.CreatedAt-from.CreatedAt) * time.Millisecond
	}
	trace.Took = between(t.Entries[0], t.Entries[len(t.Entries)-1])
	begun := t.Seq() // A task's entries may be of several turns.
	for i, e := range t.Entries {
		if i > 0 && t.Entries[i-1].Ending != "" {
			begun = e.Seq
		}
		for _, call := range e.Calls {
			step := Step{Call: call}
			for j := i + 1; j < len(t.Entries) && step.Outcome == ""; j++ {
				if later := t.Entries[j]; later.CallID == call.ID {
					step.Basis, step.Outcome, step.Took = cmp.Or(later.Basis, step.Basis), later.Outcome, between(t.Entries[j-1], later)
				}
			}
			if step.Ruling, step.Decider, err = t.decisionOn(tx, begun, call.ID); err != nil {
				return trace, err
			}
			trace.Steps = append(trace.Steps, step)
		}
	}
	last := t.Entries[len(t.Entries)-1]
	if trace.Spend, err = ledger.SpendOfTurns(tx, t.Conversation, t.Seq(), last.Seq); err != nil || len(trace.Steps) == 0 {
		return trace, err
	}
	started, err := tx.TasksStarted(t.Conversation, t.Entries[0].CreatedAt, last.CreatedAt)
	for _, task := range started {
		d := Delegated{Task: task, Turn: Turn{Conversation: task.Conversation}}
		if d.Turn.Entries, err = tx.StoredEntries(task.Conversation, 1, lookBack); len(d.Turn.Entries) > 0 {
			d.Trace, err = d.Turn.Trace(tx)
		}
		if err != nil {
			return trace, err
		}
		trace.Spend.Add(d.Trace.Spend)
		trace.Tasks = append(trace.Tasks, d)
	}
	return trace, err
}

func (t Turn) decisionOn(tx *store.Tx, begun int64, call string) (ruling store.Ruling, name string, err error) {
	a, err := tx.LastApproval(t.Conversation, begun, call)
	if a == nil {
		return "", "", err
	}
	var decider store.Person
	if a.DecidedBy != "" {
		decider, err = tx.Person(a.DecidedBy)
	}
	return a.Ruling, decider.Name, err
}

// Authority words who or what let a step run, or kept it from running.
func (s Step) Authority(l lang.Lang) string {
	switch {
	case s.Ruling == store.Undecided:
		return l.T("waiting for a decision")
	case s.Ruling == store.Denied:
		return l.T("denied by %s", s.Decider)
	case s.Ruling == store.Replied:
		return l.T("answered by %s", s.Decider)
	case s.Outcome == harness.NotRun, s.Outcome == "" && s.Basis == "":
		return l.T("not run")
	case s.Ruling != "":
		return l.T("allowed by %s", s.Decider)
	case s.Basis == harness.ByConsent:
		return l.T("allowed beforehand")
	case s.Basis == harness.ByGrant:
		return l.T("allowed by a grant")
	case s.Basis == harness.ByPermit:
		return l.T("allowed by a permit")
	case s.Basis == harness.ByHook:
		return l.T("allowed by a hook")
	case s.Basis == harness.ByRule:
		return l.T("allowed by the settings")
	case slices.Contains([]string{"agent", "task_create", "send_message"}, s.Call.Name):
		return l.T("delegates, and each call is judged by itself")
	}
	return l.T("only reads")
}

func (t Trace) lines(l lang.Lang, indent string) (lines []string) {
	marks := map[harness.Outcome]string{harness.Succeeded: "✅", harness.Failed: "❌", harness.NotRun: "🚫", harness.Unknown: "❓", "": "⏳"}
	for _, s := range t.Steps {
		lines = append(lines, fmt.Sprintf("%s%s %s: %s, %s", indent, marks[s.Outcome], md.Code(undo.CallLine(s.Call)), md.Text(s.Authority(l)), s.Took))
	}
	for _, d := range t.Tasks {
		lines = append(lines, d.Trace.lines(l, indent+"↳ ")...)
	}
	return lines
}

// Markdown shows a trace in a chat.
func (t Trace) Markdown(l lang.Lang) string {
	lines := t.lines(l, "")
	total := l.T("Calls of tools: %d. Of the model: %d, with %s. Cost: %s. Time: %s.",
		len(lines), t.Spend.Calls, ledger.TokenCounts(l, t.Spend), ledger.Cost(l, t.Spend), t.Took.Round(100*time.Millisecond))
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + total)
}
