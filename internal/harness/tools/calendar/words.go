package calendar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/ics"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const clock = "15:04"

func weekday(l lang.Lang, day time.Weekday) string {
	return []string{l.T("Sun"), l.T("Mon"), l.T("Tue"), l.T("Wed"), l.T("Thu"), l.T("Fri"), l.T("Sat")}[day]
}

func date(l lang.Lang, t time.Time) string {
	return weekday(l, t.Weekday()) + " " + t.Format(time.DateOnly)
}

// when words an event's time in a zone.
func when(l lang.Lang, start ics.Time, end time.Time, zone *time.Location) string {
	if start.AllDay {
		if last := ics.On(end.In(start.Zone)).Wall.AddDate(0, 0, -1); last.After(start.Wall) {
			return l.T("%s to %s, all day", date(l, start.Wall), date(l, last))
		}
		return l.T("%s, all day", date(l, start.Wall))
	}
	from, to := start.Instant().In(zone), end.In(zone)
	if date(l, from) == date(l, to) {
		return date(l, from) + " " + from.Format(clock) + "–" + to.Format(clock)
	}
	return date(l, from) + " " + from.Format(clock) + " – " + date(l, to) + " " + to.Format(clock)
}

// whenInFull names the user's zone, and adds the event's own time if its clock differs.
func (c call) whenInFull(start ics.Time, end time.Time) string {
	text, at := when(c.Lang, start, end, c.local), start.Instant()
	if start.AllDay {
		return text
	}
	text += " (" + ics.ZoneName(at.In(c.local)) + ")"
	if own := when(c.Lang, start, end, start.Zone); start.Zone != time.UTC && !strings.HasPrefix(text, own) {
		text += " = " + own + " (" + clip.Line(ics.ZoneName(at), 60) + ")"
	}
	return text
}

// repeats words a series' rule. What it has no words for, it shows as it is written.
func repeats(l lang.Lang, series *ics.Component, start ics.Time) string {
	r := ics.ParseRule(series.Get("RRULE").Value)
	if len(r) == 0 {
		return l.T("on certain dates")
	}
	text := map[string]string{"DAILY": l.T("every day"), "WEEKLY": l.T("every week"), "MONTHLY": l.T("every month"), "YEARLY": l.T("every year")}[r["FREQ"]]
	if n := r["INTERVAL"]; n != "" && n != "1" {
		text = map[string]string{
			"DAILY": l.T("every %s days", n), "WEEKLY": l.T("every %s weeks", n), "MONTHLY": l.T("every %s months", n), "YEARLY": l.T("every %s years", n),
		}[r["FREQ"]]
	}
	for name := range r {
		if text == "" || strings.HasPrefix(name, "BY") && name != "BYDAY" && name != "BYMONTHDAY" {
			return clip.Line(r.String(), 200)
		}
	}
	var days []string
	for code := range strings.SplitSeq(r["BYDAY"], ",") {
		split := max(len(code)-2, 0)
		switch day := slices.Index([]string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}, code[split:]); {
		case day < 0:
		case split == 0:
			days = append(days, weekday(l, time.Weekday(day)))
		default:
			days = append(days, l.T("the %s %s", ordinal(l, code[:split]), weekday(l, time.Weekday(day))))
		}
	}
	if r["BYMONTHDAY"] != "" {
		days = append(days, l.T("day %s", r["BYMONTHDAY"]))
	}
	if len(days) > 0 {
		text = l.T("%s on %s", text, strings.Join(days, ", "))
	}
	if until, ok := r.Until(start); ok {
		text = l.T("%s, until %s", text, date(l, until.Wall))
	} else if r["COUNT"] != "" {
		text = l.T("%s, %s times", text, r["COUNT"])
	}
	return clip.Line(text, 200)
}

func ordinal(l lang.Lang, n string) string {
	words := map[string]string{"1": l.T("first"), "2": l.T("second"), "3": l.T("third"), "4": l.T("fourth"), "-1": l.T("last")}
	return cmp.Or(words[strings.TrimPrefix(n, "+")], "#"+n)
}

// others returns the addresses of everyone but the user whom the server may tell of a change to a file.
func others(file *ics.Calendar, own []string) (addresses []string) {
	for _, e := range file.Events() {
		guests := ics.People(e, "ATTENDEE")
		if len(guests) > 0 {
			guests = append(ics.People(e, "ORGANIZER"), guests...)
		}
		for _, p := range guests {
			if address := strings.ToLower(p.Address); !slices.Contains(own, address) && !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
