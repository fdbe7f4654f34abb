package ics

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// march lists, in UTC, what a user in Tokyo has in March 2027.
func march(t *testing.T, source string) string {
	t.Helper()
	tokyo := zoneNamed(t, "Asia/Tokyo")
	from, to := time.Date(2027, 3, 1, 0, 0, 0, 0, tokyo), time.Date(2027, 4, 1, 0, 0, 0, 0, tokyo)
	root, err := Read(strings.NewReader(source), Near(from, to))
	if err != nil {
		return err.Error()
	}
	found, lines := In(root, tokyo).Between(t.Context(), from, to)
	for _, o := range found {
		lines = append(lines, fmt.Sprint(o.Start.Instant().UTC().Format("01-02 15:04 "), o.End.Sub(o.Start.Instant()).Hours(), "h", o.Event.Text("SUMMARY"), o.UnknownZone))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

const outlookZone = `BEGIN:VTIMEZONE
TZID:(UTC+01:00) Amsterdam\, Berlin
BEGIN:STANDARD
DTSTART:16010101T030000
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
`

// calendar takes events with "|" between them, and their lines with " / " between those.
func calendar(events string) string {
	lines := strings.NewReplacer(" / ", "\n", "|", "\nEND:VEVENT\nBEGIN:VEVENT\nUID:1\n").Replace(events)
	return "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\n" + lines + "\nEND:VEVENT\n" + outlookZone + "END:VCALENDAR\n"
}

func TestOccurrences(t *testing.T) {
	const unreadable = `the event "" is left out, since it repeats by a rule that cannot be followed`
	for name, c := range map[string][2]string{
		"Outlook's zone":      {`DTSTART;TZID="(UTC+01:00) Amsterdam, Berlin":20270322T090000 / DURATION:PT1H / RRULE:FREQ=WEEKLY`, "03-22 08:00 1h, 03-29 07:00 1h"},
		"a prefixed zone":     {"DTSTART;TZID=/mozilla.org/20050126_1/Europe/Berlin:20270329T090000", "03-29 07:00 0h"},
		"an unknown zone":     {"DTSTART;TZID=Nowhere:20270329T090000", "03-29 00:00 0hNowhere"},
		"no zone":             {"DTSTART:20270329T090000 / DTEND:20270329T103000", "03-29 00:00 1.5h"},
		"a skipped hour":      {"DTSTART;TZID=America/New_York:20270313T023000 / RRULE:FREQ=DAILY;COUNT=3", "03-13 07:30 0h, 03-14 07:30 0h, 03-15 06:30 0h"},
		"a day of 23 hours":   {"DTSTART;TZID=Europe/Berlin:20270327T120000 / DURATION:P1D", "03-27 11:00 23h"},
		"a flight":            {"DTSTART;TZID=Asia/Tokyo:20270310T170000 / DTEND;TZID=America/Los_Angeles:20270310T090000", "03-10 08:00 9h"},
		"a birthday":          {"DTSTART;VALUE=DATE:16040301 / RRULE:FREQ=YEARLY", "02-28 15:00 24h"},
		"the day before":      {"DTSTART;VALUE=DATE:20270228 / DTEND;VALUE=DATE:20270301", ""},
		"from long before":    {"DTSTART:20261201 / DTEND:20270302", "11-30 15:00 2184h"},
		"the 31st":            {"DTSTART:20270131T010000Z / RRULE:FREQ=MONTHLY;COUNT=2;", "03-31 01:00 0h"},
		"the last working":    {"DTSTART:20270129T010000Z / RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "03-31 01:00 0h"},
		"until a day":         {"DTSTART;TZID=America/New_York:20270301T220000 / RRULE:FREQ=DAILY;UNTIL=20270302", "03-02 03:00 0h, 03-03 03:00 0h"},
		"until an instant":    {"DTSTART;TZID=Asia/Tokyo:20270302T080000 / RRULE:FREQ=DAILY;UNTIL=20270302T230000Z", "03-01 23:00 0h, 03-02 23:00 0h"},
		"dates in and out":    {"DTSTART;TZID=Europe/Berlin:20270301T100000 / RRULE:FREQ=DAILY;COUNT=4 / EXDATE:20270301T090000Z,20270302T090000Z / EXDATE;VALUE=DATE:20270303 / RDATE:20270320T110000Z", "03-04 09:00 0h, 03-20 11:00 0h"},
		"moved in and out":    {"DTSTART:20270110T010000Z / RRULE:FREQ=MONTHLY|RECURRENCE-ID:20270310T010000Z / DTSTART:20270601T010000Z|RECURRENCE-ID:20270110T010000Z / DTSTART:20270305T020000Z", "03-05 02:00 0h"},
		"one cancelled":       {"DTSTART:20270310T010000Z / RRULE:FREQ=DAILY;COUNT=2|RECURRENCE-ID:20270310T010000Z / DTSTART:20270310T010000Z / STATUS:CANCELLED", "03-11 01:00 0h"},
		"this and future":     {"DTSTART:20270310T010000Z / RRULE:FREQ=DAILY;COUNT=3|RECURRENCE-ID;RANGE=THISANDFUTURE:20270311T010000Z / DTSTART:20270311T050000Z", "03-10 01:00 0h, 03-11 05:00 0h, 03-12 05:00 0h"},
		"faulty lines":        {`dtstart:2027-03-10T01:00:00Z / stray / X-A;B="open:c / X-D;E=f / SUMMARY:a, b\, c\x`, `03-10 01:00 0ha, b, c\x`},
		"an endless loop":     {"DTSTART:20270310T010000Z / RRULE:FREQ=HOURLY;INTERVAL=2;BYHOUR=2", unreadable},
		"every second":        {"DTSTART:19700310T010000Z / RRULE:FREQ=SECONDLY", unreadable},
		"a day that is never": {"DTSTART:20260310T010000Z / RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", ""},
	} {
		if got := march(t, calendar(c[0])); got != c[1] {
			t.Errorf("%s: got %q, want %q", name, got, c[1])
		}
	}
}

func TestOneEventCannotTakeAllTimeOrMemory(t *testing.T) {
	const hourly = "DTSTART:20270301T000000Z / RRULE:FREQ=HOURLY"
	for want, events := range map[string]string{
		"over 4 rules":     "DTSTART:20270310T010000Z" + strings.Repeat(" / RRULE:FREQ=DAILY;COUNT=1", maxRules+1),
		"over 10000 lines": hourly + strings.Repeat(" / X-A:b", maxEventProps),
		"too many events":  strings.Repeat(hourly+"|", 30) + hourly,
	} {
		if got := march(t, calendar(events)); !strings.Contains(got, want) {
			t.Errorf("got %.100q, want %q", got, want)
		}
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	clean := calendar("DTSTART:20270310T010000Z / SUMMARY:会议")
	for _, source := range []string{
		"\uFEFF\n" + clean, strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", " \r\n\r\n"), strings.ToLower(clean),
		strings.Replace(clean, "会", "\xe4\r\n\t\xbc\x9a", 1), strings.Replace(clean, "END:VEVENT\n", "", 1), "BEGIN:VCALENDAR\nEND:VCALENDAR\n" + clean,
	} {
		if got := march(t, source); got != "03-10 01:00 0h会议" {
			t.Errorf("%q gives %q", source[:60], got)
		}
	}
	for want, source := range map[string]string{
		"breaks off": clean[:len(clean)/2], "not a calendar": "<html>Sign in</html>", "a line of over": calendar("X-A:" + strings.Repeat("x\n ", 2*maxLineBytes)),
	} {
		if got := march(t, source); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Other programs go by the definition that is written, so it must give the zone's own offsets.
func TestAWrittenZoneReadsBack(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "Africa/Casablanca", "America/Santiago", "Asia/Jerusalem"} {
		start := time.Date(2027, 3, 1, 9, 0, 0, 0, zoneNamed(t, name))
		written := New(time.UTC)
		written.Add("1", At(start), start.Add(time.Hour))
		root, err := Read(strings.NewReader(written.String()), nil)
		if err != nil {
			t.Fatal(err)
		}
		defined := In(root, time.UTC).definedZone(name)
		for at := start; at.Year() < 2036; at = at.Add(5 * time.Hour) {
			if !wallOf(at).Equal(wallOf(at.In(defined))) {
				t.Fatalf("%s is %s by its definition:\n%s", at, at.In(defined), written)
			}
		}
	}
}
