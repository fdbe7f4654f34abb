// Package tasks runs subagents, background commands and scheduled jobs. Each is a
// conversation with no chat of its own, on the same path as any other.
package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxDepth   = 3
	maxRunning = 16
	// maxPerDay and maxMail end agents that keep each other busy.
	maxPerDay = 200
	maxMail   = 50
	// maxReportBytes bounds what a command's end tells the parent.
	maxReportBytes = 3_000
)

// ErrTooMany means that a person has as many tasks running as they may.
var ErrTooMany = fmt.Errorf("%d tasks are already running, which is the limit; wait for one, or stop one", maxRunning)

// Service starts and ends tasks, within transactions.
type Service struct {
	db     *store.DB
	halt   func(*store.Tx, *store.Conversation) error
	agents *agents.Factory
	ended  map[store.Source]Reporter
}

// Reporter is told of the end of a task, with the task's locked conversation.
type Reporter func(*store.Tx, *store.Conversation, *store.Task) error

// New returns a Service. halt ends a locked conversation's turn.
func New(db *store.DB, halt func(*store.Tx, *store.Conversation) error, factory *agents.Factory) *Service {
	return &Service{db, halt, factory, map[store.Source]Reporter{}}
}

// OnEnd has the tasks from a source reported to ended, and not to the agent of their chat.
func (b *Service) OnEnd(source store.Source, ended Reporter) { b.ended[source] = ended }

// Register gives agents their tasks, and follows the turns of those.
func (b *Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, b.commands)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) { tools.Tasks = TurnTasks{b, t} })
	r.Turn.Ended = append(r.Turn.Ended, b.turnEnded)
}

// Launch is a task to start under a conversation.
type Launch struct {
	store.Task
	// Key makes a repeat find the task that it has already started.
	Key    string
	Dir    string
	Target store.Target
	// Prompt is a subagent's first entry, and Command a shell task's line.
	Prompt  harness.Entry
	Command string
	Access  work.Access
	// Call, if set, is the direct call that a shell task makes instead.
	Call *harness.Entry
}

// Start gives a task its parent's actor, readers, persona, mode and limits.
func (b *Service) Start(tx *store.Tx, parent *store.Conversation, l Launch) (*store.Task, error) {
	c, err := tx.ConversationAt(store.Route{Name: string(l.Source) + ":" + l.Key, Actor: parent.Actor, Shared: parent.Shared, Persona: parent.Persona}, l.Target)
	if err != nil || c.Background {
		return taskOf(tx, c, err)
	}
	t := &l.Task
	t.Turn = parent.TurnSeq
	t.ID, t.State = "t"+strconv.FormatInt(c.ID, 10), work.Running
	t.Conversation, t.Parent, t.Root, t.Person, t.Depth = c.ID, parent.ID, parent.ID, parent.Actor, 1
	above, err := tx.TaskOf(parent)
	if err != nil {
		return nil, err
	}
	if above != nil {
		t.Root, t.Depth, t.Swayed, t.Lineage = above.Root, above.Depth+1, t.Swayed || above.Swayed, slices.Concat(above.Lineage, t.Lineage)
	}
	if err := checkLimits(tx, t); err != nil {
		return nil, err
	}
	if err := tx.MakeBackground(c); err != nil {
		return nil, err
	}
	c.Dir = cmp.Or(l.Dir, parent.Dir)
	if l.Source == store.FromTask {
		c.Plan = parent.Plan
	}
	if slices.ContainsFunc(t.Lineage, func(d work.Definition) bool { return d.Plan }) {
		c.Plan = new(true)
	}
	item := store.Item{Source: l.Source, Target: l.Target, Pace: store.Alone, Entries: []harness.Entry{l.Prompt}}
	if t.Kind == work.ShellWork || t.Kind == work.Check {
		call := harness.DirectCall("bash", work.CommandCall(l.Command, l.Dir, l.Access))
		item.Entries = []harness.Entry{{Kind: harness.UserEntry, From: string(l.Source), Text: t.Description}, *cmp.Or(l.Call, &call)}
	}
	return t, errors.Join(tx.SaveTask(t), tx.Accept(c, item), tx.Save(c))
}

// Again has a shell task, whose end is being reported, repeat its call at a later time.
func (b *Service) Again(tx *store.Tx, c *store.Conversation, t *store.Task, at time.Time) error {
	opening, err := tx.EntriesBetween(c.ID, c.SessionSeq, c.SessionSeq+2)
	if err != nil {
		return err
	}
	call := opening[1].Calls[0]
	item := store.Item{Source: t.Source, Target: c.Target, Pace: store.Alone, Entries: []harness.Entry{opening[0], harness.DirectCall(call.Name, call.Args)}}
	t.State, c.State, c.ContextSeq = work.Running, store.Running, c.NextSeq // Accept would wake an idle one at once.
	return errors.Join(tx.Accept(c, item), tx.WakeAt(c, at), tx.Save(c))
}

func taskOf(tx *store.Tx, c *store.Conversation, err error) (*store.Task, error) {
	if err != nil {
		return nil, err
	}
	return tx.TaskOf(c)
}

