package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

const (
	maxDepth       = 3
	maxRunning     = 16
	maxTasks       = 200
	maxMessages    = 50
	maxReportBytes = 12_000
	maxOutputBytes = 100_000
)

// task is a subagent or a background command. It lasts no longer than its session.
type task struct {
	work.TaskSpec
	parent  *thread
	call    string
	lineage []work.Definition
	// swayed means that outside text may have shaped its prompt or command.
	swayed bool
	// log is the file with a command's output.
	log          string
	messagesSent int
	// opened is set once its command has started with a terminal, and keys is what has been typed and not yet passed on.
	opened work.Opened
	keys   string
}

func (t *thread) children() []*thread {
	return slices.DeleteFunc(slices.Clone(t.s.tasks), func(other *thread) bool { return other.task.parent != t })
}

func (t *thread) hasOutsideText() bool {
	return t.task != nil && (t.task.swayed || t.task.opened.ReachesOutside()) || slices.ContainsFunc(t.entries, func(e harness.Entry) bool { return e.Outside })
}

// report sends a finished task's result to its parent, once its own tasks have ended too. mu is held.
func (t *thread) report() {
	o := t.task
	if o == nil || o.State != work.Running || len(t.entries) == 0 ||
		slices.ContainsFunc(t.children(), func(c *thread) bool { return c.task.State == work.Running }) {
		return
	}
	last := t.entries[len(t.entries)-1]
	o.State = work.Completed
	if last.Kind == harness.NoticeEntry && last.Ending != harness.RanDirectly || o.Kind == work.ShellWork && slices.ContainsFunc(t.entries, failed) {
		o.State = work.Failed
	}
	t.sendMessage(o.parent, fmt.Sprintf("Task %s (%s) has %s", o.ID, o.Description, o.State), work.LastLines(last.Text, maxReportBytes))
}

func failed(e harness.Entry) bool {
	return e.Kind == harness.ResultEntry && e.Outcome != harness.Succeeded
}

func (t *thread) sendMessage(to *thread, heading, text string) {
	if to.task != nil && to.task.State != work.Running && to != cmp.Or(t.task, &task{}).parent {
		to.permit = t.permit // Its own task is done, and it now works for the sender's.
	}
	to.accept(harness.Entry{
		Kind: harness.UserEntry, From: "task", Preface: "[" + heading + "]", Text: t.s.runtime.Secrets.Remove(text), Outside: t.hasOutsideText(),
		FromFiles: harness.HoldsFileContent(t.entries), Origin: t.origin(),
	})
}

// taskManager implements [work.Tasks] for one thread, which sees its own tasks and its team's.
type taskManager struct {
	*thread
	parent *harness.Agent
}

func (b taskManager) Start(_ context.Context, call string, spec work.TaskSpec) (work.Task, error) {
	s := b.s
	s.mu.Lock()
	defer s.mu.Unlock()
	running, depth := 0, 1
	for _, t := range s.tasks {
		if t.task.parent == b.thread && t.task.call == call {
			return t.task.Task, nil
		} else if t.task.State == work.Running {
			running++
		}
	}
	for t := b.thread; t.task != nil; t = t.task.parent {
		depth++
	}
	switch {
	case depth > maxDepth:
		return work.Task{}, fmt.Errorf("tasks nest only %d deep; do this yourself", maxDepth)
	case running >= maxRunning:
		return work.Task{}, fmt.Errorf("%d tasks are running, which is the limit; wait for one to end", maxRunning)
	case len(s.tasks) >= maxTasks:
		return work.Task{}, fmt.Errorf("this session has had %d tasks, which is the limit", maxTasks)
	case spec.Team != "" && !slices.Contains(s.teams, spec.Team):
		return work.Task{}, fmt.Errorf("there is no team %q; team_create makes one", spec.Team)
	}
	spec.ID = "t" + strings.ToLower(rand.Text()[:6])
	o := &task{TaskSpec: spec, parent: b.thread, call: call, swayed: b.parent.Swayed || b.hasOutsideText(), lineage: b.agentSpec().lineage}
	first := harness.Entry{Kind: harness.UserEntry, From: "task", Text: spec.Text, FromFiles: harness.HoldsFileContent(b.entries)}
	if spec.Kind == work.ShellWork {
		o.log, first = filepath.Join(s.runtime.data, "tasks", o.ID+".log"), harness.DirectCall("bash", work.CommandCall(spec.Text, spec.Dir, spec.Access))
	} else {
		o.lineage = append(slices.Clip(o.lineage), spec.Agent)
	}
	child := &thread{s: s, task: o, dir: b.dir, permit: b.permit}
	s.tasks = append(s.tasks, child)
	child.accept(first)
	return o.Task, nil
}

