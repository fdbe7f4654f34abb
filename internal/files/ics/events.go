package ics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// MaxOccurrences bounds one expansion.
const MaxOccurrences = 20_000

// maxEventProps bounds the lines of one event, which are searched for each of its occurrences.
const maxEventProps = 10_000

// ErrTooMany means that a span has over [MaxOccurrences], or that the time to go through them has run out.
var ErrTooMany = errors.New("there are too many events to go through; ask for a shorter time")

// Calendar is a calendar's components as one user sees them.
type Calendar struct {
	*Component
	// local is the user's zone, and floating that of times which name none.
	local, floating *time.Location
	// zones has nil for a TZID that is unknown.
	zones map[string]*time.Location
	// ctx is that of the latest [Calendar.Between]. A single event can hold hours of work, so its expansion heeds it too.
	ctx context.Context
}

// New returns an empty calendar.
func New(local *time.Location) *Calendar {
	return In(&Component{Name: "VCALENDAR", Props: []Prop{{Name: "VERSION", Value: "2.0"}, {Name: "PRODID", Value: "-//ohmo//EN"}}}, local)
}

// In returns a calendar as it is seen from a time zone.
func In(root *Component, local *time.Location) *Calendar {
	c := &Calendar{root, local, local, map[string]*time.Location{}, context.Background()}
	if id := root.Text("X-WR-TIMEZONE"); id != "" {
		c.floating = c.zone(id)
	}
	return c
}

// Events returns the events, each repeating one with its exceptions as further events.
func (c *Calendar) Events() (events []*Component) {
	for _, child := range c.Children {
		if child.Name == "VEVENT" {
			events = append(events, child)
		}
	}
	return events
}

// Occurrence is one time that an event takes place.
type Occurrence struct {
	// Event has its details. Series is the event that repeats, if it is one of a series whose rule is at hand.
	Event, Series *Component
	Start         Time
	// End is the first moment after it.
	End time.Time
	// Slot is its start by the rule, which names it in its series. Its Zone is nil for an event that does not repeat.
	Slot Time
	// UnknownZone is its TZID, if that is neither known nor defined. It is then read in the user's zone.
	UnknownZone string
}

// Repeats reports whether it is one of a series.
func (o Occurrence) Repeats() bool { return o.Slot.Zone != nil }

func repeats(event *Component) bool {
	return strings.TrimSpace(event.Get("RRULE").Value+event.Get("RDATE").Value) != ""
}

func isException(event *Component) bool { return event.Get("RECURRENCE-ID").Name != "" }

func changesFuture(event *Component) bool {
	return strings.EqualFold(event.Get("RECURRENCE-ID").Param("RANGE"), "THISANDFUTURE")
}

// Near returns a filter for [Read] that keeps the events which can matter between two times.
func Near(from, to time.Time) func(*Component) bool {
	readings := New(time.UTC)
	from, to = from.Add(-2*day), to.Add(2*day)
	return func(event *Component) bool {
		start, err := readings.timeOf(event, "DTSTART")
		if err != nil || repeats(event) || changesFuture(event) {
			return true
		}
		slot, slotErr := readings.timeOf(event, "RECURRENCE-ID")
		l, err := readings.lengthOf(event, start)
		near := func(t Time) bool { return t.Wall.Before(to) && l.after(t).After(from) }
		return err != nil || near(start) || slotErr == nil && near(slot)
	}
}

// Between returns the occurrences that overlap a span and are not cancelled. An event that cannot be
// read is left out, and named in problems.
func (c *Calendar) Between(ctx context.Context, from, to time.Time) (all []Occurrence, problems []string) {
	c.ctx = ctx
	var groups [][]*Component
	places := map[string]int{}
	for _, event := range c.Events() {
		uid := event.Text("UID")
		if i, known := places[uid]; known && uid != "" {
			groups[i] = append(groups[i], event)
		} else {
			places[uid], groups = len(groups), append(groups, []*Component{event})
		}
	}
	for _, group := range groups {
		if ctx.Err() != nil {
			return all, append(problems, ErrTooMany.Error())
		}
		found, err := c.expand(group, from, to)
		if err != nil {
			problems = append(problems, fmt.Sprintf("the event %q is left out, since %v", clip.Line(group[0].Text("SUMMARY"), 60), err))
			continue
		}
		for _, o := range found {
			start := o.Start.Instant()
			if start.Before(to) && (o.End.After(from) || start.Equal(from)) && !o.Event.Is("STATUS", "CANCELLED") && (o.Series == nil || !o.Series.Is("STATUS", "CANCELLED")) {
				if len(all) == MaxOccurrences {
					return all, append(problems, ErrTooMany.Error())
				}
				all = append(all, o)
			}
		}
	}
	return all, problems
}

