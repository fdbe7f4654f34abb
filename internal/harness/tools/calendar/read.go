package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/ics"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	// pageBytes is below the size at which the gate cuts a result.
	pageBytes   = 13_000
	maxProblems = 5
)

func (c call) listCalendars(ctx context.Context) (string, error) {
	all, err := c.collections(ctx, c.accounts)
	usual, _ := usualOf(all)
	var lines []string
	for _, k := range all {
		switch {
		case !k.writable:
			lines = append(lines, "- "+c.label(k)+": read-only")
		case k == usual:
			lines = append(lines, "- "+c.label(k)+": takes new events unless another is named")
		default:
			lines = append(lines, "- "+c.label(k))
		}
	}
	return strings.Join(lines, "\n"), err
}

// view is the events of a span, and what is missing from them.
type view struct {
	from, to time.Time
	events   []event
	several  bool
	problems []string
	missing  error
}

func (c call) view(ctx context.Context) (v view, err error) {
	if v.from, v.to, err = c.span(); err != nil {
		return v, err
	}
	all, missing := c.collections(ctx, c.accounts)
	chosen, err := c.named(all)
	if err != nil || len(chosen) == 0 {
		return v, errors.Join(missing, err)
	}
	if v.events, v.problems, err = c.gather(ctx, chosen, v.from, v.to); c.Calendar == "" {
		err = errors.Join(missing, err)
	}
	if v.several = len(chosen) > 1; err != nil && !v.several && missing == nil {
		return v, err
	} else if err != nil {
		v.missing = fmt.Errorf("this is incomplete, so tell the user what could not be read: %w", err)
	}
	return v, nil
}

// report adds what every answer about a span says.
func (c call) report(v view, what string, lines []string) (string, error) {
	const layout = "Mon 2006-01-02 15:04"
	from := v.from.In(c.zone)
	lines = slices.Insert(lines, 0, fmt.Sprintf("%s from %s to %s, in %s:", what, from.Format(layout), v.to.In(c.zone).Format(layout), ics.ZoneName(from)))
	for _, e := range v.events {
		if problem := fmt.Sprintf("the time zone %.60q is unknown, so its times are taken as the user's", e.UnknownZone); e.UnknownZone != "" && !slices.Contains(v.problems, problem) {
			v.problems = append(v.problems, problem)
		}
	}
	for _, problem := range v.problems[:min(len(v.problems), maxProblems)] {
		lines = append(lines, "Warning: "+problem+".")
	}
	if more := len(v.problems) - maxProblems; more > 0 {
		lines = append(lines, fmt.Sprintf("Warning: there are %d more such.", more))
	}
	return strings.Join(lines, "\n"), v.missing
}

func (c call) agenda(ctx context.Context) (string, error) {
	v, err := c.view(ctx)
	if err != nil {
		return "", err
	}
	var lines []string
	size := 0
	for _, e := range v.events {
		if !e.mentions(c.Text) {
			continue
		}
		if size > pageBytes {
			lines = append(lines, "More follow: continue from "+e.Start.Instant().In(c.zone).Format("2006-01-02T15:04")+".")
			break
		}
		lines = append(lines, "- "+c.line(e, v.several))
		size += len(lines[len(lines)-1])
	}
	if len(lines) == 0 {
		lines = []string{"(none)"}
	}
	return c.report(v, "Events", lines)
}

func (e event) mentions(words string) bool {
	if words == "" {
		return true
	}
	text := strings.ToLower(fmt.Sprintln(e.title(), e.Event.Text("LOCATION"), e.Event.Text("DESCRIPTION"), ics.People(e.Event, "ATTENDEE")))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), func(word string) bool { return !strings.Contains(text, word) })
}

func (c call) line(e event, withCalendar bool) string {
	details := []string{"id " + e.id()}
	for _, d := range []struct {
		holds bool
		words string
	}{
		{withCalendar, "in " + c.label(e.in)},
		{e.Event.Text("LOCATION") != "", "at " + clip.Line(e.Event.Text("LOCATION"), 80)},
		{e.Repeats(), "repeats"},
		{e.Event.Get("ATTENDEE").Name != "", "has guests"},
		{e.Event.Is("STATUS", "TENTATIVE"), "tentative"},
		{e.declined(), "declined"},
		{e.Event.Is("TRANSP", "TRANSPARENT"), "not busy"},
	} {
		if d.holds {
			details = append(details, d.words)
		}
	}
	return when(lang.English, e.Start, e.End, c.zone) + ": " + cmp.Or(e.title(), "(no title)") + " (" + strings.Join(details, "; ") + ")"
}

