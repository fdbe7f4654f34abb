package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

// TurnTasks is the tasks under one chat, as a turn's tools see them.
type TurnTasks struct {
	Service *Service
	agents.Turn
}

// Swayed reports whether what a conversation's model writes may rest on outside text.
func Swayed(tx *store.Tx, c *store.Conversation) (bool, error) {
	t, err := tx.TaskOf(c)
	if err != nil {
		return false, err
	}
	entries, err := tx.Entries(c.ID, c.ContextSeq)
	return t != nil && t.Swayed || harness.HoldsOutsideText(entries), err
}

// readFiles reports whether what a conversation's model writes may hold what is in the user's files.
func readFiles(tx *store.Tx, c *store.Conversation) (bool, error) {
	entries, err := tx.Entries(c.ID, c.ContextSeq)
	return harness.HoldsFileContent(entries), err
}

func rootOf(tx *store.Tx, c *store.Conversation) (int64, error) {
	t, err := tx.TaskOf(c)
	if t == nil {
		return c.ID, err
	}
	return t.Root, nil
}

// Start implements [work.Tasks].
func (w TurnTasks) Start(ctx context.Context, call string, spec work.TaskSpec) (started work.Task, err error) {
	err = w.Commit(ctx, func(tx *store.Tx, c *store.Conversation) (err error) {
		l := Launch{Task: store.Task{Task: spec.Task, Source: store.FromTask}, Key: fmt.Sprintf("%d:%d:%s", c.ID, c.TurnSeq, call), Dir: spec.Dir, Target: c.Target}
		if l.Swayed, err = Swayed(tx, c); err != nil {
			return err
		}
		if spec.Kind == work.ShellWork {
			if l.Command, l.Access = spec.Text, spec.Access; !spec.Permitted {
				l.Consented, l.Shown = spec.Text, spec.Shown
			}
		} else {
			l.Lineage = []work.Definition{spec.Agent}
			l.Prompt = harness.Entry{Kind: harness.UserEntry, From: string(store.FromTask), Text: spec.Text}
			if l.Prompt.FromFiles, err = readFiles(tx, c); err != nil {
				return err
			}
		}
		t, err := w.Service.Start(tx, c, l)
		if err != nil {
			return err
		}
		if started = t.Task; spec.Team != "" {
			_, err = addTeam(tx, t.Root, spec.Team)
		}
		return err
	})
	return started, err
}

// withTasks gives use the tasks under the same chat.
func (w TurnTasks) withTasks(ctx context.Context, use func(tx *store.Tx, c *store.Conversation, root int64, all []store.Task) error) error {
	return w.Commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		root, err := rootOf(tx, c)
		if err != nil {
			return err
		}
		all, err := tx.Tasks(root)
		if err != nil {
			return err
		}
		return use(tx, c, root, all)
	})
}

func (w TurnTasks) withTask(ctx context.Context, id string, use func(*store.Tx, *store.Conversation, *store.Task) error) error {
	return w.withTasks(ctx, func(tx *store.Tx, c *store.Conversation, _ int64, all []store.Task) error {
		i := slices.IndexFunc(all, func(t store.Task) bool { return t.ID == id })
		if i < 0 {
			return fmt.Errorf("there is no task %q", id)
		}
		locked, err := tx.Conversation(all[i].Conversation)
		t, err := taskOf(tx, locked, err)
		if err != nil {
			return err
		}
		return use(tx, c, t)
	})
}

// List implements [work.Tasks].
func (w TurnTasks) List(ctx context.Context) (listed []work.Task, err error) {
	err = w.withTasks(ctx, func(_ *store.Tx, _ *store.Conversation, _ int64, all []store.Task) error {
		listed = nil
		for _, t := range all {
			listed = append(listed, t.Task)
		}
		return nil
	})
	return listed, err
}

// Output implements [work.Tasks].
func (w TurnTasks) Output(ctx context.Context, id string) (text string, outside bool, err error) {
	err = w.withTask(ctx, id, func(tx *store.Tx, _ *store.Conversation, t *store.Task) (err error) {
		text, err = w.Service.Output(tx, *t)
		outside = t.Outside
		return err
	})
	return text, outside, err
}

// Stop implements [work.Tasks].
func (w TurnTasks) Stop(ctx context.Context, id string) error {
	return w.withTask(ctx, id, func(tx *store.Tx, c *store.Conversation, t *store.Task) error {
		if t.Parent != c.ID {
			return errors.New("only whoever started a task can stop it")
		}
		return w.Service.Stop(tx, t.Conversation, false)
	})
}

// Update implements [work.Tasks].
func (w TurnTasks) Update(ctx context.Context, changed work.Task) error {
	return w.withTask(ctx, changed.ID, func(tx *store.Tx, _ *store.Conversation, t *store.Task) error {
		t.Description, t.Progress, t.Note = changed.Description, changed.Progress, changed.Note
		return tx.SaveTask(t)
	})
}

// Send implements [work.Tasks].
func (w TurnTasks) Send(ctx context.Context, id, message string) error {
	if id == work.Parent {
		return w.Commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
			own, err := tx.TaskOf(c)
			if own == nil || own.Source != store.FromTask {
				return cmp.Or(err, errors.New("you have no parent; just answer"))
			}
			return mail(tx, c, own, own.Parent, message)
		})
	}
	return w.withTask(ctx, id, func(tx *store.Tx, c *store.Conversation, t *store.Task) error {
		if t.Kind != work.AgentWork || t.Source != store.FromTask || t.State == work.Killed || t.Conversation == c.ID {
			return errors.New("only another subagent, which has not been stopped, takes messages")
		}
		if t.State != work.Running && t.Parent == c.ID {
			t.Turn = c.TurnSeq
		}
		return mail(tx, c, t, t.Conversation, message)
	})
}

// mail counts a message towards a task's limit of messages.
func mail(tx *store.Tx, from *store.Conversation, counted *store.Task, to int64, message string) error {
	if counted.Mail++; counted.Mail > maxMail {
		return fmt.Errorf("a task has at most %d messages; start a new one", maxMail)
	}
	sender, err := tx.TaskOf(from)
	if err != nil {
		return err
	}
	e := harness.Entry{Preface: "[A message from the main agent]", Text: message}
	if sender != nil {
		e.Preface = fmt.Sprintf("[A message from task %s, %q]", sender.ID, cmp.Or(sender.Name, sender.Description))
	}
	if e.Outside, err = Swayed(tx, from); err != nil {
		return err
	}
	if e.FromFiles, err = readFiles(tx, from); err != nil {
		return err
	}
	return errors.Join(tx.SaveTask(counted), deliver(tx, to, e))
}

// CreateTeam implements [work.Tasks].
func (w TurnTasks) CreateTeam(ctx context.Context, name string) error {
	return w.withTasks(ctx, func(tx *store.Tx, _ *store.Conversation, root int64, _ []store.Task) error {
		if isNew, err := addTeam(tx, root, name); isNew || err != nil {
			return err
		}
		return fmt.Errorf("there is already a team %q", name)
	})
}

// DeleteTeam implements [work.Tasks].
func (w TurnTasks) DeleteTeam(ctx context.Context, name string) error {
	return w.withTasks(ctx, func(tx *store.Tx, c *store.Conversation, root int64, all []store.Task) error {
		if existed, err := removeTeam(tx, root, name); !existed {
			return cmp.Or(err, fmt.Errorf("there is no team %q", name))
		}
		for _, t := range all {
			if t.Team == name && t.Parent == c.ID {
				if err := w.Service.Stop(tx, t.Conversation, false); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
