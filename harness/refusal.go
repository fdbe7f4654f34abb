package harness

import (
	"context"
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// maxRefusals is how many refusals of one step are looked into.
const maxRefusals = 4

// handleRefusal finds the part of the history that a provider keeps refusing, and sets it aside.
// Only what a test request proves to be at fault goes, so a wrong setting costs no history.
func (r *run) handleRefusal(ctx context.Context, refusal error) error {
	if r.refusals++; r.refusals == 1 {
		return nil // Once may be chance.
	}
	if r.refusals > maxRefusals {
		return r.handleFailure(ctx, refusal)
	}
	remedy, err := r.findRemedy(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return r.handleFailure(ctx, err)
	case remedy == nil:
		return r.handleFailure(ctx, refusal)
	}
	return r.append(ctx, remedy...)
}

// handleDeclined ends a turn that the model or its filter will not go on with. Asking again would be
// paid for and declined again, as would every later request that held the same, so that is set aside.
func (r *run) handleDeclined(ctx context.Context) error {
	var newest []int
	for i := len(r.history) - len(r.history.unanswered()); i < len(r.history); i++ {
		if kind := r.history[i].Kind; kind == UserEntry || kind == ResultEntry {
			newest = append(newest, i)
		}
	}
	l := lang.From(ctx)
	declined := &model.Error{Advice: l.T("The model declined to answer, so I have set aside what it was last sent. Try other words, or another model.")}
	return r.append(ctx, append(r.blanking(newest...), notice(ModelFailed, r.explain(l, declined)))...)
}

func (r *run) findRemedy(ctx context.Context) ([]Entry, error) {
	l, v := lang.From(ctx), r.history.view()
	var wholesale []Entry
	if v.any(hasImages) {
		wholesale = append(wholesale, picturesAside(l))
	}
	if v.any(func(e Entry) bool { return e.Opaque != nil }) {
		mark := setAside(Mark{Part: Reasoning})
		mark.Text = l.T("The model's service refused its own earlier reasoning, so I am going on without that.")
		wholesale = append(wholesale, mark)
	}
	for _, mark := range wholesale {
		if ok, err := r.accepts(ctx, mark); ok || err != nil {
			return []Entry{mark}, err
		}
	}
	culprit, err := r.findRefusedEntry(ctx, v.positions())
	if culprit < 0 || err != nil {
		return nil, err
	}
	mark := r.blanking(culprit)[0]
	if culprit >= len(r.history)-len(r.history.unanswered()) && r.history[culprit].Kind == UserEntry {
		return []Entry{mark, notice(ModelFailed, l.T("The model's service refuses this message, so I have set it aside. Try other words."))}, nil
	}
	mark.Text = l.T("The model's service keeps refusing one message or tool result, so I am going on without it.")
	return []Entry{mark}, nil
}

// findRefusedEntry returns the position of an entry that is refused, or -1 if the
// request is refused even with none of them. New entries are suspected first.
func (r *run) findRefusedEntry(ctx context.Context, suspects []int) (int, error) {
	slices.Reverse(suspects)
	if ok, err := r.accepts(ctx, r.blanking(suspects...)...); !ok {
		return -1, err
	}
	// This is a binary search: with the newest tooFew suspects left out the request is still refused,
	// and with the newest enough left out it is accepted.
	tooFew, enough := 0, len(suspects)
	for enough-tooFew > 1 {
		n := min(2*tooFew+1, (tooFew+enough)/2)
		switch ok, err := r.accepts(ctx, r.blanking(suspects[:n]...)...); {
		case err != nil:
			return -1, err
		case ok:
			enough = n
		default:
			tooFew = n
		}
	}
	return suspects[enough-1], nil
}

// blanking returns the marks that, appended to history, set aside the entries at positions.
func (r *run) blanking(positions ...int) (marks []Entry) {
	for _, position := range positions {
		marks = append(marks, setAside(Mark{Part: OneEntry, Keep: len(r.history) + len(marks) - 1 - position}))
	}
	return marks
}

// accepts reports whether the provider takes the request with further marks applied. It cancels
// the request once a reply begins.
func (r *run) accepts(ctx context.Context, marks ...Entry) (bool, error) {
	errBegun := errors.New("the reply has begun")
	trial, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	_, err := r.ask(trial, "diagnosis", r.request(ctx, r.history.view(marks...)), func(model.Delta) { hangUp(errBegun) })
	switch {
	case err == nil, errors.Is(context.Cause(trial), errBegun):
		return true, nil
	case kindOf(err) == model.Refused:
		return false, nil
	}
	return false, err
}

func hasImages(e Entry) bool { return len(e.Images) > 0 }

func picturesAside(l lang.Lang) Entry {
	mark := setAside(Mark{Part: Pictures})
	mark.Text = l.T("The model refused a request with a picture in it, so I am going on without the pictures so far. A smaller one may work.")
	return mark
}
