package wire_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
)

func TestAVastAnswerIsNotAskedForAgain(t *testing.T) {
	for _, start := range []string{"{", "data: "} {
		c := messagesAPI.canned(t, http.StatusOK, start+strings.Repeat(" ", 32<<20))
		if err := failure(t, c); err.Kind != model.Refused || !strings.Contains(err.Advice, "too large") {
			t.Errorf("%q gave %v", start, err)
		}
	}
}