// visible lists the tasks that the thread may see. The main conversation sees all. mu is held.
func (b taskManager) visible() []*thread {
	return slices.DeleteFunc(slices.Clone(b.s.tasks), func(t *thread) bool {
		return b.task != nil && t != b.thread && t.task.parent != b.thread && (t.task.Team == "" || t.task.Team != b.task.Team)
	})
}

// with calls f on a task, with mu held.
func (b taskManager) with(id string, f func(*thread) error) error {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	for _, t := range b.visible() {
		if t.task.ID == id {
			return f(t)
		}
	}
	return fmt.Errorf("there is no task %q", id)
}

func (b taskManager) List(context.Context) (tasks []work.Task, _ error) {
	b.s.locked(func() {
		for _, t := range b.visible() {
			tasks = append(tasks, t.task.Task)
		}
	})
	return tasks, nil
}

func (b taskManager) Output(_ context.Context, id string) (text string, outside bool, err error) {
	log := ""
	err = b.with(id, func(t *thread) error {
		text, outside, log = harness.Markdown(t.entries), t.hasOutsideText(), t.task.log
		return nil
	})
	if file, openErr := os.Open(log); openErr == nil {
		defer file.Close()
		_, _ = file.Seek(-2*maxOutputBytes, io.SeekEnd) // A shorter file is read from its start.
		data, readErr := io.ReadAll(io.LimitReader(file, 4*maxOutputBytes))
		text, err = string(data), readErr
	}
	return work.LastLines(b.s.runtime.Secrets.Remove(text), maxOutputBytes), outside, err
}

func (b taskManager) Stop(_ context.Context, id string) error {
	return b.with(id, func(t *thread) error {
		if t.task.State != work.Running {
			return fmt.Errorf("the task %s is not running: it is %s", id, t.task.State)
		}
		b.kill(t)
		return nil
	})
}

// kill stops a task and, if another thread started it, tells that one, which may be waiting. mu is held.
func (b taskManager) kill(t *thread) {
	wasRunning := t.task.State == work.Running
	if t.stop(); wasRunning && t.task.parent != b.thread {
		t.sendMessage(t.task.parent, "Task "+t.task.ID+" was stopped", t.task.Description)
	}
}

func (b taskManager) Update(_ context.Context, task work.Task) error {
	return b.with(task.ID, func(t *thread) error {
		t.task.Description, t.task.Progress, t.task.Note = task.Description, task.Progress, task.Note
		return nil
	})
}

func (b taskManager) Send(_ context.Context, id, message string) error {
	send := func(to *thread) error {
		from := "the main agent"
		if b.task != nil {
			if from, b.task.messagesSent = "task "+b.task.ID, b.task.messagesSent+1; b.task.messagesSent > maxMessages {
				return fmt.Errorf("a task may send %d messages; put the rest in your report", maxMessages)
			}
		}
		if to.task != nil && to.task.Kind != work.AgentWork {
			return errors.New("that task is a command, and reads no messages")
		}
		b.sendMessage(to, "A message from "+from, message)
		return nil
	}
	switch {
	case id != work.Parent:
		return b.with(id, send)
	case b.task == nil:
		return errors.New("you have no parent")
	}
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	return send(b.task.parent)
}

func (b taskManager) CreateTeam(_ context.Context, name string) error {
	b.s.locked(func() {
		if !slices.Contains(b.s.teams, name) {
			b.s.teams = append(b.s.teams, name)
		}
	})
	return nil
}

func (b taskManager) DeleteTeam(_ context.Context, name string) error {
	b.s.mu.Lock()
	defer b.s.mu.Unlock()
	i := slices.Index(b.s.teams, name)
	if i < 0 {
		return fmt.Errorf("there is no team %q", name)
	}
	b.s.teams = slices.Delete(b.s.teams, i, i+1)
	for _, t := range b.visible() {
		if t.task.Team == name {
			b.kill(t)
		}
	}
	return nil
}
