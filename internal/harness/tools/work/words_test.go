package work

import (
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func TestAScheduleIsPutInWords(t *testing.T) {
	for written, want := range map[string]string{
		"30 7 * * 1-5":     "on Monday–Friday, at 07:30 (UTC)",
		"@daily":           "every day, at 00:00 (UTC)",
		"0 9,18 * * 6,7":   "on Sunday, Saturday, at 09:00, 18:00 (UTC)",
		"*/15 * * * *":     "every 15 minutes",
		"*/15 * * * 1":     "on Monday, every 15 minutes (UTC)",
		"*/7 * * * *":      "every day, at minute 0, 7, 14, 21, 28, 35, 42, 49, 56 of every hour (UTC)",
		"0 9-17 1,15 3 *":  "on day 1, 15 of the month, in month 3, at minute 0 of hours 9–17 (UTC)",
		"0 8 1 * 1":        "on day 1 of the month and on Monday, at 08:00 (UTC)",
		"0 8 */10 * *":     "on day 1, 11, 21, 31 of the month, at 08:00 (UTC)",
		"every 90m":        "every 90 minutes",
		"every 1w":         "every 7 days",
		"2031-03-01 07:15": "once, on Saturday 2031-03-01 07:15 UTC",
	} {
		when, err := ParseWhen(written, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
		if got := when.InWords(lang.English); got != want || err != nil {
			t.Errorf("%q is %q (%v), want %q", written, got, err, want)
		}
	}
}

func TestAScheduleInWordsHasNoNameThatOnlyGoUses(t *testing.T) {
	if got := (When{Cron: "0 8 * * *", Zone: "Local"}).InWords(lang.English); got != "every day, at 08:00 (this machine's time)" {
		t.Error(got)
	}
	if got := (When{At: time.Date(2031, 3, 1, 7, 15, 0, 0, time.UTC), Zone: "UTC"}).InWords(lang.Chinese); got != "一次，周六 2031-03-01 07:15 UTC" {
		t.Error(got)
	}
}
