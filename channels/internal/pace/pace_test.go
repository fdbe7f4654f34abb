package pace

import (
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
