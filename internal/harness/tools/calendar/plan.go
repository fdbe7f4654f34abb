package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"path"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/ics"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	maxGuests    = 100
	maxLineRunes = 200
	maxNoteBytes = 20_000
)

// usualOf returns the calendar that takes new events: the first writable one with a name that servers give their first.
func usualOf(all []collection) (collection, bool) {
	writable := slices.DeleteFunc(slices.Clone(all), func(k collection) bool { return !k.writable })
	if len(writable) == 0 {
		return collection{}, false
	}
	usual := []string{"personal", "default", "home", "calendar", "日历", "个人"}
	return writable[max(0, slices.IndexFunc(writable, func(k collection) bool {
		return k.account == writable[0].account && (slices.Contains(usual, strings.ToLower(k.name)) || slices.Contains(usual, strings.ToLower(path.Base(k.url))))
	}))], true
}

func (c call) errReadOnly() error {
	return fmt.Errorf("that calendar can only be read. `%s` sets up a CalDAV account, which can be changed", c.user.AddCommand(vault.Calendar))
}

func (c call) checkTexts() error {
	if c.Title != clip.Line(c.Title, maxLineRunes) || c.Location != clip.Line(c.Location, maxLineRunes) || len(c.Notes) > maxNoteBytes {
		return fmt.Errorf(`invalid arguments: "title" and "location" may have %d characters, and "notes" %d bytes`, maxLineRunes, maxNoteBytes)
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (c call) planNew(ctx context.Context, uid string) (ch change, err error) {
	c.Title, c.Location = oneLine(c.Title), oneLine(c.Location)
	if ch.start, ch.end, err = c.times(nil); cmp.Or(err, c.checkTexts()) != nil {
		return ch, cmp.Or(err, c.checkTexts())
	}
	all, missing := c.collections(ctx, c.accounts)
	chosen, err := c.named(all)
	var writable bool
	// If an account is away, its calendar may be the one that is meant.
	if ch.in, writable = usualOf(chosen); err != nil || missing != nil && c.Calendar == "" {
		return ch, errors.Join(missing, err)
	} else if !writable {
		return ch, c.errReadOnly()
	}
	file := ics.New(c.local)
	e := file.Add(uid, ch.start, ch.end)
	e.SetText("SUMMARY", c.Title)
	e.SetText("LOCATION", c.Location)
	e.SetText("DESCRIPTION", c.Notes)
	ch.heading, ch.edits = c.T("Add this event?"), []edit{{object{url: ch.in.url + uid + ".ics"}, file}}
	ch.undoing = c.T("Delete the event “%s”, %s", c.Title, when(c.Lang, ch.start, ch.end, c.local))
	ch.lines = []string{c.T("Event: %s", c.Title), c.T("When: %s", c.whenInFull(ch.start, ch.end))}
	if c.Repeat != "" {
		if err := file.SetRule(e, ics.ParseRule(c.Repeat)); err != nil {
			return ch, fmt.Errorf(`invalid arguments: "repeat": %w`, err)
		}
		ch.lines = append(ch.lines, c.T("Repeats: %s", repeats(c.Lang, e, ch.start)))
	}
	if c.Location != "" {
		ch.lines = append(ch.lines, c.T("Where: %s", c.Location))
	}
	if c.Remind < 0 || c.Remind > maxMinutes {
		return ch, errors.New(`invalid arguments: "remind" is from 1 minute to 31 days before the start`)
	} else if c.Remind > 0 {
		alarm := &ics.Component{Name: "VALARM", Props: []ics.Prop{{Name: "ACTION", Value: "DISPLAY"}, {Name: "TRIGGER", Value: fmt.Sprintf("-PT%dM", c.Remind)}}}
		alarm.SetText("DESCRIPTION", c.Title)
		e.Children, ch.lines = append(e.Children, alarm), append(ch.lines, c.T("Reminder: %d minutes before", c.Remind))
	}
	ch.lines = append(ch.lines, c.T("Calendar: %s", c.label(ch.in)))
	return ch, c.invite(e, ch.in.addresses)
}

func (c call) invite(e *ics.Component, own []string) error {
	switch {
	case len(c.Guests) == 0:
		return nil
	case len(c.Guests) > maxGuests:
		return fmt.Errorf("an event may have %d guests", maxGuests)
	case len(own) == 0:
		return errors.New("the server knows no mail address of the user's, so it cannot invite anyone; leave out the guests, and write to them")
	}
	e.Props = append(e.Props, ics.Prop{Name: "ORGANIZER", Value: "mailto:" + own[0]}, ics.Prop{Name: "ATTENDEE", Params: ";PARTSTAT=ACCEPTED", Value: "mailto:" + own[0]})
	for _, written := range c.Guests {
		guest, err := mail.ParseAddress(written)
		if err != nil || strings.ContainsFunc(guest.Address, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`",;?%`, r) }) {
			return fmt.Errorf("invalid arguments: the guest %.80q is not a mail address", written)
		}
		if !slices.ContainsFunc(ics.People(e, "ATTENDEE"), func(p ics.Person) bool { return strings.EqualFold(p.Address, guest.Address) }) {
			e.Props = append(e.Props, ics.Prop{Name: "ATTENDEE", Params: ";PARTSTAT=NEEDS-ACTION;RSVP=TRUE", Value: "mailto:" + guest.Address})
		}
	}
	return nil
}

