package voice

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

func TestOnlyWordsAreSpoken(t *testing.T) {
	s := New(nil, &redact.Secrets{})
	s.secrets.Add("hunter2_is_secret", "*starred*secret*")
	for markdown, want := range map[string]string{
		"# Today\n\n- **Dentist** at 9\n- See [the map](https://example.com/a)\n\n```sh\nls\n```\n\n|a|b|\n|-|-|\n|1|2|": "Today\nDentist at 9\nSee the map",
		`It is hunter2\_is\_secret or *starred*secret*.`:                                                                 "It is " + redact.Mask + " or " + redact.Mask + ".",
		"```\nls\n```": "",
	} {
		if got := s.speakable(markdown); got != want {
			t.Errorf("%q is spoken as %q, want %q", markdown, got, want)
		}
	}
}

func TestALongAnswerIsCutAfterASentence(t *testing.T) {
	for sentence, want := range map[string]int{"Now. It costs 1.50": 227*18 + 4, "今天下雨。": 819 * 5, "a": 4096} {
		if got := len([]rune(opening(strings.Repeat(sentence, 5000)))); got != want {
			t.Errorf("%q: %d characters are left, want %d", sentence, got, want)
		}
	}
}
