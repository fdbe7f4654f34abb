package tasks

import (
	"context"
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// withTerminal is withTask for the conversation and the person that started the task.
func (w TurnTasks) withTerminal(ctx context.Context, id string, use func(*store.Tx, *store.Task) error) error {
	return w.withTask(ctx, id, func(tx *store.Tx, c *store.Conversation, t *store.Task) error {
		if t.Parent != c.ID || t.Person != c.Actor {
			return errors.New("only whoever started a command can type into it")
		}
		return use(tx, t)
	})
}

// Terminal implements [work.Terminals]. The permits that count are those of the command's own task.
func (w TurnTasks) Terminal(ctx context.Context, id string) (terminal work.Terminal, err error) {
	err = w.withTerminal(ctx, id, func(tx *store.Tx, t *store.Task) error {
		c, err := tx.Conversation(t.Conversation)
		if err != nil {
			return err
		}
		if terminal = (work.Terminal{State: t.State, Log: w.Service.agents.LogOf(c), Outside: t.Outside}); t.Opened == nil {
			return nil
		}
		scope, err := tx.ScopeOf(c)
		if err != nil {
			return err
		}
		ofTask, lasting, err := tx.PermitsIn(t.Person, scope)
		terminal.Opened, terminal.Permitted = *t.Opened, t.Opened.IsUnder(append([]permit.Permit{ofTask}, lasting...)...)
		return err
	})
	return terminal, err
}

// Type implements [work.Terminals]. The keys go through the task's row, since the command may run on another replica.
func (w TurnTasks) Type(ctx context.Context, id, keys string) error {
	return w.withTerminal(ctx, id, func(tx *store.Tx, t *store.Task) error {
		switch {
		case t.State != work.Running:
			return errors.New("the command has ended")
		case t.Keys != "":
			return errors.New("the command has not read what was typed before")
		}
		t.Keys = keys
		return tx.SaveTask(t)
	})
}

func (w TurnTasks) changeOwn(ctx context.Context, change func(*store.Task)) error {
	return w.Commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		t, err := tx.TaskOf(c)
		if err != nil {
			return err
		}
		change(t)
		return tx.SaveTask(t)
	})
}

// OpenTerminal implements [work.Terminals].
func (w TurnTasks) OpenTerminal(ctx context.Context, opened work.Opened) error {
	return w.changeOwn(ctx, func(t *store.Task) { t.Opened, t.Keys, t.Outside = &opened, "", t.Swayed || opened.ReachesOutside() })
}

// TakeKeys implements [work.Terminals]. It commits only when there are some.
func (w TurnTasks) TakeKeys(ctx context.Context) (keys string, err error) {
	if t, err := w.Service.db.Read(ctx).TaskOf(w.Conversation); t == nil || t.Keys == "" {
		return "", err
	}
	if err := w.changeOwn(ctx, func(t *store.Task) { keys, t.Keys = t.Keys, "" }); err != nil {
		return "", err
	}
	return keys, nil
}
