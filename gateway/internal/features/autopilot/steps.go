package autopilot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/tasks"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	// maxLosses ends a card whose commands keep taking the gateway down.
	maxLosses       = 10
	commandSeconds  = 600
	worktreesFolder = ".openharness/worktrees"
)

// The steps of a card. Their names are stored.
const (
	agreeing   = "agree"
	fetching   = "fetch"
	branching  = "worktree"
	working    = "work"
	committing = "commit"
	checking   = "check"
	pushing    = "push"
	findPush   = "find-push"
	opening    = "open"
	findPull   = "find-pull"
	watching   = "watch"
	readingLog = "read-log"
	tidying    = "tidy"
	offering   = "offer"
	merging    = "merge"
	findMerge  = "find-merge"
)

// after returns what follows a step. Each of those starts one task, or ends the card.
func (f cardRun) after(step string) func(outcome) error {
	return map[string]func(outcome) error{
		agreeing: f.agreed, fetching: f.fetched, branching: f.branched, working: f.worked, committing: f.committed, checking: f.checked,
		pushing: f.pushed, findPush: f.foundPush, opening: f.opened, findPull: f.foundPull, watching: f.watched, readingLog: f.logRead,
		tidying: f.tidied, offering: f.offered, merging: f.mergeTried, findMerge: f.foundMerge,
	}[step]
}

// afterLoss returns what follows a step that a restart cut off, or nil if that makes no difference.
// A step that changes the remote is followed by a look at what came of it, and any other is done again.
func (f cardRun) afterLoss(step string) func() error {
	return map[string]func() error{
		agreeing: f.agree, fetching: f.fetch, branching: f.branchAfresh, committing: f.commit, checking: func() error { return f.check(f.Check) },
		pushing: f.lookForPush, findPush: f.lookForPush, opening: f.lookForPull, findPull: f.lookForPull,
		watching: f.watch, offering: f.offer, merging: f.lookForMerge, findMerge: f.lookForMerge,
	}[step]
}

// cardRun is a card under way.
type cardRun struct {
	*OpenQueue
	card *Card
	*Progress
}

// outcome is how a task ended.
type outcome struct {
	task         *store.Task
	conversation *store.Conversation
	ending       harness.Ending
	// ok, lost and refused exclude each other. A refused call did not run.
	ok, lost, refused bool
	// byButton means that a person allowed the call.
	byButton bool
	// text is the end of the result, fit to show. log is all of a command's output, only to be parsed.
	text, log string
}

// taskEnded takes a card to its next step, or takes in what a scan found.
func (p *Service) taskEnded(tx *store.Tx, c *store.Conversation, t *store.Task) error {
	chat, err := tx.Conversation(t.Parent)
	if err != nil {
		return err
	}
	q, err := p.queue(tx, chat, c.Target)
	if err != nil {
		return err
	}
	var step cardStep
	if err := json.Unmarshal(t.Origin, &step); err != nil {
		return err
	}
	if q.row, err = LockQueue(tx, step.Queue); err != nil {
		return err
	}
	o, err := q.outcomeOf(c, t)
	if err != nil {
		return err
	}
	if step.Card == "" {
		return q.scanned(o, step.Then)
	}
	card, err := cardNamed(tx, q.row, step.Card)
	if card == nil || card.Progress.Task != c.ID {
		return err
	}
	f := cardRun{q, card, card.Progress}
	if o.lost {
		f.Losses++
	}
	switch {
	case t.State == work.Killed || !q.person.Owner:
		// Whoever stopped it has been answered, and wants nothing further to start.
		if f.Step == offering {
			return f.close(completed, "")
		}
		return f.close(failed, q.T("Stopped."))
	case f.Losses > maxLosses:
		return f.fail(q.T("It was interrupted too often."), "")
	case o.refused && f.Step != agreeing && f.Step != offering && f.Step != tidying && f.Step != readingLog:
		return f.failedAt(o)
	case o.lost && f.afterLoss(f.Step) != nil:
		return f.afterLoss(f.Step)()
	}
	return f.after(f.Step)(o)
}

