package ics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

const (
	// maxRepeats bounds the walk along one rule. A daily event takes 500 years to reach it.
	maxRepeats = 200_000
	// maxRules bounds those of one event, since the library walks one that never matches to the year 9999.
	maxRules = 4
)

// Rule is an RRULE: its parts by name, all in capitals.
type Rule map[string]string

// ParseRule splits a rule. It checks nothing.
func ParseRule(written string) Rule {
	r := Rule{}
	for part := range strings.SplitSeq(strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(written, " ", "")), "RRULE:"), ";") {
		if name, value, _ := strings.Cut(part, "="); name != "" && !strings.HasPrefix(name, "X-") {
			r[name] = value
		}
	}
	return r
}

func (r Rule) String() string {
	var parts []string
	for name, value := range r {
		if name != "FREQ" {
			parts = append(parts, name+"="+value)
		}
	}
	slices.Sort(parts)
	return strings.Join(slices.Insert(parts, 0, "FREQ="+r["FREQ"]), ";")
}

// Until returns the rule's last possible start, written as start is.
func (r Rule) Until(start Time) (Time, bool) {
	readings := New(start.Zone)
	until, err := readings.parseTime(Prop{}, r["UNTIL"])
	if until.AllDay && !start.AllDay {
		return start.with(until.Wall.Add(day - time.Second)), err == nil
	}
	if start.AllDay && until.Zone == time.UTC && until.Wall.Hour() != 0 && until.Wall.Minute() != 59 {
		until = At(until.Instant().In(start.Zone)) // Some programs write the last day's local midnight in UTC.
	}
	return until.In(start), err == nil
}

// setUntil writes it in the form that RFC 5545 demands for such a start.
func (r Rule) setUntil(until Time) {
	if until.id != "" {
		until = At(until.Instant().UTC())
	}
	delete(r, "COUNT")
	r["UNTIL"] = until.prop("").Value
}

// readings returns an iterator over the clock's readings at which the rule repeats, up to end.
func (r Rule) readings(start Time, end time.Time) (rrule.Next, error) {
	unreadable := errors.New("it repeats by a rule that cannot be followed")
	options, err := rrule.StrToROption(r.without("UNTIL").String())
	if err != nil {
		return nil, unreadable
	}
	if until, ok := r.Until(start); ok && until.Wall.Before(end) {
		end = until.Wall
	} else if !ok && r["UNTIL"] != "" {
		return nil, unreadable
	}
	// The library can loop for ever within a day, and holds all of a year's times at once.
	daily := max(len(options.Byhour), 1) * max(len(options.Byminute), 1) * max(len(options.Bysecond), 1)
	if daily > 100 || options.Freq > rrule.HOURLY || options.Freq == rrule.HOURLY && strings.Contains(r.String(), ";BY") || options.Interval > 10_000 {
		return nil, unreadable
	}
	options.Dtstart, options.Until = start.Wall, end
	rule, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, unreadable
	}
	return rule.Iterator(), nil
}

func (r Rule) without(name string) Rule {
	rest := Rule{}
	for key, value := range r {
		if key != name {
			rest[key] = value
		}
	}
	return rest
}

// starts returns the readings from one up to another at which a component starts, in order.
func (c *Calendar) starts(event *Component, start Time, from, to time.Time) (all []time.Time, _ error) {
	added, err := c.timesOf(event, "RDATE")
	if err != nil {
		return nil, err
	}
	for _, t := range append(added, start) {
		all = append(all, t.In(start).Wall)
	}
	rules := event.All("RRULE")
	if len(rules) > maxRules {
		return nil, fmt.Errorf("it repeats by over %d rules", maxRules)
	}
	for _, p := range rules {
		if c.ctx.Err() != nil {
			return nil, ErrTooMany
		}
		if strings.TrimSpace(p.Value) == "" {
			continue
		}
		next, err := ParseRule(p.Value).readings(start, to)
		if err != nil {
			return nil, err
		}
		for n := 0; ; n++ {
			wall, ok := next()
			if !ok {
				break
			}
			if n == maxRepeats || len(all) > maxRepeats {
				return nil, fmt.Errorf("it repeats over %d times", maxRepeats)
			}
			if !wall.Before(from) {
				all = append(all, wall)
			}
		}
	}
	removed, err := c.timesOf(event, "EXDATE")
	excluded := map[time.Time]bool{}
	for _, t := range removed {
		excluded[t.In(start).Wall] = true
	}
	slices.SortFunc(all, time.Time.Compare)
	return slices.DeleteFunc(slices.Compact(all), func(wall time.Time) bool { return excluded[wall] || wall.Before(from) || wall.After(to) }), err
}
