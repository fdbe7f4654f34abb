package suggest_test

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

func TestOnlyLikelySlipsGetASuggestion(t *testing.T) {
	known := []string{"token", "proxy", "send_progress", "allow_from", "new"}
	for word, want := range map[string]string{
		"tokne": "token", "TOKEN": "token", "sendProgress": "send_progress", "allowfrom": "allow_from",
		"nw": "new", "colour": "", "x": "", "": "",
	} {
		if got, ok := suggest.Nearest(word, known); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}
