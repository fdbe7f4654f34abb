package commands

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/turn"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// TaskStopper ends a background task, which /stop does. tell has the task's parent told.
type TaskStopper interface {
	Stop(tx *store.Tx, conversation int64, tell bool) error
}

// Ledger is the record of model calls, which /status reads and the hooks that /new runs add to.
type Ledger interface {
	SessionTokens(*store.Tx, *store.Conversation, lang.Lang) (string, error)
	Charge(*store.Tx, *store.Conversation, model.Spend) error
}

// conversation implements [common.Conversation].
type conversation struct {
	agentScope
	turns  *turn.Runner
	tasks  TaskStopper
	ledger Ledger
	db     *store.DB
	log    *slog.Logger
}

func (v conversation) Say(text string) error { return v.ConverseAs(v.Conversation, text) }

// Stop ends the turn, the tasks that it started and its unsent replies. Earlier tasks,
// such as a dev server, end only with all, or when there is nothing else to stop.
func (v conversation) Stop(all bool) (string, error) {
	c := v.Conversation
	dropped, err := v.turns.DropReplies(v.Tx, c, all || c.State == store.Idle)
	if err != nil {
		return "", err
	}
	tasks, err := v.Tx.RunningTasks(c.Actor)
	if err != nil {
		return "", err
	}
	inTurn := c.State != store.Idle
	all = all || !inTurn && len(dropped) == 0
	var stopped, left []string
	for _, t := range slices.DeleteFunc(tasks, func(t store.Task) bool { return t.Parent != c.ID }) {
		name := md.Code(t.ID) + " " + md.Text(t.Description)
		if !all && (!inTurn || t.Source != store.FromTask || t.Turn != c.TurnSeq) {
			left = append(left, name)
			continue
		}
		if err := v.tasks.Stop(v.Tx, t.Conversation, false); err != nil {
			return "", err
		}
		stopped = append(stopped, name)
	}
	switch remark := v.describeStop(dropped, stopped, left); {
	case inTurn:
		return "", v.turns.Stop(v.Tx, c, v.Sender, v.Target(), remark)
	case remark != "":
		return v.T("Stopped.") + " " + remark, nil
	case c.Following:
		c.Following = false
		return v.T("Nothing is running. I will keep quiet in this thread until you mention me."), nil
	}
	return v.T("Nothing is running."), nil
}

func (v conversation) describeStop(dropped []store.Delivery, stopped, left []string) string {
	var sentences []string
	for _, d := range dropped {
		sentence := v.T("I will not send the rest of my reply.")
		if name := d.Message.FileName(); name != "" {
			sentence = v.T("I will not send the file %s.", md.Code(name))
		}
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	if len(stopped) > 0 {
		sentences = append(sentences, v.T("Tasks ended: %s.", strings.Join(stopped, ", ")))
	}
	if len(left) > 0 {
		sentences = append(sentences, v.T("Still running: %s. %s ends that too.", strings.Join(left, ", "), md.Code(v.set.config.Sign(v.Message.In.Channel)+"stop all")))
	}
	return strings.Join(sentences, " ")
}

func (v conversation) Status() (before, after []string, _ error) {
	state := v.T("Idle")
	switch v.Conversation.State {
	case store.Running:
		state = v.T("Working")
	case store.Parked:
		state = v.T("Waiting for a decision")
	case store.Asleep:
		state = v.T("Waiting for the model to be available again")
	}
	used, spendErr := v.ledger.SessionTokens(v.Tx, v.Conversation, v.Lang)
	waiting, err := v.Tx.Inbox(v.Conversation.ID)
	before = []string{"**" + state + "**", v.T("You are %s.", people.Role(v.Lang, v.Sender))}
	after = []string{v.T("Messages waiting: %d", len(waiting)), v.T("This conversation: %s", used)}
	return before, after, errors.Join(spendErr, err)
}

func (v conversation) Clear() error {
	c := v.Conversation
	if c.State != store.Idle {
		if err := v.turns.Stop(v.Tx, c, v.Sender, v.Target(), ""); err != nil {
			return err
		}
	}
	if c.NextSeq != c.SessionSeq {
		// The hooks of a session's end may be slow, so they run after the transaction.
		ended := *c
		v.Tx.AfterCommit(func() { v.agents.Loader.Background(func(ctx context.Context) { v.runEndHooks(ctx, &ended) }) })
	}
	return v.Tx.CloseSession(c)
}

func (v conversation) runEndHooks(ctx context.Context, ended *store.Conversation) {
	agent, err := v.agents.For(ended, v.Sender, v.folders)
	if err != nil {
		return // The next turn reports broken settings.
	}
	agent.EndSession(ctx, "clear", spendRecorder(func(spend model.Spend) {
		if err := v.db.Update(ctx, func(tx *store.Tx) error { return v.ledger.Charge(tx, ended, spend) }); err != nil {
			v.log.Error("could not record a model call", "error", err)
		}
	}))
}

// spendRecorder is a [harness.Meter] for calls outside a turn, which no budget holds back.
type spendRecorder func(model.Spend)

func (spendRecorder) Admit(context.Context) error                   { return nil }
func (spendRecorder) Exhausted(context.Context, *model.Error) error { return nil }
func (record spendRecorder) Spent(spend model.Spend)                { record(spend) }