func (c call) read(ctx context.Context) (string, error) {
	e, err := c.find(ctx)
	if err != nil {
		return "", err
	}
	c.Lang = lang.English
	lines := []string{c.line(e, true), "When: " + c.whenInFull(e.Start, e.End)}
	if e.Series != nil {
		lines = append(lines, "Repeats: "+repeats(c.Lang, e.Series, e.Slot))
	}
	for _, role := range [][2]string{{"ORGANIZER", "Organizer"}, {"ATTENDEE", "Guest"}} {
		people := ics.People(e.Event, role[0])
		for _, p := range people[:min(len(people), 40)] {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s: %s <%s> %s", role[1], p.Name, p.Address, p.Answer)), " "))
		}
	}
	for _, part := range [][2]string{{"LOCATION", "Location"}, {"URL", "Link"}, {"DESCRIPTION", "Notes"}} {
		if text := e.Event.Text(part[0]); text != "" {
			lines = append(lines, part[1]+": "+text)
		}
	}
	return strings.Join(lines, "\n"), nil
}

func (c call) free(ctx context.Context) (string, error) {
	opens, closes, err := parseHours(cmp.Or(c.Hours, "09:00-18:00"))
	if err != nil {
		return "", err
	}
	v, err := c.view(ctx)
	if err != nil {
		return "", err
	}
	least := time.Duration(max(cmp.Or(c.Minutes, 30), 1)) * time.Minute
	busy := slices.DeleteFunc(slices.Clone(v.events), func(e event) bool { return !e.busy() })
	earliest := latest(v.from, c.now().Truncate(5*time.Minute).Add(5*time.Minute))
	var lines []string
	for day := ics.On(earliest.In(c.zone)); day.Instant().Before(v.to); day.Wall = day.Wall.AddDate(0, 0, 1) {
		at := func(hour time.Duration) time.Time { return ics.Time{Wall: day.Wall.Add(hour), Zone: c.zone}.Instant() }
		end := at(closes)
		if v.to.Before(end) {
			end = v.to
		}
		gaps, allDay := gapsIn(busy, latest(at(opens), earliest), end, least, c.zone)
		lines = append(lines, "- "+date(lang.English, day.Wall)+": "+cmp.Or(strings.Join(gaps, ", "), "none")+allDay)
	}
	if len(lines) == 0 {
		lines = []string{"(that time has passed)"}
	}
	return c.report(v, fmt.Sprintf("Free times of %d minutes or more", least/time.Minute), lines)
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// gapsIn words the gaps between events that are in order. It also names those that take the whole
// day, since people often mark as busy what is only a note.
func gapsIn(busy []event, from, to time.Time, least time.Duration, zone *time.Location) (gaps []string, allDay string) {
	free := from
	gapUntil := func(end time.Time) {
		if end.Sub(free) >= least {
			gaps = append(gaps, free.In(zone).Format(clock)+"–"+end.In(zone).Format(clock))
		}
	}
	for _, e := range busy {
		if !e.End.After(from) {
			continue
		}
		start := e.Start.Instant()
		if !start.Before(to) {
			break
		}
		gapUntil(start)
		if free = latest(free, e.End); e.Start.AllDay {
			allDay += fmt.Sprintf(" (busy all day: %s)", clip.Line(e.title(), 60))
		}
	}
	gapUntil(to)
	return gaps, allDay
}

func parseHours(written string) (opens, closes time.Duration, _ error) {
	var h1, m1, h2, m2 time.Duration
	_, err := fmt.Sscanf(strings.NewReplacer("–", "-", " ", "").Replace(written), "%d:%d-%d:%d", &h1, &m1, &h2, &m2)
	opens, closes = h1*time.Hour+m1*time.Minute, h2*time.Hour+m2*time.Minute
	if err != nil || opens < 0 || closes <= opens || closes > 24*time.Hour {
		return 0, 0, errors.New(`invalid arguments: "hours" must be a part of a day, such as 09:00-18:00 or 00:00-24:00`)
	}
	return opens, closes, nil
}
