package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// thread is a transcript and its turns: the user's conversation, or a task. The
// session's mutex guards it.
type thread struct {
	s *Session
	// task is nil for the user's conversation.
	task    *task
	entries []harness.Entry
	// inbox holds the first entries of turns to come. A lone message joins the turn under way.
	inbox   [][]harness.Entry
	dir     string
	plan    *bool
	running bool
	cancel  context.CancelFunc
	// epoch is the session's epoch at the time that the running agent was built.
	epoch int
	// granted is what the user has allowed "for this task", which ends with the turn.
	granted []permission.Grant
	// permit is shared by a turn of the user's conversation and the tasks that it starts.
	permit    *permit.Permit
	decisions []answer
	// startedIn names the turn that started a task, or last woke it.
	startedIn string
}

func (t *thread) history() (entries []harness.Entry) {
	t.s.locked(func() { entries = slices.Clone(t.entries) })
	return entries
}

// agentSpec describes the thread's agent. A task is in plan mode whenever the main conversation is. mu is held.
func (t *thread) agentSpec() agentSpec {
	p := agentSpec{overrides: t.s.overrides, session: t.s.saved.ID, dir: t.dir, plan: t.plan}
	if t.task != nil {
		p.plan, p.lineage = t.task.parent.agentSpec().plan, t.task.lineage
	}
	if t.task != nil && t.task.Kind == work.AgentWork {
		p.subagent = &loader.Subagent{ID: t.task.ID, Type: t.task.Agent.Name, Description: t.task.Description, Team: t.task.Team}
	}
	return p
}

func (t *thread) agent() (*harness.Agent, *loader.Toolset, error) {
	var p agentSpec
	var own task
	t.s.locked(func() { p, own = t.agentSpec(), *cmp.Or(t.task, &task{}) })
	p.thread = t
	agent, toolset, err := t.s.runtime.agent(p)
	if err != nil {
		return nil, nil, err
	}
	t.track(agent)
	if agent.Swayed = agent.Swayed || own.swayed; own.Terminal {
		agent.Tools = []tool.Tool{builtin.InTerminal(own.log, taskManager{t, agent})}
	} else if own.Kind == work.ShellWork {
		agent.Tools = []tool.Tool{builtin.Background(own.log)}
	}
	return agent, toolset, nil
}

// accept queues a turn. mu is held.
func (t *thread) accept(entries ...harness.Entry) {
	if t.s.ctx.Err() != nil {
		return
	}
	if t.task != nil && (t.startedIn == "" || t.task.State != work.Running) {
		t.startedIn = t.task.parent.origin()
	}
	if t.inbox = append(t.inbox, entries); t.task != nil {
		t.task.State = work.Running
	}
	if !t.running {
		t.running = true
		t.s.workers.Go(t.work)
		t.s.showBusy()
	}
}

// stop ends the turn, and the tasks below. mu is held.
func (t *thread) stop() {
	if t.task != nil && t.task.State == work.Running {
		t.task.State = work.Killed
	}
	if t.cancel != nil {
		t.cancel()
	} else {
		t.inbox = nil
	}
	for _, child := range t.children() {
		child.stop()
	}
}

func (t *thread) work() {
	for {
		ctx, cancel := context.WithCancel(t.s.ctx)
		var first []harness.Entry
		t.s.locked(func() {
			if len(t.inbox) > 0 && ctx.Err() == nil {
				first, t.inbox, t.cancel = t.inbox[0], t.inbox[1:], cancel
				t.nameTurn(first[0])
				return
			}
			t.running = false
			t.report()
			t.s.showBusy()
		})
		if first == nil {
			cancel()
			return
		}
		start := len(t.history())
		err := t.turn(ctx, first)
		t.s.locked(func() {
			if err != nil {
				t.endWithError(err)
			}
			if t.cancel, t.granted, t.decisions = nil, nil, nil; t.task == nil {
				t.permit = &permit.Permit{}
			}
			if err == nil && t.task == nil {
				t.s.startMemoryJobs(slices.Clone(t.entries[start:]))
			}
		})
		cancel()
		t.s.refresh()
	}
}

