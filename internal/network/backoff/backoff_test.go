package backoff

import (
	"testing"
	"time"
)

func TestDelayDoublesUpToItsLimit(t *testing.T) {
	for failures, want := range map[int]time.Duration{0: 1, 1: 1, 2: 2, 4: 8, 5: 15, 1 << 30: 15} {
		if got := Delay(time.Second, 15*time.Second, failures); got != want*time.Second {
			t.Errorf("after %d failures the delay is %v, want %d s", failures, got, want)
		}
	}
}