func (c *Calendar) occurrence(event *Component) (o Occurrence, l length, err error) {
	if o.Event = event; len(event.Props) > maxEventProps {
		return o, l, fmt.Errorf("it has over %d lines", maxEventProps)
	}
	if o.Start, err = c.timeOf(event, "DTSTART"); err != nil {
		return o, l, err
	}
	if o.Start.id != "" && c.zones[o.Start.id] == nil {
		o.UnknownZone = o.Start.id
	}
	if l, err = c.lengthOf(event, o.Start); err == nil && isException(event) {
		o.Slot, err = c.timeOf(event, "RECURRENCE-ID")
	}
	o.End = l.after(o.Start)
	return o, l, err
}

// expand returns at least those occurrences of the events with one UID that overlap a span.
func (c *Calendar) expand(group []*Component, from, to time.Time) (all []Occurrence, _ error) {
	var exceptions []Occurrence
	var mains []*Component
	for _, event := range group {
		if !isException(event) {
			mains = append(mains, event)
			continue
		}
		o, _, err := c.occurrence(event)
		if err != nil {
			return nil, err
		}
		exceptions = append(exceptions, o)
	}
	if len(mains)*len(exceptions) > maxRepeats { // Each is tied to each.
		return nil, ErrTooMany
	}
	// Some feeds give one UID to unrelated events, and some keep an event's older versions.
	newest := 0
	for _, event := range mains {
		newest = max(newest, sequenceOf(event))
	}
	for _, event := range mains {
		if sequenceOf(event) < newest {
			continue
		}
		if c.ctx.Err() != nil || len(all) > MaxOccurrences {
			return nil, ErrTooMany
		}
		found, err := c.series(event, exceptions, from, to)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return append(all, exceptions...), nil
}

func sequenceOf(event *Component) int {
	n, _ := strconv.Atoi(strings.TrimSpace(event.Get("SEQUENCE").Value)) // None is 0.
	return n
}

// series returns an event's occurrences but for the exceptions, which it ties to it.
func (c *Calendar) series(event *Component, exceptions []Occurrence, from, to time.Time) (all []Occurrence, _ error) {
	first, l, err := c.occurrence(event)
	if err != nil {
		return nil, err
	}
	margin := 2*day + first.End.Sub(first.Start.Instant())
	replaced := map[time.Time]bool{}
	var onwards []Occurrence
	for i := range exceptions {
		e := &exceptions[i]
		e.Series, e.Slot = event, e.Slot.In(first.Start)
		if replaced[e.Slot.Wall] = true; changesFuture(e.Event) {
			onwards, margin = append(onwards, *e), max(margin, 2*day+e.End.Sub(e.Slot.Instant()).Abs())
		}
	}
	slices.SortFunc(onwards, func(a, b Occurrence) int { return a.Slot.Wall.Compare(b.Slot.Wall) })
	starts, err := c.starts(event, first.Start, from.Add(-margin), to.Add(margin))
	isSeries := repeats(event)
	for _, wall := range starts {
		o := first
		if o.Start = first.Start.with(wall); isSeries {
			o.Series, o.Slot = event, o.Start
		}
		o.End = l.after(o.Start)
		if earlier, _ := slices.BinarySearchFunc(onwards, wall, func(e Occurrence, t time.Time) int { return e.Slot.Wall.Compare(t) }); earlier > 0 {
			e := onwards[earlier-1]
			o.Event, o.Start = e.Event, first.Start.with(wall.Add(e.Start.In(first.Start).Wall.Sub(e.Slot.Wall)))
			o.End = o.Start.Instant().Add(e.End.Sub(e.Start.Instant()))
		}
		if !replaced[wall] {
			all = append(all, o)
		}
	}
	return all, err
}

// Person is an organizer or a guest.
type Person struct {
	Name, Address string
	// Answer is a guest's PARTSTAT in lower case, such as "declined".
	Answer string
}

// People returns those on an event's lines with a name: ORGANIZER or ATTENDEE.
func People(event *Component, name string) (all []Person) {
	for _, p := range event.All(name) {
		address := strings.TrimSpace(p.Value)
		if scheme, rest, _ := strings.Cut(address, ":"); strings.EqualFold(scheme, "mailto") {
			address = rest
		} else if email := p.Param("EMAIL"); email != "" {
			address = email // iCloud names its own users by a path.
		}
		all = append(all, Person{clip.Line(p.Param("CN"), 60), clip.Line(address, 100), strings.ToLower(clip.Line(p.Param("PARTSTAT"), 20))})
	}
	return all
}