// target is the part of an event that a call changes.
type target struct {
	ics.Occurrence
	file *ics.Calendar
	// whole means all that is in the file, and otherwise it is the occurrence alone.
	whole bool
}

// planEdit plans a move, an update or a cancellation.
func (c call) planEdit(ctx context.Context, uid string) (ch change, _ error) {
	c.Title, c.Location = oneLine(c.Title), oneLine(c.Location)
	if !slices.Contains([]string{"", "this", "following", "all"}, c.Scope) {
		return ch, errors.New(`invalid arguments: "scope" must be this, following or all`)
	}
	e, err := c.find(ctx)
	switch err = cmp.Or(err, c.checkTexts()); {
	case err != nil:
		return ch, err
	case !e.in.writable:
		return ch, c.errReadOnly()
	case !e.file.Editable() && (c.Action != "cancel" || c.Scope != "all"):
		return ch, errors.New("this series is written in a form that only its own calendar program can change safely")
	}
	ch = change{in: e.in, subject: &e, edits: []edit{{e.object, e.file}}}
	ch.lines = []string{c.T("Event: %s", e.title()), c.T("When: %s", c.whenInFull(e.Start, e.End))}
	t, err := c.narrow(&ch, e, uid)
	if err != nil {
		return ch, err
	}
	was := when(c.Lang, e.Start, e.End, c.local)
	ch.undoing = c.T("Restore the event “%s” as it was, %s", e.title(), was)
	switch c.Action {
	case "move":
		ch.heading, err = c.T("Move this event?"), c.move(&ch, t)
	case "update":
		ch.heading, err = c.T("Change this event?"), c.update(&ch, t)
	default:
		ch.heading, ch.undoing = c.T("Cancel this event?"), c.T("Bring back the event “%s”, %s", e.title(), was)
		switch {
		case len(ch.edits) > 1:
			ch.edits = ch.edits[1:]
		case t.whole:
			t.file.Children = nil
		default:
			t.file.Skip(t.Occurrence)
		}
	}
	ch.lines = append(ch.lines, c.T("Calendar: %s", c.label(e.in)))
	return ch, err
}

