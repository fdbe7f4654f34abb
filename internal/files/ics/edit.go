package ics

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrRuleNamesDays means that a series cannot go to another day, since its rule says on which it falls.
var ErrRuleNamesDays = errors.New("its rule names the days on which it falls, so moving the series to another day takes a new rule")

// These edit a calendar that holds one event with its exceptions, as each file on a CalDAV server does.

// Add adds an event that has only its times. It ends before end.
func (c *Calendar) Add(uid string, start Time, end time.Time) *Component {
	event := &Component{Name: "VEVENT"}
	event.SetText("UID", uid)
	c.Children = append(c.Children, event)
	c.SetTimes(event, start, end)
	return event
}

// SetTimes sets the times of one event, and of nothing that repeats it.
func (c *Calendar) SetTimes(event *Component, start Time, end time.Time) {
	c.define(start)
	last := start.with(wallOf(end.In(start.Zone)))
	if start.AllDay {
		last = last.In(start)
	} else if !last.Instant().Equal(end) {
		last = At(end.UTC()) // That reading comes twice, and this is the second.
	}
	event.Remove("DURATION")
	event.Set(start.prop("DTSTART"))
	event.Set(last.prop("DTEND"))
}

// SetRule makes an event repeat, and checks that its start is the rule's first.
func (c *Calendar) SetRule(event *Component, r Rule) error {
	start, err := c.timeOf(event, "DTSTART")
	if err != nil {
		return err
	}
	next, err := r.readings(start, start.Wall.Add(day))
	if err != nil || r["COUNT"] != "" && r["UNTIL"] != "" {
		return errors.New("the rule must be an RRULE such as FREQ=WEEKLY;BYDAY=MO,WE;UNTIL=20270630, with at most one of UNTIL and COUNT")
	}
	if first, _ := next(); !first.Equal(start.Wall) {
		return errors.New("the start is not one of the rule's days; start on the first of them")
	}
	if until, ok := r.Until(start); ok {
		r.setUntil(until)
	}
	event.Set(Prop{Name: "RRULE", Value: r.String()})
	return nil
}

// Touch marks every event as changed. Guests' programs take only a version with a higher number than any they have seen.
func (c *Calendar) Touch(now time.Time, earlier *Calendar) {
	sequence := 0
	if earlier != nil {
		for _, event := range slices.Concat(c.Events(), earlier.Events()) {
			sequence = max(sequence, sequenceOf(event)+1)
		}
	}
	c.Remove("METHOD") // CalDAV forbids it.
	for _, event := range c.Events() {
		event.Set(At(now.UTC()).prop("DTSTAMP"))
		event.Set(At(now.UTC()).prop("LAST-MODIFIED"))
		event.Set(Prop{Name: "SEQUENCE", Value: strconv.Itoa(sequence)})
	}
}

// Editable reports whether these edits can keep the event's meaning.
func (c *Calendar) Editable() bool {
	return !slices.ContainsFunc(c.Events(), func(event *Component) bool {
		return changesFuture(event) || len(event.All("RRULE")) > 1 || event.Get("EXRULE").Name != "" || strings.Contains(event.Get("RDATE").Value, "/")
	})
}

// Detach returns the event that stands for an occurrence alone, and adds one if there is none.
func (c *Calendar) Detach(o Occurrence) *Component {
	if o.Event != o.Series {
		return o.Event
	}
	event := o.Series.Clone()
	event.Remove("RRULE", "RDATE", "EXDATE")
	event.Set(o.Slot.prop("RECURRENCE-ID"))
	c.SetTimes(event, o.Start, o.End)
	c.Children = append(c.Children, event)
	return event
}

func (c *Calendar) drop(gone func(*Component) bool) {
	c.Children = slices.DeleteFunc(c.Children, func(child *Component) bool { return child.Name == "VEVENT" && gone(child) })
}

// Skip removes one occurrence. If it was the last, the calendar is left with no events.
func (c *Calendar) Skip(o Occurrence) {
	c.drop(func(event *Component) bool { return event == o.Event && event != o.Series })
	if o.Series == nil {
		return
	}
	o.Series.Props = append(o.Series.Props, o.Slot.prop("EXDATE"))
	rule := ParseRule(o.Series.Get("RRULE").Value)
	if endless := len(rule) > 0 && rule["COUNT"]+rule["UNTIL"] == ""; !endless && !c.hasAny(o, func(time.Time) bool { return true }) {
		c.drop(func(*Component) bool { return true })
	}
}

// hasAny reports whether an occurrence's series has one whose slot matches. It says yes if it cannot tell.
func (c *Calendar) hasAny(o Occurrence, matches func(slot time.Time) bool) bool {
	all, err := c.expand(c.Events(), time.Date(1, 2, 1, 0, 0, 0, 0, time.UTC), o.Slot.Wall.AddDate(10, 0, 0))
	return err != nil || slices.ContainsFunc(all, func(one Occurrence) bool { return matches(one.Slot.Wall) })
}

// IsFirst reports whether no occurrence of the series comes before this one.
func (c *Calendar) IsFirst(o Occurrence) bool { return !c.hasAny(o, o.Slot.Wall.After) }

