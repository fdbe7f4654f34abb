package feishu

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

func (f *fixture) preview(text string) channels.Outgoing {
	m := f.outgoing(f.dm, text)
	m.Preview = true
	return m
}

func TestAStreamKeepsToItsLimitAndBecomesTheAnswer(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		id := f.mustSend(f.preview("The"))
		draft := f.wantShown(f.dm, "The")[0]
		equal(t, "streaming", f.feishu.Streaming(draft.ID), true)
		for i := range 100 {
			pass(20 * time.Millisecond)
			if err := f.Edit(t.Context(), id, f.preview(fmt.Sprint("The ", i))); err == nil {
				f.wantShown(f.dm, fmt.Sprint("The ", i))
			} else if !errors.Is(err, pace.ErrBusy) {
				t.Fatal(err)
			}
		}
		if n := len(f.feishu.Calls("stream")); n < 10 {
			t.Errorf("only %d previews were shown in two seconds", n)
		}
		for range 2 { // as after a crash
			must(t, f.Edit(t.Context(), id, f.outgoing(f.dm, "The **end**.")))
			f.configure(func(*Config) {})
			pass(time.Millisecond)
		}
		equal(t, "the answer's message", f.wantShown(f.dm, "The end.")[0].ID, draft.ID)
		equal(t, "streaming", f.feishu.Streaming(draft.ID), false)
	})
}

func TestAStreamOutlivesARestartAndItsTenMinutes(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		id := f.mustSend(f.preview("one"))
		for _, text := range []string{"two", "three", "four"} {
			pass(6 * time.Minute)
			f.configure(func(*Config) {})
			must(t, f.Edit(t.Context(), id, f.preview(text)))
			f.wantShown(f.dm, text)
		}
		must(t, f.Edit(t.Context(), id, f.outgoing(f.dm, "done")))
		f.wantShown(f.dm, "done")
	})
}

func TestAPreviewIsNeverLeftBehindOrDoubled(t *testing.T) {
	for _, revoked := range []string{"", "cardkit:card:write"} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.feishu.Revoke(revoked)
			f.feishu.LoseAnswer("draft")
			id := f.mustSend(f.preview("draft"))
			pass(time.Second)
			must(t, f.Edit(t.Context(), id, f.preview("more")))
			must(t, f.Edit(t.Context(), id, f.outgoing(f.dm, "done")))
			f.wantShown(f.dm, "done")
			must(t, f.Delete(t.Context(), at(f.dm), id))
			f.wantShown(f.dm)
		})
	}
}

func TestAnAnswerIsNotLeftOnARecalledCard(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		id := f.mustSend(f.preview("draft"))
		f.feishu.Recall(f.wantShown(f.dm, "draft")[0].ID)
		wantError(t, f.Edit(t.Context(), id, f.outgoing(f.dm, "done")), channels.ErrGone)
	})
}
