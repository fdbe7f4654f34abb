package work

import (
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func TestAReplacementReadsTheSameAfterItsPromptHasWaited(t *testing.T) {
	asked := time.Date(2031, 3, 1, 7, 15, 0, 0, time.UTC)
	for _, written := range []string{"in 2h", " In  20m", "every 2h", "0 9 * * *", "23:00"} {
		describe := func(now time.Time) string {
			when, err := ParseWhen(written, now)
			if err != nil {
				t.Fatal(err)
			}
			return describeReplacement(lang.English, Job{Name: "backup"}, Job{Kind: Reminder, When: when}, written)
		}
		if before, after := describe(asked), describe(asked.Add(5*time.Minute)); before != after {
			t.Errorf("%q was asked as\n%s\nand five minutes later is\n%s", written, before, after)
		}
	}
}
