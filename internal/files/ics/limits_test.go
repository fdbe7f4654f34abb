package ics

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAnEventMayReachEachLimitAndNotPassIt(t *testing.T) {
	from := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for over := range 2 {
		for want, event := range map[string]string{
			"over 4 rules":     strings.Repeat(" / RRULE:FREQ=DAILY;COUNT=1", 4+over),
			"over 10000 lines": strings.Repeat(" / X-A:b", 9998+over),
			"too many events":  fmt.Sprint(" / RRULE:FREQ=HOURLY;COUNT=", 20_000+over),
		} {
			root, err := Read(strings.NewReader(calendar("DTSTART:20270310T010000Z"+event)), nil)
			if err != nil {
				t.Fatal(err)
			}
			found, problems := In(root, time.UTC).Between(t.Context(), from, from.AddDate(5, 0, 0))
			if len(problems) != over || over == 1 && !strings.Contains(problems[0], want) || len(found) > 20_000 {
				t.Errorf("%d past %q gave %d and %q", over, want, len(found), problems)
			}
		}
	}
}

func FuzzWhatIsReadIsWrittenAsItReadsAgain(f *testing.F) {
	f.Add(calendar(`DTSTART;TZID="(UTC+01:00) Amsterdam, Berlin":20270322T090000 / DURATION:PT1H / RRULE:FREQ=MONTHLY;BYDAY=MO,-1TU;BYSETPOS=1`))
	f.Add(calendar("DTSTART:20270310 / RRULE:FREQ=DAILY;COUNT=9 / EXDATE:20270312|RECURRENCE-ID;RANGE=THISANDFUTURE:20270311 / DTSTART:20270311T050000Z"))
	f.Fuzz(func(t *testing.T, source string) {
		root, err := Read(strings.NewReader(source), nil)
		if err != nil {
			return
		}
		from := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
		found, _ := In(root, time.UTC).Between(t.Context(), from, from.AddDate(0, 1, 0))
		for _, o := range found {
			if !o.Start.Instant().Before(from.AddDate(0, 1, 0)) || o.End.Before(from) {
				t.Errorf("%v to %v is not in the span", o.Start.Instant(), o.End)
			}
		}
		if again, err := Read(strings.NewReader(root.String()), nil); err != nil || len(again.Children) != len(root.Children) {
			t.Errorf("%q gives %v", root, err)
		}
	})
}

func TestDatesAndExceptionsWithoutEndAreRefused(t *testing.T) {
	const start = "DTSTART:20270310T010000Z"
	for want, events := range map[string]string{
		"over 200000 dates": start + " / EXDATE:" + strings.Repeat("20270311,", maxRepeats+1),
		"is not a time":     start + " / EXDATE;X=" + strings.Repeat("a", maxDateParams) + ":20270311",
		"too many events":   strings.Repeat(start+"|RECURRENCE-ID:20270310 / "+start+"|", 500) + start,
	} {
		if got := march(t, calendar(events)); !strings.Contains(got, want) {
			t.Errorf("got %.100q, want %q", got, want)
		}
	}
}
