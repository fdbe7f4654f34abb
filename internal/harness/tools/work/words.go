package work

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// InWords tells a person when a job runs.
func (w When) InWords(l lang.Lang) string {
	if w.Every > 0 {
		return everyInWords(l, w.Every)
	}
	spec, err := parseCron(w.Cron)
	if err != nil {
		return l.T("once, on %s", momentInWords(l, w.At.In(w.Location())))
	}
	minutes, hours := members(spec.Minute, 0, 59), members(spec.Hour, 0, 23)
	clock := l.T("at minute %s of hours %s", ranges(minutes, strconv.Itoa), ranges(hours, strconv.Itoa))
	switch step := 60 / len(minutes); {
	case len(minutes)*len(hours) <= 4:
		var times []string
		for _, hour := range hours {
			for _, minute := range minutes {
				times = append(times, fmt.Sprintf("%02d:%02d", hour, minute))
			}
		}
		clock = l.T("at %s", strings.Join(times, ", "))
	case len(hours) == 24 && minutes[0] == 0 && step*len(minutes) == 60 && isMultiples(minutes, step):
		clock = everyInWords(l, time.Duration(step)*time.Minute)
		if isStar(spec.Dow) && isStar(spec.Dom) && isStar(spec.Month) {
			return clock
		}
	case len(hours) == 24:
		clock = l.T("at minute %s of every hour", ranges(minutes, strconv.Itoa))
	}
	ofWeek := l.T("on %s", ranges(members(spec.Dow, 0, 6), func(day int) string { return weekday(l, time.Weekday(day)) }))
	ofMonth := l.T("on day %s of the month", ranges(members(spec.Dom, 1, 31), strconv.Itoa))
	// Cron takes either kind of day, unless one is a star.
	days := l.T("%s and %s", ofMonth, ofWeek)
	switch anyOfWeek, anyOfMonth := isStar(spec.Dow), isStar(spec.Dom); {
	case anyOfWeek && anyOfMonth:
		days = l.T("every day")
	case anyOfWeek:
		days = ofMonth
	case anyOfMonth:
		days = ofWeek
	}
	if months := members(spec.Month, 1, 12); len(months) < 12 {
		days = l.T("%s, in month %s", days, ranges(months, strconv.Itoa))
	}
	zone := w.Zone
	if zone == "Local" {
		zone = l.T("this machine's time")
	}
	return l.T("%s, %s (%s)", days, clock, zone)
}

func momentInWords(l lang.Lang, at time.Time) string {
	return weekday(l, at.Weekday()) + at.Format(" 2006-01-02 15:04 MST")
}

func weekday(l lang.Lang, day time.Weekday) string {
	return strings.Fields(l.T("Sunday Monday Tuesday Wednesday Thursday Friday Saturday"))[day]
}

func everyInWords(l lang.Lang, every time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case every == day:
		return l.T("every day")
	case every == time.Hour:
		return l.T("every hour")
	case every == time.Minute:
		return l.T("every minute")
	case every%day == 0:
		return l.T("every %d days", every/day)
	case every%time.Hour == 0:
		return l.T("every %d hours", every/time.Hour)
	case every%time.Minute == 0:
		return l.T("every %d minutes", every/time.Minute)
	}
	return l.T("every %d seconds", every/time.Second)
}

// isStar reads the highest bit, with which the parser marks a field that is "*".
func isStar(field uint64) bool { return bits.LeadingZeros64(field) == 0 }

func members(field uint64, first, last int) (values []int) {
	for value := first; value <= last; value++ {
		if field&(1<<value) != 0 {
			values = append(values, value)
		}
	}
	return values
}

func isMultiples(values []int, step int) bool {
	for i, value := range values {
		if value != i*step {
			return false
		}
	}
	return true
}

// ranges lists values, with each run of three or more as its ends.
func ranges(values []int, name func(int) string) string {
	var parts []string
	for i := 0; i < len(values); i++ {
		end := i
		for end+1 < len(values) && values[end+1] == values[end]+1 {
			end++
		}
		if part := name(values[i]); end < i+2 {
			parts = append(parts, part)
		} else {
			parts, i = append(parts, part+"–"+name(values[end])), end
		}
	}
	return strings.Join(parts, ", ")
}
