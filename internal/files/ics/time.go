package ics

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	dateLayout  = "20060102"
	localLayout = "20060102T150405"
	day         = 24 * time.Hour
)

// Time is a reading of the clock in some place, or a whole day.
type Time struct {
	// Wall has the reading, as if it were in UTC. Repeats and shifts are reckoned on it.
	Wall time.Time
	// Zone is the user's for a whole day, and for a time that names none.
	Zone   *time.Location
	AllDay bool
	// id is the TZID under which it is written. It is empty in UTC, and for one that names no zone.
	id string
}

// At returns the Time of an instant, in that instant's zone.
func At(t time.Time) Time { return Time{Wall: wallOf(t), Zone: t.Location(), id: zoneID(t)} }

// On returns the whole day that holds an instant.
func On(t time.Time) Time {
	return Time{Wall: wallOf(t).Truncate(day), Zone: t.Location(), AllDay: true}
}

func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant takes the first of a reading that comes twice as clocks go back, and moves one that they skip
// forwards, as RFC 5545 says. [time.Date] promises neither.
func (t Time) Instant() time.Time {
	under := func(near time.Duration) time.Time {
		_, offset := t.Wall.Add(near).In(t.Zone).Zone()
		return t.Wall.Add(-time.Duration(offset) * time.Second).In(t.Zone)
	}
	before, after := under(-day), under(day)
	if !wallOf(before).Equal(t.Wall) && wallOf(after).Equal(t.Wall) {
		return after
	}
	return before
}

func (t Time) with(wall time.Time) Time {
	t.Wall = wall
	return t
}

// In returns the same moment as other is written. A time becomes its own day, and a day takes other's hour.
func (t Time) In(other Time) Time {
	switch {
	case other.AllDay:
		return other.with(t.Wall.Truncate(day))
	case t.AllDay:
		return other.with(t.Wall.Add(other.Wall.Sub(other.Wall.Truncate(day))))
	case t.Zone == other.Zone:
		return other.with(t.Wall)
	}
	return other.with(wallOf(t.Instant().In(other.Zone)))
}

func (t Time) prop(name string) Prop {
	switch {
	case t.AllDay:
		return Prop{name, ";VALUE=DATE", t.Wall.Format(dateLayout)}
	case strings.ContainsAny(t.id, ":;,"):
		return Prop{name, `;TZID="` + t.id + `"`, t.Wall.Format(localLayout)}
	case t.id != "":
		return Prop{name, ";TZID=" + t.id, t.Wall.Format(localLayout)}
	case t.Zone == time.UTC:
		return Prop{name, "", t.Wall.Format(localLayout) + "Z"}
	}
	return Prop{name, "", t.Wall.Format(localLayout)}
}

var noSeparators = strings.NewReplacer("-", "", ":", "")

// parseTime reads one value of a line. It goes by the value's own form, since VALUE is often left out.
func (c *Calendar) parseTime(p Prop, value string) (t Time, err error) {
	digits, utc := strings.CutSuffix(noSeparators.Replace(strings.ToUpper(strings.TrimSpace(value))), "Z")
	t = Time{Zone: c.local, AllDay: len(digits) == len(dateLayout)}
	if t.AllDay {
		digits += "T000000"
	}
	if t.Wall, err = time.Parse(localLayout, digits); err != nil {
		return t, fmt.Errorf("its %s is not a time", p.Name)
	}
	switch id := p.Param("TZID"); {
	case t.AllDay:
	case utc:
		t.Zone = time.UTC
	case id != "":
		t.id, t.Zone = id, c.zone(id)
	default:
		t.Zone = c.floating
	}
	return t, nil
}

func (c *Calendar) timeOf(event *Component, name string) (Time, error) {
	p := event.Get(name)
	p.Name = name
	return c.parseTime(p, p.Value)
}

// maxDateParams bounds the parameters of a list of dates, which are read for each of them.
const maxDateParams = 500

// timesOf reads every value of the lines with a name. Of a period it reads the start.
func (c *Calendar) timesOf(event *Component, name string) (all []Time, _ error) {
	for _, p := range event.All(name) {
		if len(p.Params) > maxDateParams {
			return nil, fmt.Errorf("its %s is not a time", name)
		}
		for value := range strings.FieldsFuncSeq(p.Value, func(r rune) bool { return r == ',' || r == ' ' }) {
			if len(all) == maxRepeats {
				return nil, fmt.Errorf("it lists over %d dates", maxRepeats)
			}
			start, _, _ := strings.Cut(value, "/")
			t, err := c.parseTime(p, start)
			if err != nil {
				return nil, err
			}
			all = append(all, t)
		}
	}
	return all, nil
}

// length is how long an event lasts. Days are those of the calendar, which can have 23 or 25 hours.
type length struct {
	days  int
	exact time.Duration
}

func (l length) after(start Time) time.Time {
	return start.with(start.Wall.AddDate(0, 0, l.days)).Instant().Add(l.exact)
}

func between(start, end Time) length {
	if start.AllDay {
		return length{days: max(int(end.In(start).Wall.Sub(start.Wall)/day), 1)}
	}
	return length{exact: max(end.Instant().Sub(start.Instant()), 0)}
}

var durationParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?T?(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?$`)
})

func (c *Calendar) lengthOf(event *Component, start Time) (length, error) {
	if event.Get("DTEND").Value != "" {
		end, err := c.timeOf(event, "DTEND")
		return between(start, end), err
	}
	var n [6]int
	for i, digits := range durationParts().FindStringSubmatch(strings.ToUpper(strings.TrimSpace(event.Get("DURATION").Value))) {
		n[i], _ = strconv.Atoi(digits) // A part that is left out is 0.
	}
	l := length{7*n[1] + n[2], time.Duration(3600*n[3]+60*n[4]+n[5]) * time.Second}
	if start.AllDay {
		l = length{days: max(l.days+int(l.exact/day), 1)}
	}
	return l, nil
}
