package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/ics"
)

const (
	maxSpanDays = 400
	maxMinutes  = 60 * 24 * 31
)

// parseTime reads a day, a reading of the clock in the call's zone, or a time with its offset.
func (c call) parseTime(field, written string) (ics.Time, error) {
	written = strings.Replace(strings.TrimSpace(written), " ", "T", 1)
	if day, err := time.Parse(time.DateOnly, written); err == nil {
		return ics.Time{Wall: day, Zone: c.local, AllDay: true}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if wall, err := time.Parse(layout, written); err == nil {
			return ics.At(ics.Time{Wall: wall, Zone: c.zone}.Instant()), nil
		}
		if at, err := time.Parse(layout+"Z07:00", written); err == nil {
			if t := ics.At(at.In(c.zone)); t.Instant().Equal(at) {
				return t, nil
			}
			return ics.At(at.UTC()), nil // The clock shows that reading twice.
		}
	}
	return ics.Time{}, fmt.Errorf("invalid arguments: %q must be a time such as 2027-01-31T14:30, or a day such as 2027-01-31", field)
}

// endOf takes a day to its end.
func endOf(t ics.Time) time.Time {
	if t.AllDay {
		t.Wall = t.Wall.AddDate(0, 0, 1)
	}
	return t.Instant()
}

// span reads from and to. Without them it is a week from the start of today.
func (c call) span() (from, to time.Time, err error) {
	start := ics.On(c.now().In(c.zone))
	if c.From != "" {
		if start, err = c.parseTime("from", c.From); err != nil {
			return from, to, err
		}
	}
	if start.AllDay {
		start.Zone = c.zone
	}
	from = start.Instant()
	if to = from.AddDate(0, 0, 7); c.To != "" {
		end, err := c.parseTime("to", c.To)
		if err != nil {
			return from, to, err
		}
		if end.AllDay {
			end.Zone = c.zone
		}
		to = endOf(end)
	}
	if !to.After(from) || to.After(from.AddDate(0, 0, maxSpanDays)) {
		err = fmt.Errorf(`invalid arguments: "to" must be after "from", by at most %d days`, maxSpanDays)
	}
	return from, to, err
}

// times reads an event's start and end. was, if set, is the event whose length it keeps.
func (c call) times(was *event) (start ics.Time, end time.Time, err error) {
	if start, err = c.parseTime("start", c.Start); err != nil {
		return start, end, err
	}
	switch {
	case c.Minutes < 0 || c.Minutes > maxMinutes || c.Minutes > 0 && (c.End != "" || start.AllDay):
		err = errors.New(`invalid arguments: "minutes" is the length of an event with a time of day, in place of "end", and at most 31 days`)
	case c.End != "":
		var last ics.Time
		if last, err = c.parseTime("end", c.End); err == nil && last.AllDay != start.AllDay {
			err = errors.New(`invalid arguments: "start" and "end" must both be days, or both be times`)
		} else if err == nil {
			end = endOf(last)
		}
	case start.AllDay && was != nil && was.Start.AllDay:
		last := start
		last.Wall = last.Wall.Add(ics.On(was.End).Wall.Sub(was.Start.Wall))
		end = last.Instant()
	case start.AllDay && was != nil:
		err = errors.New(`invalid arguments: give "start" a time of day; to make this an all-day event, give "end" too`)
	case start.AllDay:
		end = endOf(start)
	case c.Minutes == 0 && was != nil && !was.Start.AllDay:
		return start, start.Instant().Add(was.End.Sub(was.Start.Instant())), nil
	default:
		end = start.Instant().Add(time.Duration(cmp.Or(c.Minutes, 60)) * time.Minute)
	}
	if err == nil && !end.After(start.Instant()) {
		err = errors.New(`invalid arguments: "end" must be after "start"`)
	}
	return start, end, err
}
