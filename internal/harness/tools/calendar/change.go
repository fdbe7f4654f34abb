package calendar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/ics"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxOverlaps = 3

// change is what a call would do to one calendar.
type change struct {
	in collection
	// edits are carried out in order.
	edits []edit
	// heading is the question, lines word the change, and undoing words its taking back.
	heading, undoing string
	lines            []string
	// start and end are the event's new times, if it has any. subject is the event as it was.
	start   ics.Time
	end     time.Time
	subject *event
}

// edit replaces one object. A file with no events deletes it.
type edit struct {
	was  object
	file *ics.Calendar
}

// prepareChange keeps events' text out of its errors, which do not count as outside text.
func (c call) prepareChange(ctx context.Context, callID string) (tool.Action, error) {
	uid := c.user.NewID(callID, fmt.Sprint(c.args))
	plan := c.planEdit
	if c.Action == "create" {
		plan = c.planNew
	}
	ch, err := plan(ctx, uid)
	if err != nil {
		return tool.Action{}, err
	}
	done := &receipt{Account: ch.in.account.Name, Undoing: ch.undoing}
	var etags []any
	for _, e := range ch.edits {
		w, err := c.writeOf(e, ch.in.addresses, &done.Guests)
		if err != nil {
			return tool.Action{}, err
		}
		done.Writes, etags = append(done.Writes, w), append(etags, e.was.etag)
	}
	if err := c.addOverlaps(ctx, &ch); err != nil {
		return tool.Action{}, err
	}
	if len(done.Guests) > 0 {
		ch.lines = append(ch.lines, c.T("⚠️ The server may tell these people, which cannot be taken back: %s", strings.Join(done.Guests, ", ")))
	}
	// What the call itself wrote comes last, so that it cannot pass for any other line.
	if c.Notes != "" {
		ch.lines = append(ch.lines, c.T("Notes: %s", c.Notes))
	}
	proposal := strings.Join(ch.lines, "\n")
	return tool.Action{
		Summary: c.T("Changing the calendar"), Own: true, Outside: true, Heading: ch.heading, Proposal: proposal, Hash: accounts.Tag(32, etags...), Receipt: done,
		Run: func(ctx context.Context) (string, error) {
			ctx, cancel := withTimeout(ctx)
			defer cancel()
			if err := done.apply(ctx, ch.in.client); err != nil {
				return "", c.user.Explain(ch.in.account, err)
			}
			return "Done, and /undo takes it back. " + c.newID(ctx, ch) + "\n" + proposal, nil
		},
	}, nil
}

// writeOf finishes an edit, and adds to guests those who may hear of it.
func (c call) writeOf(e edit, own []string, guests *[]string) (write, error) {
	w := write{URL: e.was.url, Before: e.was.data, BeforeETag: e.was.etag}
	earlier := parse(e.was.data)
	for _, file := range []*ics.Calendar{earlier, e.file} {
		if file != nil {
			*guests = append(*guests, others(file, slices.Concat(own, *guests))...)
		}
	}
	if len(e.file.Events()) > 0 {
		e.file.Touch(c.now(), earlier)
		w.data = e.file.String()
	}
	if w.After = digest(w.data); max(len(w.data), len(w.Before)) > maxEventBytes {
		return w, fmt.Errorf("the event has over %d MB, which is too much to keep for /undo", maxEventBytes>>20)
	}
	return w, nil
}

// addOverlaps warns of the events in the same account that the new time meets, and refuses a second
// copy of one, as a repeat after an unknown outcome would make.
func (c call) addOverlaps(ctx context.Context, ch *change) error {
	if ch.end.IsZero() {
		return nil
	}
	calendars, err := c.collections(ctx, []vault.Account{ch.in.account})
	near, _, readErr := c.gather(ctx, calendars, ch.start.Instant(), ch.end)
	if err = errors.Join(err, readErr); err != nil {
		ch.lines = append(ch.lines, c.T("I could not check all calendars for other events at that time."))
	}
	listed := 0
	for _, e := range near {
		switch {
		case ch.subject == nil && e.in.url == ch.in.url && e.title() == clip.Line(c.Title, 200) && e.Start.Instant().Equal(ch.start.Instant()) && e.End.Equal(ch.end):
			return errors.New("this event is in the calendar already, with the id " + e.id())
		case ch.subject != nil && e.object.url == ch.subject.object.url, !e.busy(), ch.start.AllDay, listed == maxOverlaps:
		default:
			ch.lines, listed = append(ch.lines, c.T("It overlaps “%s”, %s.", clip.Line(e.title(), 60), when(c.Lang, e.Start, e.End, c.local))), listed+1
		}
	}
	return nil
}

// newID says under which id an event that was made or moved is now found.
func (c call) newID(ctx context.Context, ch change) string {
	if ch.end.IsZero() {
		return ""
	}
	found, _ := ch.edits[0].file.Between(ctx, ch.start.Instant(), ch.start.Instant().Add(time.Second))
	for _, o := range found {
		if o.Start.Instant().Equal(ch.start.Instant()) {
			return "It has the id " + event{Occurrence: o, in: ch.in}.id() + "."
		}
	}
	return ""
}
