package openai

import (
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

func TestTriesAtAModelThatIsDownDoNotProlongTheWait(t *testing.T) {
	now := time.Now()
	for down, want := range map[time.Duration]bool{longestPause / 2: false, longestPause + time.Second: true} {
		c := &store.Conversation{State: store.Asleep, Outage: &store.Outage{Since: now.Add(-down)}}
		if got := waitIsOver(c, now.Add(-time.Second), now); got != want {
			t.Errorf("after an outage of %v, got %t", down, got)
		}
	}
}