func (t *thread) turn(ctx context.Context, first []harness.Entry) error {
	_ = t.s.runtime.vault.Create()                // If it cannot be made, there is nothing in it to hide.
	if _, toolset, err := t.agent(); err == nil { // The error is reported below, once the message is stored.
		toolset.SuggestSkills(&first[0])
	}
	err := t.Append(ctx, first...)
	for again := err == nil; again; again = errors.Is(err, harness.ErrSwitched) {
		t.s.locked(func() { t.epoch = t.s.epoch })
		agent, _, makeErr := t.agent()
		if makeErr != nil {
			return makeErr
		}
		session := harness.Session{Transcript: t, Approver: t, Meter: meter{t.s}}
		if t.task == nil {
			session.Observer = t.observe(agent)
		}
		err = agent.Run(ctx, session)
	}
	return err
}

func (t *thread) observe(agent *harness.Agent) harness.Observer {
	s := t.s
	s.locked(func() { s.saved.Model, s.saved.System = agent.Model.Info().Name, agent.System })
	return harness.Observer{
		Text: func(soFar string) { s.locked(func() { s.view.Text(s.runtime.Secrets.RemoveSoFar(soFar)) }) },
		Tool: func(name, summary string) { s.locked(func() { s.view.Tool(name, summary) }) },
		ModelError: func(err error) {
			if s.runtime.Log != nil {
				s.runtime.Log.Warn("a request to the model failed", "error", err)
			}
		},
	}
}

// endWithError ends a turn that cannot go on. Messages that waited for it stay in the transcript. mu is held.
func (t *thread) endWithError(cause error) {
	text := "Interrupted."
	if !errors.Is(cause, context.Canceled) {
		text = "The turn was ended: " + md.Text(t.s.runtime.Secrets.Remove(cause.Error()))
	}
	if n := len(t.entries); n > 0 && t.entries[n-1].Ending != "" && errors.Is(cause, context.Canceled) && len(t.inbox) == 0 {
		return // It had just finished.
	}
	closing := harness.Interrupt(t.entries, t.takeMessages(), text)
	if t.inbox = nil; t.store(closing) != nil {
		t.appendEntries(closing) // The next save stores them.
	}
}

func (t *thread) takeMessages() (messages []harness.Entry) {
	for len(t.inbox) > 0 && len(t.inbox[0]) == 1 && t.inbox[0][0].Kind == harness.UserEntry {
		messages, t.inbox = append(messages, t.inbox[0][0]), t.inbox[1:]
	}
	return messages
}

// store saves entries to the session's file, and only then shows them. mu is held.
func (t *thread) store(entries []harness.Entry) error {
	for _, e := range entries {
		if e.Switch != nil && (e.Switch.Dir != "" || e.Switch.Plan != nil) {
			t.dir, t.plan = cmp.Or(e.Switch.Dir, t.dir), cmp.Or(e.Switch.Plan, t.plan)
			t.s.invalidateAgents()
		}
	}
	if t == t.s.main && len(entries) > 0 {
		if err := t.s.save(slices.Concat(t.entries, entries)); err != nil {
			return err
		}
	}
	t.appendEntries(entries)
	return nil
}

func (t *thread) appendEntries(entries []harness.Entry) {
	if t.entries = append(t.entries, entries...); t != t.s.main {
		return
	}
	for _, e := range entries {
		if e.Text = t.s.runtime.Secrets.Remove(e.Text); e.Ending == harness.ModelFailed {
			e.Text = adviceForOh.Replace(e.Text)
		}
		t.s.view.Entry(e)
	}
}

// Entries implements [harness.Transcript].
func (t *thread) Entries(context.Context) ([]harness.Entry, error) { return t.history(), nil }

// Append implements [harness.Transcript].
func (t *thread) Append(_ context.Context, entries ...harness.Entry) (err error) {
	t.s.locked(func() { err = t.store(entries) })
	if t.task == nil && slices.ContainsFunc(entries, func(e harness.Entry) bool { return len(e.Calls) > 0 || e.Switch != nil }) {
		t.s.refresh()
	}
	return err
}

// Steer implements [harness.Transcript].
func (t *thread) Steer(context.Context) ([]harness.Entry, error) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if t.epoch != t.s.epoch {
		return nil, harness.ErrSwitched
	}
	messages := t.takeMessages()
	return messages, t.store(messages)
}
