package pace

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

// The pacing itself is tested through each adapter, against its platform's limits.

func TestIdleChatsAreForgottenAndPausedOnesAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(Rate{time.Second / 30, 30}, func(string) Rate { return Rate{time.Second, 3} })
		l.Pause("paused", time.Hour)
		for chat := range 5000 {
			if err := l.Admit(t.Context(), fmt.Sprint(chat), Cost{InChat: true}); err != nil {
				t.Fatal(err)
			}
		}
		if len(l.chats) > sweepFrom || l.paused("paused") == nil {
			t.Errorf("%d chats are remembered; the paused one gives %v", len(l.chats), l.paused("paused"))
		}
	})
}

func TestAnOptionalCallsPauseHoldsUpNoRealOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, optional := New(Rate{time.Second / 30, 30}, func(string) Rate { return Rate{} }), Cost{Optional: true}
		l.Throttled("a", optional, time.Minute)
		if skipped, sent := l.Admit(t.Context(), "a", optional), l.Admit(t.Context(), "a", Cost{}); !errors.Is(skipped, ErrBusy) || sent != nil {
			t.Errorf("an optional call gave %v, and a real one %v", skipped, sent)
		}
		time.Sleep(time.Minute)
		if err := l.Admit(t.Context(), "a", optional); err != nil {
			t.Errorf("after the pause: %v", err)
		}
		l.Throttled("a", Cost{}, time.Minute)
		if l.Admit(t.Context(), "a", optional) == nil || l.Admit(t.Context(), "a", Cost{}) == nil {
			t.Error("a real call's pause let a call through")
		}
	})
}

func TestRealCallsUseUpTheBudgetAndAreNotBoundByIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(Rate{time.Second / 30, 30}, func(string) Rate { return Rate{} }).WithBudget(Budget{Rate{time.Second, 3}, 5})
		for range 8 {
			if err := l.Admit(t.Context(), "a", Cost{}); err != nil {
				t.Fatal(err)
			}
		}
		for _, want := range []error{ErrBusy, ErrBusy, nil} {
			if err := l.Admit(t.Context(), "a", Cost{Optional: true}); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			time.Sleep(31 * time.Second)
		}
	})
}
