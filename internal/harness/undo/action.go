package undo

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/snapshot"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Tool is the hidden tool behind /undo and /redo. As a call it is shown, agreed to and done at
// most once, like any other.
const Tool = "undo"

// stopPatience lets a command that has just been stopped come to its end, which may be on another replica.
const stopPatience = 5 * time.Second

// IsCall reports whether an entry is the user's call of [Tool].
func IsCall(e harness.Entry) bool { return e.Direct && len(e.Calls) > 0 && e.Calls[0].Name == Tool }

// Request is a turn to undo.
type Request struct {
	// Turn names it in the store, and Entries are its own.
	Turn    string
	Entries []harness.Entry
	Reach   Reach
	// More words the other changes that TakeBack undoes, such as those to notes.
	More     []string
	TakeBack func(context.Context) error
}

// Undo prepares the action that takes a turn back.
func (f Files) Undo(ctx context.Context, env tool.Env, r Request) (tool.Action, error) {
	l := lang.From(ctx)
	plan, err := f.Store.Plan(ctx, []string{r.Turn})
	for giveUp := time.Now().Add(stopPatience); err == nil && plan.Running && time.Now().Before(giveUp); {
		time.Sleep(stopPatience / 50)
		plan, err = f.Store.Plan(ctx, []string{r.Turn})
	}
	if err != nil {
		return tool.Action{}, err
	}
	does, leaves := f.Describe(l, plan)
	if plan.Running {
		return answer(l.T("Undoing the last turn"), leaves), nil
	}
	// Turns from before the store have their edits in the transcript.
	var edits []harness.Edit
	for _, edit := range harness.Edits(r.Entries) {
		switch path, err := env.Resolve(edit.Path); {
		case err != nil || path != edit.Path || edit.Stale():
			leaves = append(leaves, l.T("%s has changed since, so it stays as it is.", edit.Path))
		case edit.Original == "":
			edits, does = append(edits, edit), append(does, l.T("Delete %s", edit.Path))
		default:
			edits, does = append(edits, edit), append(does, l.T("Restore %s", edit.Path))
		}
	}
	reversal := f.reverse(ctx, r.Reach.receipts)
	does, leaves = slices.Concat(does, r.More, reversal.Does), slices.Concat(leaves, reversal.Leaves, r.Reach.Describe(l))
	outside := len(r.Reach.receipts) > 0 // Strangers may have named an event or a mail.
	if len(does) == 0 {
		nothing := answer(l.T("Undoing the last turn"), slices.Insert(leaves, 0, l.T("There is nothing that I can undo.")))
		nothing.Outside = outside
		return nothing, nil
	}
	proposal := strings.Join(slices.Concat(does, leaves), "\n")
	return tool.Action{Summary: l.T("Undoing the last turn"), Own: true, Outside: outside, Heading: l.T("Undo the last turn?"), Proposal: proposal, Hash: plan.Hash(), Run: func(ctx context.Context) (_ string, err error) {
		if r.TakeBack != nil {
			err = r.TakeBack(ctx)
		}
		for _, edit := range edits {
			err = errors.Join(err, edit.Undo())
		}
		if err = errors.Join(err, f.Apply(ctx, plan), reversal.Run(ctx)); err != nil {
			return "", err
		}
		if plan.Empty() {
			return l.T("Undone.") + "\n" + proposal, nil
		}
		return l.T("Undone. /redo puts the files back as they were just now.") + "\n" + proposal, nil
	}}, nil
}

// Redo prepares the action that takes back the undoing of a turn's changes to files.
func (f Files) Redo(ctx context.Context, turn string) (tool.Action, error) {
	l := lang.From(ctx)
	plan, err := f.Store.Plan(ctx, snapshot.Undone([]string{turn}))
	if err != nil {
		return tool.Action{}, err
	}
	does, leaves := f.Describe(l, plan)
	if len(does) == 0 {
		return answer(l.T("Redoing the last turn"), slices.Insert(leaves, 0, l.T("There is nothing to redo."))), nil
	}
	proposal := strings.Join(slices.Concat(does, leaves), "\n")
	return tool.Action{Summary: l.T("Redoing the last turn"), Own: true, Heading: l.T("Redo the last turn?"), Proposal: proposal, Hash: plan.Hash(), Run: func(ctx context.Context) (string, error) {
		if err := f.Apply(ctx, plan); err != nil {
			return "", err
		}
		return l.T("Redone.") + "\n" + proposal, nil
	}}, nil
}

func answer(summary string, lines []string) tool.Action {
	return tool.Action{Summary: summary, ReadOnly: true, Run: func(context.Context) (string, error) { return strings.Join(lines, "\n"), nil }}
}
