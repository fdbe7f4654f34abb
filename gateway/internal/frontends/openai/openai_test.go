package openai

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/clients"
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

func TestAWaitThatEndsInAnOutageIsAnErrorThatNoLibraryRepeats(t *testing.T) {
	for _, streams := range []bool{false, true} {
		got := httptest.NewRecorder()
		r := response{w: got, streams: streams}
		err := r.end(statusOf(&store.Conversation{State: store.Asleep}, nil), []clients.Reply{{Text: "The model is down."}}, usage{})
		if err != nil || !strings.Contains(got.Body.String(), `{"error":{"message":"The model is down."`) ||
			!streams && (got.Code != http.StatusServiceUnavailable || got.Header().Get("X-Should-Retry") != "false") {
			t.Errorf("got %d %v %s, %v", got.Code, got.Header(), got.Body, err)
		}
	}
}
