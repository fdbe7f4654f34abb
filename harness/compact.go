package harness

import (
	"context"
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// recentResults is how many of the latest tool results stay whole when older ones are cleared.
const recentResults = 5

var errNoRoom = errors.New("the request cannot be made small enough")

// fit makes the next request fit. It sets old pictures aside and, above limits.soft, shortens the
// history in stages. Each stage only appends a mark, so nothing stored changes. It returns
// errNoRoom if the request would still pass limits.hard.
func (r *run) fit(ctx context.Context, limits sizeLimits) error {
	if mark, due := r.history.view().oldPictures(); due {
		if err := r.append(ctx, mark); err != nil {
			return err
		}
	}
	s := r.estimator()
	if s.total(r.history.view()) <= limits.soft {
		return nil
	}
	// Going well below the limit keeps the prefix, and so the cache, for a while.
	goal := limits.soft / 10 * 7
	cleared := setAside(Mark{Part: ToolWork, Keep: r.history.sinceResult(recentResults), Spare: r.Sizes.SparedResult})
	if s.total(r.history.view(cleared)) <= goal {
		return r.append(ctx, cleared)
	}
	if cut := r.history.view().cut(s, limits.soft/4); cut > 0 && r.noSummary == nil {
		var summary []Entry
		if summary, r.noSummary = r.summarise(ctx, cut, limits, ""); r.noSummary == nil {
			if err := r.append(ctx, summary...); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	size := s.total(r.history.view())
	if size <= limits.soft || r.noSummary != nil && size <= limits.hard {
		return nil
	}
	return r.clipToFit(ctx, s, goal, limits.hard)
}

// clipToFit cuts the middle from long results, and then from long messages. It is the last stage,
// for when the newest entries are themselves too large.
func (r *run) clipToFit(ctx context.Context, s estimator, goal, hard int) error {
	fits := func(mark Entry, limit int) bool { return s.total(r.history.view(mark)) <= limit }
	for _, limit := range []int{goal, hard} {
		if s.total(r.history.view()) <= limit {
			return nil
		}
		for n := maxOutputBytes / 2; n >= smallResult; n /= 2 {
			if mark := setAside(Mark{Part: ToolWork, Clip: n}); fits(mark, limit) {
				return r.append(ctx, mark)
			}
		}
	}
	// People's own messages are cut only if a summary was made and was not enough.
	for n := hard * bytesPerToken / 4 * 3; r.noSummary == nil && n >= smallArguments; n = n / 4 * 3 {
		if mark := setAside(Mark{Part: LongTexts, Clip: n}); fits(mark, goal) {
			mark.Text = lang.From(ctx).T("A message is too long for the model, so it sees only the start and the end. Send long texts as files.")
			return r.append(ctx, mark)
		}
	}
	return errNoRoom
}

func setAside(m Mark) Entry { return Entry{Kind: SetAsideEntry, Mark: &m} }

// sinceResult counts the entries from the nth last result on. That always takes
// in the last step, which the model has not read yet.
func (h history) sinceResult(n int) int {
	count := 0
	for _, e := range slices.Backward(h) {
		if count++; e.Kind == ResultEntry {
			n--
		}
		if n <= 0 && e.Kind == AssistantEntry {
			return count
		}
	}
	return max(len(h.turn()), len(h)/4)
}

// cut returns the position from which entries stay as they are beside a summary:
// the last message, and as many before it as fit in keep tokens. It returns 0 if
// too little comes before that to be worth a summary.
func (v view) cut(s estimator, keep int) (cut int) {
	kept, before := 0, 0
	for _, i := range slices.Backward(v.positions()) {
		e := v.entries[i]
		if kept += s.of(s.tokens(e)); cut > 0 && (kept > keep || i == v.summary) {
			if i != v.summary {
				before += s.of(s.tokens(e))
			}
		} else if e.Kind == UserEntry || e.Kind == AssistantEntry {
			cut = i
		}
	}
	if before < keep/4 {
		return 0
	}
	return cut
}

// compactOnRequest makes the summary that a [CompactEntry] asks for, and ends that turn.
func (r *run) compactOnRequest(ctx context.Context, focus string) error {
	l, s, v := lang.From(ctx), r.estimator(), r.history.view()
	if !v.any(func(e Entry) bool { return e.Kind != SummaryEntry }) {
		return r.append(ctx, notice(Compacted, l.T("There is nothing to summarise.")))
	}
	if err := r.admit(ctx); err != nil {
		return err
	}
	summary, err := r.summarise(ctx, len(r.history), limitsOf(r.model().Info()), focus)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && r.fallBack(err):
		return nil
	case err != nil:
		return r.append(ctx, notice(Compacted, l.T("I got no summary, so the conversation stays as it was. %s", r.explain(l, err))))
	}
	return r.append(ctx, append(summary, notice(Compacted, l.T("Summarised: from about %d tokens to %d. /summary shows what I kept.",
		s.total(v), s.total(r.history.view(summary...)))))...)
}
