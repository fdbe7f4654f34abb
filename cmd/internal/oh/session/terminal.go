package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// abandonedAfter is how long a prompt may stand in a script's run once the agent has finished. It
// is longer than the wait before the agent is woken for one.
const abandonedAfter = 5 * time.Second

// withTerminal is with for the thread that started the task.
func (b taskManager) withTerminal(id string, f func(*thread) error) error {
	return b.with(id, func(t *thread) error {
		if t.task.parent != b.thread {
			return errors.New("only whoever started a command can type into it")
		}
		return f(t)
	})
}

func (b taskManager) Terminal(ctx context.Context, id string) (terminal work.Terminal, _ error) {
	var command *thread
	err := b.withTerminal(id, func(t *thread) error {
		command, terminal = t, work.Terminal{Opened: t.task.opened, State: t.task.State, Log: t.task.log, Outside: t.hasOutsideText()}
		return nil
	})
	if err != nil {
		return terminal, err
	}
	ofTask, lasting, err := command.Permits(ctx)
	terminal.Permitted = terminal.IsUnder(append(lasting, ofTask)...)
	return terminal, err
}

func (b taskManager) Type(_ context.Context, id, keys string) error {
	return b.withTerminal(id, func(t *thread) error {
		if t.task.keys != "" {
			return errors.New("the command has not read what was typed before")
		}
		t.task.keys = keys
		return nil
	})
}

func (b taskManager) OpenTerminal(_ context.Context, opened work.Opened) error {
	b.s.locked(func() { b.task.opened = opened })
	return nil
}

// TakeKeys stops a command that a script's agent has left at its prompt, since the script would wait for it.
func (b taskManager) TakeKeys(context.Context) (keys string, _ error) {
	_, prompting := work.Prompting(b.task.log, abandonedAfter)
	b.s.locked(func() {
		parent := b.task.parent
		isBusy := func(t *thread) bool { return t.running && (t.task == nil || !t.task.Terminal) }
		if keys, b.task.keys = b.task.keys, ""; keys == "" && prompting && b.s.runtime.Unattended && !isBusy(parent) && !slices.ContainsFunc(parent.children(), isBusy) {
			b.stop()
			parent.report()
		}
	})
	return keys, nil
}