// narrow applies the call's scope. For "following" it splits the series, and its new half is written
// first, so that a failure in between loses nothing.
func (c call) narrow(ch *change, e event, uid string) (t target, err error) {
	t = target{e.Occurrence, e.file, true}
	switch {
	case !e.Repeats():
	case c.Scope == "" || c.Scope == "this":
		t.whole, ch.lines = false, append(ch.lines, c.T("Only this time; the rest of the series stays."))
	case e.Series == nil:
		return t, errors.New(`the user has only single occurrences of this series, so "scope" must be this`)
	case c.Scope == "all" || e.file.IsFirst(e.Occurrence):
		ch.lines = append(ch.lines, c.T("The whole series, %s.", repeats(c.Lang, e.Series, e.Slot)))
	default:
		ch.lines = append(ch.lines, c.T("This time and all later ones, %s.", repeats(c.Lang, e.Series, e.Slot)))
		t.file, t.Occurrence, err = e.file.Split(e.Occurrence, uid)
		ch.edits = slices.Insert(ch.edits, 0, edit{object{url: e.in.url + uid + ".ics"}, t.file})
	}
	return t, err
}

func (c call) move(ch *change, t target) (err error) {
	if ch.start, ch.end, err = c.times(ch.subject); err != nil {
		return err
	}
	// A series keeps its own zone, by whose summer time it repeats, unless the call names another.
	if kept := ch.start.In(t.Start); c.Timezone == "" && !ch.start.AllDay && !t.Start.AllDay && kept.Instant().Equal(ch.start.Instant()) {
		ch.start = kept
	}
	ch.lines = append(ch.lines, c.T("Moves to: %s", c.whenInFull(ch.start, ch.end)))
	var rule ics.Rule
	if c.Repeat != "" {
		rule = ics.ParseRule(c.Repeat)
	}
	switch {
	case t.whole && t.Series != nil:
		before := len(t.file.Events())
		if err = t.file.MoveSeries(t.Occurrence, ch.start, ch.end, rule); errors.Is(err, ics.ErrRuleNamesDays) {
			return fmt.Errorf(`%w: give "repeat", with the scope following`, err)
		}
		ch.lines = append(ch.lines, c.T("Repeats: %s", repeats(c.Lang, t.Series, ch.start)))
		if dropped := before - len(t.file.Events()); dropped > 0 {
			ch.lines = append(ch.lines, c.T("Changed occurrences that the new rule drops: %d", dropped))
		}
	case rule != nil:
		err = errors.New(`invalid arguments: "repeat" is for a series, with the scope following or all`)
	default:
		t.file.SetTimes(t.file.Detach(t.Occurrence), ch.start, ch.end)
	}
	return err
}

func (c call) update(ch *change, t target) error {
	texts := map[string]string{}
	if c.Title != "" {
		texts["SUMMARY"], ch.lines = c.Title, append(ch.lines, c.T("New title: %s", c.Title))
	}
	if c.Location != "" {
		texts["LOCATION"], ch.lines = c.Location, append(ch.lines, c.T("Where: %s", c.Location))
	}
	if c.Notes != "" {
		if texts["DESCRIPTION"] = c.Notes; t.Event.Text("DESCRIPTION") != "" {
			ch.lines = append(ch.lines, c.T("Its present notes are replaced."))
		}
	}
	for _, field := range c.Clear {
		switch {
		case field == "location" && c.Location == "":
			texts["LOCATION"], ch.lines = "", append(ch.lines, c.T("Its location is removed."))
		case field == "notes" && c.Notes == "":
			texts["DESCRIPTION"], ch.lines = "", append(ch.lines, c.T("Its notes are removed."))
		default:
			return errors.New(`invalid arguments: "clear" takes location and notes, unless they are given too`)
		}
	}
	if len(texts) == 0 {
		return errors.New(`invalid arguments: update needs "title", "location", "notes" or "clear"`)
	}
	chosen := t.Event
	if !t.whole {
		chosen = t.file.Detach(t.Occurrence)
	}
	for name, text := range texts {
		usual := cmp.Or(t.Series, chosen).Text(name)
		for _, e := range t.file.Events() {
			// Another occurrence with a text of its own keeps it.
			if e == chosen || t.whole && e.Text(name) == usual {
				e.SetText(name, text)
				// Apple and Outlook show these richer copies in the text's place.
				e.Remove(map[string]string{"LOCATION": "X-APPLE-STRUCTURED-LOCATION", "DESCRIPTION": "X-ALT-DESC"}[name])
			}
		}
	}
	return nil
}