// mapSlots rewrites what names the occurrences of a series: its dates, and its exceptions. Those that keep refuses go.
func (c *Calendar) mapSlots(series *Component, start Time, change func(slot Time) (_ Time, keep bool)) {
	for _, name := range []string{"RDATE", "EXDATE"} {
		slots, _ := c.timesOf(series, name) // They have been read before.
		series.Remove(name)
		for _, slot := range slots {
			if slot, keep := change(slot.In(start)); keep {
				series.Props = append(series.Props, slot.prop(name))
			}
		}
	}
	c.drop(func(event *Component) bool {
		slot, err := c.timeOf(event, "RECURRENCE-ID")
		if err != nil {
			return false
		}
		slot, keep := change(slot.In(start))
		event.Set(slot.prop("RECURRENCE-ID"))
		return !keep
	})
}

// Split ends a series before an occurrence that is not its first, and returns the rest as a series of
// its own, with that occurrence in it.
func (c *Calendar) Split(o Occurrence, uid string) (*Calendar, Occurrence, error) {
	rest, kept := In(c.Clone(), c.local), o
	kept.Event, kept.Series = rest.Children[slices.Index(c.Children, o.Event)], rest.Children[slices.Index(c.Children, o.Series)]
	first, l, err := c.occurrence(o.Series)
	if err != nil {
		return nil, o, err
	}
	if rule := ParseRule(o.Series.Get("RRULE").Value); len(rule) > 0 {
		next, err := rule.readings(first.Start, o.Slot.Wall)
		if err != nil {
			return nil, o, err
		}
		before, last := -1, time.Time{}
		for wall, ok := next(); ok; wall, ok = next() {
			before, last = before+1, wall
		}
		if !last.Equal(o.Slot.Wall) {
			return nil, o, errors.New("this occurrence was added to the series by hand, so the series cannot be split at it")
		}
		if count, err := strconv.Atoi(rule["COUNT"]); err == nil {
			rule["COUNT"] = strconv.Itoa(count - before)
			kept.Series.Set(Prop{Name: "RRULE", Value: rule.String()})
		}
		rule.setUntil(o.Slot.with(o.Slot.Wall.Add(-time.Second)))
		o.Series.Set(Prop{Name: "RRULE", Value: rule.String()})
	}
	c.mapSlots(o.Series, first.Start, func(slot Time) (Time, bool) { return slot, slot.Wall.Before(o.Slot.Wall) })
	rest.mapSlots(kept.Series, first.Start, func(slot Time) (Time, bool) { return slot, !slot.Wall.Before(o.Slot.Wall) })
	rest.SetTimes(kept.Series, o.Slot, l.after(o.Slot))
	for _, event := range rest.Events() {
		event.SetText("UID", uid)
	}
	return rest, kept, nil
}

// MoveSeries moves a series so that one of its occurrences gets these times. Skipped ones stay skipped,
// and others that were moved by themselves stay where they are. rule, if set, replaces the series' own.
func (c *Calendar) MoveSeries(o Occurrence, start Time, end time.Time, rule Rule) error {
	first, was, err := c.occurrence(o.Series)
	if err != nil {
		return err
	}
	shift, l := start.Wall.Sub(o.Slot.Wall), between(start, At(end.In(start.Zone)))
	moved := func(slot Time) Time { return start.with(slot.Wall.Add(shift)) }
	if rule == nil && o.Series.Get("RRULE").Value != "" {
		if rule, err = movedRule(ParseRule(o.Series.Get("RRULE").Value), first.Start, moved); err != nil {
			return err
		}
		o.Series.Set(Prop{Name: "RRULE", Value: rule.String()})
		rule = nil
	}
	for _, event := range c.Events() {
		e, own, err := c.occurrence(event)
		if slot := e.Slot; err == nil && isException(event) {
			slot = slot.In(first.Start)
			if event == o.Event || own == was && e.Start.Instant().Equal(slot.Instant()) {
				c.SetTimes(event, moved(slot), l.after(moved(slot)))
			}
		}
	}
	c.mapSlots(o.Series, first.Start, func(slot Time) (Time, bool) { return moved(slot), true })
	c.SetTimes(o.Series, moved(first.Start), l.after(moved(first.Start)))
	if rule == nil {
		return nil
	}
	if err := c.SetRule(o.Series, rule); err != nil {
		return err
	}
	// An exception for a day that the new rule does not have would linger as an event of its own.
	plain := &Component{Props: o.Series.All("RRULE")}
	c.mapSlots(plain, moved(first.Start), func(slot Time) (Time, bool) {
		found, _ := c.starts(plain, moved(first.Start), slot.Wall, slot.Wall)
		return slot, len(found) > 0
	})
	return nil
}

func movedRule(r Rule, first Time, moved func(Time) Time) (Rule, error) {
	now := moved(first)
	if until, ok := r.Until(first); ok {
		r.setUntil(moved(until))
	}
	if r["BYHOUR"]+r["BYMINUTE"]+r["BYSECOND"] != "" {
		return nil, ErrRuleNamesDays
	}
	if now.Wall.Truncate(day).Equal(first.Wall.Truncate(day)) {
		return r, nil
	}
	if r["FREQ"] == "WEEKLY" && r["BYDAY"] == weekdayCode(first.Wall) && !strings.Contains(r.without("BYDAY").String(), ";BY") {
		r["BYDAY"] = weekdayCode(now.Wall)
		return r, nil
	}
	// Months differ in length, so a shift into another, or to a day that some lack, is not the same for all.
	uneven := (r["FREQ"] == "MONTHLY" || r["FREQ"] == "YEARLY") && (now.Wall.Month() != first.Wall.Month() || max(now.Wall.Day(), first.Wall.Day()) > 28)
	if uneven || strings.Contains(r.String(), ";BY") {
		return nil, ErrRuleNamesDays
	}
	return r, nil
}
