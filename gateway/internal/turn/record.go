package turn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// record stores entries together with all that follows from them: the messages
// that carry their words, and the end of the turn.
func (r *Runner) record(tx *store.Tx, c *store.Conversation, l lang.Lang, entries []harness.Entry) error {
	if err := tx.Append(c, entries...); err != nil {
		return err
	}
	if len(entries) > 0 {
		if err := r.noteModel(tx, c, entries); err != nil {
			return err
		}
	}
	turn := turnID(c)
	tx.AfterCommit(func() { r.report(turn, entries) })
	first := c.NextSeq - int64(len(entries))
	for i, e := range entries {
		for _, edited := range r.hooks.Edited {
			if e.Edit == nil {
				break
			}
			if err := edited(tx, c, first+int64(i), *e.Edit); err != nil {
				return err
			}
		}
		if e.Outcome == harness.Succeeded || e.Outcome == harness.Failed {
			c.Attempts = 1
		}
		if e.Kind == harness.AssistantEntry && c.Outage != nil {
			c.Outage = &store.Outage{}
		}
		if text := spoken(l, e); text != "" && !c.Background {
			if err := errors.Join(r.spoke(tx, c, e), r.outbox.Reply(tx, c, text, e.Ending)); err != nil {
				return err
			}
		}
		if err := r.showCall(tx, c, l, e); err != nil {
			return err
		}
		if e.Kind == harness.SummaryEntry {
			if err := r.hooks.Summarised.run(tx, c); err != nil {
				return err
			}
		}
		for _, file := range e.Files {
			if _, err := r.outbox.Post(tx, store.OutboxMessage{Target: c.Target, Conversation: c.ID, Reply: c.TurnSeq, Spooled: file}); err != nil {
				return err
			}
		}
		if e.Ending == harness.Answered {
			if err := r.hooks.Answered.run(tx, c); err != nil {
				return err
			}
		}
		if e.Ending != "" {
			return r.endTurn(tx, c)
		}
	}
	return nil
}

// spoke runs the Spoke hooks, unless the entry is one of ohmo's own notices.
func (r *Runner) spoke(tx *store.Tx, c *store.Conversation, e harness.Entry) error {
	if e.Kind != harness.AssistantEntry && e.Ending != harness.RanDirectly && e.Ending != harness.Posted || c.Background {
		return nil
	}
	for _, spoke := range r.hooks.Spoke {
		if err := spoke(tx, c, e.Text); err != nil {
			return err
		}
	}
	return nil
}

// showCall tells the local chat, which can fold output away, of a call's start or result.
func (r *Runner) showCall(tx *store.Tx, c *store.Conversation, l lang.Lang, e harness.Entry) error {
	if c.Target.To != people.Local || c.Background || e.Kind != harness.StartEntry && e.Kind != harness.ResultEntry {
		return nil
	}
	call, output := chatapi.Call{Key: fmt.Sprint(c.ID, ":", c.TurnSeq, ":", e.CallID), Turn: c.TurnSeq, Title: e.Text, Running: true}, ""
	if e.Kind == harness.ResultEntry {
		call.Title, call.Running, call.Failed, output = cmp.Or(e.Summary, l.T("Not carried out")), false, e.Outcome != harness.Succeeded, e.Text
		opening, err := tx.StoredEntries(c.ID, c.TurnSeq, 2) // A command's text comes before its call.
		if err != nil {
			return err
		}
		if slices.ContainsFunc(opening, func(s store.Stored) bool { return s.Direct && !s.Prelude }) {
			output = "" // The call is the user's own, so the turn's ending shows its result in full.
		}
	}
	_, err := r.outbox.Post(tx, store.OutboxMessage{Target: c.Target, Text: output, Call: &call})
	return err
}

func (r *Runner) endTurn(tx *store.Tx, c *store.Conversation) error {
	if err := tx.EndTurn(c); err != nil {
		return err
	}
	if err := r.hooks.Ended.run(tx, c); err != nil {
		return err
	}
	return tx.EndPermits(c)
}

// spoken returns what the chat sees of an entry, as Markdown.
func spoken(l lang.Lang, e harness.Entry) string {
	switch {
	case e.Ending == harness.RanDirectly:
		return md.Block("", e.Text)
	case e.Ending == harness.CutShort:
		return e.Text + "\n\n" + l.T("(The model's reply was cut off here. Ask me to go on.)")
	case e.Kind == harness.AssistantEntry, e.Kind == harness.NoticeEntry, e.Kind == harness.SetAsideEntry, e.Kind == harness.NoteEntry:
		return e.Text
	}
	return ""
}

// turnID names a turn in the log and in `ohmo audit`.
func turnID(c *store.Conversation) string { return fmt.Sprint(c.ID, ".", c.TurnSeq) }

// report counts and logs what has been stored, without any of its text.
func (r *Runner) report(turn string, entries []harness.Entry) {
	for _, e := range entries {
		if e.Kind == harness.StartEntry {
			r.log.Info("action started", "turn", turn, "call", e.CallID, "basis", e.Basis)
		}
		if e.Outcome != "" {
			r.metrics.ToolCalls.WithLabelValues(string(e.Outcome)).Inc()
			r.log.Debug("call ended", "turn", turn, "call", e.CallID, "outcome", e.Outcome)
		}
		if e.Ending != "" {
			r.metrics.Turns.WithLabelValues(string(e.Ending)).Inc()
			r.log.Info("turn ended", "turn", turn, "ending", e.Ending)
		}
	}
}