func checkLimits(tx *store.Tx, t *store.Task) error {
	if t.Depth > maxDepth {
		return fmt.Errorf("tasks nest at most %d deep; do this yourself", maxDepth)
	}
	if limitsItself(*t) {
		return nil
	}
	running, err := tx.RunningTasks(t.Person)
	if err != nil {
		return err
	}
	if len(slices.DeleteFunc(running, limitsItself)) >= maxRunning {
		return ErrTooMany
	}
	if n, err := startedWithin(tx, t.Root, 24*time.Hour); err != nil || n < maxPerDay || t.Source != store.FromTask {
		return err
	}
	return fmt.Errorf("this chat has started %d tasks within a day, which is the limit; do this yourself", maxPerDay)
}

// limitsItself reports whether a task comes from a source, such as a schedule, that has one under way at most.
func limitsItself(t store.Task) bool {
	return t.Source != store.FromTask && t.Source != store.FromTrigger
}

// turnEnded reports a background conversation's turn, unless that waits for tasks of its own.
func (b *Service) turnEnded(tx *store.Tx, c *store.Conversation) error {
	t, err := tx.TaskOf(c)
	if t == nil || t.State != work.Running {
		return err
	}
	entries, err := tx.Entries(c.ID, c.ContextSeq)
	if err != nil {
		return err
	}
	state := outcome(entries)
	if state == work.Completed {
		if children, err := childrenOf(tx, c); err != nil || len(children) > 0 {
			return err
		}
	} else if err := b.stopChildren(tx, c); err != nil {
		return err
	}
	t.Result, t.Outside = entries[len(entries)-1].Text, t.Swayed || harness.HoldsOutsideText(entries)
	t.FromFiles = harness.HoldsFileContent(entries)
	if t.Kind == work.ShellWork || t.Kind == work.Check {
		t.Result = work.LastLines(t.Result, maxReportBytes)
	}
	if t.State = state; c.State != store.Idle && t.Source != store.FromTask && state == work.Completed {
		return nil // A job reports once, when its mail is dealt with.
	}
	if err := b.report(tx, c, t); err != nil {
		return err
	}
	if c.State != store.Idle && t.Source == store.FromTask {
		t.State = work.Running
	}
	return tx.SaveTask(t)
}

func outcome(entries []harness.Entry) work.State {
	ending, last := entries[len(entries)-1].Ending, harness.Entry{}
	if len(entries) > 1 {
		last = entries[len(entries)-2]
	}
	switch {
	case ending == harness.Answered, ending == harness.CutShort, ending == harness.RanDirectly && last.Outcome == harness.Succeeded:
		return work.Completed
	case ending == harness.Interrupted && last.Outcome == harness.Unknown:
		return work.Lost
	}
	return work.Failed
}

func (b *Service) report(tx *store.Tx, c *store.Conversation, t *store.Task) error {
	if ended := b.ended[t.Source]; ended != nil {
		return ended(tx, c, t)
	}
	return deliver(tx, t.Parent, harness.Entry{
		Preface: fmt.Sprintf("[Task %s, %q: %s]", t.ID, t.Description, t.State), Text: t.Result, Outside: t.Outside, FromFiles: t.FromFiles,
		Origin: strconv.FormatInt(t.Turn, 10),
	})
}

// deliver puts a task's words in a conversation's inbox. A finished task is woken by them.
func deliver(tx *store.Tx, conversation int64, e harness.Entry) error {
	c, err := tx.Conversation(conversation)
	if err != nil {
		return err
	}
	t, err := tx.TaskOf(c)
	if t != nil && t.State != work.Running {
		t.State = work.Running
		err = tx.SaveTask(t)
	}
	if err != nil {
		return err
	}
	e.Kind, e.From = harness.UserEntry, string(store.FromTask)
	return errors.Join(tx.Accept(c, store.Item{Source: store.FromTask, Pace: store.Joins, Entries: []harness.Entry{e}}), tx.Save(c))
}

func childrenOf(tx *store.Tx, c *store.Conversation) ([]store.Task, error) {
	running, err := tx.RunningTasks(c.Actor)
	return slices.DeleteFunc(running, func(t store.Task) bool { return t.Parent != c.ID }), err
}

// stopChildren stops all that runs under a conversation, which is not woken.
func (b *Service) stopChildren(tx *store.Tx, c *store.Conversation) error {
	children, err := childrenOf(tx, c)
	for _, child := range children {
		if err := b.Stop(tx, child.Conversation, false); err != nil {
			return err
		}
	}
	return err
}

// Stop ends a task and those under it. Its parent hears of that if tell is set.
func (b *Service) Stop(tx *store.Tx, conversation int64, tell bool) error {
	c, err := tx.Conversation(conversation)
	t, err := taskOf(tx, c, err)
	if err != nil || t.State != work.Running {
		return err
	}
	t.State, t.Result = work.Killed, "It was stopped."
	if err := tx.SaveTask(t); err != nil {
		return err
	}
	if err := b.stopChildren(tx, c); err != nil {
		return err
	}
	if c.State != store.Idle {
		if err := errors.Join(b.halt(tx, c), tx.Save(c)); err != nil {
			return err
		}
	}
	if tell || t.Source != store.FromTask {
		return b.report(tx, c, t)
	}
	return nil
}

// Output returns what a task has to show so far.
func (b *Service) Output(tx *store.Tx, t store.Task) (string, error) {
	if t.Kind != work.ShellWork {
		return cmp.Or(t.Result, "(Nothing yet.)"), nil
	}
	c, err := tx.Conversation(t.Conversation)
	if err != nil {
		return "", err
	}
	log, _ := os.ReadFile(b.agents.LogOf(c)) // There is none until the command writes.
	return cmp.Or(clip.Valid(string(log)), t.Result, "(Nothing yet.)"), nil
}
