package work

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// When is a cron expression, an interval or one time. Its JSON form is stored.
type When struct {
	Cron  string        `json:"cron,omitempty"`
	Every time.Duration `json:"every,omitempty"`
	// At is the one time, or the start from which Every counts.
	At   time.Time `json:"at,omitzero"`
	Zone string    `json:"zone"`
}

const whenExamples = `"0 9 * * 1-5", "every 2h", "in 20m", "07:15" or "2031-03-01 07:15"`

// ParseWhen reads a schedule in the time zone of now.
func ParseWhen(text string, now time.Time) (When, error) {
	w := When{Zone: now.Location().String()}
	word, rest, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), " ")
	var ok bool
	switch word {
	case "every", "@every":
		w.At = now
		w.Every, ok = parseSpan(rest)
	case "in":
		var span time.Duration
		span, ok = parseSpan(rest)
		w.At = now.Add(span)
	default:
		if w.At, ok = parseTime(strings.ToUpper(strings.TrimPrefix(strings.TrimSpace(text), "at ")), now); !ok {
			w.Cron = strings.Join(strings.Fields(text), " ")
			_, err := parseCron(w.Cron)
			ok = err == nil
		}
	}
	switch {
	case !ok:
		return w, fmt.Errorf("%q is not a schedule; write one like %s", text, whenExamples)
	case w.Next(now).IsZero():
		return w, fmt.Errorf("%q is past, or never comes: it is now %s; write one like %s", text, now.Format(timeLayout), whenExamples)
	}
	return w, nil
}

const timeLayout = "Mon 2006-01-02 15:04 MST"

var spanPart = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)?\s*(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(\d|\s|$)`)

func parseSpan(text string) (span time.Duration, ok bool) {
	units := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}
	seconds := 0.0
	for strings.TrimSpace(text) != "" {
		part := spanPart.FindStringSubmatch(text)
		if part == nil {
			return 0, false
		}
		n, _ := strconv.ParseFloat(cmp.Or(part[1], "1"), 64) // The pattern admits only numbers.
		seconds, text = seconds+n*units[part[2][0]].Seconds(), text[len(part[0])-len(part[3]):]
	}
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(seconds * float64(time.Second)), seconds >= 1 && seconds < century
}

func parseTime(text string, now time.Time) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, true
		}
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return time.Time{}, false
	}
	return When{Cron: fmt.Sprintf("%d %d * * *", clock.Minute(), clock.Hour())}.nextCron(now), true
}

func parseCron(expression string) (*cron.SpecSchedule, error) {
	if strings.Contains(expression, "=") {
		return nil, errors.New("the zone is given apart") // The parser panics on some of these.
	}
	// Sunday is also 7, which the parser does not know.
	if fields := strings.Fields(expression); len(fields) == 5 {
		fields[4] = strings.NewReplacer("7-7", "0", "-7", "-6,0", "/7", "/7", "7", "0").Replace(fields[4])
		expression = strings.Join(fields, " ")
	}
	schedule, err := cron.ParseStandard(expression)
	if spec, ok := schedule.(*cron.SpecSchedule); ok && err == nil {
		return spec, nil
	}
	return nil, cmp.Or(err, errors.New("not a cron expression"))
}

// Location is the schedule's time zone.
func (w When) Location() *time.Location {
	zone, err := time.LoadLocation(w.Zone)
	if err != nil {
		return time.Local
	}
	return zone
}

// Next returns the first occurrence after a time, or zero if there is none.
func (w When) Next(after time.Time) time.Time {
	switch {
	case w.Cron != "":
		return w.nextCron(after.In(w.Location()))
	case w.At.After(after):
		return w.At.In(w.Location())
	case w.Every > 0:
		return w.At.Add((after.Sub(w.At)/w.Every + 1) * w.Every).In(w.Location())
	}
	return time.Time{}
}

// nextCron goes by the wall clock, so that a daily time comes once on the days
// when the clocks change. Only what runs every hour follows real time.
func (w When) nextCron(after time.Time) time.Time {
	spec, err := parseCron(w.Cron)
	if err != nil {
		return time.Time{}
	}
	const allHours = 1<<24 - 1
	if spec.Hour&allHours == allHours {
		return spec.Next(after)
	}
	for wall := spec.Next(inZone(after, time.UTC)); !wall.IsZero(); wall = spec.Next(wall) {
		at := inZone(wall, after.Location())
		// A time that the clocks skip comes after the jump.
		if at = at.Add(max(0, wall.Sub(inZone(at, time.UTC)))); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

func inZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

func (w When) String() string {
	switch {
	case w.Cron != "":
		return w.Cron + " (" + w.Zone + ")"
	case w.Every > 0:
		return "every " + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(w.Every.String())
	}
	return w.At.In(w.Location()).Format(timeLayout)
}
