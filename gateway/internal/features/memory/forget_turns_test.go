package memory

import (
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
)

func TestAServersQuestionIsForgottenToo(t *testing.T) {
	e := &Erasure{m: Memory{Service: &Service{}}, phrases: search.Phrases{search.Terms("Zanzibar")}}
	for i, q := range []tool.Question{{Text: "Fly to Zanzibar?"}, {Text: "Where?", Choices: []string{"Oslo", "Zanzibar"}}, {Text: "When?"}} {
		entry := harness.Entry{Kind: harness.QuestionEntry, Pause: &tool.Pause{Question: q}}
		if matches := i < 2; e.dropMatches(&entry, false) != matches || (entry.Pause == nil) != matches {
			t.Errorf("of %+v, %+v is left", q, entry.Pause)
		}
		if blank(&entry); entry.Pause != nil {
			t.Errorf("%+v outlasted its turn", q)
		}
	}
}
