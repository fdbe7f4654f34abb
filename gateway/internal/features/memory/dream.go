package memory

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func (w *worker) dreamIfDue(ctx context.Context) error {
	m, every := w.In(w.DB.Read(ctx), w.conversation, w.person), w.People.Config.Memory.DreamEvery
	state, err := StateOf(m.Tx, m.Holder)
	if err != nil || every == 0 || m.Tx.Now().Sub(state.Dreamt) < every {
		return err
	}
	live, err := m.Live()
	if len(slices.DeleteFunc(live, func(n Note) bool { return !n.Updated.After(state.Dreamt) })) < minDreamNotes {
		return err
	}
	return w.dream(ctx, false, false)
}

// dream consolidates the notes, or stores how it would. If asked, it reports to the chat.
func (w *worker) dream(ctx context.Context, preview, asked bool) error {
	m := w.In(w.DB.Read(ctx), w.conversation, w.person)
	live, err := m.Live()
	if err != nil {
		return err
	}
	versions := map[int64]int64{}
	for _, n := range live {
		versions[n.ID] = n.Version
	}
	plan, failure := notes.Consolidate(m.now(), numbered(live), func(req model.Request, known []notes.Numbered) (notes.Plan, error) {
		return w.ask(ctx, "consolidation", req, known)
	})
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), w.update(ctx, func(Memory) error { return nil }))
	}
	return w.update(ctx, func(m Memory) error {
		var report string
		err := m.changeState(func(state *State) (err error) {
			switch state.Dreamt = m.Tx.Now(); {
			case failure != nil:
				report = m.lang().T("I changed nothing in my memory: %s", md.Lines(advice(m.lang(), failure)))
			case preview:
				state.Preview, state.Versions = &plan, versions
				report = m.describePlan(plan, live)
			default:
				state.Preview, state.Versions = &plan, versions
				report, err = m.applyPreview(state)
			}
			return err
		})
		if err != nil || !asked {
			return err
		}
		return w.Outbox.Say(m.Tx, store.Target{To: m.Conversation.Target.To}, report)
	})
}

func advice(l lang.Lang, err error) string {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure.Advice
	}
	return l.Explain(err)
}

func (m Memory) describePlan(plan notes.Plan, live []Note) string {
	var lines []string
	drop := func(ids []int64) {
		for _, n := range live {
			if slices.Contains(ids, n.ID) {
				lines = append(lines, "- "+Line(n, 300))
			}
		}
	}
	for _, d := range plan.Write {
		drop(d.Replaces)
		lines = append(lines, "+ "+clip.Line(d.Text, 1_000))
	}
	if drop(plan.Remove); len(lines) == 0 {
		return m.lang().T("My notes need no tidying.")
	}
	return m.lang().T("`/dream apply` would do this:") + "\n" + md.Block("diff", strings.Join(lines, "\n"))
}

// applyPreview also removes the notes that have expired.
func (m Memory) applyPreview(state *State) (report string, err error) {
	all, err := NotesOf(m.Tx, m.Holder)
	if err != nil {
		return "", err
	}
	plan, versions := state.Preview, state.Versions
	state.Preview, state.Versions = nil, nil
	unchanged := 0
	for _, n := range all {
		if versions[n.ID] == n.Version {
			unchanged++
		} else if plan != nil && !n.Removed && !n.Live(m.Tx.Now()) {
			plan.Remove = append(plan.Remove, n.ID)
		}
	}
	if plan == nil || unchanged != len(versions) {
		return m.lang().T("There is no preview for the notes as they are now. `/dream preview` makes one."), nil
	}
	m.Batch, m.Conversation = "dream-"+rand.Text()[:12], nil
	if err := m.apply(*plan); err != nil {
		return "", err
	}
	changes, err := m.Changes(m.Batch)
	if len(changes) == 0 {
		return m.lang().T("My notes need no tidying."), err
	}
	state.Dream = m.Batch
	return m.lang().T("I tidied my notes. `/dream rollback` undoes this:") + "\n" + md.Block("diff", Diff(changes)), err
}

// Dream serves /dream, and returns Markdown.
func (m Memory) Dream(action string) (answer string, err error) {
	l := m.lang()
	switch action {
	case "", "run", "now":
		return l.T("I am going through my notes."), enqueue(m.Tx, m.Conversation, dreamJob, 0)
	case "preview":
		return l.T("I am going through my notes."), enqueue(m.Tx, m.Conversation, previewJob, 0)
	}
	err = m.changeState(func(state *State) (err error) {
		switch {
		case action == "apply":
			answer, err = m.applyPreview(state)
		case !slices.Contains([]string{"status", "diff", "rollback"}, action):
			answer = l.T("Add `preview`, `apply`, `diff` or `rollback`, or nothing to tidy my notes now.")
		case state.Dream == "":
			answer = l.T("I have not tidied these notes yet.")
		case action == "rollback":
			var restored int
			restored, err = m.Undo(state.Dream)
			answer = l.T("Notes restored: %d.", restored)
		default:
			var changes []Change
			changes, err = m.Changes(state.Dream)
			answer = l.T("I last went through my notes on %s. The last changes were:", state.Dreamt.In(m.now().Location()).Format(time.DateOnly)) + "\n" + md.Block("diff", Diff(changes))
		}
		return err
	})
	return answer, err
}
