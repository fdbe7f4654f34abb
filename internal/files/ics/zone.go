package ics

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// Definitions of zones are followed between these years.
	firstYear, lastYear = 1970, 2100
	maxObservances      = 250
	maxZones            = 200
)

// zone finds a TZID: by its name where that is a known one, since old definitions linger in files,
// and otherwise, as for Outlook's names, by the calendar's definition.
func (c *Calendar) zone(id string) *time.Location {
	zone, known := c.zones[id]
	if !known && len(c.zones) < maxZones {
		if zone = namedZone(id); zone == nil {
			zone = c.definedZone(id)
		}
		c.zones[id] = zone
	}
	return cmp.Or(zone, c.local)
}

// namedZone also takes a name behind a prefix, as in /mozilla.org/20050126_1/Europe/Berlin.
func namedZone(id string) *time.Location {
	parts := strings.Split(id, "/")
	for n := min(len(parts), 3); n >= min(len(parts), 2); n-- {
		if name := strings.Join(parts[len(parts)-n:], "/"); name != "" && name != "Local" {
			if zone, err := time.LoadLocation(name); err == nil {
				return zone
			}
		}
	}
	return nil
}

func (c *Calendar) definition(id string) *Component {
	for _, child := range c.Children {
		if child.Name == "VTIMEZONE" && child.Text("TZID") == id {
			return child
		}
	}
	return nil
}

func parseOffset(written string) (seconds int, err error) {
	t, err := time.Parse("-070000", (strings.TrimSpace(written) + "00     ")[:7])
	_, seconds = t.Zone()
	return seconds, err
}

type transition struct {
	at       int64
	from, to int
}

func (c *Calendar) definedZone(id string) *time.Location {
	definition := c.definition(id)
	if definition == nil || len(definition.Children) > maxObservances {
		return nil
	}
	var all []transition
	readings := New(time.UTC)
	readings.ctx = c.ctx
	for _, observance := range definition.Children {
		from, fromErr := parseOffset(observance.Get("TZOFFSETFROM").Value)
		to, toErr := parseOffset(observance.Get("TZOFFSETTO").Value)
		start, startErr := readings.timeOf(observance, "DTSTART")
		if cmp.Or(fromErr, toErr, startErr) != nil {
			return nil
		}
		start.Zone = time.FixedZone("", from)
		readings.floating = start.Zone
		onsets, err := readings.starts(observance, start, time.Date(firstYear, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(lastYear, 1, 1, 0, 0, 0, 0, time.UTC))
		if err != nil || len(onsets) > 2*(lastYear-firstYear) {
			return nil
		}
		for _, wall := range append(onsets, start.Wall) {
			all = append(all, transition{wall.Unix() - int64(from), from, to})
		}
	}
	return newZone(id, all)
}

// newZone writes the format of the system's zone files (RFC 8536), the only way to make a Location with transitions.
func newZone(name string, all []transition) *time.Location {
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b transition) int { return cmp.Compare(a.at, b.at) })
	offsets := []int{all[0].from}
	var times, kinds []byte
	for _, t := range all {
		if !slices.Contains(offsets, t.to) {
			offsets = append(offsets, t.to)
		}
		times, kinds = binary.BigEndian.AppendUint64(times, uint64(t.at)), append(kinds, byte(slices.Index(offsets, t.to)))
	}
	header := func(counts ...int) []byte {
		data := append([]byte("TZif2"), make([]byte, 15+3*4)...)
		for _, n := range counts {
			data = binary.BigEndian.AppendUint32(data, uint32(n))
		}
		return data
	}
	data := slices.Concat(header(0, 0, 0), header(len(all), len(offsets), 1), times, kinds)
	for _, offset := range offsets {
		data = append(binary.BigEndian.AppendUint32(data, uint32(offset)), 0, 0)
	}
	zone, _ := time.LoadLocationFromTZData(name, append(data, 0)) // Without one, the zone counts as unknown.
	return zone
}

// zoneID is the name under which a time's zone is written.
func zoneID(t time.Time) string {
	name := t.Location().String()
	if name == "Local" {
		link, _ := os.Readlink("/etc/localtime") // Without it, the zone goes by its definition.
		_, linked, _ := strings.Cut(link, "zoneinfo/")
		if name = linked; os.Getenv("TZ") != "" || linked == "" {
			name = ""
		}
	}
	if t.Location() == time.UTC {
		return ""
	}
	return cmp.Or(name, "UTC"+t.Format("-0700"))
}

// ZoneName names a time's zone for a reader.
func ZoneName(t time.Time) string { return cmp.Or(zoneID(t), "UTC") }

// define adds the definition that each TZID must have.
func (c *Calendar) define(t Time) {
	if t.id == "" || c.definition(t.id) != nil {
		return
	}
	const years = 12
	from := t.Instant().AddDate(-1, 0, 0)
	var changes []time.Time
	for _, at := from.ZoneBounds(); !at.IsZero() && at.Before(from.AddDate(years, 0, 0)); _, at = at.Add(day).ZoneBounds() {
		if !readingBefore(at).Equal(wallOf(at)) {
			changes = append(changes, at)
		}
	}
	definition := &Component{Name: "VTIMEZONE"}
	definition.SetText("TZID", t.id)
	rules := yearlyRules(changes)
	if len(changes) < 2*years-1 || rules == nil {
		definition.Children, rules = []*Component{observance(from)}, nil
	} else {
		changes = changes[:len(rules)]
	}
	for i, at := range changes {
		one := observance(at)
		if rules != nil {
			one.Set(Prop{Name: "RRULE", Value: rules[i]})
		}
		definition.Children = append(definition.Children, one)
	}
	c.Children, c.zones[t.id] = slices.Insert(c.Children, 0, definition), t.Zone
}

// readingBefore is what clocks show at the moment when they are changed.
func readingBefore(at time.Time) time.Time { return wallOf(at.Add(-time.Second)).Add(time.Second) }

func observance(at time.Time) *Component {
	name := "STANDARD"
	if at.IsDST() {
		name = "DAYLIGHT"
	}
	return &Component{Name: name, Props: []Prop{
		{Name: "DTSTART", Value: readingBefore(at).Format(localLayout)},
		{Name: "TZOFFSETFROM", Value: at.Add(-time.Second).Format("-0700")},
		{Name: "TZOFFSETTO", Value: at.Format("-0700")},
	}}
}

// yearlyRules returns a rule for each of the first two changes, if the others follow those, as most zones' do.
func yearlyRules(changes []time.Time) (rules []string) {
	for i := range min(len(changes), 2) {
		first := readingBefore(changes[i])
		week, sameWeek, lastWeek := (first.Day()+6)/7, true, true
		for j := i; j < len(changes); j += 2 {
			at := readingBefore(changes[j])
			if at.Format("Jan Mon 15:04") != first.Format("Jan Mon 15:04") {
				return nil
			}
			sameWeek, lastWeek = sameWeek && (at.Day()+6)/7 == week, lastWeek && at.AddDate(0, 0, 7).Month() != at.Month()
		}
		if lastWeek {
			week = -1
		} else if !sameWeek {
			return nil
		}
		rules = append(rules, fmt.Sprintf("FREQ=YEARLY;BYMONTH=%d;BYDAY=%d%s", first.Month(), week, weekdayCode(first)))
	}
	return rules
}

func weekdayCode(t time.Time) string { return strings.ToUpper(t.Weekday().String()[:2]) }