func (q *OpenQueue) outcomeOf(c *store.Conversation, t *store.Task) (o outcome, err error) {
	o = outcome{task: t, conversation: c, ok: t.State == work.Completed, lost: t.State == work.Lost, text: t.Result}
	entries, err := q.tx.Entries(c.ID, c.ContextSeq)
	if err != nil || len(entries) < 2 {
		return o, err
	}
	if o.ending = entries[len(entries)-1].Ending; t.Kind != work.ShellWork {
		return o, nil
	}
	o.refused = entries[len(entries)-2].Outcome == harness.NotRun
	o.byButton = slices.ContainsFunc(entries, func(e harness.Entry) bool { return e.Basis == harness.ByConsent })
	o.log, err = q.Tasks.Output(q.tx, *t)
	return o, err
}

func (f cardRun) worktree() string { return filepath.Join(f.row.Dir, worktreesFolder, f.card.Name) }

// launch starts a step's task. detail goes in the journal.
func (f cardRun) launch(step, state, detail string, l tasks.Launch) (*store.Task, error) {
	f.Steps++
	l.Key, l.Target, l.Dir = fmt.Sprintf("%d:%s:%d", f.row.ID, f.card.Name, f.Steps), f.target, cmp.Or(l.Dir, f.row.Dir)
	l.Source, l.Origin, l.Swayed = fromCard, cardStep{Queue: f.row.ID, Card: f.card.Name}.Encode(), l.Swayed || f.card.Outside
	l.Description = f.card.Name + " " + step
	t, err := f.Tasks.Start(f.tx, f.chat, l)
	if err != nil {
		return nil, err
	}
	f.Step, f.Task, f.card.State = step, t.Conversation, state
	return t, errors.Join(saveCard(f.tx, f.row, f.card), f.note(l.Description+": "+detail))
}

// command is a step that runs one shell line.
type command struct {
	Line    string `json:"command"`
	Dir     string `json:"cwd"`
	Seconds int    `json:"timeout_seconds"`
}

// shellTask is a task that makes one call through the gate.
func shellTask[T any](tool string, args T) (tasks.Launch, error) {
	encoded, err := json.Marshal(args)
	return tasks.Launch{Task: store.Task{Task: work.Task{Kind: work.ShellWork}}, Call: new(harness.DirectCall(tool, string(encoded)))}, err
}

// run starts a command, by default in the main checkout. It asks for itself unless
// the owner agreed to the card, and rules that deny it hold either way.
func (f cardRun) run(step, state string, c command) error {
	c.Dir, c.Seconds = cmp.Or(c.Dir, f.row.Dir), cmp.Or(c.Seconds, commandSeconds)
	l, err := shellTask("bash", c)
	if err != nil {
		return err
	}
	if l.Dir = c.Dir; f.Agreed {
		l.Consented = c.Line
	}
	_, err = f.launch(step, state, c.Line, l)
	return err
}

func (f cardRun) failedAt(o outcome) error {
	return f.fail(f.T("The step “%s” failed.", f.Step), o.text)
}

func (f cardRun) fail(reason, output string) error {
	text := "⚠️ " + f.heading() + "\n\n" + md.Text(reason)
	if output != "" {
		text += "\n" + md.Block("", output)
	}
	if paths.IsDir(f.worktree()) {
		text += "\n\n" + f.T("Its work stays in %s.", md.Code(f.worktree()))
	}
	return f.end(failed, reason, text)
}

func (f cardRun) heading() string {
	heading := "**" + md.Text(f.card.Title) + "** (" + f.card.Name + ")"
	if f.card.URL != "" {
		heading += "\n" + f.card.URL
	}
	return heading
}

func (f cardRun) finish(state, note string) error {
	return f.end(state, note, "✅ "+f.heading()+"\n\n"+md.Text(note))
}

// end makes the card's one report, and lets the next that was asked for start.
func (f cardRun) end(state, note, report string) error {
	if err := f.close(state, note); err != nil {
		return err
	}
	if report != "" {
		if err := f.post(report, f.card.Outside || state == failed); err != nil {
			return err
		}
	}
	return f.startWanted()
}

func (f cardRun) close(state, note string) error {
	f.Task, f.Failure, f.Report, f.card.State, f.card.Note = 0, "", "", state, clip.Line(note, 200)
	return errors.Join(saveCard(f.tx, f.row, f.card), f.note(f.card.Name+" "+state+": "+note))
}

func (q *OpenQueue) startWanted() error {
	_, _, err := q.startNext(true, Limits{})
	if refusal, ok := errors.AsType[people.Refusal](err); ok {
		return q.post("⚠️ "+md.Lines(string(refusal)), false)
	}
	return err
}
