package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// List is one person's schedules as one chat may see them: in a group, only that
// group's. What cannot be done is a [people.Refusal].
type List struct {
	Tx     *store.Tx
	Person store.Person
	Scope  string
	Lang   lang.Lang
	// onePersona hides those of the other personas.
	onePersona bool
}

// ListOf returns the schedules that a conversation's actor may see and change from there.
func ListOf(tx *store.Tx, c *store.Conversation, p store.Person, l lang.Lang) List {
	b := List{Tx: tx, Person: p, Lang: l, onePersona: true}
	if c.Shared {
		b.Scope = store.GroupHolder(c.Target.To)
	}
	b.Scope = store.WithPersona(b.Scope, c.Persona)
	return b
}

// All returns the schedules, by name.
func (b List) All() ([]Schedule, error) {
	all, err := Of(b.Tx, b.Person)
	group, persona := store.CutPersona(b.Scope)
	return slices.DeleteFunc(all, func(s Schedule) bool {
		return group != "" && s.Group() != group || (b.onePersona || persona != "") && s.Persona() != persona
	}), err
}

// Find locks a schedule by its name.
func (b List) Find(name string) (*Schedule, error) {
	all, err := b.All()
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, func(x, y Schedule) int { return strings.Compare(x.Scope, y.Scope) })
	if i := slices.IndexFunc(all, func(s Schedule) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
		if s, err := Lock(b.Tx, all[i].ID); s != nil || err != nil {
			return s, err
		}
	}
	return nil, people.Refusal(b.Lang.T("There is no schedule %q.", name))
}

// Namesake returns the schedule that saving one of this name would replace, or nil.
func (b List) Namesake(name string) (*Schedule, error) {
	all, err := Of(b.Tx, store.Person{ID: b.Person.ID})
	if i := slices.IndexFunc(all, func(old Schedule) bool { return old.Scope == b.Scope && strings.EqualFold(old.Name, name) }); i >= 0 {
		return &all[i], err
	}
	return nil, err
}

// Save replaces any schedule of the same name. Those that have run for the last
// time make room, if it is needed.
func (b List) Save(s Schedule) error {
	if strings.EqualFold(s.Name, heartbeatName) {
		return people.Refusal(b.Lang.T("The heartbeat is set in heartbeat.md and gateway.json. It can be paused."))
	}
	all, err := Of(b.Tx, store.Person{ID: b.Person.ID})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(all, func(old Schedule) bool { return old.Scope == b.Scope && strings.EqualFold(old.Name, s.Name) }); i >= 0 {
		s.Name = all[i].Name
	} else if len(all) >= work.MaxJobs {
		i := slices.IndexFunc(all, func(old Schedule) bool { return old.Next.IsZero() })
		if i < 0 {
			return people.Refusal(b.Lang.T("One person may have %d schedules. Delete one first.", work.MaxJobs))
		}
		if err := Remove(b.Tx, all[i]); err != nil {
			return err
		}
	}
	s.Person, s.Scope = b.Person.ID, b.Scope
	return Save(b.Tx, &s)
}

// Delete removes a schedule. A run under way goes on.
func (b List) Delete(name string) error {
	s, err := b.Find(name)
	if err != nil {
		return err
	}
	if s.Person == "" {
		return people.Refusal(b.Lang.T("The heartbeat is set in heartbeat.md and gateway.json. It can be paused."))
	}
	return Remove(b.Tx, *s)
}

// Toggle pauses or resumes a schedule. What fell within the pause is not made up.
func (b List) Toggle(name string, enabled bool) error {
	s, err := b.Find(name)
	if err != nil {
		return err
	}
	if s.Next.IsZero() {
		return people.Refusal(b.Lang.T("%s has had its one run, so there is nothing to pause or resume.", s.Name))
	}
	if enabled && !s.Enabled {
		s.Next, s.Failures = s.When.Next(b.Tx.Now()), 0
	}
	s.Enabled = enabled
	return Save(b.Tx, s)
}

// Describe is a line of plain text about a schedule, whose times are worded as when.
func (b List) Describe(s Schedule, when string, zone *time.Location) string {
	state := b.Lang.T("next at %s", s.Next.In(zone).Format("2006-01-02 15:04 MST"))
	if !s.Enabled {
		state = b.Lang.T("paused")
	} else if s.Next.IsZero() {
		state = b.Lang.T("finished")
	}
	if s.Watch != nil {
		state += "; " + clip.Line(s.Watch.Describe(b.Lang), 120)
	}
	return fmt.Sprintf("%s: %s, %s; %s: %s", s.Name, when, state, s.Kind, clip.Line(s.Text, 80))
}

// History is a line of plain text for each of a schedule's latest runs.
func (b List) History(name string, limit int, zone *time.Location) (lines []string, err error) {
	s, err := b.Find(name)
	if err != nil {
		return nil, err
	}
	runs, err := Runs(b.Tx, *s)
	for _, r := range runs[:min(len(runs), limit)] {
		line := time.UnixMilli(r.StartedAt).In(zone).Format("2006-01-02 15:04 ") + string(r.State)
		if r.StartedAt-r.DueAt > lateAfter.Milliseconds() {
			line += ", " + b.Lang.T("late")
		}
		lines = append(lines, strings.TrimSuffix(line+": "+r.Detail, ": "))
	}
	return lines, err
}
